"""What a director needs of the memo: old nodes, fair limits, no accidents, and how sure the verdict is."""

import random

import pytest

from benchmarks.wait_range import trials
from tests.support.capacity import DAY, HOUR, flat_load, group, job, log, plan
from tests.support.jobs import cost
from tests.support.shared import public_data

NEW = group(0, name="new", usd=1000)
QUICK = {"regions": ["us-east-1"], "discount_rate": 0}


def planned(folder, jobs, *groups, **options):
    return plan(folder, log(folder, jobs), node_groups=list(groups), **QUICK | options)


def old(nodes, years_left, **more):
    return group(nodes, name="old", years_left=years_left, **more)


def test_old_nodes_are_kept_until_they_end_and_replaced_in_stages(tmp_path):
    groups = old(2, 2, usd_per_year=50), old(1, 3) | {"name": "older"}, NEW
    result = planned(tmp_path, flat_load(4), *groups)
    buy = result["choices"]["buy"]
    assert [(each["year"], each["nodes"]["new"]) for each in buy["purchases"]] == [(1, 1), (3, 2), (4, 1)]
    # A new node costs 200 for each year of use.
    assert (buy["npv"], result["replacing_now"]["npv"]) == pytest.approx((200 * (5 + 2 * 3 + 2) + 2 * 2 * 50, 4000))
    assert result["answer"].startswith(
        "Keep 3 nodes (2 old, 1 older) and buy 1 new node. In year 3, retire 2 old nodes and buy 2 new nodes. "
        "In year 4, retire 1 older node and buy 1 new node. That costs about $2,800"
    )


def test_old_nodes_that_cost_more_than_new_ones_are_retired_at_once(tmp_path):
    buy = planned(tmp_path, flat_load(4), old(4, 9, watts=500), NEW, site={"usd_per_kwh": 0.2})["choices"]["buy"]
    assert (buy["nodes"], buy["npv"]) == ({"old": 0, "new": 4}, 4000)


def test_with_nothing_to_buy_the_old_nodes_are_kept_and_the_work_then_moves(tmp_path):
    result = planned(tmp_path, flat_load(4), old(4, 2))
    choices = result["choices"]
    assert result["answer"].startswith("Keep 4 nodes. In year 3, retire 4 nodes, and move all jobs to EC2")
    assert choices["buy"] is choices["burst"] is None and result["best"] == "move"
    assert choices["move"]["npv"] == pytest.approx(result["moving_now"]["npv"] * 3 / 5)


def test_the_tipping_points_allow_for_moving_once_the_old_nodes_end(tmp_path):
    def result(usd):
        return planned(tmp_path, flat_load(4), old(4, 2), NEW | {"usd": usd})

    (point,) = (point for point in result(1000)["tipping_points"] if point["name"] == "usd")
    assert [result(point["value"] * factor)["best"] for factor in (0.97, 1.03)] == ["buy", "move"]


def test_old_nodes_that_only_miss_the_limit_are_named_and_rounding_retires_none(tmp_path):
    shown = []
    result = planned(tmp_path, flat_load(4), old(4, 9), NEW, spare_share=0.1, shown=shown)
    assert result["choices"]["buy"]["nodes"] == {"old": 4, "new": 2}
    assert any(line.startswith("Keeping the cluster as it is would cost $2,000 less, but misses") for line in shown)


def test_growth_adds_only_new_nodes_and_spares_come_on_top(tmp_path):
    buy = planned(tmp_path, flat_load(4), old(4, 9), NEW, growth_per_year=1, years=3)["choices"]["buy"]
    assert buy["nodes_by_year"] == [{"old": 4, "new": new} for new in (0, 4, 12)]
    assert planned(tmp_path, flat_load(4), NEW, spare_share=0.2)["choices"]["buy"]["nodes"] == {"new": 5}


def test_no_more_nodes_are_bought_than_fit(tmp_path):
    result = planned(tmp_path, flat_load(4), NEW | {"max_nodes": 3}, group(0, name="dear", usd=1100))
    assert result["choices"]["buy"]["nodes"] == {"new": 3, "dear": 1}


def rushes(seed=1, days=100):
    chance = random.Random(seed)
    return [
        job(day * DAY + chance.randrange(4 * HOUR), chance.randrange(HOUR, 5 * HOUR), wait=chance.randrange(8 * HOUR))
        for day in range(days)
        for _ in range(12)
    ]


def test_a_move_is_job_costs_and_the_steps_to_a_tighter_limit_and_growth_are_shown(tmp_path):
    src = log(tmp_path, rushes())
    advice = cost(tmp_path / "cost", src)
    move = plan(tmp_path, src, node_groups=[NEW])["choices"]["move"]
    assert (move["region"], move["per_year"]) == (
        advice["cost"]["region"],
        pytest.approx(advice["recommendation"]["per_year"]),
    )
    options = {"growth_per_year": 0.2, "regions": ["us-east-1"]}
    result = plan(tmp_path, src, node_groups=[NEW], max_wait_seconds=HOUR, **options)
    steps, move = {step["name"]: step["per_year"] for step in result["move_steps"]}, result["choices"]["move"]
    grown = cost(tmp_path / "cost", src, **options)["recommendation"]["per_year"]
    assert steps["job_cost"] == pytest.approx(grown) and steps["limit"] == pytest.approx(grown, 0.02)
    assert (steps["growth"], move["wait_seconds"]["p95"]) == (move["per_year"], HOUR)


def test_a_small_queue_keeps_its_own_wait(tmp_path):
    bulk = [job(day * DAY, 10 * HOUR, wait=turn * 10 * HOUR) for day in range(100) for turn in (0, 1) * 12]
    urgent = [job(day * DAY, HOUR, queue="urgent") for day in range(100) for _ in range(2)]
    groups = group(1, usd=1, queues=["batch"]), group(1, name="own", usd=1, queues=["urgent"])
    buy = planned(tmp_path, bulk + urgent, *groups)["choices"]["buy"]
    assert buy["nodes"] == {"cpu": 12, "own": 2}
    assert buy["queues"][1] == {"name": "urgent", "p95": 0, "logged_p95": 0, "limit": 900}


def test_a_rare_job_does_not_size_the_purchase_and_its_price_is_named(tmp_path):
    shown = []
    jobs = [*flat_load(4), job(50 * DAY, 600, cores=160, nodes=40)]
    result = planned(tmp_path, jobs, NEW, max_wait_seconds=4 * HOUR, shown=shown)
    assert (result["choices"]["buy"]["nodes"], result["keeping_rare_jobs"]["nodes"]) == ({"new": 4}, {"new": 40})
    assert (
        "The purchase is too small for 1 rare job. To run every job takes 40 nodes, which costs $36,000 more." in shown
    )


def test_the_order_of_rows_and_the_counts_to_start_from_change_nothing(tmp_path):
    header, *rows = log(tmp_path, rushes()).read_text().splitlines()
    costs = []
    for nodes in (1, 11, 40):
        random.Random(nodes).shuffle(rows)
        (tmp_path / "sacct.txt").write_text("\n".join([header, *rows, ""]))
        choices = plan(tmp_path, tmp_path / "sacct.txt", node_groups=[NEW | {"nodes": nodes}], **QUICK)["choices"]
        costs.append([choice and choice["npv"] for choice in choices.values()])
    assert costs[0] == pytest.approx(costs[1]) and costs[0] == pytest.approx(costs[2])


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    ("name", "node", "options"),
    [("theta-2022", {"cores": 64}, {"cores_per_processor": 64}), ("cerit-2013", {"cores": 80, "memory_gib": 505}, {})],
)
def test_a_week_less_moves_the_cost_by_under_three_percent(tmp_path, name, node, options):
    src, options = public_data(f"replay/{name}.swf.gz"), QUICK | options | {"node_groups": [NEW | node]}
    whole = plan(tmp_path, src, **options)
    shorter = plan(tmp_path, src, end=str(whole["window"]["end"] - 7 * DAY), **options)
    for way in ("move", "buy"):
        assert shorter["choices"][way]["npv"] == pytest.approx(whole["choices"][way]["npv"], 0.03), way


def test_one_early_submission_leaves_the_utilization_alone(tmp_path):
    jobs = [job(-100 * DAY, 60, wait=100 * DAY), *flat_load(1)]
    assert planned(tmp_path, jobs, group(2), search=False)["replay"]["utilization"] == pytest.approx(0.5, abs=0.01)


def test_the_range_of_waits_holds_four_later_periods_in_five():
    names = ("theta-2022", "ANL-Intrepid-2009-1", "cerit-2013")
    held = [is_held for name in names for is_held, _ in trials(public_data(f"replay/{name}.swf.gz"))]
    assert 0.8 <= sum(held) / len(held) <= 0.85


def test_more_nodes_are_not_promised_to_end_waits_on_a_cluster_that_was_not_full(tmp_path):
    jobs = [job(day * DAY, wait=5 * HOUR) for day in range(100)]
    result = planned(tmp_path, jobs, group(1, usd=1), max_wait_seconds=HOUR)
    assert "Only 0% of the logged waiting was for a full cluster" in result["answer"]
    assert result["choices"]["buy"]["wait_range_seconds"]["high"] > 5 * HOUR


@pytest.mark.parametrize("name", ["usd", "usd_per_kwh", "discount", "growth_per_year"])
@pytest.mark.end_to_end
def test_the_verdict_flips_at_each_tipping_point(tmp_path, name):
    def result(usd=1000, usd_per_kwh=0.1, **options):
        site = {"usd_per_kwh": usd_per_kwh, "usd_per_year": 11000}
        return planned(tmp_path, flat_load(40), NEW | {"usd": usd, "watts": 100}, site=site, **options)

    (point,) = (point for point in result()["tipping_points"] if point["name"] == name)
    margin = 0.25 if name == "growth_per_year" else 0.03
    assert [result(**{name: point["value"] * (1 + side * margin)})["best"] for side in (-1, 1)] == ["buy", "move"]


def test_a_burst_must_differ_from_the_purchase_and_save_enough(tmp_path):
    assert planned(tmp_path, flat_load(4), NEW)["choices"]["burst"] is None
    jobs = [*flat_load(30), *(job(day * DAY + HOUR, 20 * HOUR) for day in range(0, 100, 16))]
    result = planned(tmp_path, jobs, NEW, max_wait_seconds=0, policy="fcfs")
    assert result["best"] == "buy" and result["choices"]["burst"]["npv"] < result["choices"]["buy"]["npv"]
    assert "too little to be worth building" in result["answer"]


def test_a_short_log_or_the_wrong_partitions_get_no_verdict(tmp_path):
    result = planned(tmp_path, flat_load(4, 80), NEW)
    assert result["best"] is None and result["answer"].startswith("There is no verdict, since the log covers 80.0 days")
    result = planned(tmp_path, flat_load(4, 3), NEW | {"queues": ["other"]})
    assert result["best"] is None and "takes any of the log's queues (batch)" in result["answer"]


def test_a_discount_and_costs_on_one_side_stand_beside_the_verdict(tmp_path):
    answer = planned(tmp_path, flat_load(4), NEW, discount=0.1, storage_tb=1, fixed_usd_per_month=9)["answer"]
    assert (
        "already have your discount of 10%. The cost of owning leaves out storage, staff and power, which favours "
        "owning." in answer
    )
