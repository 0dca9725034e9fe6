"""One impossible value spoils no total, and what is only unusual is left alone."""

import gzip

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.jobs import NEW_YEAR, read_text

TIB = 1024  # in GiB
SOUND = {
    "num_cores": 4,
    "num_hosts": 1,
    "num_gpus": 1,
    "max_mem_gb": 8,
    "peak_mem_gb": 4,
    "cpu_time": 7200,
    "gpu_utilization": 0.5,
    "submit_time": NEW_YEAR - 60,
    "start_time": NEW_YEAR,
    "finish_time": NEW_YEAR + 7200,
    "run_time": 7200,
}
# What a record says, the column that it would spoil, the value that this gets, and words of the notice.
IMPOSSIBLE = [
    ({"run_time": 10**9}, "run_seconds", 7200, "run time is longer"),
    ({"finish_time": NEW_YEAR}, "ended", NEW_YEAR + 7200, "end is too early"),
    ({"finish_time": NEW_YEAR - 9000}, "ended", NEW_YEAR + 7200, "end is too early"),
    ({"submit_time": 400_000_000}, "submitted", None, "wait is over five years"),
    ({"num_hosts": 5000}, "nodes", None, "more nodes than cores"),
    ({"num_gpus": 4_294_967_294}, "gpus", 0, "more GPUs"),
    ({"max_mem_gb": 2**34}, "requested_memory_bytes", None, "memory request"),
    ({"peak_mem_gb": 2**34}, "peak_memory_bytes", None, "peak memory"),
    ({"peak_mem_gb": 4 * TIB}, "peak_memory_bytes", None, "peak memory"),
    ({"gpu_utilization": 85}, "gpu_utilization", None, "GPU utilization"),
    ({"cpu_time": 60_000_000}, "cpu_seconds", None, "CPU time"),
]
UNUSUAL = [
    ({"run_time": 1000}, "run_seconds", 1000),  # suspended
    ({"run_time": 10_800}, "run_seconds", 10_800),  # The clocks went back.
    ({"run_time": 7259}, "run_seconds", 7259),  # The times were cut to the minute.
    ({"cpu_time": 128 * 7200}, "cpu_seconds", 128 * 7200),  # not confined to its cores
    ({"num_cores": 1000, "cpu_time": 8000 * 7200}, "cpu_seconds", 8000 * 7200),  # eight threads on a core
    ({"peak_mem_gb": 900}, "peak_memory_bytes", 900 * 2**30),
    ({"max_mem_gb": 24 * TIB, "peak_mem_gb": 20 * TIB}, "peak_memory_bytes", 20 * 2**40),
    ({"num_gpus": 56}, "gpus", 56),  # slices of eight GPUs
]


def table(*changes):
    lines = [",".join(["job_id", *SOUND])]
    for number, change in enumerate(changes):
        lines.append(",".join(map(str, [number, *(SOUND | change).values()])))
    return "\n".join(lines) + "\n"


def test_an_impossible_value_is_replaced_and_each_cause_gets_one_notice(tmp_path):
    history = read_text(tmp_path, table({}, *(case[0] for case in IMPOSSIBLE)))
    sound, *others = history.runs
    for run, (_, column, value, _) in zip(others, IMPOSSIBLE, strict=True):
        assert (run[column], run["cores"], run["run_seconds"]) == (value, sound["cores"], 7200)
    causes = list(dict.fromkeys(case[3] for case in IMPOSSIBLE))
    for cause, warning in zip(causes, history.warnings, strict=True):
        assert cause in warning
    assert "log, line 3 (1 record)" in history.warnings[0] and "log, line 4 (2 records" in history.warnings[1]


def test_an_unusual_value_is_kept_without_a_notice(tmp_path):
    history = read_text(tmp_path, table(*(case[0] for case in UNUSUAL)))
    assert [run[case[1]] for run, case in zip(history.runs, UNUSUAL, strict=True)] == [case[2] for case in UNUSUAL]
    assert history.warnings == []


def test_impossible_use_does_not_come_back_through_steps(tmp_path):
    times = "2024-01-01T00:00:00|01:00:00|COMPLETED|1|1"
    text = (
        "JobID|Start|Elapsed|State|NNodes|NCPUS|AllocTRES|TotalCPU|MaxRSS\n"
        f"1|{times}|mem=2G||\n1.batch|{times}||694-00:00:00|16000000T\n"
        f"2|{times}|mem=2G||\n2.batch|{times}||00:30:00|1G\n"
        f"3|{times}|mem=2G||\n3.batch|{times}||00:30:00|900T\n"
    )
    history = read_text(tmp_path, text)
    assert history.column("cpu_seconds") == [None, 1800, 1800]
    assert history.column("peak_memory_bytes") == [None, 2**30, None]
    assert "the first of job '1', the CPU time" in history.warnings[0] and "peak memory" in history.warnings[1]


@pytest.mark.parametrize("start", ["; Version: 2.2\n", table({})], ids=["found by a query", "found while splitting"])
def test_junk_is_refused_long_before_its_end(start, tmp_path):
    junk = gzip.compress(b"this is not a job, and it goes on and on\n" * 100_000)
    cut_off_at_its_end = gzip.compress(start.encode()) + junk * 20 + junk[:-9]
    with pytest.raises(InsightError, match=r"log, line [23]: .* most records are malformed, so the reading stopped"):
        read_text(tmp_path, cut_off_at_its_end)
