"""Two playbooks in one command, with every awkward case, on two forks."""

import json
import re
import socket

import pytest

from tests.support.page_text import PageText
from tests.support.playbook import ANSIBLE_BIN, run_playbook
from tests.support.profiling import both_callbacks, profile_in, recap_rows
from tests.support.shared import DATA, need_program

SITE = DATA / "profile" / "site"
SECRET = "hunter2-42"


class Run:
    def __init__(self, folder, output):
        self.folder, self.output, self.profile = folder, output, profile_in(folder)
        self.recaps = re.findall(r"^CGROUP PERF RECAP.*?^PLAYBOOK RECAP.*?^Meter: .*?$", output, re.M | re.S)

    def results(self, task, host=None):
        return [r for r in self.profile["results"] if r["task"] == task and host in (None, r["host"])]

    def one(self, task, host="a"):
        [result] = self.results(task, host)
        return result


def seconds(span):
    return span["end"] - span["start"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    need_program("ssh")
    folder = tmp_path_factory.mktemp("awkward")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        # Ansible's async fails if the interpreter's path has a space, as a virtual environment's may.
        local = {"ansible_connection": "local", "ansible_python_interpreter": str((ANSIBLE_BIN / "python").resolve())}
        hosts = dict.fromkeys("abc", local)
        hosts["down"] = {"ansible_host": "127.0.0.1", "ansible_port": refusing.getsockname()[1]}
        hosts["down"]["ansible_ssh_args"] = "-F none"
        (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": {"scratch": str(folder)}}}))
        variables = both_callbacks(
            folder,
            PROFILE_TASKS_TASK_OUTPUT_LIMIT="all",
            PROFILE_TASKS_WAITING_INTERVAL="0.5",
            CGROUP_WRITE_FILES="true",
            CGROUP_OUTPUT_DIR=str(folder / "out" / "samples"),
            ANSIBLE_ASYNC_DIR=str(folder / "async"),
        )
        arguments = [SITE / "first.playbook", SITE / "second.playbook", "-i", "hosts.json", "--forks", "2"]
        return Run(folder, run_playbook(folder, *arguments, env=variables, succeeds=False).stdout)


def test_every_result_is_measured_and_the_run_is_complete(run):
    assert (run.profile["format_version"], run.profile["complete"], run.profile["unfinished"]) == (2, True, [])
    for result in run.profile["results"]:
        assert run.profile["start"] < result["start"] < result["end"] < run.profile["end"]
        assert result["cpu_seconds"] > 0
        assert result["peak_memory_bytes"] > 0
        assert result["remote"] is None
    assert "profile may be incomplete" not in run.output


def test_statuses(run):
    assert {r["host"]: r["status"] for r in run.results("fail or not")} == {
        "a": "changed",
        "b": "failed",
        "down": "unreachable",
    }
    assert [r["host"] for r in run.results("go on")] == ["a"]
    assert (run.one("ignore")["status"], run.one("ignore")["ignored"]) == ("failed", True)
    assert (run.one("fall")["status"], run.one("rescue")["status"]) == ("failed", "ok")
    assert run.one("include a missing file")["status"] == "failed"
    assert len(run.results("once")) == 1
    assert not run.results("never")


def test_the_page_says_first_what_failed_and_tells_excused_failures_apart(run):
    assert [(r["task"], r["host"]) for r in run.profile["results"] if r["rescued"]] in (
        [("fall", "a"), ("fall", "b")],
        [("fall", "b"), ("fall", "a")],
    )
    assert (run.one("reach or not", "down")["ignored"], run.one("fail or not", "down")["ignored"]) == (True, False)
    lead, left_out = PageText(run.folder / "out" / "profile.html").paragraphs[:2]
    assert lead.startswith("The run failed on 3 of 4 hosts.")
    assert '"fail or not" (second.playbook:26) failed on b.' in lead
    assert '"fail or not" (second.playbook:26) could not reach down.' in lead
    assert '"include a missing file" (second.playbook:30) failed on a.' in lead
    assert "2 rescued failures and 3 ignored failures" in left_out


def test_a_task_is_named_as_written_and_located(run):
    loop = run.one("loop over {{ 1 + 2 }}")
    assert (loop["label"], loop["play"], loop["role"]) == ("loop over {{ 1 + 2 }}", "Awkward cases", None)
    assert loop["path"] == f"{SITE}/first.playbook:11"
    assert run.one("debug")["status"] == "ok"


def test_roles_within_roles(run):
    assert [run.one(f"in {role}")["roles"] for role in ("base", "inner", "outer")] == [
        ["outer", "base"],
        ["outer", "inner"],
        ["outer"],
    ]
    assert (run.one("in inner")["role"], run.one("in inner")["label"]) == ("inner", "inner : in inner")
    inner = float(re.search(r"^inner -+ ([\d.]+)s$", run.recaps[0], re.M)[1])
    outer = re.search(r"^outer -+ ([\d.]+)s\n.*, ([\d.]+)s with the roles in it$", run.recaps[0], re.M)
    assert float(outer[2]) >= float(outer[1]) + inner - 0.02
    assert inner >= 0.3


def test_each_item_has_its_own_time(run):
    result = run.one("loop over {{ 1 + 2 }}")
    items = result["items"]
    assert [(item["label"], item["status"]) for item in items] == [
        ("0.4", "changed"),
        ("0", "changed"),
        ("9", "skipped"),
    ]
    assert seconds(items[0]) >= 0.4
    instants = [result["start"], *(item[edge] for item in items for edge in ("start", "end")), result["end"]]
    assert instants == sorted(instants)


def test_retries_async_delegation_and_handlers(run):
    assert run.one("retry")["retries"] == 2
    assert seconds(run.one("async")) >= 1
    assert run.one("async", "b")["status"] == "skipped"
    assert run.one("delegate", "b")["delegated_to"] == "c"
    assert seconds(run.one("restart")) >= 0.2


def test_a_task_is_one_row_across_batches_and_across_the_includes_of_free_hosts(run):
    first, second = ([name for name, _ in recap_rows(recap, "memory")] for recap in run.recaps)
    assert first[-4:] == ["in batches", "include twice", "included", "included"]
    assert second[1:] == [
        "include",
        "included",
        "pinned",
        "reach or not",
        "fail or not",
        "go on",
        "include a missing file",
    ]
    assert len(run.results("in batches")) == 3
    assert len(run.results("included")) == 3 * 2 + 3


def test_under_free_the_slow_task_and_host_are_named(run):
    name = "slow on {{ inventory_hostname }}"
    assert seconds(run.one(name)) >= 0.8
    assert re.search(rf"^{re.escape(name)} -+ [\d.]+s\n.*, slowest [\d.]+s on a$", run.recaps[1], re.M)


def test_each_playbook_has_its_own_recap(run):
    assert len(run.recaps) == 2
    assert "straggle " in run.recaps[0]
    assert "straggle " not in run.recaps[1]
    assert re.search(r"^Playbook run took 0 days, 0 hours, \d+ minutes, \d+ seconds$", run.recaps[1], re.M)


def test_waiting_is_measured_and_announced(run):
    assert 'Still waiting for b: "straggle" has run for' in run.output
    assert float(re.search(r"Waiting on stragglers: ([\d.]+)s", run.recaps[0])[1]) > 0.5
    assert "Waiting for a free fork" not in run.recaps[0]
    assert float(re.search(r"Waiting for a free fork: ([\d.]+)s", run.recaps[1])[1]) > 0
    assert ["Starting Ansible" in recap for recap in run.recaps] == [True, False]


def test_the_parts_add_up_to_the_run(run):
    parts = run.profile["time_parts"]
    assert sum(parts.values()) == pytest.approx(run.profile["wall_seconds"], abs=1e-4)
    for part in ("startup", "variables", "includes", "modules", "retries", "serial", "packaging"):
        assert parts[part] > 0, part


def test_an_async_job_is_its_modules_time_and_only_its_polls_could_be_pipelined(run):
    steps = run.one("async")["steps"]
    assert steps["module_seconds"] >= 1
    assert 0 < steps["pipelining_seconds"] < steps["errand_seconds"] + steps["upload_seconds"] - 0.002


def test_nothing_under_no_log_and_no_mapping_reaches_any_output(run):
    texts = [path.read_text() for path in (run.folder / "out").rglob("*") if path.is_file()]
    assert len(texts) == 3 + 4 + 4
    for text in (*texts, *run.recaps):
        assert SECRET not in text
        assert "in-a-mapping" not in text
    for task in ("hide {{ secret }}", "hide by template"):
        assert [item["label"] for item in run.one(task)["items"]] == [None]
    assert "\x1b" not in run.recaps[0]


def test_the_trace_has_a_lane_for_each_host(run):
    events = json.loads((run.folder / "out" / "trace.json").read_text())["traceEvents"]
    lanes = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert list(lanes.values()) == ["a", "b", "c", "down"]
    spans = [event for event in events if event["ph"] == "X" and event["cat"] != "loop item"]
    assert len(spans) == len(run.profile["results"])
    [span] = [span for span in spans if (span["name"], lanes[span["tid"]]) == ("straggle", "b")]
    assert span["dur"] / 1e6 == pytest.approx(seconds(run.one("straggle", "b")), abs=1e-5)


def test_the_page_zooms_and_explains_a_bar(run, open_page):
    page = open_page(run.folder / "out" / "profile.html")
    page.get_by_label("Find a task or host").fill("onerror")
    assert "</script><img src=x" in page.inner_text("main")
    canvas, shown = page.locator(".timeline canvas"), page.locator(".timeline output")
    whole = shown.inner_text()
    result, width = run.one("straggle", "b"), canvas.bounding_box()["width"]
    share = ((result["start"] + result["end"]) / 2 - run.profile["start"]) / float(whole.split()[-2])
    spot = {"x": 45 + share * (width - 51), "y": 24 + 28 + 10}
    canvas.hover(position=spot)
    assert page.get_by_role("tooltip").inner_text().startswith("straggle\nb: changed\n")
    canvas.dblclick(position=spot)
    shown.filter(has_not_text=whole).wait_for()
    start, end = map(float, re.findall(r"[\d.]+", shown.inner_text()))
    assert end - start == pytest.approx(float(whole.split()[-2]) / 4, abs=0.15)
    page.get_by_text("Show all").click()
    shown.filter(has_text=whole).wait_for()
