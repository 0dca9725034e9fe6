"""The HPC Cost Simulator's answers where it is right, and the right ones where it is not."""

import csv
import json

import pytest

from tests.support.jobs import JOBS, cost, costed_runs, make_sacct, simulator_options
from tests.support.shared import public_data

FOLDER = JOBS / "cost-cases"
CASES = json.loads((FOLDER / "cases.json").read_text())["cases"]
ALSO = {
    "02": lambda result, runs: runs[0]["requested_memory_bytes"] == 64 * 2**30,
    "03": lambda result, runs: runs[0]["requested_memory_bytes"] == 256 * 2**30,
    "08": lambda result, runs: result["records"]["skipped"]["unfinished"] == 1,
    "09": lambda result, runs: "846_0" in [run["id"] for run in runs],
    "11": lambda result, runs: result["cost"]["unpriced_jobs"] == 1 and "Not priced: 1 job" in str(result["notices"]),
    "15": lambda result, runs: result["plan"]["compute_plan"] == {"years": 1, "payment": "No Upfront"},
    "19": lambda result, runs: result["cost"]["instance_hours"] == 1 and result["cost"]["on_demand"] == 0,
    "21": lambda result, runs: {run["instance_type"].partition(".")[0] for run in runs} <= {"c5", "c6a", "c6i", "m6a"},
    "30": lambda result, runs: [run["spot"] for run in runs] == [True, False],
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_cost_case(case, tmp_path):
    options = case.get("options", {})
    files = {name: FOLDER / options[name] for name in ("config", "field_map") if name in options}
    result = cost(tmp_path, FOLDER / case["file"], **simulator_options() | options | files)
    assert result["usage"]["jobs"] == case["jobs"]
    if "total" in case:
        assert result["cost"]["total"] == pytest.approx(case["total"], abs=1e-6)
    if check := ALSO.get(case["file"][:2]):
        assert check(result, costed_runs(tmp_path))


def test_packing_puts_several_jobs_on_an_instance(tmp_path):
    result = cost(tmp_path, FOLDER / "20_no_packing.csv", model="packed", **simulator_options())
    assert result["cost"]["instance_hours"] < 8


def test_a_plan_that_just_covers_the_use_is_charged_once(tmp_path):
    plan = cost(tmp_path, FOLDER / "01_totals_zero.csv", **simulator_options())["plan"]
    assert plan["total"] == pytest.approx(
        2 * (sum(plan["instance_plans_per_hour"].values()) + plan["compute_plan_per_hour"])
    )


@pytest.mark.parametrize("layout", ["header", "hcs"])
@pytest.mark.end_to_end
def test_fifty_thousand_jobs_to_the_cent(layout, tmp_path):
    options = simulator_options()
    truth = make_sacct(tmp_path / "sacct", 50_000, "--layout", layout)
    result = cost(tmp_path, tmp_path / "sacct", minimum_billed_seconds=0, **options)
    assert truth.items() <= result["usage"].items()
    assert [round(result["cost"][key], 2) for key in ("on_demand", "spot")] == [52_576.47, 6_501.39]
    assert result["plan"]["total"] == pytest.approx(43_747.39, rel=1e-4)


def test_the_simulators_files_keep_their_columns_and_figures(tmp_path):
    log, theirs = (
        public_data("hcs/inputs/slurm/multi-node/sacct-output.txt"),
        public_data("hcs/outputs/slurm_multi-node"),
    )
    cost(tmp_path, log, job_csv=True, hourly_files=True, minimum_billed_seconds=0, **simulator_options())

    def both(name):
        return (list(csv.reader((folder / name).read_text().splitlines())) for folder in (tmp_path / "out", theirs))

    for name in ("hourly_stats.csv", "summary_stats.csv", "jobs.csv", "hourly-files/hourly-460288.csv"):
        ours, expected = both(name)
        assert (ours[0], len(ours)) == (expected[0], len(expected)), name
    ours, expected = both("summary.csv")
    assert ours[:5] == expected[:5] and [row[:1] for row in ours] == [row[:1] for row in expected]
    figures = [[float(cell) for row in rows[5:] for cell in row[1:-1]] for rows in (ours, expected)]
    assert figures[0] == pytest.approx(figures[1], abs=1e-3) and any(figures[0])
