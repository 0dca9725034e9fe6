"""The ways in which published logs bend the Standard Workload Format."""

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.request import logs_from_options
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.runs import PilotFormat

from tests.support.jobs import iso, read, read_text
from tests.support.shared import public_data

EPOCH = 1741000000


def row(submit=0, number=1, memory=-1, status=1, extra=""):
    return f"{number} {submit} 60 7200 4 1 1024 4 14400 {memory} {status} 1 1 -1 1 1 -1 -1{extra}\n"


@pytest.mark.parametrize(
    ("start", "submit"), [(0, EPOCH), (None, EPOCH), ("UNKNOWN", EPOCH), (EPOCH - 9, EPOCH), (EPOCH - 9, 9)]
)
def test_submit_times_may_be_epochs(start, submit, tmp_path):
    header = "" if start is None else f"; UnixStartTime: {start}\n"
    history = read_text(tmp_path, header + row(submit))
    assert (history.column("submitted"), history.warnings) == ([EPOCH], [])


def test_a_log_with_no_date_says_so(tmp_path):
    assert "taken to begin on 2000-01-01" in read_text(tmp_path, "; UnixStartTime: 0\n" + row()).warnings[0]


def test_joined_logs_are_refused(tmp_path):
    with pytest.raises(InsightError, match="line 3: a second UnixStartTime"):
        read_text(tmp_path, f"; UnixStartTime: {EPOCH}\n{row()}; UnixStartTime: {EPOCH + 1}\n{row()}")


def test_extra_columns(tmp_path):
    text = row(EPOCH, 1, extra=" {8,8,7,7} short") + row(EPOCH, 2, extra=" 0.5 x")
    history = read_text(tmp_path, text + row(EPOCH, 3, extra=" 1 1").rstrip() + " " + row(EPOCH, 4, extra=" 1 1"))
    assert [(run["queue"], run["nodes"], run["node_list"]) for run in history.runs] == [
        ("short", 2, "7,8"),
        ("1", None, None),
    ]
    assert history.skipped == {"malformed": 1}


def test_memory_in_bytes_for_the_job_is_read_so_with_a_warning(tmp_path):
    history = read_text(tmp_path, row(EPOCH, memory=2**33))
    assert history.column("requested_memory_bytes") == [2**33]
    assert "taken as bytes for the whole job" in history.warnings[0]


def test_a_status_that_is_always_0_is_unknown(tmp_path):
    history = read_text(tmp_path, "".join(row(EPOCH, number, status=0) for number in range(500)))
    assert set(history.column("state")) == {None}
    assert "taken as unknown" in history.warnings[0]


# The figures are awk's, from the logs' own columns. Two of CERIT's rows have no run time.
@pytest.mark.parametrize(
    ("name", "jobs", "first_submit", "core_seconds", "requested_seconds", "queues"),
    [
        ("ANL-Intrepid-2009-1", 68936, "2009-01-05T06:00:24", 2022830095104, 630698760, 100),
        ("theta-2022", 23911, "2022-01-01T07:14:14", 104021245885, 294235380, 0),
        ("cerit-2013", 17898, "2012-12-31T23:22:27", 9647254226, 4111853535, 11),
    ],
)
def test_the_logs_for_the_replay(name, jobs, first_submit, core_seconds, requested_seconds, queues, tmp_path):
    history = read(tmp_path, public_data(f"replay/{name}.swf.gz"))
    assert (history.usage["jobs"], history.usage["core_seconds"]) == (jobs, core_seconds)
    assert iso(min(history.column("submitted"))) == first_submit
    assert sum(filter(None, history.column("requested_seconds"))) == requested_seconds
    assert len(set(history.column("queue")) - {None}) == queues
    if name == "cerit-2013":
        assert max(history.column("requested_memory_bytes")) == 512 * 2**30
        assert set(history.column("cpu_seconds")) == {None}


@pytest.mark.parametrize(
    ("header", "option", "cores", "nodes", "counts_nodes"),
    [
        ("MaxNodes: 100; MaxProcs: 100", None, 4, None, True),
        ("MaxNodes: 100", None, 4, None, True),
        ("MaxNodes: 100; MaxProcs: 100", 64, 256, 4, False),
        ("MaxNodes: 100; MaxProcs: 100", 1, 4, None, False),
        ("MaxNodes: 100; MaxProcs: 100; Note: 64 cores per node", None, 256, 4, False),
        ("MaxNodes: 100; MaxProcs: 100; Note: 64 cores per node", 32, 128, 4, False),
        ("MaxNodes: 100; MaxProcs: 100; Note: 16 cores per node, or 32 cores per node", None, 4, None, True),
        ("MaxNodes:\xa0100; Note: 64\xa0cores  per node", None, 256, 4, False),
        ("MaxNodes: 100; MaxProcs: 100; MaxCores: 800", None, 32, 4, False),
        ("MaxNodes: 100; MaxProcs: 1600; Note: job sizes are in nodes", None, 64, 4, False),
        ("MaxNodes: 100; MaxProcs: 1600; Note: 16 cores per node", None, 4, None, False),
        ("MaxProcs: 100", None, 4, None, False),
    ],
)
def test_processors_that_are_nodes(header, option, cores, nodes, counts_nodes, tmp_path):
    path = tmp_path / "log"
    path.write_text("; " + header.replace("; ", "\n; ") + "\n" + row(EPOCH, memory=1024))
    logs = logs_from_options({"src": [path], "cores_per_processor": option}, tmp_path / "out", PilotFormat())
    with open_database() as db:
        warnings = load_history(db, logs, False, print).warnings
        unsized = db.value("select max(unsized_nodes) from runs")
        assert db.rows("select cores, nodes, requested_memory_bytes from runs") == [(cores, nodes, 4 * 2**20)]
    assert bool(unsized) == counts_nodes == any("far too low" in warning for warning in warnings)


def test_a_processor_has_at_least_one_core(tmp_path):
    with pytest.raises(InsightError, match="cores_per_processor is less than 1"):
        read_text(tmp_path, row(), cores_per_processor=0)
