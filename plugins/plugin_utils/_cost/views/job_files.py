"""The files with a row for each run: jobs.parquet, and on request the simulator's job CSV and hourly files."""

import csv
import io
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from ..._common.files import OutputFolder
from ..._common.formatting import counted
from ..._jobs.database import Database, quoted
from ..._jobs.pseudonyms import has_pseudonyms
from ..._jobs.schema import COLUMN_LIST
from ..models import Outcome
from .anonymous_runs import anonymous_runs

_JOB_CSV_COLUMNS = (
    "job_id,num_cores,max_mem_gb,num_hosts,submit_time,start_time,finish_time,ineligible_pend_time,eligible_time,"
    "requeue_time,wait_time,run_time,queue,project,licenses,exit_status,ru_inblock,ru_majflt,ru_maxrss,ru_minflt,"
    "ru_msgrcv,ru_msgsnd,ru_nswap,ru_oublock,ru_stime,ru_utime,resource_request"
)
_HOURLY_FOLDER = "hourly-files"
_HOURLY_HEADER = (
    "start_time,Job id,Num Hosts,Runtime (minutes),memory (GB),Wait time (minutes),Instance type,Instance Family,"
    "Spot,Hourly Rate,Total Cost\n"
)


def write(outcome: Outcome, output: OutputFolder, job_csv: bool, hourly_files: bool) -> list[str]:
    """Write jobs.parquet, and the other files if they are asked for. Returns any notices."""
    db, placements = outcome.runs.db, outcome.placements
    if has_pseudonyms(db):
        placements = anonymous_runs(db, placements)
    runs = f"""
        select {COLUMN_LIST}, seconds as seconds_in_window, instance_type, instances, spot,
            rate as usd_per_hour, cost, speed
        from {placements} order by position
    """
    output.produce("jobs.parquet", lambda temp_path: db.save_parquet(runs, temp_path))
    if job_csv:
        output.produce("jobs.csv", lambda temp_path: _write_job_csv(db, placements, temp_path))
    if hourly_files:
        return _write_hourly_files(db, placements, output)
    return []


def _time(epoch: str) -> str:
    return f"strftime(make_timestamp({epoch} * 1000000), '%Y-%m-%dT%H:%M:%S')"


def _duration(seconds: str) -> str:
    return f"""printf('%s%d:%02d:%s',
        case when {seconds} >= 86400 then printf('%02d-', floor({seconds} / 86400)::bigint) else '' end,
        floor({seconds} % 86400 / 3600)::bigint, floor({seconds} % 3600 / 60)::bigint,
        replace(printf('%06.3f', ({seconds} % 60)::double), '.000', '')
    )"""


def _text(column: str) -> str:
    """A spreadsheet must not run it as a formula."""
    return rf"regexp_replace({column}, '^([=+@\t\r-])', '''\1')"


def _write_job_csv(db: Database, placements: str, path: Path) -> None:
    values = {
        "job_id": _text("id"),
        "num_cores": "cores",
        "max_mem_gb": "coalesce(requested_memory_bytes, 0) / 2**30",
        "num_hosts": "coalesce(nodes, 1)",
        "submit_time": _time("coalesce(submitted, started)"),
        "start_time": _time("started"),
        "finish_time": _time("ended"),
        "eligible_time": _time("eligible"),
        "wait_time": _duration("wait_from_eligible"),
        "run_time": _duration("run_seconds"),
        "queue": _text("queue"),
        "project": _text("project"),
    }
    columns = ", ".join(f"{values.get(name, 'null')} as {name}" for name in _JOB_CSV_COLUMNS.split(","))
    # The simulator has no column for GPUs, and without one the file would cost less when read back.
    gpus = ", gpus as num_gpus" if db.value(f"select max(gpus) from {placements}") else ""
    runs = f"select {columns}{gpus} from {placements} order by position"
    db.run(f"copy ({runs}) to {quoted(path)} (format csv, header, use_tmp_file false)")


def _write_hourly_files(db: Database, placements: str, output: OutputFolder) -> list[str]:
    rows = db.stream(f"""
        select started // 3600, {_time("started")}, {_text("id")}, instances, round(run_seconds / 60, 4),
            coalesce(requested_memory_bytes, 0) / 2**30, round(wait_from_eligible / 60, 4), instance_type,
            split_part(instance_type, '.', 1), spot, rate, round(cost, 6)
        from {placements} where instance_type is not null order by started, position
    """)
    hours = groupby(rows, lambda row: row[0])
    output.write_subfolder(_HOURLY_FOLDER, ((f"hourly-{hour}.csv", _hourly_text(runs)) for hour, runs in hours))
    foreign = output.draft.foreign(f"{_HOURLY_FOLDER}/hourly-*.csv") - output.draft.files.keys()
    if not foreign:
        return []
    return [
        f"{_HOURLY_FOLDER} also holds {counted(len(foreign), 'file')} that job_cost did not write, such as "
        f"{Path(min(foreign)).name}. Leave those out of any sum, or choose another dest."
    ]


def _hourly_text(runs: Iterable[tuple[Any, ...]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row[1:] for row in runs)
    return _HOURLY_HEADER + text.getvalue()
