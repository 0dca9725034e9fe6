"""The list prices that ship with the collection. docs/prices.md gives their sources."""

import csv
from pathlib import Path

from .model import TERMS, Catalog, InstanceType, PriceList

_KARPENTER = ("2026-07", "AWS list prices, as published in aws/karpenter-provider-aws")
_AWS_PRICE = ("2025-11", "AWS list prices, as published in lamngockhuong/aws-price")
_SIZE_COLUMNS = 8  # A price column for each region follows them.


def bundled_catalog() -> Catalog:
    """Real on-demand prices, with estimated spot and Savings Plan rates."""
    rows = _read("list_prices.csv")
    shares = {row["family"]: row for row in _read("estimated_shares.csv")}
    catalog = {}
    for region in list(rows[0])[_SIZE_COLUMNS:]:
        types = []
        for row in rows:
            family = row["name"].partition(".")[0]
            if row[region]:
                types.append(_instance_type(row, float(row[region]), shares[family]))
        as_of, source = _KARPENTER if region == "us-east-1" else _AWS_PRICE
        catalog[region] = PriceList(region, as_of, source, types, estimated=True)
    return catalog


def _instance_type(row: dict[str, str], price: float, shares: dict[str, str]) -> InstanceType:
    return InstanceType(
        name=row["name"],
        architecture=row["architecture"],
        cores=int(row["cores"]),
        vcpus=int(row["vcpus"]),
        memory_bytes=int(row["memory_mib"]) * 2**20,
        ghz=float(row["ghz"]),
        gpus=int(row["gpus"]),
        on_demand=price,
        spot=price * float(shares["spot"]) if row["sold_as_spot"] == "1" else None,
        instance_plan={term: price * float(shares[f"instance {term}"]) for term in map(str, TERMS)},
        compute_plan={term: price * float(shares[f"compute {term}"]) for term in map(str, TERMS)},
    )


def _read(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "data" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
