"""The low and the high case: which unknowns a log leaves open, and what they do to the yearly range."""

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.models import PerJobOutcome
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.cases import Change, assumptions_of
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog

from tests.support.jobs import NEW_YEAR, cost, iso, job_csv, price_settings, selected_runs
from tests.support.small_history import write_prices

HOUR, YEAR = 3600, 8760
(C7A_XLARGE,) = (each for each in load_catalog()["us-east-1"].types if each.name == "c7a.xlarge")
SETTLED = {"workloads": [{"speedup": 1}], "growth_per_year": 0}
KNOWN_CPU = {"queues": ["known"], "cpu_model": "Intel Xeon Gold 6148"}
FASTER = Change({"unknown_speed": 2, "benchmark_weight": 1.25})
USUAL_RUN = {"started": NEW_YEAR, "run_seconds": HOUR, "nodes": 1, "cores": 2, "requested_memory_bytes": 2**30}
WAITED = {"submitted": NEW_YEAR - 60, "eligible": NEW_YEAR - 60}


def unknowns(runs, options, prices=None):
    settings = price_settings(**SETTLED | options, prices=prices)
    with selected_runs([USUAL_RUN | run for run in runs]) as selected:
        return list(assumptions_of(PerJobOutcome(selected, settings.scenario), settings.given_options))


@pytest.mark.parametrize(
    ("run", "options", "expected"),
    [
        (WAITED, {}, [("starts", Change(), Change({"starts": "submitted"}))]),
        (WAITED, {"starts": "logged"}, []),
        ({"requested_memory_bytes": None}, {}, [("memory", Change(), Change({"default_memory_per_core_gib": 8}))]),
        ({"requested_memory_bytes": None}, {"default_memory_per_core_gib": 2}, []),
        ({"gpus": 1}, {}, [("gpu_model", Change({"unknown_gpu": "T4"}), Change({"unknown_gpu": "H100"}))]),
        ({"gpus": 1, "gpu_model": "l4"}, {}, []),
        ({"gpus": 1}, {"rules": "simulator"}, []),
        ({}, {"growth_per_year": None}, [("growth", Change(growth=-0.1), Change(growth=0.1))]),
    ],
)
def test_an_unknown_stays_open_until_the_log_or_an_option_settles_it(run, options, expected, tmp_path):
    found = unknowns([{}, {"gpus": 1, "gpu_model": "t4"}, run], options, write_prices(tmp_path))
    assert [(each.name, each.low, each.high) for each in found] == expected


@pytest.mark.parametrize(("family", "most_for_plans"), [("c7a", 1), ("c8a", 1.23)])
def test_bundled_spot_may_be_off_either_way_and_a_borrowed_plan_rate_too_low(family, most_for_plans):
    ((name, _, low, high),) = unknowns([{}], {"instance_prefixes": [family]})
    assert (name, low, high) == ("rates", Change({}, 1, 0.64), Change({}, most_for_plans, 1.42))


@pytest.mark.parametrize(
    ("queues", "text", "high"),
    [
        (["other"], "Jobs whose CPU is not known", Change()),
        (["known"], "Jobs gain what the HEPScore23", Change({"benchmark_weight": 0.5})),
        (["known", "other"], "Jobs whose CPU is not known", Change({"benchmark_weight": 0.5})),
    ],
)
def test_only_work_whose_cpu_is_known_can_be_slower_than_is_likely(queues, text, high, tmp_path):
    (speed,) = unknowns([{"queue": queue} for queue in queues], {"workloads": [KNOWN_CPU]}, write_prices(tmp_path))
    assert (speed.low, speed.high) == (FASTER, high) and speed.text.startswith(text)


def range_per_hour(folder, seconds, **options):
    """A job for a c7a.xlarge starts every four hours for two days."""
    jobs = [{"start": hour * HOUR, "run_time": seconds, "num_cores": 4, "max_mem_gb": 8} for hour in range(0, 48, 4)]
    options |= {"instance_prefixes": ["c7a."]}
    advice = cost(folder, job_csv(folder, *jobs), start=iso(NEW_YEAR), end=iso(NEW_YEAR + 48 * HOUR), **options)
    return [advice["recommendation"][f"{case}per_year"] / YEAR for case in ("low_", "", "high_")]


def test_a_packed_cluster_pays_for_its_idle_time_in_the_low_case_too(tmp_path):
    options = {"model": "packed", "boot_seconds": 0, "idle_seconds": HOUR, "growth_per_year": 0}
    likely = C7A_XLARGE.on_demand * (2 + 1) / 4
    assert range_per_hour(tmp_path, 2 * HOUR, **options) == pytest.approx([likely / 2, likely, likely])


def test_under_the_simulators_rules_spot_may_be_off_too(tmp_path):
    likely = C7A_XLARGE.spot * 0.5 / 4
    costs = range_per_hour(tmp_path, HOUR // 2, rules="simulator", **SETTLED)
    assert costs == pytest.approx([0.64 * likely, likely, 1.42 * likely])
