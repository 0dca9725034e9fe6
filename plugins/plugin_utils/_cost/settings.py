"""The assumptions behind a cost, from the checked options."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._common.errors import InsightError
from .._prices.catalog import prices_in
from .._prices.matching import Rules
from .._prices.model import GIB, Catalog, Term
from .._usage.histogram import Bins
from .commitments import Terms
from .scenario import Scenario

Options = Mapping[str, Any]
_MAX_BINS = 100
_DEFAULT_LIMIT = 1e12
# A figure above its limit is far more likely a slip, such as 15 for 15%, than a wish.
_LIMITS = {
    "discount": 0.95,
    "spot_allowance": 5,
    "max_malformed_share": 1,
    "boot_seconds": 86400,
    "idle_seconds": 30 * 86400,
    "minimum_billed_seconds": 86400,
    "default_memory_per_core_gib": 4096,
}


@dataclass(frozen=True)
class Settings:
    """The baseline scenario, and what the report adds to it."""

    scenario: Scenario
    terms: Terms
    bins: Bins
    spot_allowance: float
    ebs_gib: float
    ebs_usd_per_gib_month: float
    fixed_usd_per_month: float
    on_premises_usd_per_month: float | None


def settings_from(options: Options, catalog: Catalog) -> Settings:
    """Any wrong option fails here, before a long read and not after it."""
    _check_numbers(options)
    bins = Bins(
        memory_gib=_edges(options, "memory_bins_gib"),
        runtime_minutes=_edges(options, "runtime_bins_minutes"),
        lowest=options["bins_lowest_label"],
        highest=options["bins_highest_label"],
    )
    return Settings(
        scenario=scenario_from(options, catalog),
        terms=Terms(Term(**options["instance_plan"]), Term(**options["compute_plan"])),
        bins=bins,
        spot_allowance=options["spot_allowance"],
        ebs_gib=options["ebs_gib"],
        ebs_usd_per_gib_month=options["ebs_usd_per_gib_month"],
        fixed_usd_per_month=options["fixed_usd_per_month"],
        on_premises_usd_per_month=options["on_premises_usd_per_month"],
    )


def scenario_from(options: Options, catalog: Catalog) -> Scenario:
    """The scenario that the options of the fragment job_prices describe."""
    rules = Rules(
        prefixes=options["instance_prefixes"] or None,
        architecture=options["architecture"],
        hyperthreading=options["hyperthreading"],
        minimum_ghz=options["minimum_cpu_ghz"],
        os_memory_bytes=int(options["os_memory_gib"] * GIB),
    )
    scenario = Scenario(
        model=options["model"],
        list_prices=prices_in(catalog, options["region"]),
        discount=options["discount"],
        rules=rules,
        default_memory_per_core_gib=options["default_memory_per_core_gib"],
        spot_below_minutes=options["spot_below_minutes"],
        minimum_billed_seconds=options["minimum_billed_seconds"],
        boot_seconds=options["boot_seconds"],
        idle_seconds=options["idle_seconds"],
    )
    if not scenario.matcher.types:
        families = "a recent family"
        if rules.prefixes:
            families = f"a name that starts with {', '.join(rules.prefixes)}"
        raise InsightError(
            f"No {rules.architecture} instance type in {options['region']} has {families} and {rules.minimum_ghz:g} "
            "GHz or more. Change instance_prefixes, architecture or minimum_cpu_ghz."
        )
    return scenario


def _check_numbers(options: Options) -> None:
    for name, value in options.items():
        limit = _LIMITS.get(name, _DEFAULT_LIMIT)
        figures = value if isinstance(value, list) else [value]
        for figure in figures:
            if isinstance(figure, int | float) and not (math.isfinite(figure) and 0 <= figure <= limit):
                raise InsightError(f"{name} is {figure:g}. Give a number from 0 to {limit:,.10g}.")


def _edges(options: Options, name: str) -> list[float]:
    if len(options[name]) > _MAX_BINS:
        raise InsightError(f"{name} has {len(options[name])} edges. Give at most {_MAX_BINS}.")
    return sorted(set(options[name]))
