"""The whole of ec2_prices: brings a catalog on disk up to date, or leaves it as it was."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from ...module_utils._files import set_mode
from .._common.aws import Aws
from .._common.errors import InsightError
from .._common.files import OutputFolder, mode_of
from .aws import SOURCE, fetch_prices
from .catalog import as_document, load_catalog
from .model import Catalog

_OTHER_PARTITIONS = ("us-gov-", "cn-", "us-iso", "eu-iso", "eusc-")
_MAX_SPOT_DAYS = 90  # AWS keeps no more.


def refresh_catalog(options: dict[str, Any], check_mode: bool, show: Callable[[Iterable[str]], None]) -> dict[str, Any]:
    """Fetch the regions that are missing or too old, and return the task's result."""
    if not 0 <= options["spot_days"] <= _MAX_SPOT_DAYS:
        raise InsightError(f"spot_days is {options['spot_days']:g}. Give a number from 0 to {_MAX_SPOT_DAYS}.")
    aws = Aws(options.get("profile"), options.get("region"), options.get("endpoint_url"))
    regions = list(dict.fromkeys(options.get("regions") or [aws.region]))
    for region in regions:
        if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", region):
            raise InsightError(f"regions: {region!r} is not the name of a region. Write it as us-east-1.")
        if region.startswith(_OTHER_PARTITIONS):
            raise InsightError(
                f"regions: {region} is in GovCloud, China or another partition of AWS, whose prices have endpoints and "
                "credentials of their own. ec2_prices cannot fetch them. Price a commercial region, or write a catalog "
                "for this one as docs/prices.md shows."
            )
    path = Path(options["dest"]).absolute()
    output = OutputFolder(path.parent, check_mode, mode_of(options))
    now = datetime.now(UTC)
    catalog = dict(load_catalog(path)) if path.exists() else {}
    try:
        ages = {name: (now.date() - date.fromisoformat(prices.as_of or "")).days for name, prices in catalog.items()}
    except (TypeError, ValueError):
        raise InsightError(
            f"{path}: this catalog was not made by ec2_prices, so it stays. Give another dest."
        ) from None
    stale = [region for region in regions if not 0 <= ages.get(region, -1) < options["max_age_days"]]
    _refuse_own_prices(path, catalog, stale)
    for region in stale:
        show([f"Getting the prices of {region} ..."])
        catalog[region] = fetch_prices(aws, region, now, options["spot_days"])
    if stale:
        output.write_json(path.name, as_document(catalog))
    elif output.mode is not None:
        output.changed = set_mode(path, output.mode, check_mode)
    return {
        "changed": output.changed,
        "path": str(path),
        "fetched": stale,
        "regions": {
            name: {"as_of": prices.as_of, "instance_types": len(prices.types)} for name, prices in catalog.items()
        },
    }


def _refuse_own_prices(path: Path, catalog: Catalog, regions: list[str]) -> None:
    for region in regions:
        if region in catalog and not str(catalog[region].source).startswith(SOURCE):
            raise InsightError(
                f"{path}: the prices of {region} are not from ec2_prices, so they stay. Give another dest."
            )
