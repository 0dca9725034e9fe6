"""The window, the whole bill and the recommendation. The advice is tested by following it."""

import random
from types import SimpleNamespace

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import about_money
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.window import complete_window
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.gaps import find_gaps
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.selection import Selection

from tests.support.jobs import NEW_YEAR, cost, iso, job_csv, selected_runs
from tests.support.page_text import PageText
from tests.support.small_history import write_prices

HOUR, DAY = 3600, 86400
YEAR = 8760


def window_in_days(spans, selection=None):
    """A span is its first day, its days and its cores."""
    runs = [{"started": NEW_YEAR + day * DAY, "run_seconds": days * DAY, "cores": cores} for day, days, cores in spans]
    with selected_runs(runs, selection) as selected:
        gaps = find_gaps(selected.db, selected.selection)
        window = complete_window(SimpleNamespace(runs=selected, gaps=gaps, counts_nodes=False))
    return [tuple((hour * HOUR - NEW_YEAR) / DAY for hour in stretch) for stretch in window.stretches]


def daily(days, cores=32):
    return [(day, 1, cores) for day in days]


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        (daily(range(30)), [(0, 30)]),
        ([(-17, 18, 1), *daily(range(7))], [(0, 7)]),
        ([*daily(range(30)), (29, 20, 1)], [(0, 30)]),
        ([(-8000, 1, 1), *daily(range(30)), (9000, 1, 1)], [(0, 30)]),
        (daily([*range(50), *range(71, 120)]), [(0, 50), (71, 120)]),
        (daily([*range(30), *range(35, 60)]), [(0, 30), (35, 60)]),
        ([*daily(range(20), cores=4), *daily(range(20, 60))], [(1, 60)]),
        (daily(day for day in range(26) if day % 7 < 5), [(0, 26)]),
    ],
    ids=["whole", "lead-in", "tail", "stray-dates", "hole", "short-hole", "quiet-start-stays", "weekends-stay"],
)
def test_the_complete_window(spans, expected):
    assert window_in_days(spans) == expected


def test_a_start_and_an_end_that_are_given_stand():
    assert window_in_days(daily(range(30)), Selection(NEW_YEAR - DAY, NEW_YEAR + 9 * DAY)) == [(-1, 9)]


def steady(folder, *more):
    """100 days in which one c7a.xlarge, at $2 an hour, is always busy."""
    jobs = [{"start": day * DAY, "run_time": DAY, "num_cores": 4, "max_mem_gb": 8} for day in range(100)]
    return job_csv(folder, *jobs, *more)


def test_every_figure_of_a_recommendation(tmp_path):
    extras = {"storage_tb": 10, "egress_tb_per_month": 12, "ebs_gib": 100, "fixed_usd_per_month": 50}
    options = {"prices": write_prices(tmp_path), "minimum_cpu_ghz": 3, "on_premises_usd_per_month": 2000, **extras}
    result = cost(tmp_path, steady(tmp_path), **options)
    recommendation = result["recommendation"]
    # At twice the speed and with use falling by a tenth a year, the instance is busy for half of each day, with a mean
    # demand of $2 times (1 + 0.9 + 0.81) / 3. A plan at 45% pays off there up to the third year's $1.62.
    # The high case gains from every dollar up to $2, so the plan stops where the two regrets meet.
    ((family, per_hour),) = recommendation["instance_plans_per_hour"].items()
    covered = per_hour / 0.45
    assert (family, recommendation["compute_plan_per_hour"], recommendation["years"]) == ("c7a", 0, 3)

    def compute(demands, busy=1):
        return YEAR * (per_hour + busy * sum(max(demand - covered, 0) for demand in demands) / len(demands))

    def regret(demands, busy):
        costs = [0.45 * cover + busy * sum(max(d - cover, 0) for d in demands) / 3 for cover in (0, *demands)]
        return compute(demands, busy) / YEAR - min(costs)

    falling, rising = [2, 1.8, 1.62], [2, 2.2, 2.42]
    assert regret(falling, 0.5) == pytest.approx(regret(rising, 1), abs=0.01)
    ebs, rest = 100 * 0.08 * 12, 12 * (10_000 * 0.14 + 10_000 * 0.09 + 2000 * 0.085 + 50)
    parts = {"compute": compute([2]), "storage": 12 * 1400 + ebs, "egress": 12 * 1070, "fixed": 600}
    low = compute(falling, 0.5) + rest + ebs * 0.5 * sum(falling) / 6
    likely = sum(parts.values())
    high = compute(rising) + rest + ebs * sum(rising) / 6
    assert recommendation["parts"] == pytest.approx(parts)
    assert recommendation["per_year"] == pytest.approx(likely) and recommendation["high_per_year"] == pytest.approx(
        high
    )
    assert recommendation["low_per_year"] == pytest.approx(low)
    assert recommendation["upfront"] == pytest.approx(per_hour * 3 * YEAR)
    assert recommendation["break_even_use"] == pytest.approx(per_hour / 2, abs=0.001)
    assert recommendation["left_out"] == []
    by_name = {entry["name"]: (entry["low_per_year"], entry["high_per_year"]) for entry in result["assumptions"]}
    assert list(by_name) == ["growth", "speed"]
    assert by_name["speed"] == pytest.approx((compute([2], 0.5) + rest + ebs / 2, likely))
    assert by_name["growth"] == pytest.approx((compute(falling) + rest + ebs * sum(falling) / 6, high))

    # Instances alone would cost less than on premises, and the whole bill costs more.
    page = PageText(tmp_path / "out/report.html")
    owed = about_money(per_hour * 3 * YEAR)
    shown = [about_money(amount) for amount in (low, likely, high)]
    assert (
        page.paragraphs[0]
        == recommendation["text"]
        == (
            f"On EC2 in us-east-1, this work would cost about {shown[1]} a year, and between {shown[0]} and "
            f"{shown[2]}. Buy Savings Plans of ${per_hour:.3f} an hour for 3 years, with {owed} upfront."
        )
    )
    assert f"On premises costs $24,000 a year, so AWS would cost {about_money(likely - 24000)} more." in page.paragraphs
    recommended, without = page.table("The whole bill for a year")[1:3]
    assert recommended == " | ".join(["Recommended, 3 years", f"${per_hour:.3f}", owed, owed, *shown])
    assert without.split(" | ")[5] == about_money(2 * YEAR + rest + ebs)
    assert page.chart("Cost over time")[-1]["y"][0] == pytest.approx(covered, abs=0.001)
    sheet = openpyxl.load_workbook(tmp_path / "out/cost.xlsx", data_only=True).active
    figures = {label: value for label, value, _ in sheet.values if value is not None}
    assert [figures[label] for label in ("Low", "Likely", "High")] == pytest.approx([low, likely, high])
    assert (figures["Paid upfront"], figures["Break-even use"]) == pytest.approx(
        (per_hour * 3 * YEAR, per_hour / 2), 0.01
    )


def test_options_settle_the_assumptions_and_a_stray_date_changes_nothing(tmp_path):
    settled = {"workloads": [{"speedup": 1}], "growth_per_year": 0.5, "compute_plan": {"payment": "No Upfront"}}
    options = {"prices": write_prices(tmp_path), "minimum_cpu_ghz": 3, "instance_plan": {"payment": "All Upfront"}}
    result = cost(tmp_path, steady(tmp_path, {"start": -8700 * DAY}), **settled, **options)
    # Use is $2, $3 and $4.50 an hour in the three years, and a plan for the first $3 is busy in two of them.
    expected = YEAR * (3 * 0.45 + 1.5 / 3)
    assert [result["recommendation"][f"{case}per_year"] for case in ("low_", "", "high_")] == pytest.approx(
        [expected] * 3, 0.005
    )
    assert result["assumptions"] == [] and result["window"] == {
        "start": NEW_YEAR,
        "end": NEW_YEAR + 100 * DAY,
        "days": 100,
    }
    assert any("leave out 2000-03" in notice for notice in result["notices"])


def test_a_short_log_gets_no_plan_and_the_reason(tmp_path):
    recommendation = cost(tmp_path, steady(tmp_path), end=iso(NEW_YEAR + 89 * DAY))["recommendation"]
    assert (recommendation["upfront"], recommendation["years"], recommendation["break_even_use"]) == (0, 0, None)
    assert "the log covers 89.0 days, and a commitment needs 90 days" in recommendation["text"]
    assert "shared storage (storage_tb)" in recommendation["left_out"]


@pytest.mark.end_to_end
def test_the_recommended_plan_pays_off_and_stays_in_its_range_in_other_worlds(tmp_path):
    draw = random.Random(1)
    jobs = []
    for _ in range(4000):
        start = draw.randrange(120 * DAY)
        size = {"num_cores": draw.choice([4, 16, 64]), "max_mem_gb": draw.choice([0, 0, 32, 200]), "start": start}
        submitted = iso(NEW_YEAR + start - draw.randrange(DAY))
        jobs.append(size | {"run_time": int(draw.lognormvariate(10, 1.2)) % (3 * DAY), "submit_time": submitted})
    log = job_csv(tmp_path, *jobs)
    result = cost(tmp_path, log)
    advice = result["recommendation"]
    assert advice["upfront"] > 0 and advice["low_per_year"] < advice["per_year"] < advice["high_per_year"]
    widths = [entry["high_per_year"] - entry["low_per_year"] for entry in result["assumptions"]]
    assert widths == sorted(widths, reverse=True) and len(widths) == 5
    following = {
        "commitment": {key: advice[key] for key in ("compute_plan_per_hour", "instance_plans_per_hour")},
        "instance_plan": {"years": advice["years"]},
        "compute_plan": {"years": advice["years"]},
        "start": str(result["window"]["start"]),
        "end": str(result["window"]["end"]),
    }
    for world in ({}, {"workloads": [{"speedup": 2}]}, {"starts": "submitted", "default_memory_per_core_gib": 8}):
        followed = cost(tmp_path, log, **following, **world)
        per_year = followed["plan"]["total"] / followed["cost"]["period_hours"] * YEAR
        assert followed["plan"]["total"] < followed["cost"]["total"], world
        assert advice["low_per_year"] < per_year < advice["high_per_year"], world
        assert world or per_year == pytest.approx(advice["per_year"], 0.005)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workloads": [{"speedup": 0}]}, "workloads, entry 1: speedup is 0"),
        ({"growth_per_year": 20}, "growth_per_year is 20"),
        ({"commitment": {"instance_plans_per_hour": {"c77": 1}}}, "'c77' is not a family"),
        ({"commitment": {"compute_plan_per_hour": -1}}, "compute_plan_per_hour is -1"),
    ],
    ids=range(4),
)
def test_a_wrong_option(options, message, tmp_path):
    with pytest.raises(InsightError, match=message):
        cost(tmp_path, job_csv(tmp_path, {}), **options)


def test_work_that_is_all_on_spot_needs_no_plan(tmp_path):
    log = job_csv(tmp_path, *({"start": day * DAY, "run_time": 600} for day in range(100)))
    result = cost(tmp_path, log, rules="simulator", commitment={"instance_plans_per_hour": {"c7a": 1}})
    assert "none would save money in every case" in result["recommendation"]["text"]
    assert result["plan"]["total"] == pytest.approx(result["cost"]["spot"] + result["cost"]["period_hours"])
