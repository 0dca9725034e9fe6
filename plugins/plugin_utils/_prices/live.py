"""Brings a catalog on disk up to date from AWS, with four bulk calls for each region.

Any fault gives an error and leaves the catalog as it was. No list is ever partial.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from ...module_utils._files import set_mode
from .._common.aws import Aws, failing_to
from .._common.errors import InsightError
from .._common.files import OutputFolder, mode_of
from .catalog import as_document, aws_type, load_catalog
from .model import Catalog, PriceList, Term
from .providers.aws import AWS

_OTHER_PARTITIONS = ("us-gov-", "cn-", "us-iso", "eu-iso", "eusc-")
_MAX_SPOT_DAYS = 90  # AWS keeps no more.
SOURCE = "AWS's APIs"
_PRICING_ENDPOINTS = ("us-east-1", "eu-central-1", "ap-south-1")
_SECONDS_PER_YEAR = 365 * 86400
_Found = TypeVar("_Found")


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


def fetch_prices(aws: Aws, region: str, now: datetime, spot_days: float) -> PriceList:
    """Fetch every instance type of the region that has an on-demand price."""

    def fetched(what: str, fetch: Callable[[], dict[str, _Found]]) -> dict[str, _Found]:
        with failing_to(f"get the {what} of {region}", "the policy in docs/prices.md"):
            try:
                found = fetch()
            except (KeyError, ValueError) as error:
                raise InsightError(
                    f"Failed to get the {what} of {region}: AWS's reply cannot be read ({error!r}). "
                    "Check endpoint_url, or upgrade hpc.insight."
                ) from None
        if not found:
            raise InsightError(f"AWS listed no {what} for {region}. Check the region's name, or try again later.")
        return found

    ec2 = aws.client("ec2", region)
    pricing = aws.client("pricing", aws.region if aws.region in _PRICING_ENDPOINTS else _PRICING_ENDPOINTS[0])
    sizes = fetched("instance types", lambda: instance_sizes(ec2))
    on_demand = fetched("on-demand prices", lambda: on_demand_prices(pricing, region))
    spot = fetched("spot prices", lambda: spot_prices(ec2, region, now - timedelta(days=spot_days), now))
    plans = fetched("Savings Plan rates", lambda: plan_rates(aws.client("savingsplans"), region))
    types = [
        aws_type(
            name,
            region,
            **sizes[name],
            on_demand=on_demand[name],
            spot=max(spot.get(name, {}).values(), default=None),
            instance_plan=plans.get(name, {}).get("EC2Instance", {}),
            compute_plan=plans.get(name, {}).get("Compute", {}),
        )
        for name in sorted(sizes.keys() & on_demand.keys())
    ]
    if not types:
        raise InsightError(f"AWS gave a price for none of the instance types in {region}. Try again later.")
    return PriceList(
        AWS, region, now.date().isoformat(), f"{SOURCE}, with spot averaged over {spot_days:g} days", types
    )


def instance_sizes(ec2: Any) -> dict[str, dict[str, Any]]:
    """Fetch the fields of InstanceType that are not prices, by instance type."""
    pages = ec2.get_paginator("describe_instance_types").paginate(PaginationConfig={"PageSize": 100})
    sizes = {}
    for entry in _entries(pages, "InstanceTypes"):
        processor, cpus = entry["ProcessorInfo"], entry["VCpuInfo"]
        # Mac types have architectures of their own, and are sold only as whole hosts.
        architectures = {"x86_64", "arm64"} & set(processor["SupportedArchitectures"])
        if architectures:
            sizes[entry["InstanceType"]] = {
                "architecture": min(architectures),
                "cores": cpus.get("DefaultCores") or cpus["DefaultVCpus"],
                "vcpus": cpus["DefaultVCpus"],
                "memory_bytes": entry["MemoryInfo"]["SizeInMiB"] * 2**20,
                "ghz": processor.get("SustainedClockSpeedInGhz"),
                "gpus": sum(gpu.get("Count", 0) for gpu in entry.get("GpuInfo", {}).get("Gpus", ())),
                "burstable": entry.get("BurstablePerformanceSupported", False),
                "is_modern": entry.get("Hypervisor") == "nitro",
                "fast_network": entry.get("NetworkInfo", {}).get("EfaSupported", False),
                "gpu_model": _gpu_model(entry),
            }
    return sizes


def _gpu_model(entry: dict[str, Any]) -> str | None:
    for gpu in entry.get("GpuInfo", {}).get("Gpus", ()):
        return f"{gpu.get('Name', '')} {gpu.get('MemoryInfo', {}).get('SizeInMiB', 0) // 1024}GB"
    return None


def on_demand_prices(pricing: Any, region: str) -> dict[str, float]:
    """Fetch the on-demand price of each instance type, in USD an hour."""
    wanted = {
        "regionCode": region,
        "operatingSystem": "Linux",
        "tenancy": "Shared",
        "preInstalledSw": "NA",
        "capacitystatus": "Used",
        "operation": "RunInstances",
    }
    pages = pricing.get_paginator("get_products").paginate(
        ServiceCode="AmazonEC2",
        Filters=[{"Type": "TERM_MATCH", "Field": field, "Value": value} for field, value in wanted.items()],
        PaginationConfig={"PageSize": 100},
    )
    prices: dict[str, float] = {}
    for text in _entries(pages, "PriceList"):
        item = json.loads(text)
        attributes = item["product"]["attributes"]
        if not _is_plain_use(attributes["usagetype"]):
            continue
        for price in _hourly_prices(item):
            if price:  # A type that is sold only as Capacity Blocks is listed at zero.
                _set_once(prices, attributes["instanceType"], price)
    return prices


def _hourly_prices(item: dict[str, Any]) -> Iterator[float]:
    for term in item["terms"].get("OnDemand", {}).values():
        for dimension in term["priceDimensions"].values():
            if dimension["unit"] == "Hrs":
                yield float(dimension["pricePerUnit"]["USD"])


def spot_prices(ec2: Any, region: str, start: datetime, end: datetime) -> dict[str, dict[str, float]]:
    """Fetch the mean spot price by type and zone. AWS lists each change, and the last one before `start`."""
    pages = ec2.get_paginator("describe_spot_price_history").paginate(
        ProductDescriptions=["Linux/UNIX"], StartTime=start, EndTime=end, PaginationConfig={"PageSize": 1000}
    )
    changes = defaultdict(list)
    for entry in _entries(pages, "SpotPriceHistory"):
        zone = entry["AvailabilityZone"]
        if re.fullmatch(f"{region}[a-z]", zone):  # Local Zones have dearer prices.
            changes[entry["InstanceType"], zone].append((entry["Timestamp"], float(entry["SpotPrice"])))
    prices: dict[str, dict[str, float]] = defaultdict(dict)
    for (name, zone), history in sorted(changes.items()):
        prices[name][zone] = round(_mean_price(sorted(history), start, end), 6)
    return prices


def _mean_price(changes: list[tuple[datetime, float]], start: datetime, end: datetime) -> float:
    """Average prices that each hold until the next change. With no time to average over, return the last."""
    known_seconds = weighted_sum = 0.0
    for (since, price), (until, _) in pairwise([*changes, (end, 0)]):
        seconds = max((min(until, end) - max(since, start)).total_seconds(), 0)
        known_seconds += seconds
        weighted_sum += seconds * price
    if not known_seconds:
        return changes[-1][1]
    return weighted_sum / known_seconds


def plan_rates(savingsplans: Any, region: str) -> dict[str, dict[str, dict[str, float]]]:
    """Fetch the Savings Plan rates by instance type, kind of plan and term."""
    rates: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for entry in _offering_rates(savingsplans, region):
        offering = entry["savingsPlanOffering"]
        rate = float(entry["rate"])
        if _is_plain_use(entry["usageType"]) and offering["currency"] == "USD" and rate:
            properties = {pair["name"]: pair["value"] for pair in entry["properties"]}
            name = properties["instanceType"]
            term = Term(round(offering["durationSeconds"] / _SECONDS_PER_YEAR), offering["paymentOption"])
            _set_once(rates[name][offering["planType"]], str(term), rate)
    return rates


def _offering_rates(savingsplans: Any, region: str) -> Iterator[dict[str, Any]]:
    """Give the rates of every page. botocore has no paginator for this call."""
    wanted = {"region": region, "tenancy": "shared", "productDescription": "Linux/UNIX"}
    request = {
        "savingsPlanTypes": ["Compute", "EC2Instance"],
        "products": ["EC2"],
        "serviceCodes": ["AmazonEC2"],
        "operations": ["RunInstances"],
        "filters": [{"name": name, "values": [value]} for name, value in wanted.items()],
        "maxResults": 1000,
    }
    while True:
        page = savingsplans.describe_savings_plans_offering_rates(**request)
        yield from page.get("searchResults", ())
        if not page.get("nextToken"):
            return
        if page["nextToken"] == request.get("nextToken"):
            raise ValueError("the same page came twice")
        request["nextToken"] = page["nextToken"]


def _entries(pages: Iterable[dict[str, Any]], key: str) -> Iterator[Any]:
    for page in pages:
        yield from page.get(key, ())


def _is_plain_use(usage_type: str) -> bool:
    """Say whether this is use such as EU-BoxUsage:c7a.large, and not an unused reservation or a dedicated host."""
    return bool(re.fullmatch(r"(\w+-)?BoxUsage(:.+)?", usage_type))


def _set_once(rates: dict[str, float], key: str, rate: float) -> None:
    if rates.setdefault(key, rate) != rate:
        raise ValueError(f"two rates for {key}")
