"""No real account is used: botocore's Stubber holds each call and reply to AWS's own service model."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import boto3
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._prices import live as calls
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.hardware import gpu_named
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.live import refresh_catalog
from botocore.stub import Stubber

from tests.support.aws import offering_rate, product
from tests.support.jobs import JOBS
from tests.support.shared import public_data

NOW = datetime(2026, 1, 11, tzinfo=UTC)


def stubbed(service, operation, *pages):
    client = boto3.client(service, "us-east-1", endpoint_url="http://127.0.0.1:9")
    stubber = Stubber(client)
    for page in pages:
        stubber.add_response(operation, page)
    stubber.activate()
    return client


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each not in (None, "")}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def test_on_demand_prices_go_on_past_an_empty_page_and_leave_out_what_is_not_plain_use():
    items = [product("a.large", 1), product("a.large", 9, "UnusedBox"), product("p5.48xlarge", 0)]
    pages = [
        {"PriceList": [], "NextToken": "1"},
        {"PriceList": items, "NextToken": "2"},
        {"PriceList": [product("b.large", 2)]},
    ]
    assert calls.on_demand_prices(stubbed("pricing", "get_products", *pages), "eu-west-1") == {
        "a.large": 1,
        "b.large": 2,
    }


def test_plan_rates_by_kind_and_term():
    first = [offering_rate("a.large", 0.5), offering_rate("a.large", 0.9, usage="UnusedBox")]
    pages = [
        {"searchResults": first, "nextToken": "a"},
        {"searchResults": [], "nextToken": "b"},
        {"searchResults": [offering_rate("a.large", 0.6, "EC2Instance", 1)], "nextToken": ""},
    ]
    rates = calls.plan_rates(stubbed("savingsplans", "describe_savings_plans_offering_rates", *pages), "eu-west-1")
    assert rates == {"a.large": {"Compute": {"3yr All Upfront": 0.5}, "EC2Instance": {"1yr All Upfront": 0.6}}}


def test_the_filters_of_plan_rates_are_in_the_service_model():
    client, sent = stubbed("savingsplans", "describe_savings_plans_offering_rates", {}), {}
    client.meta.events.register("provide-client-params", lambda params, **_: sent.update(params))
    calls.plan_rates(client, "eu-west-1")
    members = client.meta.service_model.operation_model("DescribeSavingsPlansOfferingRates").input_shape.members
    assert {each["name"] for each in sent["filters"]} <= set(members["filters"].member.members["name"].enum)
    for name in ("savingsPlanTypes", "products", "serviceCodes"):
        assert set(sent[name]) <= set(members[name].member.enum)


def test_a_zones_spot_price_is_its_mean_over_time():
    def change(zone, days_ago, price):
        moment = NOW - timedelta(days_ago)
        return {"AvailabilityZone": zone, "InstanceType": "m5.large", "SpotPrice": str(price), "Timestamp": moment}

    history = [change("us-east-1a", 1, 2), change("us-east-1a", 30, 1), change("us-east-1-bos-1a", 2, 9)]
    pages = [
        {"SpotPriceHistory": history, "NextToken": "1"},
        {"SpotPriceHistory": [change("us-east-1b", 2, 3)], "NextToken": ""},
    ]
    client = stubbed("ec2", "describe_spot_price_history", *pages)
    assert calls.spot_prices(client, "us-east-1", NOW - timedelta(10), NOW) == {
        "m5.large": {"us-east-1a": 1.1, "us-east-1b": 3}
    }


def test_replies_recorded_from_aws():
    folder = public_data("prices/api")
    item = (folder / "GetProducts.item.m5.large.us-east-1.2021-02.json").read_text()
    assert calls.on_demand_prices(stubbed("pricing", "get_products", {"PriceList": [item]}), "us-east-1") == {
        "m5.large": 0.096
    }

    page = without_nulls(
        json.loads(gzip.decompress((folder / "DescribeInstanceTypes.page1.2025-03.json.gz").read_bytes()))
    )
    sizes = calls.instance_sizes(stubbed("ec2", "describe_instance_types", {"InstanceTypes": page}))
    bundled = [kind for kind in load_catalog()["us-east-1"].types if kind.name in sizes]
    assert len(bundled) > 5
    for kind in bundled:
        assert (sizes[kind.name]["cores"], sizes[kind.name]["gpus"]) == (kind.cores, kind.gpus), kind.name
        assert sizes[kind.name]["fast_network"] == kind.fast_network, kind.name
    gpus = {name: gpu_named(size["gpu_model"]) for name, size in sizes.items() if size["gpus"]}
    assert any(gpus.values()) and all(gpus[kind.name] == gpu_named(kind.gpu_model) for kind in bundled if kind.gpus)

    history = json.loads((folder / "DescribeSpotPriceHistory.m5.large.2021-02.json").read_text())["SpotPriceHistory"]
    history = [entry | {"Timestamp": datetime.fromisoformat(entry["Timestamp"])} for entry in history]
    end, region = max(entry["Timestamp"] for entry in history), history[0]["AvailabilityZone"][:-1]
    client = stubbed("ec2", "describe_spot_price_history", {"SpotPriceHistory": history})
    means = calls.spot_prices(client, region, end - timedelta(7), end)["m5.large"]
    prices = [float(entry["SpotPrice"]) for entry in history]
    assert len(means) > 2 and all(min(prices) <= mean <= max(prices) for mean in means.values())


@pytest.fixture
def refresh(aws, tmp_path, monkeypatch):
    """Starts from an old catalog. moto takes seconds to list EC2's types, so a playbook test makes those calls."""
    sizes = {"architecture": "x86_64", "cores": 2, "vcpus": 2, "memory_bytes": 2**32, "ghz": 3.7, "gpus": 0}
    monkeypatch.setattr(calls, "instance_sizes", lambda ec2: {"c7a.large": sizes})
    monkeypatch.setattr(calls, "spot_prices", lambda *_: {"c7a.large": {"eu-west-1a": 0.03, "eu-west-1b": 0.04}})
    (tmp_path / "prices.json").write_bytes((JOBS / "catalog-1.json").read_bytes())
    defaults = {"dest": tmp_path / "prices.json", "regions": ["eu-west-1"], "max_age_days": 7, "spot_days": 7}

    def call(check_mode=False, **options):
        return refresh_catalog(defaults | {"endpoint_url": aws.url} | options, check_mode, lambda lines: None)

    return call


def test_only_what_is_missing_or_old_is_fetched(refresh, tmp_path):
    assert refresh(check_mode=True)["changed"] and "eu-west-1" not in load_catalog(tmp_path / "prices.json")
    assert refresh()["regions"].keys() == {"eu-west-1", "us-east-1"}
    (kind,) = load_catalog(tmp_path / "prices.json")["eu-west-1"].types
    assert (kind.on_demand, kind.spot, kind.compute_plan) == (0.1, 0.04, {"3yr All Upfront": 0.05})
    assert [(each["changed"], each["fetched"]) for each in (refresh(), refresh(max_age_days=0))] == [
        (False, []),
        (False, ["eu-west-1"]),
    ]
    path = tmp_path / "prices.json"
    before = path.read_text()
    with pytest.raises(InsightError, match="the prices of us-east-1 are not from ec2_prices"):
        refresh(regions=["eu-west-1", "us-east-1"])
    assert path.read_text() == before
    path.write_text(before.replace('"synthetic"', '"AWS\'s APIs, with spot averaged over 7 days"'))
    assert refresh(regions=["eu-west-1", "us-east-1"])["fetched"] == ["us-east-1"]


def test_throttling_is_retried(refresh, aws):
    aws.faults["pricing"] = [(400, "ThrottlingException")]
    assert refresh()["changed"] and aws.calls == ["pricing", "pricing", "savingsplans"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("denied", "Failed to get the Savings Plan rates of eu-west-1: .*AccessDenied.*the policy in docs/prices.md"),
        ("throttled", "AWS went on throttling"),
        ("empty", "AWS listed no Savings Plan rates for eu-west-1"),
        ("two prices", "two rates for c7a.large"),
        ("no credentials", "there are no AWS credentials on the controller"),
    ],
)
def test_a_fault_leaves_the_catalog_as_it_was(fault, message, refresh, aws, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    codes = {"denied": (403, "AccessDeniedException"), "throttled": (400, "ThrottlingException")}
    aws.faults["savingsplans"] = [codes[fault]] * 2 if fault in codes else []
    if fault == "empty":
        aws.replies["savingsplans"] = {"searchResults": []}
    elif fault == "two prices":
        aws.replies["pricing"]["PriceList"].append(product("c7a.large", 0.2))
    elif fault == "no credentials":
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(InsightError, match=message):
        refresh()
    assert (tmp_path / "prices.json").read_bytes() == (JOBS / "catalog-1.json").read_bytes()


def test_wrong_options(refresh, tmp_path):
    for options, message in (
        ({"profile": "nobody"}, r"profile \(nobody\) could not be found"),
        ({"regions": ["Ireland"]}, "'Ireland' is not the name of a region"),
        ({"regions": ["us-gov-west-1"]}, "us-gov-west-1 is in GovCloud, China or another partition"),
        ({"regions": ["cn-north-1"]}, "cn-north-1 is in GovCloud, China or another partition"),
        ({"endpoint_url": "nonsense"}, "endpoint_url is not a URL"),
        ({"dest": JOBS / "cost-cases/cases.json"}, "Give a catalog made by"),
    ):
        with pytest.raises(InsightError, match=message):
            refresh(**options)
