"""What holds for any jobs, in every format.

Planning a format's query takes longer than running it on thousands of records. So each example is one read of many.
"""

import contextlib
from random import Random

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs import sources
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.readers import base, format_names
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.request import Logs
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.log_writers import WRITERS, Job

KEEP_ANY_NAME = ("slurm", "lsf", "job_csv", "job_json", "gridengine_json")
ONE_RECORD_A_LINE = ("slurm", "gridengine", "gridengine_json", "pbs", "lsf", "accelerator", "swf", "job_csv")
JUNK = ("", "-", "9" * 25, "nan", "inf", "\0", "\r", "é", " ", "1e999", "|", ":", ";", "*", "[", "\\")


@pytest.fixture(scope="module")
def db():
    with open_database() as db:
        yield db


def load(db, folder, content, log_format="auto"):
    (folder / "log").write_bytes(content)
    logs = Logs([sources.Source(folder / "log", format=log_format)], max_malformed_share=1)
    return load_history(db, logs, False, print)


def between(random, low, high):
    """Either end, a small step from the lowest, or anything."""
    return random.choice([low, high, low + random.randrange(100), random.randint(low, high)])


def random_jobs(random, count):
    jobs = []
    for number in random.sample(range(1, 10**8), count):
        odd_text = "".join(random.choices("ab |,;:'\"#=é\\{", k=random.randint(1, 12)))
        job = Job(
            id=number,
            submit=between(random, 1_100_000_000, 2_000_000_000),
            wait=between(random, 0, 10**6),
            seconds=between(random, 0, 10**7),
            cores=between(random, 1, 512),
            mib_per_core=between(random, 1, 65536),
            name=f"n{odd_text}x",
        )
        jobs.append(job)
    return jobs


def damaged(line, random):
    """Cut short, or with junk in place of a few characters."""
    place = random.randrange(2, len(line) - 8)
    if random.random() < 0.3:
        return line[:place] + "\n"
    return line[:place] + random.choice(JUNK) + line[place + random.randrange(4) :]


@pytest.mark.parametrize("block_characters", [2**22, 2503])
@pytest.mark.parametrize("form", WRITERS)
def test_jobs_come_back_as_written_wherever_blocks_end(form, block_characters, db, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_CHARACTERS", block_characters)
    monkeypatch.setattr(base, "BLOCK_CHARACTERS", block_characters)
    jobs = random_jobs(Random(f"{form} {block_characters}"), 1500)
    load(db, tmp_path, "".join(WRITERS[form](jobs)).encode())
    runs = db.rows("select submitted, started, run_seconds, cores, requested_memory_bytes from runs order by position")
    assert runs == [(job.submit, job.start, job.seconds, job.cores, job.mib * 2**20) for job in jobs]
    if form in KEEP_ANY_NAME:
        assert db.value("select list(name order by position) from runs") == [job.name for job in jobs]


@pytest.mark.parametrize("form", ONE_RECORD_A_LINE)
def test_damaged_lines_are_all_accounted_for_and_harm_no_other(form, db, tmp_path):
    random = Random(form)
    header = list(WRITERS[form]([]))
    # Each job has a start of its own, so that damage to an id cannot make it another's duplicate.
    jobs = [Job(number, 1_700_000_000 + number, 1, 100, 2, 1024) for number in range(1, 6001)]
    lines = list(WRITERS[form](jobs))[len(header) :]
    for index in range(1, len(lines), 2):
        # A quote that is never closed stops the reading of a CSV, as test_files.py shows.
        lines[index] = damaged(lines[index].replace('"job"', "job"), random)
    counts = load(db, tmp_path, "".join([*header, *lines]).encode())
    assert counts.as_result()["read"] == len(jobs)
    assert counts.skipped["malformed"] > 500
    runs = set(db.rows("select ltrim(id, '0'), started, cores, run_seconds from runs"))
    assert runs >= {(str(job.id), job.start, 2, 100) for job in jobs[::2]}


@settings(max_examples=60)
@given(content=st.binary(max_size=300), log_format=st.sampled_from(["auto", *format_names(None)]))
def test_any_bytes_give_a_message_or_no_runs(content, log_format, db, tmp_path):
    with contextlib.suppress(InsightError):
        assert load(db, tmp_path, content, log_format).used == 0
