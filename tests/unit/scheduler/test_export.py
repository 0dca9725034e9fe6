"""Exports from files. PBS, LSF and Accelerator cannot run here, so their folders and program are stand-ins."""

import bz2
import gzip
import itertools
import lzma
import os
import stat
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.errors import SchedulerError
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.export.clock import host_timezone, to_epoch
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.export.request import Windows
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.export.run import export_jobs
from ansible_collections.hpc.insight.plugins.modules.job_export import ARGUMENT_SPEC
from hypothesis import given
from hypothesis import strategies as st

from tests.support.shared import DATA, need_program, need_root

ACCOUNTING = (DATA / "scheduler/gridengine/accounting").read_bytes()


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def export(tmp_path):
    def run(scheduler, check_mode=False, **options):
        defaults = {name: spec.get("default") for name, spec in ARGUMENT_SPEC.items()}
        return export_jobs(defaults | {"scheduler": scheduler, "dest": str(tmp_path / "out")} | options, check_mode)

    return run


def content(result):
    return [gzip.decompress(Path(path).read_bytes()) for path in result["files"]]


def test_pbs_joins_the_days_from_the_start_on_however_they_are_packed(export, tmp_path, monkeypatch):
    folder = tmp_path / "pbs home/server_priv/accounting"
    folder.mkdir(parents=True)
    (tmp_path / "pbs.conf").write_text(f'PBS_SERVER=head\nPBS_HOME="{tmp_path}/pbs home"\n')
    monkeypatch.setenv("PBS_CONF_FILE", str(tmp_path / "pbs.conf"))
    packers = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
    for day, (suffix, pack) in enumerate([("", bytes), *packers.items()], 1):
        path = folder / f"2026010{day}{suffix}"
        path.write_bytes(pack(b"day %d" % day))
        os.utime(path, (0, to_epoch("", f"2026-01-0{day}T23:00", "UTC")))
    # A job of the 2nd may be logged on the 5th.
    assert content(export("pbs", start="2026-01-02", end="2026-01-03")) == [b"day 2\nday 3\nday 4\nday 5\n"]


@pytest.mark.parametrize(("module", "program"), [("lzma", "xz"), ("compression.zstd", "zstd")])
def test_a_python_that_lacks_a_compression_module_uses_the_program(module, program, export, logs, monkeypatch):
    (logs / "lsb.acct.1").write_bytes(subprocess.check_output([need_program(program)], input=b"one\n"))
    monkeypatch.setitem(sys.modules, module, None)
    assert content(export("lsf", log_dir=str(logs))) == [b"one\n"]


def test_lsf_is_found_by_its_configuration_and_tells_its_memory_unit(export, tmp_path, monkeypatch):
    folder = tmp_path / "work/cluster1/logdir"
    folder.mkdir(parents=True)
    (folder / "lsb.acct").write_text("finished\n")
    (folder / "lsb.events").write_text("other\n")
    (tmp_path / "lsf.conf").write_text(f"LSB_SHAREDIR={tmp_path}/work\nLSF_UNIT_FOR_LIMITS=GB # site\n")
    monkeypatch.setenv("LSF_ENVDIR", str(tmp_path))
    result = export("lsf")
    assert content(result) == [b"finished\n"]
    assert "memory in GB" in result["warnings"][0]
    (tmp_path / "work/cluster2/logdir").mkdir(parents=True)
    with pytest.raises(SchedulerError, match="several clusters"):
        export("lsf")


def test_gridengine_leaves_out_only_whole_jobs_outside_the_period(export, logs):
    (logs / "accounting").write_bytes(ACCOUNTING + b"a damaged line\n")
    (logs / "accounting.jsonl").write_bytes(b"{}\n")
    colon, json_lines = content(export("gridengine", log_dir=str(logs), start="1798171455"))
    rows = [line.split(b":") for line in ACCOUNTING.splitlines() if not line.startswith(b"#")]
    kept = [row for row in rows if row[41] != b"NONE" or not 0 < int(row[10]) < 1798171455]
    assert 0 < len(kept) < len(rows)
    assert colon.splitlines() == [*map(b":".join, kept), b"a damaged line"]
    assert json_lines == b"{}\n"


def test_accelerator_is_asked_in_adjacent_windows(export, tmp_path, monkeypatch):
    program = tmp_path / "vov/bin/nc"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\necho "$1 $2 $3 ${4##*where }"\n')
    program.chmod(0o755)
    monkeypatch.setenv("VOVDIR", str(tmp_path / "vov"))
    monkeypatch.setattr("time.time", lambda: 1_000_100_000 - 1)
    assert content(export("accelerator", start="1000000000", end="1000050000", window_days=1))[0].splitlines() == [
        b"cmd vovsql_query -e jobs.endtime >= %d and jobs.endtime < %d and jobs.submittime < 1000050000" % window
        for window in ((1_000_013_600, 1_000_100_000), (1_000_000_000, 1_000_013_600))
    ]


def test_netcat_is_not_taken_for_accelerator(export, tmp_path, monkeypatch):
    (tmp_path / "nc").write_text("#!/bin/sh\necho netcat\n")
    (tmp_path / "nc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VOVDIR", raising=False)
    with pytest.raises(SchedulerError, match="VOVDIR"):
        export("accelerator")


def test_changed_and_check_mode(export, logs, tmp_path):
    def changed(check_mode):
        return export("lsf", check_mode, log_dir=str(logs))["changed"]

    (logs / "lsb.acct").write_text("one\n")
    assert changed(True) and not (tmp_path / "out").exists()
    assert [changed(False), changed(False), changed(True)] == [True, False, False]
    assert (tmp_path / "out/lsf.txt.gz").stat().st_mode & 0o777 == 0o600
    (logs / "lsb.acct").write_text("two\n")
    assert changed(True) and changed(False)


def test_an_export_is_private_whatever_it_replaces(export, logs, tmp_path):
    (logs / "lsb.acct").write_text("one\n")
    other, archive = tmp_path / "other", tmp_path / "out/lsf.txt.gz"
    other.write_text("kept")
    archive.parent.mkdir()
    archive.symlink_to(other)
    export("lsf", log_dir=str(logs))
    assert other.read_text() == "kept" and not archive.is_symlink()
    archive.chmod(0o644)
    (logs / "lsb.acct").write_text("two\n")
    assert content(export("lsf", log_dir=str(logs))) == [b"two\n"]
    assert archive.stat().st_mode & 0o777 == 0o600


def test_roots_export_belongs_to_the_folders_owner(export, logs, tmp_path):
    need_root()
    (logs / "lsb.acct").write_text("one\n")
    (tmp_path / "out").mkdir()
    os.chown(tmp_path / "out", 4242, -1)
    assert os.stat(export("lsf", log_dir=str(logs))["files"][0]).st_uid == 4242


def test_a_log_that_cannot_be_opened_is_named_and_not_the_archive(export, logs):
    (logs / "lsb.acct.1").write_text("one\n")
    os.mknod(logs / "lsb.acct.2", stat.S_IFSOCK | 0o600)
    with pytest.raises(SchedulerError, match=r"lsb\.acct\.2: No such device"):
        export("lsf", log_dir=str(logs))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_cut_off_rotation_fails_and_leaves_the_last_export_whole(compress, export, logs, tmp_path):
    (logs / "lsb.acct").write_text("one\n")
    first = export("lsf", log_dir=str(logs))
    (logs / "lsb.acct.1.gz").write_bytes(compress(ACCOUNTING)[:-20])
    with pytest.raises(SchedulerError, match=r"lsb\.acct\.1\.gz is damaged"):
        export("lsf", log_dir=str(logs))
    assert content(first) == [b"one\n"]
    assert os.listdir(tmp_path / "out") == ["lsf.txt.gz"]


def test_a_period_without_jobs_gives_no_file_and_a_warning(export, logs):
    (logs / "lsb.acct").write_text("one\n")
    result = export("lsf", log_dir=str(logs), start="2200-01-01")
    assert (result["files"], result["changed"]) == ([], False)
    assert "no record of any job" in result["warnings"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "01/02/2026"}, "start: '01/02/2026' is not a time"),
        ({"end": "2026-02-30"}, "end: '2026-02-30' is not a time"),
        ({"start": "2026-01-02", "end": "2026-01-02"}, "not after start"),
        ({"start": "2026-01-02", "timezone": "Mars/Olympus"}, "does not know 'Mars/Olympus'"),
        ({"window_days": 0}, "above 0"),
        ({}, "no accounting log here"),
    ],
)
def test_bad_options_name_the_cause(export, logs, options, message):
    with pytest.raises(SchedulerError, match=message):
        export("pbs", log_dir=str(logs), **options)


@given(
    st.datetimes(datetime(2002, 1, 1), datetime(2037, 1, 1)).map(lambda moment: moment.replace(microsecond=0, fold=0)),
    st.sampled_from(["UTC", "America/Chicago", "Asia/Kolkata", "Australia/Lord_Howe"]),
)
def test_times_agree_with_zoneinfo(moment, zone):
    aware = moment.replace(tzinfo=ZoneInfo(zone))
    assert to_epoch("", str(moment), zone) == to_epoch("", aware.isoformat(), "Asia/Tokyo") == aware.timestamp()


@pytest.mark.parametrize(
    "text",
    ["1970-01-02", "1970-01-02Z", "1970-01-02 01:00+01", "1970-01-01T18:30-0530", "1970-01-02T05:45:00.25 +05:45"],
)
def test_spellings_of_one_time(text):
    assert to_epoch("", text, "UTC") == 86400


def test_the_hosts_zone_is_unknown_if_localtime_is_a_nameless_copy(tmp_path):
    (tmp_path / "localtime").write_text("TZif")
    assert host_timezone(str(tmp_path)) is None
    (tmp_path / "timezone").write_text("Europe/Berlin\n")
    assert host_timezone(str(tmp_path)) == "Europe/Berlin"


@given(st.none() | st.integers(1_790_000_000, 1_799_999_999), st.integers(86400, 10**7), st.integers(0, 20))
def test_windows_cover_the_period_once_in_few_queries(start, length, busy_windows):
    windows, seen = Windows(start, 1_800_000_000, length), []
    for window in windows:
        seen.append(window)
        windows.found_jobs = len(seen) <= busy_windows
    assert (seen[-1][0], seen[0][1]) == (start or 86400, 1_800_000_000)
    assert all(later[0] == earlier[1] for later, earlier in itertools.pairwise(seen))
    assert all(0 < end - begin <= length for begin, end in seen[: None if start else busy_windows])
    assert start or len(seen) <= busy_windows + 16


def test_an_export_takes_a_mode_and_replaces_only_an_export(export, logs):
    (logs / "lsb.acct").write_text("one\n")
    path = Path(export("lsf", log_dir=str(logs))["files"][0])
    assert export("lsf", log_dir=str(logs), mode="g+r")["changed"] and stat.S_IMODE(path.stat().st_mode) == 0o640
    path.write_bytes(subprocess.check_output([need_program("gzip")], input=b"kept by hand\n"))
    with pytest.raises(SchedulerError, match="job_export did not write this"):
        export("lsf", log_dir=str(logs))
    assert gzip.decompress(path.read_bytes()) == b"kept by hand\n"
