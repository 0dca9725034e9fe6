"""Calls job_cost, or only its readers, as plain Python."""

import json
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import duckdb
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.options import checked, spec_of
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.settings import price_settings_from
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.simulator_config import with_config
from ansible_collections.hpc.insight.plugins.plugin_utils._job_reports.driver import (
    Terminal,
    make_report,
    make_site_report,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.request import logs_from_options
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.schema import RUN_COLUMNS
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.selection import Selection, select_runs
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.runs import PilotFormat
from ansible_collections.hpc.insight.plugins.plugin_utils._site.model import Site, workloads_from
from ansible_collections.hpc.insight.plugins.plugin_utils._totals.usage import usage_of

from tests.support.shared import DATA, public_data

JOBS = DATA / "jobs"
NEW_YEAR = 1704067200  # 2024


class History(NamedTuple):
    records: dict
    usage: dict
    runs: list
    warnings: list
    added: int
    malformed: str

    def column(self, name):
        return [run[name] for run in self.runs]

    @property
    def skipped(self):
        return {reason: count for reason, count in self.records["skipped"].items() if count}


def read(dest, *src, **options):
    logs = logs_from_options({"src": src, **options}, dest / "out", PilotFormat())
    with open_database() as db:
        counts = load_history(db, logs, False, print)
        selected = select_runs(db, Selection())
        runs = db.records(f"select * exclude (position) from {selected.table} order by position")
        more = counts.warnings, counts.store_change.added, (db.scratch / "malformed.csv").read_text()
        return History(counts.as_result(), usage_of(selected), runs, *more)


def read_text(folder, text, **options):
    path = folder / "log"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read(folder, path, **options)


def cost(folder, *src, check_mode=False, **options):
    """The outputs go to `folder`/out."""
    return report("job_cost", folder, *src, check_mode=check_mode, **options)


def report(name, folder, *src, check_mode=False, shown=None, **options):
    """The outputs go to `folder`/out, and what would be printed to the list `shown`."""
    given = {"src": list(src), "dest": folder / "out", **options}
    shown = [] if shown is None else shown
    terminal = Terminal(shown.extend, shown.append)
    checked = checked_options(name, given)
    if name == "site_report":
        return make_site_report(checked, {name: checked[name] for name in given}, check_mode, terminal)
    result = make_report(name, checked, check_mode, terminal)
    if result.get("failed"):  # The report was made, and its mail failed.
        raise InsightError(result["msg"])
    return result


def checked_options(module, given):
    """The options as an action hands them on."""
    return checked(with_config(json.loads(json.dumps(given, default=str))), spec_of(module))


def price_settings(nodes=(), **given):
    options = checked_options("job_cost", given)
    site = Site(hyperthreading=options["hyperthreading"], workloads=workloads_from(options["workloads"] or (), nodes))
    return price_settings_from(options, site)


@contextmanager
def selected_runs(runs, selection=None):
    """Runs straight from dictionaries of their columns, with no log between."""
    rows = []
    for position, run in enumerate(runs):
        row = {"position": position, "id": position, "ended": run["started"] + int(run["run_seconds"]), "gpus": 0} | run
        rows.append([row.get(column) for column in ("position", *RUN_COLUMNS)])
    with open_database() as db:
        db.run(f"alter table {db.load('given', {'position': 'bigint'} | RUN_COLUMNS, rows)} rename to runs")
        yield select_runs(db, selection or Selection())


def costed_runs(folder):
    result = duckdb.connect().execute("from read_parquet(?)", [str(folder / "out" / "jobs.parquet")])
    return [dict(zip((column[0] for column in result.description), row, strict=True)) for row in result.fetchall()]


def simulator_options():
    return {"config": public_data("hcs/config.yml"), "prices": public_data("hcs/instance_type_info.json")}


def make_sacct(path, jobs, *arguments):
    """Returns the export's true totals."""
    script = Path(__file__).with_name("make_sacct.py")
    return json.loads(subprocess.check_output([sys.executable, script, str(jobs), path, *map(str, arguments)]))


def iso(epoch):
    return f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%dT%H:%M:%S}"


def job_csv(folder, *jobs, name="jobs.csv"):
    """Each job is a dictionary of job CSV fields, with `start` in seconds since New Year."""
    rows = []
    for number, job in enumerate(jobs, start=1):
        row = {"job_id": number, "num_cores": 1, "max_mem_gb": 1, "num_hosts": 1, "num_gpus": 0, "run_time": 7200} | job
        rows.append(row | {"start_time": iso(NEW_YEAR + row.pop("start", 0))})
    columns = list(dict.fromkeys(column for row in rows for column in row if column != "start"))
    cells = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    quoted = (",".join('"' + str(cell).replace('"', '""') + '"' for cell in row) for row in cells)
    (folder / name).write_text("\n".join(quoted) + "\n")
    return folder / name
