"""Every figure of summary.json, the page and the workbook, for the history that small_history.py works out."""

import json

import openpyxl
import pytest

from tests.support.page_text import PageText
from tests.support.small_history import START, cost_of_small_history

HOUR = 3600
ON_DEMAND = 10 * 2 + 3 * 2 * 1 + 3 * 5
SPOT_HOURS = 0.5 + 60 / HOUR
SPOT = SPOT_HOURS * 0.6
TOTAL = ON_DEMAND + SPOT
INSTANCE_HOURS = 10 + 3 * 2 + 3 + SPOT_HOURS
CPU_EFFICIENCY = (10 + 12) / (40 + 12)

# c7a needs $2 in all ten hours, which its own plan covers. $2 more is needed in six of them, by c7a and then by g6.
# That pays for a Compute plan at 55% of on demand, but not at 80%.
THREE_YEARS = 10 * (2 * 0.45 + 2 * 0.55)
ONE_YEAR = 10 * 2 * 0.7
LEVERS = {
    "all_on_demand": ON_DEMAND + SPOT_HOURS * 1,
    "all_spot": ((ON_DEMAND - 6) * 0.6 + SPOT) * 1.2 + 6,  # Job 2 has two nodes.
    "right_sizing": TOTAL - 10 * (2 - 1),  # Job 1 fits c7a.large.
    "graviton": (10 + 3 * 2) * 1.5 + SPOT_HOURS * 0.9 + 15,  # The GPU job stays where it is.
    "combined": (10 * 1 + 15) * 0.6 * 1.2 + 6 + SPOT,
}
OTHER_REGION = (TOTAL - 15) * 1.1  # without the GPU job

# A year is 876 times the ten hours.
PARTS = {"compute": TOTAL * 876, "storage": INSTANCE_HOURS * 0.08 * 876, "egress": 0, "fixed": 146 * 12}
LIKELY = sum(PARTS.values())
# Twice as fast, though job 5 still pays for a minute, and use falls by a tenth a year.
LOW = ((TOTAL + 0.01) / 2 + (INSTANCE_HOURS + 1 / 60) / 2 * 0.08) * 876 * (1 + 0.9 + 0.81) / 3 + 146 * 12
# Job 4 needs 16 GiB, which only g6.xlarge has, and use grows. Started at submission, jobs 1 and 2 begin before the
# window, by 10 and 20 minutes.
HIGH_HOURS = INSTANCE_HOURS - 1 / 6 - 2 / 3
HIGH = (TOTAL + 0.5 * (3 - 0.6) - 2 / 6 - 2 / 3 + HIGH_HOURS * 0.08) * 876 * (1 + 1.1 + 1.21) / 3 + 146 * 12


def row(name, runs, core_hours, gpu_hours, wait, cost, waste=None, cpu=None, memory=None, failed=(0, 0)):
    """Only job 1, which wastes $10, has anything idle. Only the job that waited an hour timed out.

    `failed` is the core-hours and the cost of failed runs.
    """
    use = {"core_seconds": core_hours * HOUR, "gpu_seconds": gpu_hours * HOUR, "wait_seconds": wait}
    efficiency = {"waste": waste, "cpu_efficiency": cpu, "memory_efficiency": memory, "gpu_efficiency": None}
    efficiency |= {"idle_core_seconds": waste and 30 * HOUR, "idle_gib_seconds": waste and 60 * HOUR}
    efficiency |= {"idle_gpu_seconds": None, "failed_gpu_seconds": 0, "failed_core_seconds": failed[0] * HOUR}
    efficiency |= {"failed_cost": cost and failed[1]}
    failed_runs = 2 if failed == BOTH_FAILED else int(failed != (0, 0))
    use |= {"jobs": runs, "failed_runs": failed_runs, "timed_out_runs": int(wait >= 3600), "lost_runs": 0}
    return {"name": name, "runs": runs, **use, "cost": cost, **({} if name and "2024" in name else efficiency)}


JOB_5 = 30 / HOUR
FAILED_2, FAILED_5, BOTH_FAILED = (12, 6), (JOB_5, 0.01), (12 + JOB_5, 6.01)
BREAKDOWNS = {
    "cluster": [row(None, 6, 123 + JOB_5, 3, 5580, TOTAL, 10, CPU_EFFICIENCY, 2 / 8, BOTH_FAILED)],
    "user": [
        row("ann", 1, 40, 0, 600, 20, 10, 1 / 4, 2 / 8),
        row("cat", 2, 6 + 64, 3, 3600 + 120, 15),
        row("bob", 3, 12 + 1 + JOB_5, 0, 1200 + 60, 6 + SPOT, None, 1, failed=BOTH_FAILED),
    ],
    "project": [
        row("physics", 2, 40 + 12, 0, 600 + 1200, 26, 10, CPU_EFFICIENCY, 2 / 8, FAILED_2),
        row("biology", 4, 6 + 1 + JOB_5 + 64, 3, 3600 + 60 + 120, 15 + SPOT, failed=FAILED_5),
    ],
    "queue": [
        row("long", 3, 40 + 12 + 64, 0, 600 + 1200 + 120, 26, 10, CPU_EFFICIENCY, 2 / 8, FAILED_2),
        row("gpu", 1, 6, 3, 3600, 15),
        row("short", 2, 1 + JOB_5, 0, 60, SPOT, failed=FAILED_5),
    ],
    "state": [
        row("COMPLETED", 3, 40 + 1 + 64, 0, 600 + 60 + 120, 20.3, 10, 1 / 4, 2 / 8),
        row("TIMEOUT", 1, 6, 3, 3600, 15),
        row("FAILED", 2, 12 + JOB_5, 0, 1200, 6.01, None, 1, failed=BOTH_FAILED),
    ],
    "cores": [
        row("1", 1, JOB_5, 0, 0, 0.01, failed=FAILED_5),
        row("2", 2, 6 + 1, 3, 3600 + 60, 15.3),
        row("3-4", 2, 40 + 12, 0, 600 + 1200, 26, 10, CPU_EFFICIENCY, 2 / 8, FAILED_2),
        row("33-64", 1, 64, 0, 120, None),
    ],
    "month": [
        row("2024-01", 4, 5 * 4 + 12 + 2 * 2 + 64, 2, 5520, 5 * 2 + 6 + 2 * 5, failed=FAILED_2),
        row("2024-02", 2, 5 * 4 + 2 + 1 + JOB_5, 1, 60, 5 * 2 + 5 + SPOT, failed=FAILED_5),
    ],
}


def close_to(expected):
    """As pytest.approx, at any depth."""
    if isinstance(expected, dict):
        return {key: close_to(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [close_to(value) for value in expected]
    return pytest.approx(expected, rel=1e-8, abs=1e-6) if isinstance(expected, int | float) else expected


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    cost_of_small_history(folder)
    return folder / "out"


@pytest.fixture(scope="module")
def summary(out):
    return json.loads((out / "summary.json").read_text())


@pytest.fixture(scope="module")
def page(out):
    return PageText(out / "report.html")


@pytest.fixture(scope="module")
def sheets(out):
    book = openpyxl.load_workbook(out / "cost.xlsx", data_only=True)
    return {sheet.title: [list(cells) for cells in sheet.values] for sheet in book}


def test_the_summary_has_no_key_that_is_not_pinned(summary):
    figures = "records usage cost plan answer levers regions instance_types breakdowns"
    figures += " window recommendation assumptions compute_only_plan currency"
    assert set(summary) == {*figures.split(), "wasteful_job_names", "census", "format_version", "notices", "files"}


def test_records_and_usage(summary):
    skipped = {"step": 1, "other_event": 0, "never_started": 1, "unfinished": 0, "duplicate": 0, "malformed": 0}
    assert summary["records"] == {"read": 9, "used": 6, "skipped": skipped | {"filtered": 1}}
    assert summary["usage"] == close_to(
        {
            "jobs": 6,
            "runs": 6,
            "core_seconds": (40 + 12 + 6 + 1 + 64) * HOUR + 30,
            "gpu_seconds": 3 * HOUR,
            "wait_seconds": 600 + 1200 + 3600 + 60 + 0 + 120,
            "wait_seconds_from_eligible": 5580 - 300,
            "wait_percentiles": {"p50": 120, "p90": 3600, "p95": 3600, "p99": 3600},
            "first_start": START,
            "last_end": START + 10 * HOUR,
            "cpu_efficiency": CPU_EFFICIENCY,
            "memory_efficiency": 2 / 8,
            "gpu_efficiency": None,
            "failed_runs": 2,
            "timed_out_runs": 1,
            "lost_runs": 0,
            "failed_share": 2 / 6,
            "timed_out_share": 1 / 6,
        }
    )


def test_cost(summary):
    assert summary["cost"] == close_to(
        {
            "on_demand": ON_DEMAND,
            "spot": SPOT,
            "total": TOTAL,
            "unpriced_jobs": 1,
            "unpriced_core_seconds": 64 * HOUR,
            "region": "us-east-1",
            "prices_as_of": "2024-02-01",
            "estimated": [],
            "discount": 0,
            "rules": "simulator",
            "model": "per_job",
            "period_hours": 10,
            "instance_hours": INSTANCE_HOURS,
            "instance_utilization": (40 + 12 + 6 + 1 + JOB_5) / (40 + 12 + 3 * 4 + SPOT_HOURS * 2),
            "peak_vcpus": None,
        }
    )
    assert [list(rented.values()) for rented in summary["instance_types"]] == close_to(
        [
            ["c7a.xlarge", False, 10, 20],
            ["g6.xlarge", False, 3, 15],
            ["c7a.large", False, 6, 6],
            ["c7a.large", True, SPOT_HOURS, SPOT],
        ]
    )


def test_plans(summary):
    def terms(years):
        return {plan: {"years": years, "payment": "All Upfront"} for plan in ("instance_plan", "compute_plan")}

    # Each hour's use, less what is covered, for hours 0 to 3, 3 to 6 and 6 to 10.
    three_years = terms(3) | {
        "instance_plans_per_hour": {"c7a": 2 * 0.45},
        "compute_plan_per_hour": 2 * 0.55,
        "total": THREE_YEARS + 3 * (5 - 2) + SPOT,
    }
    assert summary["plan"] == close_to(three_years)
    # On its own, a Compute plan covers the $4 that are needed in six hours of ten.
    assert summary["compute_only_plan"]["total"] == pytest.approx(10 * 4 * 0.55 + 3 * (7 - 4) + SPOT)


def test_the_year(summary):
    """test_recommendation.py works out a log that is long enough for a plan."""
    assert summary["window"] == close_to({"start": START, "end": START + 10 * HOUR, "days": 10 / 24})
    recommendation = summary["recommendation"]
    assert (recommendation["upfront"], recommendation["instance_plans_per_hour"]) == (0, {})
    assert recommendation["parts"] == close_to(PARTS)
    assert [recommendation[f"{case}per_year"] for case in ("low_", "", "high_")] == close_to([LOW, LIKELY, HIGH])


def test_levers_and_regions(summary):
    assert {key: lever["total"] for key, lever in summary["levers"].items()} == close_to(LEVERS)
    west = summary["regions"]["us-west-2"]
    assert (west["total"], west["unpriced_share"]) == pytest.approx((OTHER_REGION, (64 + 6) / (123 + JOB_5)))
    # Its own plan covers $2.20 in all ten hours, and $2.20 more in three of them is left.
    assert west["with_commitment"] == pytest.approx(1.1 * (10 * 2 * 0.45 + 3 * 2 + SPOT), rel=1e-3)
    assert f"{26 / TOTAL:.0%} of the cost" in summary["levers"]["right_sizing"]["assumption"]
    assert f"{15 / TOTAL:.1%} of the cost" in summary["levers"]["graviton"]["assumption"]


def test_breakdowns(summary):
    assert summary["breakdowns"] == close_to(BREAKDOWNS)
    assert summary["wasteful_job_names"] == [{"name": "solve", "runs": 1, "cost": 20, "waste": 10}]


def test_the_pages_sentences_and_tiles(page):
    assert page.paragraphs[:3] == [
        "On EC2 in us-east-1, this work would cost about $39,300 a year, and between $18,700 and $43,300. Buy no "
        "Savings Plan yet: the log covers 10.0 h, and a commitment needs 90 days. That leaves out 52% of the core "
        "time, which no instance there holds.",
        "Left out: 1 job with 64 core-hours that no instance holds; shared storage (storage_tb); data sent out "
        "(egress_tb_per_month); tax; and jobs that had not finished. 6 jobs used 123 core-hours in 10.0 h, whose "
        "instances would cost $41 with no commitment.",
        "On premises costs $43,800 a year, so AWS would cost $4,490 less. The cloud's side still lacks shared storage "
        "(storage_tb), data sent out (egress_tb_per_month).",
    ]
    assert "Jobs hold 91% of the core-hours that are rented." in page.paragraphs
    assert page.tiles == {
        "a year is likely": "$39,300",
        "a year in the low case": "$18,700",
        "a year in the high case": "$43,300",
        "a year on premises": "$43,800",
        "jobs": "6",
        "core-hours": "123",
        "GPU-hours": "3.00",
        "or less is the wait of half of the runs": "2.0 min",
        "or less is the wait of 9 in 10 runs": "60.0 min",
        "or less is the wait of 99 in 100 runs": "60.0 min",
        "of the cores held were used": "42%",
        "of the memory asked for was used": "25%",
        "of runs failed": "33.3%",
        "of runs timed out": "16.7%",
    }


PAGE_TABLES = """
Way to spend less | A year | Change
Baseline | $36,200 | +0.0%
All on demand | $36,400 | +0.5%
Spot for all but MPI jobs | $27,700 | -23.6%
Right-sizing to measured use | $27,400 | -24.2%
Graviton | $34,600 | -4.5%
Spot, right-sizing and Graviton together | $21,300 | -41.2%

The whole bill for a year: Way to buy | An hour | Upfront | Owed over the term | Low | Likely | High
Recommended: no commitment | $0.00 | $0 | $0 | $18,700 | $39,300 | $43,300

The parts of the likely bill: Part | A year
Instances | $36,200
Storage | $1,370
Fixed costs | $1,750

Unknown | Low | High
Speed | $20,500 | $39,300
Growth | $35,700 | $43,200
Memory | $39,300 | $40,400
Start times | $38,400 | $39,300

A year in each region: Region | Prices of | No commitment | Committed | Change
us-east-1 (this report) | 2024-02-01 | $39,300 | $39,300 | -
us-west-2 | 2024-02-01 | $28,300 | $28,300 | -

A year of the GPU work alone: Region | Prices of | No commitment | Committed | Change
us-east-1 (this report) | 2024-02-01 | $13,100 | $13,100 | +0.0%

What is rented over the period: Type | Bought | Cores | Memory | An hour | Hours | Cost
c7a.xlarge | on demand | 4 | 8.0 GiB | $2.00 | 10 | $20
g6.xlarge | on demand | 4 | 16.0 GiB | $5.00 | 3.00 | $15
c7a.large | on demand | 2 | 4.0 GiB | $1.00 | 6.00 | $6.00
c7a.large | spot | 2 | 4.0 GiB | $0.600 | 0.52 | $0.31

By user: User | Runs | Core-hours | GPU-hours | Hours waited | CPU used | Memory used | Cost | Wasted
ann | 1 | 40 | 0 | 0.17 | 25% | 25% | $20 | $10
cat | 2 | 70 | 3.00 | 1.03 | - | - | $15 | -
bob | 3 | 13 | 0 | 0.35 | 100% | - | $6.31 | -

By project: Project | Runs | Core-hours | GPU-hours | Hours waited | CPU used | Memory used | Cost | Wasted
physics | 2 | 52 | 0 | 0.50 | 42% | 25% | $26 | $10
biology | 4 | 71 | 3.00 | 1.05 | - | - | $15 | -

By queue: Queue | Runs | Core-hours | GPU-hours | Hours waited | CPU used | Memory used | Cost | Wasted
long | 3 | 116 | 0 | 0.53 | 42% | 25% | $26 | $10
gpu | 1 | 6.00 | 3.00 | 1.00 | - | - | $15 | -
short | 2 | 1.01 | 0 | 0.02 | - | - | $0.31 | -

By month: Month | Runs | Core-hours | GPU-hours | Hours waited | Cost
2024-01 | 4 | 100 | 2.00 | 1.53 | $26
2024-02 | 2 | 23 | 1.00 | 0.02 | $15

By cores: Cores | Runs | Core-hours | GPU-hours | Hours waited | CPU used | Memory used | Cost | Wasted
1 | 1 | 0.01 | 0 | 0 | - | - | $0.01 | -
2 | 2 | 7.00 | 3.00 | 1.02 | - | - | $15 | -
3-4 | 2 | 52 | 0 | 0.50 | 42% | 25% | $26 | $10
33-64 | 1 | 64 | 0 | 0.03 | - | - | not priced | -

The users who waste most: User | Idle core-hours | Idle GiB-hours | Cost | Wasted | In failed runs
ann | 30 | 60 | $20 | $10 | $0
bob | - | - | $6.31 | - | $6.01

The job names that waste most: Job name | Runs | Cost | Wasted
solve | 1 | $20 | $10

How runs ended: State | Runs | Core-hours | GPU-hours | Hours waited | CPU used | Memory used | Cost | Wasted
COMPLETED | 3 | 105 | 0 | 0.22 | 25% | 25% | $20 | $10
TIMEOUT | 1 | 6.00 | 3.00 | 1.00 | - | - | $15 | -
FAILED | 2 | 12 | 0 | 0.33 | 100% | - | $6.01 | -

Records | Count
used | 6
step | 1
other_event | 0
never_started | 1
unfinished | 0
duplicate | 0
filtered | 1
malformed | 0
read | 9
""".strip().split("\n\n")


@pytest.mark.parametrize("table", PAGE_TABLES, ids=lambda table: table[:12])
def test_the_pages_tables(table, page):
    caption, _, text = table.partition(": ") if ": " in table.splitlines()[0] else ("", "", table)
    title = caption or text.partition(" | ")[0]
    assert page.table(title, leave_out=("Assumption", "Meaning", "What is assumed", "Limits")) == text.splitlines()


def test_the_page_has_no_table_that_is_not_pinned(page):
    assert page.markup.count("<table") == len(PAGE_TABLES)


def test_the_pages_charts(page):
    assert {trace["name"]: trace["y"][:10] for trace in page.chart("Cost over time")} == {
        "c7a": [4, 4, 4, 2, 2, 2, 2, 2, 2, 2],
        "g6": [0, 0, 0, 5, 5, 5, 0, 0, 0, 0],
        "spot": [0, 0, 0, 0, 0, 0, 0, 0.3, 0.01, 0],
    }
    labels = {
        "Runs by memory": ["1"] * 6,
        "Their hours of run time": ["0.01", "3.00", "10", "3.00", "1.00", "0.50"],
        "Their hours of wait": ["0.25", "0.17", "1.00", "0.03", "0.02"],
    }
    for title, expected in labels.items():
        assert [label for cells in page.chart(title)[0]["text"] for label in cells if label] == expected


def test_the_workbook_opens_on_a_summary_in_words(sheets):
    name, rows = next(iter(sheets.items()))
    assert (name, rows[0][0]) == ("Summary", "Job cost on EC2") and "SP" not in str(rows)
    figures = {label: figure for label, figure, _ in rows if figure is not None}
    expected = {
        "Low": LOW,
        "Likely": LIKELY,
        "High": HIGH,
        "Instances, in the likely case": PARTS["compute"],
        "Storage, in the likely case": PARTS["storage"],
        "Fixed costs, in the likely case": PARTS["fixed"],
        "On premises": 3650 * 12,
        "Growth": (LIKELY - PARTS["fixed"]) * (3.31 - 2.71) / 3,
        "Memory": 0.5 * (3 - 0.6) * 876,
        "Jobs": 6,
        "Core-hours": 123 + JOB_5,
    }
    assert {label: figures[label] for label in expected} == close_to(expected)


def test_the_workbooks_summary_and_levers(sheets):
    assert {label: figure for label, figure, *_ in sheets["CostSummary"] if figure is not None} == close_to(
        {
            "First hour to analyze": 0,
            "Last hour to analyze": 9,
            "c7a": 0.9,
            "g6": 0,
            "Total ESP Hourly Commit": 0.9,
            "CSP Hourly Commit": 1.1,
            "Total Spot": SPOT,
            "Total OD": 9,
            "Total ESP": 9,
            "Total CSP": 11,
            "Total": THREE_YEARS + 3 * (5 - 2) + SPOT,
            "Whole period with no commitment": TOTAL,
            "Total OnDemand Instance Hours": 19,
            "Total Spot Instance Hours": SPOT_HOURS,
            "Total Instance Hours": INSTANCE_HOURS,
        }
    )
    expected = [TOTAL, *LEVERS.values()]
    assert [cells[1] for cells in sheets["Levers"][1:]] == close_to(expected)


def test_the_workbooks_instances_and_hours(sheets):
    assert sheets["InstanceFamilySummary"][1:] == close_to([["c7a", 2, 2.6, 4, 26], ["g6", 0, 1.5, 5, 15]])
    assert sheets["InstanceFamilyRates"][1:] == close_to([["c7a", 0.55, 2, 0.45, 0.55], ["g6", 0.55, 0, 0.45, 0.55]])
    assert [cells[2:] for cells in sheets["InstanceTypes"][1:]] == close_to(
        [[2, 10, 20], [5, 3, 15], [1, 6, 6], [0.6, SPOT_HOURS, SPOT]]
    )
    columns = {title: cells for title, *cells in zip(*sheets["Hourly"], strict=True)}
    assert [f"{hour:%d %H}" for hour in columns.pop("Hour (UTC)")[4:6]] == ["31 23", "01 00"]
    assert columns == close_to(
        {
            "Relative Hour": list(range(10)),
            "Total Spot Costs": [0, 0, 0, 0, 0, 0, 0, 0.3, 0.01, 0],
            "OD Cost": [0, 0, 0, 3, 3, 3, 0, 0, 0, 0],
            "Total Cost": [2, 2, 2, 5, 5, 5, 2, 2.3, 2.01, 2],
            "Total CHr": [8, 8, 8, 8, 8, 8, 4, 5, 4 + 2 / 60, 4],
            "c7a at OD Rates": [4, 4, 4, 2, 2, 2, 2, 2, 2, 2],
            "g6 at OD Rates": [0, 0, 0, 5, 5, 5, 0, 0, 0, 0],
            "CSP Needed up to c7a": [1.1, 1.1, 1.1, 0, 0, 0, 0, 0, 0, 0],
            "CSP Needed up to g6": [1.1, 1.1, 1.1, 2.75, 2.75, 2.75, 0, 0, 0, 0],
        }
    )


@pytest.mark.parametrize("column", ["user", "project", "queue", "month"])
def test_the_workbooks_breakdowns(column, sheets):
    def cells(row):
        hours = [row[key] / HOUR for key in ("core_seconds", "gpu_seconds", "wait_seconds")]
        return [
            row["name"],
            row["runs"],
            *hours,
            *map(row.get, ("cost", "waste", "cpu_efficiency", "memory_efficiency", "gpu_efficiency", "failed_cost")),
        ]

    assert sheets[f"By{column.capitalize()}"][1:] == close_to([cells(row) for row in BREAKDOWNS[column]])


def test_the_workbooks_histograms(sheets):
    # By GiB a node and minutes of run time: the runs, their minutes, and their minutes of wait.
    expected = {
        ("up to 1 GiB", "up to 1 min"): [1, 0.5, 0],
        ("not given", "20 to 60 min"): [1, 30, 1],
        ("2 to 4 GiB", "60 to 240 min"): [1, 180, 15],
        ("4 to 8 GiB", "240 to 1,440 min"): [1, 600, 10],
        ("8 to 16 GiB", "60 to 240 min"): [1, 180, 60],
        ("32 to 64 GiB", "20 to 60 min"): [1, 60, 2],
    }
    for index, name in enumerate(("JobCounts", "JobDurations", "JobWaitTimes")):
        header, *rows = sheets[name]
        found = {(cells[0], header[at]): cells[at] for cells in rows for at in range(1, len(header)) if cells[at]}
        assert found == {cell: figures[index] for cell, figures in expected.items() if figures[index]}
        assert [cells[1 + index :: 3] for cells in sheets["JobStats"][1:]] == [cells[1:] for cells in rows]
