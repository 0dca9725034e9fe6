"""What holds for any jobs, in every format."""

import contextlib
from random import Random

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs import sources
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import read_text
from tests.support.log_writers import WRITERS, Job

jobs = st.lists(
    st.builds(
        Job,
        id=st.integers(1, 10**8),
        submit=st.integers(1_100_000_000, 2_000_000_000),
        wait=st.integers(0, 10**6),
        seconds=st.integers(0, 10**7),
        cores=st.integers(1, 512),
        mib_per_core=st.integers(1, 65536),
        name=st.text("ab |,;:'\"#=é", min_size=1, max_size=12).map(lambda text: f"n{text}x"),
    ),
    min_size=3,
    max_size=30,
    unique_by=lambda job: job.id,
)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=4)
@given(jobs=jobs, block_bytes=st.sampled_from([2**22, 257]))
def test_jobs_come_back_as_written_wherever_blocks_end(form, jobs, block_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    history = read_text(tmp_path, "".join(WRITERS[form](jobs)))
    columns = ("submitted", "started", "run_seconds", "cores", "requested_memory_bytes")
    assert [tuple(run[column] for column in columns) for run in history.runs] == [
        (job.submit, job.start, job.seconds, job.cores, job.mib * 2**20) for job in jobs
    ]
    if form in ("slurm", "lsf", "job_csv", "job_json", "gridengine_json"):
        assert history.column("name") == [job.name for job in jobs]


@pytest.mark.parametrize(
    "form", ["slurm", "gridengine", "gridengine_json", "pbs", "lsf", "accelerator", "swf", "job_csv"]
)
@settings(max_examples=3)
@given(random=st.integers().map(Random))
def test_damaged_lines_are_all_accounted_for_and_harm_no_other(form, random, tmp_path):
    header = list(WRITERS[form]([]))
    lines = list(WRITERS[form](Job(n, 1_700_000_000, 1, 100, 2, 1024) for n in range(1, 301)))[len(header) :]
    for index in range(1, 300, 2):
        text, at = lines[index][:-1].replace('"job"', "job"), random.randrange(2, len(lines[index]) - 8)
        junk = random.choice(["", "-", "9" * 25, "nan", "inf", "\0", "é", " ", "1e999"])
        lines[index] = random.choice([text[:at], text[:at] + junk + text[at + random.randrange(4) :]]) + "\n"
    history = read_text(tmp_path, "".join([*header, *lines]), max_malformed_share=1)
    assert history.records["read"] == 300
    whole = {(run["id"].lstrip("0"), run["cores"], run["run_seconds"]) for run in history.runs}
    assert len(whole & {(str(n), 2, 100) for n in range(1, 301, 2)}) >= 145  # Damage can give a line another's id.


@settings(max_examples=12)
@given(content=st.binary(max_size=300), format=st.sampled_from(["auto", "slurm", "csv", "json", "lsf", "htcondor"]))
def test_any_bytes_give_a_message_or_no_runs(content, format, tmp_path):
    with contextlib.suppress(InsightError):
        assert read_text(tmp_path, content, format=format).runs == []
