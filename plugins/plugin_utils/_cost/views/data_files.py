"""The files for other programs: jobs.parquet, and the HPC Cost Simulator's CSV files, with its columns."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..._common.files import OutputFolder
from ..._common.formatting import counted
from ..._jobs.database import Database, quoted
from ..._jobs.pseudonyms import has_pseudonyms
from ..._jobs.schema import COLUMN_LIST
from ..analysis import Analysis
from ..models import Outcome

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
_LEFT_OUT = ("cluster", "name", "user", "project", "queue", "qos", "node_list")


def write_runs(outcome: Outcome, output: OutputFolder, job_csv: bool, hourly_files: bool) -> list[str]:
    """Write jobs.parquet, and the other files if they are asked for. Return any notices."""
    db, placements = outcome.runs.db, outcome.placements
    if has_pseudonyms(db):
        placements = _anonymous_runs(db, placements)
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
    """Return the SQL for a column's text, marked so that no spreadsheet runs it as a formula."""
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
        select started // 3600, {_time("started")}, {_text("id")}, printf('%.10g', instances),
            round(run_seconds / 60, 4),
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


def _anonymous_runs(db: Database, placements: str) -> str:
    """Make a view of the placed runs with no names, new ids and rounded times. Their costs stay exact.

    No rounding keeps a job from being found by its size and day. So a row has no pseudonym that finding it would undo.
    """
    no_names = ", ".join(f"null::varchar as {column}" for column in _LEFT_OUT)
    # A log may list the jobs of one user together, so its order goes too.
    rounded = f"""
        select * replace (
            {no_names},
            row_number() over (order by started // 3600, hash(position, id, started)) as position,
            started // 3600 * 3600 as started,
            {_two_digits("run_seconds")} as run_seconds,
            {_two_digits("seconds")} as seconds,
            {_two_digits("cpu_seconds")} as cpu_seconds,
            {_two_digits("peak_memory_bytes")}::bigint as peak_memory_bytes,
            {_two_digits("wait")}::bigint as wait,
            {_two_digits("wait_from_eligible")}::bigint as wait_from_eligible
        )
        from {placements}
    """
    return db.new_view(
        "anonymous_runs",
        f"""
        select * replace (
            'run-' || position as id,
            started - wait as submitted,
            case when eligible is not null then started - wait_from_eligible end as eligible,
            started + ceil(run_seconds)::bigint as ended
        )
        from ({rounded})
        """,
    )


def _two_digits(column: str) -> str:
    return f"round({column}::double, 1 - floor(log10(greatest({column}, 1)))::integer)"


def write_summaries(analysis: Analysis, output: OutputFolder) -> None:
    """Write hourly_stats.csv, summary_stats.csv and summary.csv."""
    output.write_text("hourly_stats.csv", _hourly_stats(analysis))
    output.write_text("summary_stats.csv", _summary_stats(analysis))
    output.write_text("summary.csv", _histogram(analysis))


def _csv(rows: Iterable[Sequence[object]], line_end: str = "\r\n") -> str:
    """Join rows as CSV. No cell holds users' text, so none needs quotes."""
    return "".join(",".join(map(str, row)) + line_end for row in rows)


def _hourly_stats(analysis: Analysis) -> str:
    hourly = analysis.baseline.hourly
    families = sorted(hourly.on_demand)
    series = [hourly.all_on_demand, hourly.spot, hourly.instance_hours, *(hourly.on_demand[name] for name in families)]
    listed = dict(zip(hourly.hours.tolist(), np.array(series).T.round(8).tolist(), strict=True))
    idle = [0] * len(series)
    header = ["Relative Hour", "Total OnDemand Costs", "Total Spot Costs", "Instance Hours", *families]
    return _csv([header]) + _csv([hour, *listed.get(hour, idle)] for hour in range(hourly.period_hours))


def _summary_stats(analysis: Analysis) -> str:
    hourly = analysis.baseline.hourly
    totals = {
        "Instance Hours": analysis.rented_hours(spot=False) + analysis.rented_hours(spot=True),
        "OnDemand Instance Hours": analysis.rented_hours(spot=False),
        "OnDemand Costs": analysis.baseline.total - analysis.baseline.spot_cost,
        "Spot Instance Hours": analysis.rented_hours(spot=True),
        "Spot Costs": analysis.baseline.spot_cost,
        **{f"{name} OD Costs": float(hourly.on_demand[name].sum()) for name in sorted(hourly.on_demand)},
    }
    return _csv(
        [
            ["", *totals],
            ["Total", *(round(total, 6) for total in totals.values())],
            ["Hourly average", *(round(total / (hourly.period_hours or 1), 6) for total in totals.values())],
        ]
    )


def _histogram(analysis: Analysis) -> str:
    histogram = analysis.histogram
    bins = histogram.bins

    def labels(edges: Sequence[float]) -> list[str]:
        return [f"{low:.10g}-{high:.10g}" for low, high in pairwise([bins.lowest, *edges, bins.highest])]

    runtimes = labels(bins.runtime_minutes)
    rows: list[Sequence[object]] = [
        ["MemorySize", *(f"{label} Minutes,<--,<--" for label in runtimes)],
        ["", *["Job count,Total duration,Total wait time"] * len(runtimes)],
    ]
    for row, label in enumerate(labels(bins.memory_gib)):
        figures = histogram.figures_of_row(row)
        if row == 0:  # The simulator counts the runs that asked for no memory here.
            figures = [given + other for given, other in zip(figures, histogram.figures_of_row(-1), strict=True)]
        rows.append([f"{label}GB", *(figure or 0 for figure in figures)])
    note = "\nNote: All memory sizes are in GB, all times are in MINUTES (not hours)\n" + " " * 16 + "\n"
    return note + _csv(rows, ",\n")
