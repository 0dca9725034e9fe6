"""Properties of the cost models, for any jobs."""

from collections import defaultdict
from dataclasses import replace

import highspy
import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.breakdowns import break_down
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.levers import Levers
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.models import price_runs
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.models.autoscaler import Autoscaler, Run
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.bill import HourlyUse, Terms, Tier, in_order
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.optimum import cheapest_commitment
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.selection import Selection
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.matching import Matcher, Rules, Shape
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import TERMS
from ansible_collections.hpc.insight.plugins.plugin_utils._totals.period import months_table, period_of
from ansible_collections.hpc.insight.plugins.plugin_utils._totals.usage import usage_of
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import NEW_YEAR, cost, job_csv, price_settings, selected_runs

MATCHER = Matcher(load_catalog()["us-east-1"], Rules())
SCENARIO = price_settings().scenario
jobs = st.lists(
    st.fixed_dictionaries(
        {
            "started": (st.integers(0, 3600) | st.integers(0, 40 * 86400)).map(NEW_YEAR.__add__),
            "run_seconds": st.integers(0, 120) | st.integers(0, 3 * 86400),
            "cores": st.integers(4, 300),
            "nodes": st.integers(1, 4),
            "gpus": st.sampled_from([0, 0, 0, 1]),
            "requested_memory_bytes": st.none() | st.integers(1, 600 * 2**30),
            "user": st.sampled_from([None, "a", "b"]),
        }
    ),
    min_size=8,
    max_size=40,
)
periods = st.sampled_from([Selection(), Selection(NEW_YEAR + 1800, NEW_YEAR + 31 * 86400 + 45_000)])


@pytest.mark.parametrize("model", ["per_job", "packed"])
@settings(max_examples=15)
@given(jobs=jobs, period=periods, realistic=st.booleans(), speed=st.sampled_from([0.5, 1, 2]))
def test_every_view_adds_up_to_one_total(model, jobs, period, realistic, speed):
    with selected_runs(jobs, period) as runs:
        outcome = price_runs(runs, replace(SCENARIO, model=model, is_realistic=realistic, unknown_speed=speed))
        hourly, breakdowns = (
            outcome.hourly,
            break_down(outcome, months_table(runs.db, period_of(runs, "UTC"))).by.values(),
        )
        sums = [
            hourly.all_on_demand.sum() + hourly.spot.sum(),
            runs.db.value(f"select coalesce(sum(cost), 0) from {outcome.placements}"),
            *(sum(row["cost"] or 0 for row in rows) for rows in breakdowns),
        ]
        assert sums == pytest.approx([outcome.total] * len(sums), abs=1e-4)
        assert {sum(row["core_seconds"] for row in rows) for rows in breakdowns} == {usage_of(runs)["core_seconds"]}


@settings(max_examples=15)
@given(jobs=jobs, cut=st.integers(NEW_YEAR + 1, NEW_YEAR + 3 * 86400))
def test_windows_side_by_side_add_up(jobs, cut):
    def totals(period):
        with selected_runs(jobs, period) as runs:
            assert runs.db.value("select count(*) from runs") == len(jobs)  # Selection deletes none.
            return np.array([price_runs(runs, SCENARIO).total, usage_of(runs)["core_seconds"]])

    assert totals(Selection(end=cut)) + totals(Selection(start=cut)) == pytest.approx(totals(Selection()), abs=1e-5)


@settings(max_examples=20)
@given(jobs=jobs, period=periods)
def test_outcomes_exist_side_by_side_and_a_lever_is_one_of_them(jobs, period):
    scenarios = [
        replace(SCENARIO, spot_for="none"),
        replace(SCENARIO, spot_for="all", spot_rework=0.1),
        replace(SCENARIO, discount=0.5),
        replace(SCENARIO, model="packed"),
    ]
    with selected_runs(jobs, period) as runs:
        baseline = price_runs(runs, SCENARIO)
        on_demand, all_spot, half_price, _ = [price_runs(runs, scenario) for scenario in scenarios]
        levers = {lever.key: lever.total for lever in Levers(baseline, {}).purchase_options(0.1)}
        assert (levers["all_on_demand"], levers["all_spot"]) == pytest.approx((on_demand.total, all_spot.total))
        assert half_price.total == pytest.approx(baseline.total / 2, rel=0.01)


def test_packing_bills_boot_idle_and_the_minimum(tmp_path):
    log = job_csv(tmp_path, {"run_time": 10}, {"run_time": 10, "start": 200}, {"run_time": 10, "start": 7200})
    options = {"model": "packed", "spot_below_minutes": 0}
    result = cost(tmp_path, log, **options)["cost"]
    assert result["instance_hours"] * 3600 == pytest.approx((120 + 210 + 240) + (120 + 10 + 240))
    assert result["peak_vcpus"] == {"on_demand": {"c7a": 1}, "spot": {}}
    assert result["instance_utilization"] == pytest.approx(30 / 940)
    result = cost(tmp_path, log, boot_seconds=0, idle_seconds=0, **options)["cost"]
    assert result["instance_hours"] * 3600 == pytest.approx(3 * 60)


shapes = st.builds(
    Shape, st.integers(1, 16) | st.integers(1, 96), st.integers(1, 2**37), st.sampled_from([0, 0, 0, 1, 4])
)


@given(
    st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 5000), shapes, st.sampled_from([1, 1, 1, 3])), min_size=20),
    st.sampled_from([0, 240]),
)
def test_packing_invariants(wanted, idle):
    runs = [
        Run(key, start, start + seconds, *shape, MATCHER.cheapest(shape, seconds < 3600)._replace(instances=nodes))
        for key, (start, seconds, shape, nodes) in enumerate(sorted(wanted))
    ]
    hosted, homes = defaultdict(list), defaultdict(list)
    for run, instance in Autoscaler(MATCHER, 120, idle, mixes_families=True).place(runs):
        hosted[instance].append(run)
        homes[run.position].append(instance)
    assert [len(homes[run.position]) for run in runs] == [run.offer.instances for run in runs]
    for instance, guests in hosted.items():
        capacity = MATCHER.rules.capacity(instance.offer.instance_type)
        assert all(run.offer.spot or not instance.offer.spot for run in guests)
        assert (instance.first_start, instance.last_end) == (guests[0].start, max(run.end for run in guests))
        for index, run in enumerate(guests):
            together = [run, *(other for other in guests[:index] if other.end > run.start)]
            assert all(sum(each[3 + part] for each in together) <= capacity[part] for part in range(3))
            assert len(together) == 1 or all(each.offer.instances == 1 for each in together)
            assert index == 0 or run.start <= max(other.end for other in guests[:index]) + idle
    bill = sum(instance.rate * (instance.last_end - instance.first_start) for instance in hosted)
    for part in range(3):
        offers = [(offer.rate, MATCHER.rules.capacity(offer.instance_type)[part]) for offer in MATCHER.offers(True)]
        cheapest = min(rate / size for rate, size in offers if size)
        assert bill >= 0.999 * cheapest * sum(
            run[3 + part] * run.offer.instances * (run.end - run.start) for run in runs
        )


def full_linear_programme(tiers, hours, compute_only):
    """Free to cover each hour in any way, with a variable for each tier, hour and way to buy."""
    solver = highspy.Highs()
    solver.silent()
    compute = solver.addVariable(obj=hours)
    plans = {tier.family: solver.addVariable(obj=hours, ub=0 if compute_only else 1e9) for tier in tiers}
    for hour in range(hours):
        spent = dict.fromkeys([*plans, "compute"], 0 * compute)
        for family, demand, price, instance_ratio, compute_ratio in tiers:
            outside = solver.addVariable(obj=price)
            by_instance, by_compute = (solver.addVariable(ub=1e9 if r else 0) for r in (instance_ratio, compute_ratio))
            solver.addConstr(outside + by_instance + by_compute >= demand[hour])
            spent[family] = spent[family] + by_instance * (instance_ratio or 1)
            spent["compute"] = spent["compute"] + by_compute * (compute_ratio or 1)
        for name, plan in (plans | {"compute": compute}).items():
            solver.addConstr(spent[name] <= plan)
    solver.run()
    return solver.getObjectiveValue()


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 20), st.booleans())
def test_the_cheapest_purchase_of_plans_and_spot_equals_a_full_linear_programme(seed, count, hours, compute_only):
    random = np.random.default_rng(seed)
    scale = 10 ** random.uniform(-1, 3)
    tiers = []
    for family in range(count):
        ratios = [None if random.random() < 0.15 else random.uniform(0.25, 0.9) for _ in range(2)]
        for price in (1, *random.uniform(0.2, 0.99, random.integers(0, 3))):
            demand = random.exponential(scale, hours) * (random.random(hours) < 0.8)
            tiers.append(Tier(f"f{family}", demand, price, *ratios))
    use = HourlyUse(in_order(tiers), np.zeros(hours), hours)
    cheapest = cheapest_commitment(use, Terms(TERMS[0], TERMS[0]), compute_only)
    assert use.cost(cheapest) == pytest.approx(full_linear_programme(tiers, hours, compute_only), rel=1e-5, abs=1e-6)
