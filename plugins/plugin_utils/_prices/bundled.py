"""The prices that come with the collection. docs/prices.md gives their sources.

Each provider has a table with a row for each type, and a column for each region. A cell holds the price on demand, the
price on spot, the rates for a commitment of one and of three years, and the percentage of spot instances that are
interrupted in a month. What is not known is blank.
"""

from functools import cache

from .._common.units import GIB
from .hardware import table
from .model import Catalog, InstanceType, PriceList, Provider, Shares
from .providers import PROVIDERS


@cache
def bundled_catalog() -> Catalog:
    """Load every provider's regions."""
    catalog = {}
    for provider in PROVIDERS:
        rows = table(f"{provider.key}.csv")
        for region, as_of in provider.regions.items():
            types = [_instance_type(provider, row, row[region]) for row in rows if row[region]]
            has_spot = any(instance_type.spot for instance_type in types)
            estimated = tuple(kind for kind in provider.estimated if kind != "spot" or has_spot)
            name = provider.region_name(region)
            catalog[name] = PriceList(provider, name, as_of or None, provider.source, types, estimated)
    return catalog


def _instance_type(provider: Provider, row: dict[str, str], cell: str) -> InstanceType:
    price, spot, one_year, three_years, interrupted = (float(text or 0) for text in cell.split("/"))
    has_own = bool(one_year or three_years)
    cells = [cell] if has_own else [row[region] for region in provider.regions]
    rates = next((each.split("/") for each in cells if any(each.split("/")[2:4])), cell.split("/"))
    shares = (round(float(rate or 0) / float(rates[0]), 4) for rate in rates[2:4])
    instance, compute = _plan_shares(provider, row["family"], *shares)
    return InstanceType(
        name=row["name"],
        family=row["family"],
        architecture=row["architecture"],
        cores=int(row["cores"]),
        vcpus=int(row["vcpus"]),
        memory_bytes=int(float(row["memory_gib"]) * GIB),
        ghz=float(row["ghz"]),
        gpus=int(row["gpus"]),
        on_demand=price,
        spot=spot or None,
        instance_plan={term: price * share for term, share in instance.items()},
        compute_plan={term: price * share for term, share in compute.items()},
        borrows_plan_rates=not has_own,
        fast_network=bool(row["fast_network"]),
        gpu_model=row["gpu_model"] or None,
        core_score=float(row["core_score"] or 0) or None,
        interrupted_per_month=interrupted / 100 or None,
    )


@cache
def _plan_shares(provider: Provider, family: str, one_year: float, three_years: float) -> tuple[Shares, Shares]:
    return provider.plan_shares(family, {1: one_year or None, 3: three_years or None})
