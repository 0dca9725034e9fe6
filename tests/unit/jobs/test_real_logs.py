"""Real schedulers' logs, and small cases that have broken other tools."""

import json

import pytest

from tests.support.jobs import JOBS, read
from tests.support.shared import DATA, public_data

pytestmark = pytest.mark.end_to_end

CASES = json.loads((JOBS / "log-cases" / "cases.json").read_text())
ALSO = {
    "job_names": lambda history: history.column("name"),
    "never_started": lambda history: history.skipped["never_started"],
    "unfinished": lambda history: history.skipped["unfinished"],
    "duplicates": lambda history: history.skipped["duplicate"],
    "rejected": lambda history: history.skipped["malformed"],
    "state_of_job_3": lambda history: next(run["state"] for run in history.runs if run["id"] == "3"),
    "requested_bytes": lambda history: history.column("requested_memory_bytes"),
    "requested_bytes_per_slot": lambda history: [
        run["requested_memory_bytes"] and run["requested_memory_bytes"] / run["cores"] for run in history.runs
    ],
    "peak_bytes": lambda history: history.column("peak_memory_bytes"),
    "peak_bytes_job_1": lambda history: history.runs[0]["peak_memory_bytes"],
    "cpu_seconds_used": lambda history: history.column("cpu_seconds"),
    "cpu_efficiency": lambda history: [
        run["cpu_seconds"] and run["cpu_seconds"] / run["cores"] / run["run_seconds"] for run in history.runs
    ],
    "memory_efficiency": lambda history: [
        run["peak_memory_bytes"] and run["peak_memory_bytes"] / run["requested_memory_bytes"] for run in history.runs
    ],
    "earliest_start": lambda history: history.usage["first_start"],
    "latest_end": lambda history: history.usage["last_end"],
    **{name: lambda history, name=name: history.column(name) for name in ("cores", "nodes", "gpus")},
}
WHAT_OTHER_TOOLS_GIVE = {"acceptable_alternative", "wrong_if_naive", "core_seconds_last_run"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_log_case(case, tmp_path):
    history = read(tmp_path, JOBS / "log-cases" / case["file"], timezone=case["timezone"])
    expected = {name: value for name, value in case["also"].items() if name not in WHAT_OTHER_TOOLS_GIVE}
    expected |= {"jobs": case["jobs"], "core_seconds": case["core_seconds"]}
    assert {name: ALSO[name](history) if name in ALSO else history.usage[name] for name in expected} == expected


def test_every_public_log(tmp_path):
    found, expected = {}, {}
    for name, truth in json.loads(public_data("logs/truth.json").read_text())["files"].items():
        history = read(tmp_path, public_data("logs") / name, timezone=truth["timezone"])
        keys = ("jobs", "runs", "core_seconds", "wait_seconds", "first_start", "last_end")
        found[name] = [history.records["read"], history.skipped, *(history.usage[key] for key in keys)]
        skipped = {key.removeprefix("unknown_runtime_or_"): count for key, count in truth["not_counted"].items()}
        expected[name] = [
            truth["records"],
            skipped,
            *(truth[key] for key in (*keys[:4], "earliest_start", "latest_end")),
        ]
    # One of its three jobs was only requeued. The table of truths leaves that one out, and we count it.
    expected["pbs/ncar-pbsparse-records.log"][2] = 3
    assert found == expected


def test_open_xdmods_published_totals(tmp_path):
    usage = read(tmp_path, public_data("logs/slurm/xdmod-pozidriv.log.gz")).usage
    hours = [round(usage[key] / 3600, 4) for key in ("core_seconds", "wait_seconds")]
    assert (usage["jobs"], *hours) == (11285, 71984.2764, 20964.2772)


def test_the_simulators_own_samples_are_all_read(tmp_path):
    inputs = public_data("hcs/inputs")
    for path in [*inputs.glob("*/*/sacct*"), *inputs.glob("lsf/*/*"), *inputs.glob("[ac]*/*")]:
        history = read(tmp_path, path)
        assert history.records["read"] and "malformed" not in history.skipped, path


def picked(history, *columns):
    return sorted(tuple(run[column] for column in ("id", "started", *columns)) for run in history.runs)


@pytest.mark.parametrize("version", ["22.05", "24.11"])
def test_the_forms_of_a_slurm_capture_agree(version, tmp_path):
    def form(name):
        return read(tmp_path, JOBS / f"slurm-{version}" / f"sacct.{name}")

    sizes = ("user", "queue", "state", "submitted", "ended", "run_seconds", "nodes", "cores", "gpus")
    wide = form("wide-P.txt")
    assert len(wide.runs) > 10
    for name in ("wide-trailing-p.txt", "wide-epoch-delim.txt", "all-P.txt", "wide-P-X.txt"):
        assert picked(form(name), *sizes, "name", "requested_memory_bytes") == picked(
            wide, *sizes, "name", "requested_memory_bytes"
        ), name
    assert picked(form("wide-fixed.txt"), "run_seconds", "cores") == picked(wide, "run_seconds", "cores")
    # Only 22.05 puts requeued runs in its JSON unasked.
    with_the_same_runs = form("wide-P-duplicates.txt") if version == "22.05" else wide
    assert picked(form("json"), *sizes) == picked(with_the_same_runs, *sizes)
    assert form("wide-P-duplicates.txt").usage["jobs"] == wide.usage["jobs"]


def test_the_forms_of_an_htcondor_history_agree(tmp_path):
    raw, long, as_json = (read(tmp_path, JOBS / "htcondor" / f"history.{form}") for form in ("raw", "long", "json"))
    assert raw.runs and picked(raw, *raw.runs[0]) == picked(long, *raw.runs[0]) == picked(as_json, *raw.runs[0])


def test_several_formats_at_once_add_up(tmp_path):
    paths = [JOBS / "htcondor/history.raw", JOBS / "slurm-24.11/sacct.json", DATA / "scheduler/gridengine/accounting"]
    apart = [read(tmp_path, path).usage["core_seconds"] for path in paths]
    assert all(apart) and read(tmp_path, *paths).usage["core_seconds"] == sum(apart)
