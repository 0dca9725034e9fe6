"""`sacct --json`, turned into the rows that sacct would print, so that the two forms agree."""

import re
from collections.abc import Iterator
from typing import Any

from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces
from ..json_records import is_json, json_records
from .queries import sacct_reading

_COLUMNS = """
    JobID Cluster JobName User Account Partition QOS State ExitCode Submit Eligible Start End Elapsed NNodes NTasks
    NodeList AllocTRES TimelimitRaw TotalCPU TRESUsageInTot Group
""".lower().split()
_NO_VAL = 0xFFFFFFFE  # Slurm's mark for a number that is not set
_JOB_OR_PLUGIN = re.compile(r'"allocation_nodes"\s*:|"type"\s*:\s*"(openapi\\?/|data_parser)')


def recognises(head: str) -> bool:
    """Look for a key of Slurm's jobs, or for the name of the plugin that wrote the file."""
    return is_json(head) and bool(_JOB_OR_PLUGIN.search(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job and its steps from each object under `jobs`. The times are epochs."""
    return sacct_reading(_COLUMNS, "UTC", as_pieces(_records(source)))


def _records(source: Source) -> Iterator[Record | Rejected]:
    for line_number, job in json_records(source, "jobs"):
        try:
            rows = [_job_row(job)]
            for index, step in enumerate(job.get("steps") or ()):
                rows.append(_step_row(job, index, step))
        except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError):
            yield Rejected(line_number, "it is not a job as sacct --json writes it", str(job).encode(errors="replace"))
            continue
        for row in rows:
            yield Record(line_number, as_fields(row, _COLUMNS))


def _job_row(job: dict[str, Any]) -> dict[str, object]:
    time = job["time"]
    state = job["state"]["current"]
    if not isinstance(state, str):  # Newer versions list the state and then its flags.
        state = state[0]
    return {
        "jobid": _job_id(job),
        "cluster": job.get("cluster"),
        "jobname": job.get("name"),
        "user": job.get("user"),
        "account": job.get("account"),
        "group": job.get("group"),
        "partition": job.get("partition"),
        "qos": job.get("qos"),
        "state": state,
        "exitcode": _exit_code(job.get("exit_code") or {}, state),
        "submit": _number(time["submission"]),
        "eligible": _number(time.get("eligible")),
        "start": _number(time["start"]),
        "end": _number(time["end"]),
        "elapsed": time["elapsed"],
        "nnodes": job["allocation_nodes"],
        "nodelist": job.get("nodes"),
        "alloctres": ",".join(map(_tres_text, job["tres"]["allocated"])),
        "timelimitraw": _number(time.get("limit")),
        "totalcpu": _cpu_seconds(time),
    }


def _step_row(job: dict[str, Any], index: int, step: dict[str, Any]) -> dict[str, object]:
    # What a step used stands under "requested". CPU time is in milliseconds, and memory in bytes.
    used = {tres.get("name") or tres["type"]: tres["count"] or 0 for tres in step["tres"]["requested"]["total"]}
    usage = f"cpu={used.get('cpu', 0) / 1000},mem={used.get('mem', 0)}"
    for name in ("gpuutil", "gpumem"):
        if name in used:
            usage += f",gres/{name}={used[name]}"
    # Each version has another form of the id, but all name these two steps.
    special = re.search("batch|extern", str((step.get("step") or {}).get("id")))
    return {
        "jobid": f"{_job_id(job)}.{special[0] if special else index}",
        "cluster": job.get("cluster"),
        "start": _number(step["time"]["start"]),
        "elapsed": step["time"].get("elapsed"),
        "nnodes": step["nodes"]["count"],
        "nodelist": step["nodes"].get("range"),
        "ntasks": step["tasks"]["count"],
        "totalcpu": _cpu_seconds(step["time"]),
        "tresusageintot": usage,
    }


def _exit_code(ending: dict[str, Any], state: str) -> str | None:
    """As sacct prints it: the code, a colon and the signal."""
    signal = ending.get("signal") or {}
    signal_number = _number(signal.get("id", signal.get("signal_id")))
    code = _number(ending.get("return_code"))
    if signal_number:
        return f"0:{signal_number}"
    is_old_version = not isinstance(ending.get("return_code"), dict)
    if code is None or (code == 0 and is_old_version and state != "COMPLETED"):  # 22.05 gives 0 for every job.
        return None
    return f"{code}:0"


def _tres_text(tres: dict[str, Any]) -> str:
    if tres.get("name"):
        return f"{tres['type']}/{tres['name']}={tres['count']}"
    return f"{tres['type']}={tres['count']}"


def _job_id(job: dict[str, Any]) -> str:
    """As sacct prints it: 12_3 for a task of an array, and 12+1 for a part of a heterogeneous job."""
    array = job.get("array") or {}
    if array.get("job_id") and _number(array.get("task_id")) is not None:
        return f"{int(array['job_id'])}_{int(_number(array['task_id']))}"
    het = job.get("het") or {}
    if het.get("job_id") and _number(het.get("job_offset")) is not None:
        return f"{int(het['job_id'])}+{int(_number(het['job_offset']))}"
    return str(int(job["job_id"]))  # As 12.0, it would pass for a step.


def _number(value: Any) -> Any:
    """Newer versions wrap a number with whether it is set."""
    if isinstance(value, dict):
        if not value["set"] or value["infinite"]:
            return None
        value = value["number"]
    if value == _NO_VAL:
        return None
    return value


def _cpu_seconds(time: dict[str, Any]) -> float:
    """In whole milliseconds, as sacct prints it."""
    total = time.get("total") or {}
    milliseconds = total.get("microseconds", 0) // 1000
    return float(total.get("seconds", 0) + milliseconds / 1000)
