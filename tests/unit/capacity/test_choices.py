"""The costs of the choices and the search for them, against closed forms, job_cost and an exhaustive search."""

import math
import random
from itertools import product

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity import search
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.decision import Planner
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.economics.cloud import compute_flows
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.economics.owning import Horizon, Owning
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.bill import Commitment, HourlyUse, Terms, Tier
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import Term
from ansible_collections.hpc.insight.plugins.plugin_utils._site.cluster import NodeGroup
from hypothesis import given
from hypothesis import strategies as st

from tests.support.capacity import DAY, HOUR, flat_load, group, job, log, plan
from tests.support.jobs import cost, job_csv
from tests.support.small_history import write_prices

SITE = {"life_years": 5, "pue": 1.5, "usd_per_kwh": 0.2, "usd_per_year": 100}
POWER = 50 * 1.5 * 8760 * 0.2 / 1000  # for a node of 50 W
ANNUITY = sum(1.05**-year for year in range(1, 6))


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    return log(tmp_path_factory.mktemp("flat"), flat_load())


def test_a_flat_load_needs_just_its_nodes_at_the_cost_of_the_closed_form(tmp_path, flat):
    result = plan(tmp_path, flat, node_groups=[group(9, usd=1000, watts=50)], site=SITE)
    buy = result["choices"]["buy"]
    assert (result["best"], buy["nodes"], buy["wait_seconds"]["p95"]) == ("buy", {"cpu": 4}, 0)
    assert buy["npv"] == pytest.approx(4000 + (4 * POWER + 100) * ANNUITY)
    assert buy["per_year"] == pytest.approx(800 + 4 * POWER + 100)
    assert [choice["choice"] for choice in result["frontier"] if not choice["wait_seconds"]["p95"]] == ["buy"]


def test_a_move_costs_what_job_cost_says_with_the_same_plans(tmp_path, flat):
    others = {"storage_tb": 1, "egress_tb_per_month": 1, "ebs_gib": 50, "fixed_usd_per_month": 10}
    recommended = cost(tmp_path / "cost", flat, **others)["recommendation"]
    result = plan(tmp_path, flat, node_groups=[group(4, usd=10**6)], discount_rate=0, **others)
    move = result["choices"]["move"]
    assert (result["best"], move["nodes"], move["burst_share"]) == ("move", {"cpu": 0}, 1)
    assert move["per_year"] == pytest.approx(recommended["per_year"]) == move["npv"] / 5
    assert move["commitment"]["upfront"] == recommended["upfront"] > 0


def move_of_one_instance(folder, **options):
    """A c7a.xlarge is always busy, for as long as a plan of three years lasts."""
    options = {"instance_prefixes": ["c7a."], "workloads": [{"speedup": 1}], "years": 3} | options
    return plan(folder, log(folder, flat_load(1, gib=8)), node_groups=[group(1, usd=10**6)], **options)["choices"][
        "move"
    ]


def test_the_range_of_a_move_is_its_cost_at_a_higher_plan_rate(tmp_path):
    move = move_of_one_instance(tmp_path, growth_per_year=0, discount_rate=0.1, instance_prefixes=["c8a."])
    (instance,) = (each for each in load_catalog()["us-east-1"].types if each.name == "c8a.xlarge")
    price, rate = instance.on_demand, instance.instance_plan["3yr All Upfront"]
    # The regrets of a plan of c are c - rate, and c + price (1 - c / (1.23 rate)) - 1.23 rate. They meet here.
    per_hour = math.floor(1000 * 1.23 * rate * (1 - 0.23 * rate / price)) / 1000
    assert move["commitment"]["upfront"] == pytest.approx(per_hour * 3 * 8760)
    annuity = sum(1.1**-year for year in (1, 2, 3))
    on_demand = [price * max(1 - per_hour / (rate * factor), 0) for factor in (1, 1, 1.23)]
    costs = [8760 * (3 * per_hour + annuity * rest) for rest in on_demand]
    assert [move["low_npv"], move["npv"], move["high_npv"]] == pytest.approx(costs)


@pytest.mark.parametrize(("growth", "covered", "on_demand"), [(-0.3, 1.4, 0.6), (0.3, 2, 0)])
def test_a_move_commits_to_less_if_use_falls_and_to_no_more_if_it_grows(tmp_path, growth, covered, on_demand):
    # Falling use is $2, $1.40 and $0.98 an hour, and cover at 45% must be busy in two years of the three.
    move = move_of_one_instance(tmp_path, growth_per_year=growth, prices=write_prices(tmp_path))
    assert move["commitment"]["upfront"] == pytest.approx(0.45 * covered * 3 * 8760, rel=0.005)
    assert move["cash_flows"]["instances"][0] / 8760 == pytest.approx(on_demand, abs=0.01)


def test_with_no_price_owning_at_the_break_even_price_costs_what_a_move_does(tmp_path, flat):
    options = {"site": SITE | {"life_years": 3}, "growth_per_year": 0.2}
    unpriced = plan(tmp_path, flat, node_groups=[group(4, watts=50)], **options)
    buy = unpriced["choices"]["buy"]
    assert (unpriced["best"], buy["npv"], buy["cash_flows"]["nodes"], buy["nodes"]) == (None, None, None, {"cpu": 4})
    priced = plan(tmp_path, flat, node_groups=[group(4, watts=50, usd=buy["break_even_node_usd"])], **options)
    assert priced["choices"]["buy"]["npv"] == pytest.approx(priced["choices"]["move"]["npv"])
    assert priced["choices"]["buy"]["break_even_node_usd"] == pytest.approx(buy["break_even_node_usd"])


def test_unused_life_and_unused_term_are_credited_alike(tmp_path, flat):
    choices = plan(tmp_path, flat, node_groups=[group(4, usd=1000)], years=2, discount_rate=0)["choices"]
    buy, move = choices["buy"]["cash_flows"], choices["move"]["cash_flows"]
    assert (buy["nodes"], buy["nodes_left"], choices["buy"]["npv"]) == ([4000, 0], [0, -2400], 1600)
    upfront = choices["move"]["commitment"]["upfront"]
    assert move["plans_upfront"] + move["plans_left"] == pytest.approx([upfront, 0, 0, -upfront / 3])


def test_nodes_without_a_price_are_not_traded_for_a_crowd_of_those_with_one(tmp_path):
    groups = [group(1, cores=16), group(1, name="small", usd=1000)]
    assert plan(tmp_path, log(tmp_path, flat_load(4, 3)), node_groups=groups)["choices"]["buy"]["nodes"] == {
        "cpu": 1,
        "small": 0,
    }


def test_nodes_twice_as_fast_halve_the_purchase_and_the_unfairness_is_said(tmp_path, flat):
    result = plan(tmp_path, flat, node_groups=[group(4, usd=1, speedup=2)], max_wait_seconds=DAY / 2)
    assert result["choices"]["buy"]["nodes"] == {"cpu": 2}
    assert any("which favours owning" in notice for notice in result["notices"])


def test_a_base_load_is_owned_and_its_peaks_burst_at_the_price_of_job_cost(tmp_path):
    peaks = [job(day * DAY + HOUR, 2 * HOUR) for day in range(0, 100, 10) for _ in range(20)]
    others = {"fixed_usd_per_month": 1, "storage_tb": 0.1, "egress_tb_per_month": 1, "discount_rate": 0}
    result = plan(tmp_path, log(tmp_path, flat_load() + peaks), node_groups=[group(24, usd=2000)], **others)
    burst = result["choices"]["burst"]
    assert (result["best"], burst["nodes"], result["choices"]["buy"]["nodes"]) == ("burst", {"cpu": 4}, {"cpu": 21})
    share = 400 / (400 + 400 * 24)
    assert burst["burst_share"] == pytest.approx(share)
    on_ec2 = cost(tmp_path / "cost", log(tmp_path, peaks))["cost"]["total"] * 3.65
    assert burst["npv"] == pytest.approx(8000 + 5 * (on_ec2 + 12 + 12 * (14 + 90) * share))


def test_a_queue_that_stays_at_home_rules_out_a_move_and_keeps_its_nodes(tmp_path):
    src = log(tmp_path, flat_load(2) + flat_load(3, queue="secret"))
    groups = [group(3, name="safe", queues=["secret"], usd=10**6), group(2, queues=["batch"], usd=10**6)]
    result = plan(tmp_path, src, node_groups=groups, workloads=[{"queues": ["secret"], "on_premises": True}])
    assert (result["choices"]["move"], result["best"]) == (None, "burst")
    assert result["choices"]["burst"]["nodes"] == {"safe": 3, "cpu": 0}


def test_a_purchase_is_never_made_cheap_by_dropping_or_starving_a_few_jobs(tmp_path):
    jobs = [*flat_load(2), job(100 * DAY, 3 * DAY, cores=20, nodes=5)]
    jobs += [job(day * DAY, 50 * DAY, gpus=1) for day in (0, 0, 0, 50, 50, 50)]
    groups = [group(1, usd=1), group(1, name="gpu", gpus=1, usd=9)]
    nodes = plan(tmp_path, log(tmp_path, jobs), node_groups=groups, max_wait_seconds=DAY)["choices"]["buy"]["nodes"]
    assert nodes == {"cpu": 5, "gpu": 2}  # The wide job is not rare, and the GPU nodes are busy.


def test_a_queue_with_no_nodes_is_named_and_rules_out_a_purchase(tmp_path):
    src = log(tmp_path, flat_load(1, 5) + flat_load(1, 5, queue="gpu"))
    result = plan(tmp_path, src, node_groups=[group(2, usd=1, queues=["batch"])])
    assert (result["replay"]["too_large_jobs"], result["choices"]["buy"]) == (5, None)
    assert result["choices"]["burst"]["burst_share"] == 0.5
    assert any("No node group takes the queue gpu, so 5 jobs with 50.0%" in notice for notice in result["notices"])


def test_a_log_with_no_submit_times_has_no_waits_and_says_how_to_get_them(tmp_path):
    result = plan(tmp_path, job_csv(tmp_path, {}, {"start": 60}))
    assert result["logged"]["wait_seconds"]["mean"] is None and result["fitted"]["holdout_error"] is None
    assert any("no submit time for 2 jobs" in notice and "Export" in notice for notice in result["notices"])
    assert result["choices"]["buy"]["nodes"] == {"cpu": 2}


def random_jobs(seed):
    chance = random.Random(seed)
    jobs = []
    for _ in range(300):
        arrival = chance.randrange(10) * DAY + int(chance.gauss(12, 3) * HOUR)
        shape = chance.choice([{"cores": 1}, {"cores": 4}, {"cores": 8, "nodes": 2}, {"cores": 2, "gib": 30}])
        jobs.append(job(arrival, chance.randrange(HOUR, 6 * HOUR), **shape))
    return jobs


@pytest.mark.parametrize("seed", [1, 2])
def test_the_search_finds_what_trying_everything_does(tmp_path, monkeypatch, seed):
    everything = {}

    def decide_and_try_everything(planner, *others):
        decision, searcher = decide(planner, *others), planner._search
        assert len(searcher.trials) < 200
        for plain, large, burst_after in product(range(22), range(9), (None, 0, HOUR, 2 * HOUR)):
            if plain + large and (burst_after is None or plain + large < 12):
                trial = searcher.trial((plain, large), burst_after)
                if searcher.meets_limits(trial):
                    way = "buy" if burst_after is None else "burst"
                    everything.setdefault(way, []).append(searcher.cost(trial) * ANNUITY)
        return decision

    decide = Planner.decide
    monkeypatch.setattr(Planner, "decide", decide_and_try_everything)
    groups = [group(5, memory_gib=16, usd=3000), group(2, name="large", cores=8, memory_gib=64, usd=7000)]
    result = plan(tmp_path, log(tmp_path, random_jobs(seed)), node_groups=groups, max_wait_seconds=2 * HOUR)
    for way, costs in everything.items():
        assert result["choices"][way]["npv"] == pytest.approx(min(costs), rel=0.001), way
    points = [(choice["wait_seconds"]["p95"], choice["npv"]) for choice in result["frontier"]]
    assert points == sorted(points) == sorted(points, key=lambda point: -point[1]) and len(points) > 1


def test_following_the_advice_gives_its_wait_and_its_cost_and_long_searches_show_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_PROGRESS_SECONDS", 0)
    src, shown = log(tmp_path, random_jobs(3)), []
    result = plan(tmp_path, src, node_groups=[group(5, usd=2500)], max_wait_seconds=HOUR, shown=shown)
    assert "Replayed 0 clusters, with about 2,000 more at most; now buying, at 4 nodes" in shown
    for way in ("burst", "buy"):
        advice = result["choices"][way]
        nodes = [group(advice["nodes"]["cpu"], usd=2500)]
        followed = plan(
            tmp_path, src, node_groups=nodes, burst_after_seconds=advice["burst_after_seconds"], search=False
        )
        assert followed["fitted"]["wait_seconds"] == advice["wait_seconds"] and advice["wait_seconds"]["p95"] <= HOUR
        assert followed["as_given"]["npv"] == pytest.approx(advice["npv"])


def test_a_limit_with_a_fraction_is_met_by_bursting_at_it(tmp_path):
    result = plan(tmp_path, log(tmp_path, random_jobs(4)), node_groups=[group(5, usd=9000)], max_wait_seconds=5000.7)
    burst = result["choices"]["burst"]
    assert burst["burst_after_seconds"] == burst["wait_seconds"]["p95"] == 5000


def test_nodes_are_bought_again_and_for_growth():
    def bought(years, growth):
        owning = Owning(Horizon(years, 0, growth), 3, None, None, None)
        return owning.nodes_bought(NodeGroup("a", 0, 1), [owning.with_spares((10,), year)[0] for year in range(years)])

    assert (bought(7, 0), bought(4, 0.1), bought(4, -0.5)) == ([10, 0, 0, 10, 0, 0, 10], [10, 1, 2, 11], [10, 0, 0, 2])


def steady_use(payment):
    """A dollar an hour on demand, all of which a plan of 60 cents covers."""
    term = Term(3, payment)
    return HourlyUse([Tier("c7a", np.ones(24), 1, None, 0.6)], np.zeros(24), 24), Commitment(Terms(term, term), {}, 0.6)


def test_plans_are_paid_as_their_terms_start_and_outlast_a_fall_in_use():
    upfront, monthly, instances, left = compute_flows([steady_use("All Upfront")] * 5, [1, 2, 2, 1, 0.5])
    assert np.array(upfront.amounts) / 8760 == pytest.approx([1.8, 1.2, 0, 1.8, 0])
    assert left.amounts[-1] / 8760 == pytest.approx(-0.6)
    assert sum(monthly.amounts) + sum(instances.amounts) == pytest.approx(0, abs=1e-6)


@given(st.lists(st.floats(0.1, 9), min_size=1, max_size=12), st.sampled_from(["All", "Partial", "No"]))
def test_however_plans_are_paid_growing_use_costs_the_plans_rate(factors, payment):
    flows = compute_flows([steady_use(f"{payment} Upfront")] * len(factors), sorted(factors))
    assert sum(sum(flow.amounts) for flow in flows) == pytest.approx(0.6 * 8760 * sum(factors))
