"""Reads the option `prices`: our own catalog, the HPC Cost Simulator's instance_type_info.json, or a quote."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from .._common.documents import read_json
from .._common.errors import InsightError
from .._common.money import Currency
from .bundled import bundled_catalog
from .model import Catalog, InstanceType, PriceList
from .providers.aws import AWS, known_hardware
from .quote import read_quote

FORMAT_VERSION = 3
_CURE = "Give a catalog made by hpc.insight.ec2_prices, or the HPC Cost Simulator's instance_type_info.json."
# The fields of a type that a catalog has, and those of them that have another name there.
_STORED = [
    "architecture",
    "cores",
    "vcpus",
    "memory_bytes",
    "ghz",
    "gpus",
    "on_demand",
    "spot",
    "instance_plan",
    "compute_plan",
    "burstable",
    "is_modern",
    "fast_network",
    "gpu_model",
]
_STORED_NAMES = {"is_modern": "nitro", "fast_network": "efa"}
_QUOTE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def all_prices(path: str | None, currency: Currency, encoding: str | None) -> Catalog:
    """Return the bundled prices in the site's currency, with a quote beside them or a catalog in place of AWS's."""
    catalog, quote = bundled_catalog(), {}
    if path and Path(path).suffix.lower() in _QUOTE_SUFFIXES:
        quote = dict(read_quote(Path(path), encoding, currency))
    elif path:
        catalog = {**load_catalog(path), **{name: each for name, each in catalog.items() if each.provider is not AWS}}
    return {name: prices.converted(currency) for name, prices in catalog.items()} | quote


def load_catalog(path: str | Path | None = None) -> Catalog:
    """Read AWS's regions from the catalog at `path`, or from the bundled one."""
    if path is None:
        return {name: prices for name, prices in bundled_catalog().items() if prices.provider is AWS}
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
            types.append(_checked(aws_type(name, region, **_upgraded(entry))))
    return PriceList(AWS, region, content["as_of"], content["source"], types)


def _upgraded(entry: dict[str, Any]) -> dict[str, Any]:
    """Bring a type's entry to the present format. Format 1 lacked its EFA and GPU, and 1 and 2 had each zone's spot."""
    names = {stored: name for name, stored in _STORED_NAMES.items()}
    return {names.get(key, key): value for key, value in entry.items() if key != "spot_by_zone"}


def aws_type(name: str, region: str, **fields: Any) -> InstanceType:
    """Make a type of EC2 from a file's or AWS's own fields, and what the bundled tables know of the rest."""
    known = known_hardware(name)
    known["interrupted_per_month"] = _interruptions(region).get(name)
    return InstanceType(name=name, **known | fields)


@cache
def _interruptions(region: str) -> dict[str, float | None]:
    prices = bundled_catalog().get(region)
    return {each.name: each.interrupted_per_month for each in prices.types} if prices else {}


def _simulator_region(path: str | Path, region: str, content: Any) -> PriceList:
    types = []
    for name, entry in content["instance_types"].items():
        with _explaining_faults(path, f"{name} in {region}"):
            if entry.get("pricing", {}).get("OnDemand"):  # The simulator also lists types that are not sold.
                types.append(_checked(_simulator_type(name, region, entry)))
    return PriceList(AWS, region, None, "the HPC Cost Simulator's price file", types)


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
    region = next(
        (name for name in catalog if name.casefold() == region.strip().casefold().removeprefix("aws:")), region
    )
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
            types[instance_type.name] = {_STORED_NAMES.get(key, key): getattr(instance_type, key) for key in _STORED}
        regions[region] = {"as_of": prices.as_of, "source": prices.source, "instance_types": types}
    return {"format_version": FORMAT_VERSION, "regions": regions}


def _simulator_type(name: str, region: str, entry: dict[str, Any]) -> InstanceType:
    pricing = entry["pricing"]
    known = known_hardware(name)

    def plan(key: str, prefix: str) -> dict[str, float]:
        return {term.removeprefix(prefix): rate for term, rate in pricing.get(key, {}).items() if rate}

    return aws_type(
        name,
        region,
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
        is_modern=entry["Hypervisor"] == "nitro",
        fast_network=entry.get("EfaSupported", known["fast_network"]),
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
