"""Calls capacity_plan as plain Python, on logs that are written from lists of jobs."""

from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.demand import demand_of
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.request import logs_from_options
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.selection import Selection, select_runs
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.runs import PilotFormat

from tests.support.jobs import NEW_YEAR, iso, report

HOUR = 3600
DAY = 24 * HOUR
_COLUMNS = "JobID|User|Partition|Submit|Start|End|State|NNodes|NCPUS|TimelimitRaw|AllocTRES"


def plan(folder, *src, **options):
    return report("capacity_plan", folder, *src, **options)


def logged_demand(folder, src):
    logs = logs_from_options({"src": [src]}, folder, PilotFormat())
    with open_database() as db:
        load_history(db, logs, False, print)
        return demand_of(select_runs(db, Selection()))


def group(nodes, **more):
    return {"name": "cpu", "nodes": nodes, "cores": 4} | more


def flat_load(nodes=4, days=100, **more):
    """So many nodes of 4 cores are always busy, and nobody waits."""
    return [job(day * DAY, DAY, **more) for day in range(days) for _ in range(nodes)]


def job(arrival, seconds=HOUR, wait=0, cores=4, nodes=1, gib=4, gpus=0, minutes=None, queue="batch", user="u1"):
    """A line of sacct's, without its id. `arrival` is in seconds since New Year."""
    submit = NEW_YEAR + arrival
    times = "|".join(map(iso, (submit, submit + wait, submit + wait + seconds)))
    tres = f"cpu={cores},mem={gib}G,node={nodes}" + (f",gres/gpu={gpus}" if gpus else "")
    return f"{user}|{queue}|{times}|COMPLETED|{nodes}|{cores}|{minutes or -(-seconds // 60)}|{tres}"


def log(folder, jobs):
    path = folder / "sacct.txt"
    path.write_text("\n".join([_COLUMNS, *(f"{number}|{line}" for number, line in enumerate(jobs, start=1))]) + "\n")
    return path
