"""Price catalogs on disk: our own format, and the HPC Cost Simulator's instance_type_info.json."""

import math
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._common.documents import read_json
from .._common.errors import InsightError
from .bundled import bundled_catalog
from .model import Catalog, InstanceType, PriceList

FORMAT_VERSION = 1
_CURE = "Give a catalog made by hpc.insight.ec2_prices, or the HPC Cost Simulator's instance_type_info.json."


def load_catalog(path: str | Path | None = None) -> Catalog:
    """The catalog at `path`, or the bundled one."""
    if path is None:
        return bundled_catalog()
    document = read_json(path)
    if not isinstance(document, dict) or not document:
        raise InsightError(f"{path}: this is not a price catalog. {_CURE}")
    if document.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InsightError(
            f"{path}: the catalog has format version {document['format_version']!r}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade hpc.insight."
        )
    ours = "format_version" in document
    place = "its list of regions"
    try:
        catalog = {}
        for region, content in (document["regions"] if ours else document).items():
            place, types = region, []
            for name, entry in content["instance_types"].items():
                place = f"{name} in {region}"
                if ours:
                    types.append(_checked(InstanceType(name=name, **entry)))
                elif entry.get("pricing", {}).get("OnDemand"):  # The simulator also lists types that are not sold.
                    types.append(_checked(_simulator_type(name, entry)))
            as_of, source = (content["as_of"], content["source"]) if ours else (None, Path(path).name)
            catalog[region] = PriceList(region, as_of, source, types)
    except KeyError as error:
        raise InsightError(f"{path}: {place} has no {error}. {_CURE}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InsightError(f"{path}: {place} cannot be read: {error}. {_CURE}") from None
    return catalog


def prices_in(catalog: Catalog, region: str) -> PriceList:
    if region not in catalog:
        raise InsightError(
            f"The price catalog has no region {region!r}. Choose one of {', '.join(sorted(catalog))}, "
            "or make a catalog for it with hpc.insight.ec2_prices and give that as prices."
        )
    return catalog[region]


def as_document(catalog: Catalog) -> dict[str, Any]:
    def region(prices: PriceList) -> dict[str, Any]:
        entries = map(asdict, sorted(prices.types, key=lambda each: each.name))
        types = {entry.pop("name"): entry for entry in entries}
        return {"as_of": prices.as_of, "source": prices.source, "instance_types": types}

    return {"format_version": FORMAT_VERSION, "regions": {name: region(catalog[name]) for name in sorted(catalog)}}


def _simulator_type(name: str, entry: dict[str, Any]) -> InstanceType:
    pricing = entry["pricing"]

    def plan(key: str, prefix: str) -> dict[str, float]:
        return {term.removeprefix(prefix): rate for term, rate in pricing.get(key, {}).items() if rate}

    return InstanceType(
        name=name,
        # The simulator keeps only a type's first architecture, which is i386 for some 64-bit types.
        architecture="x86_64" if entry["architecture"] == "i386" else entry["architecture"],
        cores=entry["DefaultCores"],
        vcpus=entry["DefaultVCpus"],
        memory_bytes=int(entry["MemoryInMiB"]) * 2**20,
        ghz=entry.get("SustainedClockSpeedInGhz"),
        gpus=entry.get("GpuCount", 0),
        on_demand=pricing["OnDemand"],
        spot=pricing.get("spot", {}).get("max") or None,
        instance_plan=plan("EC2SavingsPlan", "EC2 SP "),
        compute_plan=plan("ComputeSavingsPlan", "Compute SP "),
        burstable=bool(re.match(r"t\d", name)),
        nitro=entry["Hypervisor"] == "nitro",
    )


def _checked(kind: InstanceType) -> InstanceType:
    if not re.fullmatch(r"[a-z][a-z0-9-]*\.[a-z0-9-]+", kind.name):
        raise ValueError("that is not the name of an instance type")
    optional = [figure for figure in (kind.spot, kind.ghz, kind.gpus) if figure not in (None, 0)]
    rates = [kind.on_demand, *kind.instance_plan.values(), *kind.compute_plan.values()]
    for figure in (kind.cores, kind.vcpus, kind.memory_bytes, *rates, *optional):
        if not isinstance(figure, int | float) or not 0 < figure < math.inf:
            raise ValueError(f"{figure!r} stands where a positive number belongs")
    return kind
