"""cgroup_perf_recap alone, as a replacement for its ansible.posix namesake."""

import csv
import json
import re
import time

import pytest

from tests.support.playbook import run_playbook
from tests.support.profiling import LOAD, PERF_RECAP, need_cgroup, play, raw, recap_rows

SPIKES = [f"spike {number}" for number in range(10)]
FEATURES = ("memory", "cpu", "pids")


def run(folder, plays, **variables):
    return run_playbook(folder, plays, "-i", "one,", env={"ANSIBLE_CALLBACKS_ENABLED": PERF_RECAP, **variables}).stdout


@pytest.fixture(scope="module", params=["cgroup", "process"])
def recap(request, tmp_path_factory):
    if request.param == "cgroup":
        need_cgroup("peak_pids")
    folder = tmp_path_factory.mktemp("recap")
    tasks = [raw(name, f"{LOAD} spike 300") for name in SPIKES]
    tasks += [raw("quiet", "true", notify="handler"), raw("nap", "sleep 0.6"), raw("fork", f"{LOAD} fork 20")]
    tasks += [raw('=burn, "hot"', f"{LOAD} burn 0.3")]
    plays = [play(*tasks, handlers=[raw("handler", f"{LOAD} spike 150")])]
    variables = {"CGROUP_METER": request.param, "CGROUP_WRITE_FILES": "true", "CGROUP_OUTPUT_DIR": f"{folder}/at-%s"}
    return request.param, run(folder, plays, CGROUP_MEMORY_POLL_INTERVAL="0.05", **variables), folder


def test_a_spike_of_50_ms_shows_ten_times_out_of_ten(recap):
    memory = dict(recap_rows(recap[1], "memory"))
    assert [300 <= memory[name] < 360 for name in SPIKES] == [True] * 10, memory
    assert memory["quiet"] < 100


def test_a_handler_has_its_own_row_and_rows_are_in_run_order(recap):
    for feature in FEATURES:
        names = [name for name, _ in recap_rows(recap[1], feature)]
        assert names == [*SPIKES, "quiet", "nap", "fork", '=burn, "hot"', "handler"]
    assert 150 <= dict(recap_rows(recap[1], "memory"))["handler"] < 210


def test_a_short_task_has_cpu_and_a_sleep_little(recap):
    cpu = dict(recap_rows(recap[1], "cpu"))
    assert cpu["quiet"] > 0
    seconds = dict(row[::-1] for row in re.findall(r"^ +([\d.]+) s +[\d.]+ MiB on one  (.*)$", recap[1], re.M))
    assert float(seconds["nap"]) < 0.3 <= float(seconds['=burn, "hot"'])


def test_the_heading_lines_are_the_old_ones(recap):
    heading = re.search(
        r"^CGROUP PERF RECAP \*+\nMemory Execution Maximum: (\d+\.\d\d)MB\ncpu Execution Maximum: (\d+\.\d\d)%\n"
        r"pids Execution Maximum: (\d+\.00)\n\nmemory:\n",
        recap[1],
        re.M,
    )
    memory, cpu, pids = (max(value for _, value in recap_rows(recap[1], feature)) for feature in FEATURES)
    assert memory <= float(heading[1]) < memory + 150
    assert (float(heading[2]), float(heading[3])) == (cpu, pids)


def test_it_names_its_meter_and_says_when_counts_are_sampled(recap):
    meter, output, _ = recap
    assert f"Meter: {meter}" in output
    assert "WARNING" not in output
    pids = dict(recap_rows(output, "pids"))
    assert ("Process counts are sampled" in output) == (meter == "process")
    assert pids["nap"] >= 2
    if meter == "cgroup":
        assert pids["fork"] - pids["spike 0"] == 20


def test_csv_files_hold_samples_and_each_tasks_exact_peak(recap):
    _, output, folder = recap
    [samples] = folder.glob("at-20??-??-??T*")
    assert sorted(path.name for path in samples.iterdir()) == ["cpu.csv", "memory.csv", "pids.csv"]
    data = (samples / "memory.csv").read_bytes()
    assert data.count(b"\r\n") == data.count(b"\n")
    rows = list(csv.reader(data.decode().splitlines()))
    assert all(abs(float(instant) - time.time()) < 3600 and len(uuid) == 36 for instant, _, uuid, _ in rows)
    assert sum(name == "nap" for _, name, _, _ in rows) > 1
    last = {name: round(float(value), 2) for _, name, _, value in rows}
    assert '\'=burn, "hot"' in last
    assert {name.lstrip("'"): value for name, value in last.items()} == dict(recap_rows(output, "memory"))


def test_json_files_for_each_task_set_through_ini_keys(tmp_path):
    (tmp_path / "own.cfg").write_text(
        "[callback_cgroup_perf_recap]\nwrite_files = true\nfile_per_task = true\noutput_format = json\n"
        f"display_recap = false\noutput_dir = {tmp_path}/samples\ncontrol_group = no-such-group\n"
    )
    output = run(tmp_path, [play(raw("first", "true"), raw("second", "true"))], ANSIBLE_CONFIG=f"{tmp_path}/own.cfg")
    assert "CGROUP PERF RECAP" not in output
    assert output.count("[WARNING]") == 1
    assert "no-such-group does not exist" in output
    for counter, name in enumerate(["first", "second"]):
        for feature in FEATURES:
            [path] = (tmp_path / "samples").glob(f"{counter}-*-{feature}.json")
            nothing, *records = path.read_text().split("\x1e")
            assert (nothing, records[0][-1]) == ("", "\n")
            row = json.loads(records[0])
            assert list(row) == ["timestamp", "task_name", "task_uuid", "value"]
            assert (row["task_name"], path.name) == (name, f"{counter}-{row['task_uuid']}-{feature}.json")
