"""What LSF's records hold beyond times and tasks. The records are synthetic."""

import pytest

from tests.support.jobs import read, read_text
from tests.support.shared import public_data

MIB = 2**20
TWO_HOSTS = ("a", "a", "a", "b", "b", "b")


def counted_list(names):
    return " ".join([str(len(names)), *(f'"{name}"' for name in names)])


def record(number=1, asked="", effective="", hosts=TWO_HOSTS, slots=None, status=0, reason=0, limit=-1):
    return (
        f'"JOB_FINISH" "10.1" 1767232860 {number} 1000 0 {len(hosts)} 1767225600 0 0 1767225660 "u" "q" "{asked}" '
        f'"" "" "login" "work" "" "" "" "1.1" 0 {counted_list(hosts)} {32 if status or reason else 64} 60.0 "job" '
        f'"echo ""a b""" 100.0 1.0 {"0 " * 17}"" "default" {status} 1 "" "" 0 1024 0 "" "" "" "gold" 0 "" {reason} '
        f'"" -1 "/u" "" "" "" -1 "" "" 6160 "" 1767225660 "" "" 1 1032 "0" 0 {limit} 64 900 '
        f'"select[type == local] {effective} " "" -1 "" -1 0 "" 0 0 "" 7200 "/tmp" 0 "" 0.000000 0.00 0.00 0.00 0.00 '
        f"{counted_list(slots or hosts)} -1 0 0 0\n"
    )


def read_records(folder, records, **options):
    return read_text(folder, "".join(record(number, **keys) for number, keys in enumerate(records, 1)), **options)


def test_memory_is_for_each_host_unless_the_request_says_otherwise(tmp_path):
    cases = [
        ({"asked": "rusage[mem=100]"}, 200),
        ({"effective": "rusage[mem=100.00]"}, 200),
        ({"effective": "rusage[tmp=5:mem=100.00/task]"}, 600),
        ({"effective": "rusage[mem=100.00/job]"}, 100),
        ({"effective": "select[mem>=5] rusage[mem=(100 50):duration=(10 10)]"}, 200),
        ({"asked": "rusage[mem=1GB/task]", "effective": "rusage[mem=1.00/task]"}, 6144),
        ({"asked": "rusage[mem=1G || mem=300]", "effective": "rusage[mem=300.00]"}, 600),
        ({"effective": "1*{rusage[mem=1000.00]} + 5*{rusage[mem=10.00/task]}"}, 1050),
        ({"effective": "3*{rusage[mem=1000.00] span[hosts=1]} + {rusage[mem=10.00] span[ptile=3]}"}, 1010),
    ]
    history = read_records(tmp_path, [keys for keys, _ in cases])
    assert history.column("requested_memory_bytes") == [mib * MIB for _, mib in cases]


@pytest.mark.parametrize(("per_slot", "mib"), [(True, 600), (False, 100)])
def test_the_option_says_what_a_plain_memory_request_is_for(per_slot, mib, tmp_path):
    records = [{"asked": "rusage[mem=100]", "slots": ["8*a", "8*b"]}, {"asked": "rusage[mem=100/host]"}]
    history = read_records(tmp_path, records, lsf_memory_per_slot=per_slot)
    assert history.column("requested_memory_bytes") == [mib * MIB, 200 * MIB]


def test_gpus_come_from_the_effective_request(tmp_path):
    cases = [
        ({"effective": "select[ngpus>0] rusage[mem=8.00:ngpus_physical=4.00]"}, 8, None),
        ({"effective": "rusage[ngpus_physical=1.00/task]"}, 6, None),
        ({"effective": "select[gpu_model0=='TeslaV100'] rusage[ngpus_physical=2.00/host]"}, 4, "TeslaV100"),
        ({"effective": "rusage[ngpus_physical=2.00/job]"}, 2, None),
        ({"asked": "rusage[ngpus_excl_p=1]"}, 2, None),
        ({"effective": "select[ngpus==0]"}, 0, None),
    ]
    history = read_records(tmp_path, [keys for keys, _, _ in cases])
    assert [(run["gpus"], run["gpu_model"]) for run in history.runs] == [(gpus, model) for _, gpus, model in cases]


def test_cores_are_the_allocated_slots(tmp_path):
    history = read_records(tmp_path, [{}, {"slots": ["a"] * 12 + ["b"] * 12}, {"slots": ["16*a", "16*b"]}])
    assert history.column("cores") == [6, 24, 32]
    assert {(run["nodes"], run["node_list"], run["qos"]) for run in history.runs} == {(2, "a,b", "gold")}


def test_how_a_job_ended(tmp_path):
    cases = [
        ({}, ("COMPLETED", 0, None)),
        ({"status": 3 << 8}, ("FAILED", 3, None)),
        ({"status": 139}, ("FAILED", 139, None)),
        ({"status": 140 << 8, "reason": 5, "limit": 7200}, ("TIMEOUT", 140, 7200)),
        ({"status": 9, "reason": 16}, ("OUT_OF_MEMORY", 137, None)),
        ({"reason": 14}, ("CANCELLED", None, None)),
        ({"reason": 10}, ("REQUEUED", None, None)),
    ]
    history = read_records(tmp_path, [keys for keys, _ in cases])
    found = [(run["state"], run["exit_code"], run["requested_seconds"]) for run in history.runs]
    assert found == [expected for _, expected in cases]


def test_real_records_of_versions_9_and_10(tmp_path):
    paths = [public_data("logs/lsf/xdmod-lsf-utf8-multibyte-chars.log"), public_data("hcs/inputs/lsf/gh-18")]
    runs = read(tmp_path, *paths).runs
    found = [(run["cores"], run["nodes"], run["state"], run["exit_code"], run["requested_seconds"]) for run in runs]
    assert found == [(128, 8, "COMPLETED", 0, 43200), (16, 1, "CANCELLED", 130, None)]
