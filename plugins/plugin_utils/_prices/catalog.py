"""Reads price catalogs: our own format, the HPC Cost Simulator's instance_type_info.json, and the bundled one.

docs/prices.md gives the sources of the bundled prices.
"""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path
from typing import Any

from .._common.documents import read_json
from .._common.errors import InsightError
from .hardware import known_hardware, spot_figures, table
from .model import TERMS, Catalog, InstanceType, PriceList

FORMAT_VERSION = 3
_CURE = "Give a catalog made by hpc.insight.ec2_prices, or the HPC Cost Simulator's instance_type_info.json."
_KARPENTER = ("2026-07", "AWS list prices, as published in aws/karpenter-provider-aws")
_AWS_PRICE = ("2025-11", "AWS list prices, as published in lamngockhuong/aws-price")
_SIZE_COLUMNS = 8  # A price column for each region follows them.


def load_catalog(path: str | Path | None = None) -> Catalog:
    """Read the catalog at `path`, or the bundled one."""
    if path is None:
        return bundled_catalog()
    document = read_json(path)
    if not isinstance(document, dict) or not document:
        raise InsightError(f"{path}: this is not a price catalog. {_CURE}")
    if document.get("format_version", FORMAT_VERSION) not in (1, 2, FORMAT_VERSION):
        raise InsightError(
            f"{path}: the catalog has format version {document['format_version']!r}, and this release reads "
            f"up to version {FORMAT_VERSION}. Upgrade hpc.insight."
        )
    if "format_version" not in document:
        return _regions(path, document, _simulator_region)
    with _explaining_faults(path, "its list of regions"):
        return _regions(path, document["regions"], _own_region)


def _regions(path: str | Path, regions: Any, read: Callable[[str | Path, str, Any], PriceList]) -> Catalog:
    catalog = {}
    for region, content in regions.items():
        with _explaining_faults(path, region):
            catalog[region] = read(path, region, content)
    return catalog


def _own_region(path: str | Path, region: str, content: Any) -> PriceList:
    types = []
    for name, entry in content["instance_types"].items():
        with _explaining_faults(path, f"{name} in {region}"):
            types.append(_checked(InstanceType(name=name, **_upgraded(name, entry))))
    return PriceList(region, content["as_of"], content["source"], types)


def _upgraded(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    """Bring a type's entry to the present format. Format 1 lacked its EFA and GPU, and 1 and 2 had each zone's spot."""
    return known_hardware(name) | {key: value for key, value in entry.items() if key != "spot_by_zone"}


def _simulator_region(path: str | Path, region: str, content: Any) -> PriceList:
    types = []
    for name, entry in content["instance_types"].items():
        with _explaining_faults(path, f"{name} in {region}"):
            if entry.get("pricing", {}).get("OnDemand"):  # The simulator also lists types that are not sold.
                types.append(_checked(_simulator_type(name, entry)))
    return PriceList(region, None, "the HPC Cost Simulator's price file", types)


@contextmanager
def _explaining_faults(path: str | Path, location: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InsightError(f"{path}: {location} has no {error}. {_CURE}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InsightError(f"{path}: {location} cannot be read: {error}. {_CURE}") from None


def prices_in(catalog: Catalog, region: str) -> PriceList:
    """Return one region's prices, or raise an error that lists the regions."""
    if region not in catalog:
        raise InsightError(
            f"The price catalog has no region {region!r}. Choose one of {', '.join(sorted(catalog))}, "
            "or make a catalog for it with hpc.insight.ec2_prices and give that as prices."
        )
    return catalog[region]


def as_document(catalog: Catalog) -> dict[str, Any]:
    """Return the catalog in our own format, for JSON."""
    regions = {}
    for region, prices in sorted(catalog.items()):
        types = {}
        for instance_type in sorted(prices.types, key=attrgetter("name")):
            entry = asdict(instance_type)
            types[entry.pop("name")] = entry
        regions[region] = {"as_of": prices.as_of, "source": prices.source, "instance_types": types}
    return {"format_version": FORMAT_VERSION, "regions": regions}


def _simulator_type(name: str, entry: dict[str, Any]) -> InstanceType:
    pricing = entry["pricing"]
    known = known_hardware(name)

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
        efa=entry.get("EfaSupported", known["efa"]),
        gpu_model=known["gpu_model"] or entry.get("GpuName"),
    )


def _checked(instance_type: InstanceType) -> InstanceType:
    if not re.fullmatch(r"[a-z][a-z0-9-]*\.[a-z0-9-]+", instance_type.name):
        raise ValueError("that is not the name of an instance type")
    if not isinstance(instance_type.gpu_model, str | None):
        raise ValueError("its gpu_model is not text")
    optional = [
        figure for figure in (instance_type.spot, instance_type.ghz, instance_type.gpus) if figure not in (None, 0)
    ]
    rates = [instance_type.on_demand, *instance_type.instance_plan.values(), *instance_type.compute_plan.values()]
    for figure in (instance_type.cores, instance_type.vcpus, instance_type.memory_bytes, *rates, *optional):
        if not isinstance(figure, int | float) or not 0 < figure < math.inf:
            raise ValueError(f"{figure!r} stands where a positive number belongs")
    return instance_type


def bundled_catalog() -> Catalog:
    """Load the real on-demand prices, with estimated spot and Savings Plan rates."""
    rows = table("list_prices.csv")
    shares = {row["family"]: row for row in table("estimated_shares.csv")}
    catalog = {}
    for region in list(rows[0])[_SIZE_COLUMNS:]:
        types = []
        for row in rows:
            family = row["name"].partition(".")[0]
            if row[region]:
                types.append(_instance_type(row, region, shares[family]))
        as_of, source = _KARPENTER if region == "us-east-1" else _AWS_PRICE
        catalog[region] = PriceList(region, as_of, source, types, estimated=True)
    return catalog


def _instance_type(row: dict[str, str], region: str, shares: dict[str, str]) -> InstanceType:
    price = float(row[region])
    spot = spot_figures(row["name"], region)
    return InstanceType(
        name=row["name"],
        architecture=row["architecture"],
        cores=int(row["cores"]),
        vcpus=int(row["vcpus"]),
        memory_bytes=int(row["memory_mib"]) * 2**20,
        ghz=float(row["ghz"]),
        gpus=int(row["gpus"]),
        on_demand=price,
        spot=spot and price * (1 - spot.saving),
        **known_hardware(row["name"]),
        instance_plan={term: price * float(shares[f"instance {term}"]) for term in map(str, TERMS)},
        compute_plan={term: price * float(shares[f"compute {term}"]) for term in map(str, TERMS)},
    )
