"""`sacct --json`, turned into the rows that sacct would print, so that the two forms agree."""

import re
from collections.abc import Iterator
from typing import Any

from ..sources import Source
from .base import Reading, ReadOptions, Rejected, as_pieces
from .json_stream import as_fields, is_json, json_records
from .slurm_query import sacct_reading

_COLUMNS = (
    *("jobid", "cluster", "jobname", "user", "account", "partition", "state", "submit", "eligible", "start", "end"),
    *("elapsed", "nnodes", "ntasks", "nodelist", "alloctres", "timelimitraw", "totalcpu", "tresusageintot"),
)
_NO_VALUE = 0xFFFFFFFE


def recognises(head: str) -> bool:
    return is_json(head) and bool(re.search(r'"allocation_nodes"\s*:|"type"\s*:\s*"(openapi\\?/|data_parser)', head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    return sacct_reading(_COLUMNS, "UTC", as_pieces(_records(source)))


def _records(source: Source) -> Iterator[tuple[int, list[str]] | Rejected]:
    for line, job in json_records(source, "jobs"):
        try:
            rows = list(_rows(job))
        except (AttributeError, IndexError, KeyError, TypeError):
            yield Rejected(line, "it is not a job as sacct --json writes it", str(job).encode(errors="replace"))
        else:
            yield from ((line, as_fields(row, _COLUMNS)) for row in rows)


def _rows(job: dict[str, Any]) -> Iterator[dict[str, object]]:
    time, state, job_id = job["time"], job["state"]["current"], _job_id(job)
    allocated = ",".join(
        f"{each['type']}{'/' + each['name'] if each.get('name') else ''}={each['count']}"
        for each in job["tres"]["allocated"]
    )
    yield {name: job.get(name) for name in ("cluster", "user", "account", "partition")} | {
        "jobid": job_id,
        "jobname": job.get("name"),
        "state": state if isinstance(state, str) else state[0],
        "submit": _number(time["submission"]),
        "eligible": _number(time.get("eligible")),
        "start": _number(time["start"]),
        "end": _number(time["end"]),
        "elapsed": time["elapsed"],
        "nnodes": job["allocation_nodes"],
        "nodelist": job.get("nodes"),
        "alloctres": allocated,
        "timelimitraw": _number(time.get("limit")),
        "totalcpu": _cpu_seconds(time),
    }
    for index, step in enumerate(job.get("steps") or ()):
        used = {each["type"]: each["count"] or 0 for each in step["tres"]["requested"]["total"]}
        yield {
            "jobid": f"{job_id}.{index}",
            "cluster": job.get("cluster"),
            "start": _number(step["time"]["start"]),
            "nnodes": step["nodes"]["count"],
            "ntasks": step["tasks"]["count"],
            "totalcpu": _cpu_seconds(step["time"]),
            "tresusageintot": f"cpu={used.get('cpu', 0) / 1000},mem={used.get('mem', 0)}",
        }


def _job_id(job: dict[str, Any]) -> str:
    for group, mark, index in (("array", "_", "task_id"), ("het", "+", "job_offset")):
        parent = job.get(group) or {}
        if parent.get("job_id") and _number(parent.get(index)) is not None:
            return f"{parent['job_id']}{mark}{_number(parent[index])}"
    return str(job["job_id"])


def _number(value: Any) -> Any:
    """Newer versions wrap a number with whether it is set."""
    if isinstance(value, dict):
        value = value["number"] if value["set"] and not value["infinite"] else None
    return None if value == _NO_VALUE else value


def _cpu_seconds(time: dict[str, Any]) -> float:
    total = time.get("total") or {}
    return float(total.get("seconds", 0) + total.get("microseconds", 0) // 1000 / 1000)
