"""Folders of profiles: the saved session, what a kill leaves of it, and synthetic ones."""

import csv
import json
import shutil
import tempfile
from pathlib import Path

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jobs import cost, costed_runs
from tests.support.pilot import SESSION, busy_tasks, profile, write_session

PLAN, REFERENCE = (json.loads((SESSION.parent / f"{name}.json").read_text()) for name in ("plan", "reference"))
REFERENCE_ORIGIN = 1798172000.027499
PARTS = ("bootstrap", "running", "overhead", "idle")


@pytest.fixture(scope="module")
def saved():
    return profile(SESSION)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SESSION, tmp_path / SESSION.name)


def test_each_task_took_its_planned_sleep(saved):
    for task, plan in zip(saved["tasks"], PLAN, strict=True):
        assert (task["id"], task["cores"], task["state"]) == (plan["uid"], plan["cores"], plan["final_state"])
        assert len(task["locations"]) == plan["cores"]
        if task["state"] != "CANCELED":
            assert task["stopped"] - task["started"] == pytest.approx(plan["sleep"], abs=0.03)


def test_state_times_are_those_of_radical_analytics(saved):
    references = REFERENCE["pilots"] | REFERENCE["tasks"]
    for each in (*saved["pilots"], *saved["tasks"]):
        states = {name: time - REFERENCE_ORIGIN for name, time in each["states"].items()}
        assert states == pytest.approx(references[each["id"]]["states"], abs=1e-5), each["id"]
    assert saved["time_to_completion"] == pytest.approx(REFERENCE["ttc"], abs=1e-3)


def test_utilization_uses_the_cores_given_and_adds_up(saved):
    used, reference = saved["utilization"], REFERENCE["utilization"]["core_seconds"]
    assert [saved["pilots"][0][key] for key in ("cores", "requested_cores", "nodes", "cores_per_node")] == [8, 4, 1, 8]
    assert (used["allocated"], used["bootstrap"]) == pytest.approx((reference["total"], reference["Bootstrap"]))
    assert used["running"] == pytest.approx(reference["Exec Cmd"], rel=0.02)
    assert sum(used[part] for part in PARTS) == pytest.approx(used["allocated"])
    assert saved["canceled_core_seconds"] == pytest.approx(3.0955, abs=1e-3)
    assert "66.1% of the allocation" in saved["largest_loss"] and "bootstrap" in saved["largest_loss"]
    assert {task["id"] for task in saved["failed_tasks"]} == {plan["uid"] for plan in PLAN if plan["exit"]}


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 40), st.integers(1, 9)), min_size=1, max_size=12))
def test_each_part_is_what_was_put_in(jobs):
    free, tasks = [10] * 4, []
    for lane, seconds, gap in jobs:
        tasks.append((lane * 4, lane + 1, free[lane] + gap, seconds, "DONE"))
        free[lane] += gap + seconds
    with tempfile.TemporaryDirectory() as folder:
        result = profile(write_session(Path(folder), tasks, cores=16, stop=1000))
    running, overhead = sum(task[1] * task[3] for task in tasks), sum(task[1] * 0.5 for task in tasks)
    expected = {"allocated": 16000, "bootstrap": 160, "running": running, "overhead": overhead}
    assert result["utilization"] == pytest.approx(expected | {"idle": 16000 - 160 - running - overhead})
    assert sum(result["idle_causes"].values()) == pytest.approx(result["utilization"]["idle"])
    assert result["concurrency"]["peak"] == max(sum(o[2] <= t[2] < o[2] + o[3] for o in tasks) for t in tasks)


def test_tasks_cut_short_by_the_pilots_end_are_named_as_the_loss(tmp_path):
    result = profile(write_session(tmp_path, [(0, 1, 11, 80, "DONE"), (1, 3, 11, 80, "CANCELED")], cores=4))
    assert (result["utilization"]["running"], result["canceled_core_seconds"]) == (80, 240)
    assert "was tasks that were canceled" in result["largest_loss"]


def test_a_killed_run_counts_up_to_its_last_record(copy, saved):
    killed = 1798172165
    for path in copy.glob("*.json"):
        path.unlink()
    for path in copy.rglob("*.prof"):
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if line[0] == "#" or float(line.split(",")[0]) < killed))
    with (copy / "tmgr.0000.prof").open("a") as file:
        file.write("1798172164.99,advance,tmgr.0000,MainThread,task.000030,DO")

    unsized = profile(copy)
    assert (unsized["complete"], unsized["time_to_completion"], unsized["left_out"]["cut_off"]) == (False, None, 1)
    assert set(unsized["utilization"].values()) == {None}
    assert "give sandbox or pilot_cores" in " ".join(unsized["notes"])

    sized = profile(copy, pilot_cores=8, task_cores=1)
    end = sized["session"]["end"]
    expected = sum(max(min(task["stopped"], end) - task["started"], 0) for task in saved["tasks"])
    assert sized["utilization"]["running"] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.decode().encode("utf-16"),
        lambda text: text if text.startswith((b"{", b"[")) else text.replace(b",", b", "),
        lambda text: text if text.startswith((b"{", b"[")) else text.replace(b",", b" , "),
    ],
    ids=["crlf", "bom", "blank-rows", "utf-16", "blank-after-comma", "padded"],
)
def test_files_saved_another_way_give_the_same(copy, saved, resave):
    for path in [*copy.rglob("*.prof"), *copy.glob("*.json")]:
        path.write_bytes(resave(path.read_bytes()))
    assert profile(copy) == saved


@pytest.mark.parametrize(
    ("separator", "quoting", "point"),
    [
        (";", csv.QUOTE_MINIMAL, ","),
        ("\t", csv.QUOTE_MINIMAL, "."),
        (",", csv.QUOTE_ALL, "."),
        (";", csv.QUOTE_ALL, ","),
    ],
)
def test_profiles_saved_by_a_spreadsheet_give_the_same(copy, saved, separator, quoting, point):
    for path in copy.rglob("*.prof"):
        rows = [line.split(",") for line in path.read_text().splitlines()]
        with path.open("w", newline="") as file:
            writer = csv.writer(file, delimiter=separator, quoting=quoting)
            writer.writerows([time.replace(".", point), *rest] for time, *rest in rows)
    assert profile(copy) == saved


@pytest.mark.parametrize("separator", ",;")
def test_other_columns_are_refused(copy, separator):
    text = "#time,comp,event,thread,uid,state,msg\n1700000000.5,tmgr,advance,main,task.000000,NEW,\n"
    (copy / "tmgr.0000.prof").write_text(text.replace(",", separator))
    with pytest.raises(InsightError, match=r"tmgr\.0000\.prof, line 1: its columns are not"):
        profile(copy)


def test_a_sandbox_gives_the_sizes_of_a_session_that_has_not_closed(copy):
    for path in copy.glob("*.json"):
        path.unlink()
    (copy / "pilot.0000/agent_0.cfg").write_text('{"cores": 8, "nodes": 1}')
    script = "#!/bin/sh\nexport RP_RANKS=2\nexport RP_CORES_PER_RANK=3\nexport RP_GPUS_PER_RANK=0.5\n"
    (copy / "pilot.0000/task.000000/task.000000.exec.sh").write_text(script)
    result = profile(copy)
    assert (result["pilots"][0]["cores"], result["pilots"][0]["nodes"]) == (8, 1)
    assert [(task["cores"], task["gpus"]) for task in result["tasks"][:2]] == [(6, 1), (None, None)]


@pytest.mark.parametrize(("kept", "unreadable"), [(0, 0), (0.5, 1)])
def test_a_managers_file_that_was_cut_off_keeps_its_first_tasks(copy, kept, unreadable):
    text = (copy / "tmgr.0000.json").read_text()
    (copy / "tmgr.0000.json").write_text(text[: int(len(text) * kept)])
    result = profile(copy)
    assert (result["left_out"]["unreadable_files"], result["totals"]["tasks"]) == (unreadable, 31)
    assert (bool(result["tasks"][0]["cores"]), result["tasks"][-1]["cores"]) == (bool(kept), None)


def test_a_folder_beyond_the_depth_limit_is_counted(copy):
    copy.joinpath(*"d" * 34).mkdir(parents=True)
    result = profile(copy)
    assert result["left_out"]["unreadable_files"] == 1
    assert "deeper than the limit of 32 folders" in result["notes"][0]


def test_an_ipv6_address_and_a_missing_end_of_bootstrap(copy):
    shutil.copy(SESSION.parent / "edge.bootstrap_0-ipv6.prof", copy / "pilot.0000/bootstrap_0.prof")
    result = profile(copy)
    assert result["pilots"][0]["started"] == 1798171584.312138 and not any(result["left_out"].values())
    assert result["pilots"][0]["stopped"] == result["pilots"][0]["states"]["CANCELED"]


def test_job_cost_warns_of_skipped_lines(copy, tmp_path):
    with (copy / "tmgr.0000.prof").open("a") as file:
        file.write("junk\n")
    assert "Skipped 1 unreadable line" in " ".join(cost(tmp_path, copy)["notices"])


def test_a_wrong_place_gets_the_cure(tmp_path):
    with pytest.raises(InsightError, match=r"no profiles .* RADICAL_PROFILE=TRUE"):
        profile(tmp_path)
    with pytest.raises(InsightError, match=f"no session other here, only {SESSION.name}"):
        profile(SESSION, session_id="other")
    for name in ("one", "two"):
        write_session(tmp_path / name, list(busy_tasks(1, 1)), 1)
    with pytest.raises(InsightError, match=r"2 sessions: one, two\. Choose one with session_id"):
        profile(tmp_path)
    assert profile(tmp_path, session_id="two")["session"]["id"] == "two"


def test_the_result_is_cut_at_1000_tasks_and_the_files_are_not(tmp_path):
    result = profile(write_session(tmp_path / "big", list(busy_tasks(1100, 64)), 64), OutputFolder(tmp_path / "out"))
    assert (len(result["tasks"]), result["tasks_truncated"]) == (1000, True)
    assert {task["id"] for task in result["stragglers"]} == {"task.000000", "task.000997"}
    assert len(json.loads((tmp_path / "out/profile.json").read_text())["tasks"]) == 1100
    events = json.loads((tmp_path / "out/trace.json").read_text())["traceEvents"]
    assert sum(event["name"].startswith("task.") for event in events) == 1100


@pytest.mark.parametrize("options", [{}, {"format": "pilot"}])
def test_job_cost_prices_the_tasks(copy, tmp_path, saved, options):
    result = cost(tmp_path, copy if options else tmp_path, **options)
    assert (result["records"]["read"], result["usage"]["jobs"]) == (31, 31)
    ran = saved["utilization"]["running"] + saved["canceled_core_seconds"]
    assert result["usage"]["core_seconds"] == pytest.approx(ran, abs=0.05)
    runs = costed_runs(tmp_path)
    assert [run["cores"] for run in runs] == [plan["cores"] for plan in PLAN]
    for run, task in zip(runs, saved["tasks"], strict=True):
        assert (run["exit_code"], run["node_list"]) == (task["exit_code"], task["locations"][0].partition(":")[0])
    assert result["cost"]["total"] == pytest.approx(sum(run["cost"] for run in runs)) and runs[0]["cost"] > 0


@pytest.mark.parametrize(
    "row", ["1700000000.5,,,main,task.000000,,", '"1,700,000,000.5",rank_start,,main,task.000000,,']
)
def test_a_row_with_no_event_or_no_plain_time_is_counted(copy, tmp_path, row):
    (copy / "more.prof").write_text(row + "\n")
    assert any("Skipped 1 unreadable line" in note for note in cost(tmp_path, copy)["notices"])


@pytest.mark.parametrize(
    ("seconds", "cure"),
    [([10] * 7 + [500], "the straggler task.000007 ran for 8.3 min"), ([10, 500], "start the longest tasks first")],
)
def test_tasks_that_were_all_submitted_at_once_get_another_cure(tmp_path, seconds, cure):
    tasks = [(core, 1, 11, length, "DONE") for core, length in enumerate(seconds)]
    assert cure in profile(write_session(tmp_path / "session", tasks, cores=8))["largest_loss"]
