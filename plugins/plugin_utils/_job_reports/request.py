"""Turns the options of a job action into typed values, so that any slip fails before a long read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .._jobs.database import Database
from .._jobs.request import Logs, logs_from_options
from .._jobs.selection import Selection, selection_from_options
from .._pilot.readers.runs import PilotFormat
from .._site.cluster import MAX_NODES
from .._site.model import Site, site_from

_USUAL_RANGE = (0, 1e12)
# A figure outside its range is far more likely a slip than a wish.
_RANGES = {
    "discount": (0, 0.95),
    "discount_rate": (0, 0.5),
    "growth_per_year": (-0.5, 3),
    "spot_allowance": (0, 5),
    "max_malformed_share": (0, 1),
    "boot_seconds": (0, 86400),
    "idle_seconds": (0, 30 * 86400),
    "minimum_billed_seconds": (0, 86400),
    "default_memory_per_core_gib": (0, 4096),
    "years": (1, 30),
    "life_years": (1, 30),
    "years_left": (1, 30),
    "max_nodes": (1, MAX_NODES),
    "spare_share": (0, 0.5),
    "pue": (1, 5),
    "kg_co2e_per_kwh": (0, 2),
    "currency_per_usd": (1e-4, 1e7),
    "nodes": (0, MAX_NODES),
    "cores": (1, 10**8),
    "memory_gib": (0.001, 10**6),
    "gpus": (0, 10**6),
    "speedup": (0.01, 100),
    "port": (1, 65535),
}
_FREE_FORM = ("src", "fetched", "field_map", "instance_plans_per_hour")


@dataclass(frozen=True)
class Inputs:
    """What all job reports start from."""

    site: Site
    logs: Logs
    selection: Selection


def inputs_from(db: Database, options: Mapping[str, Any], dest: Path) -> Inputs:
    """Check the options, add what a role has fetched, and find the files."""
    per_usd = options["currency_per_usd"] or (1 if options["currency"] == "USD" else 1e6)
    _check_ranges(options, _RANGES | {"usd_per_kwh": (0, 3 * per_usd)})
    store = options["store"]
    src = list(options["src"] or ())
    slurm_conf = None
    if options["fetched"]:
        store = options["fetched"]["store"]
        for export in options["fetched"]["exports"]:
            entry = {"timezone": export["timezone"], "cluster": export["host"]}
            src += [entry | {"path": Path(export["folder"], Path(file).name)} for file in export["files"]]
            if export["slurm_conf"]:
                slurm_conf = Path(export["folder"], Path(export["slurm_conf"]).name)
        src += options["fetched"]["stores"]
        if options["fetched"]["exports"] and not (src or store):
            hosts = ", ".join(export["host"] for export in options["fetched"]["exports"])
            raise InsightError(f"{hosts} had no jobs in that period. Check start and end.")
    logs = logs_from_options({**options, "src": src, "store": store}, dest, PilotFormat())
    if logs.pseudonymize and logs.store and logs.store.folder.resolve().is_relative_to(dest.resolve()):
        raise InsightError(
            f"{logs.store.folder}: the store holds real names, and lies inside dest, so it would be passed on with the "
            "pseudonymized report. Give that report a folder of its own."
        )
    site = site_from({**options, "timezone": db.known_zone(options["timezone"])}, slurm_conf)
    return Inputs(site, logs, selection_from_options(db, options))


def _check_ranges(options: Mapping[str, Any], ranges: Mapping[str, tuple[float, float]], within: str = "") -> None:
    for name in sorted(options.keys() - _FREE_FORM):
        least, most = ranges.get(name, _USUAL_RANGE)
        is_list = isinstance(options[name], list)
        for number, value in enumerate(options[name] if is_list else [options[name]], start=1):
            if isinstance(value, dict):
                _check_ranges(value, ranges, f"{within}{name}, entry {number}: " if is_list else f"{within}{name}.")
            elif isinstance(value, int | float) and not least <= value <= most:
                raise InsightError(f"{within}{name} is {value:g}. Give a number from {least:g} to {most:,.13g}.")
