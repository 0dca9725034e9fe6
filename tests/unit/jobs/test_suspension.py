"""Time that a PBS or LSF job spent suspended is not core time."""

import pytest

from tests.support.jobs import read_text
from tests.support.log_writers import Job, lsf, pbs

# What the record states, and the run time that counts, for jobs that end ten hours after they start.
RUN_SECONDS = {7200: 7200, 35_699: 35_699, 35_700: 36_000, 36_000: 36_000, 40_000: 36_000, 0: 36_000}
JOBS = [Job(number, 1_700_000_000, 60, 36_000, 4, 1024) for number in range(1, len(RUN_SECONDS) + 1)]
# The end of a JOB_FINISH record, from the count of the hosts' usage on.
LSF_TAILS = {
    "9.1": '1 "n1" 1306 0 1287 242 0 43200 0 8688 "select[a]" "" -1 "" -1 0 "" 0 0 "" {} "/home/u" 0 ""',
    "10.1": '0 -1 0 0 "select[a]" "east" 77 "" -1 0 0 0 0 "/a ""b"" c" {} "" 0 "" 0.0 0.0 0.0 0.0 0.0 1 "n1" -1 0',
}


def test_pbs_counts_the_walltime_used(tmp_path):
    text = ""
    for line, stated in zip(pbs(JOBS), RUN_SECONDS, strict=True):
        text += f"{line.rstrip()} resources_used.walltime={stated // 3600}:{stated // 60 % 60:02}:{stated % 60:02}\n"
    history = read_text(tmp_path, text)
    assert history.column("run_seconds") == list(RUN_SECONDS.values())
    assert history.column("ended") == [job.end for job in JOBS]


def test_suspension_does_not_make_a_failed_pbs_job_a_timeout(tmp_path):
    (line,) = pbs(JOBS[:1])
    line = line.replace("400:00:00", "03:00:00").replace("Exit_status=0", "Exit_status=1 resources_used.walltime=7200")
    assert read_text(tmp_path, line).column("state") == ["FAILED"]


@pytest.mark.parametrize("version", LSF_TAILS)
def test_lsf_counts_the_run_time(version, tmp_path):
    text = ""
    for line, stated in zip(lsf(JOBS), RUN_SECONDS, strict=True):
        text += f"{line.rstrip()} {LSF_TAILS[version].format(stated)}\n"
    history = read_text(tmp_path, text)
    assert history.column("run_seconds") == list(RUN_SECONDS.values())
    assert history.column("ended") == [job.end for job in JOBS]
