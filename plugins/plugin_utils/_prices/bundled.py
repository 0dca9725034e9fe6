"""The list prices that ship with the collection. docs/prices.md gives their sources."""

from .hardware import known_hardware, spot_figures, table
from .model import TERMS, Catalog, InstanceType, PriceList

_KARPENTER = ("2026-07", "AWS list prices, as published in aws/karpenter-provider-aws")
_AWS_PRICE = ("2025-11", "AWS list prices, as published in lamngockhuong/aws-price")
_SIZE_COLUMNS = 8  # A price column for each region follows them.


def bundled_catalog() -> Catalog:
    """Real on-demand prices, with estimated spot and Savings Plan rates."""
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
