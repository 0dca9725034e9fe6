"""sacct's text: finds an export's layout, from its header or as one of the known layouts that have none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..._common.errors import InsightError
from ..sources import Source
from .base import Reading, ReadOptions, Rejected, as_pieces, head_lines
from .slurm_query import sacct_reading
from .slurm_rows import delimited_pieces

_EXPORT = (
    "Export with hpc.insight.job_export, or with: sacct --allusers --duplicates --parsable2 -S <from> -E <to> -o "
    "JobID,Cluster,Partition,Account,User,Submit,Eligible,Start,End,Elapsed,State,NNodes,NCPUS,NTasks,ReqMem,"
    "AllocTRES,Timelimit,TotalCPU,MaxRSS,TRESUsageInTot,NodeList,JobName"
)
_KNOWN = "jobid|jobidraw|jobname|partition|account|user|state|submit|start|end|elapsed|elapsedraw|ncpus|alloccpus"
_SIMULATOR = (
    "state jobid reqcpus reqmem reqnodes constraints submit eligible start elapsed suspended end exitcode "
    "derivedexitcode nnodes ncpus maxdiskread maxdiskwrite maxpages maxrss maxvmsize cputime usercpu systemcpu "
    "totalcpu partition"
)
_XDMOD = (
    "jobid jobidraw cluster partition {qos} account group gid user uid submit eligible start end elapsed exitcode "
    "state nnodes ncpus reqcpus reqmem {tres} timelimit nodelist jobname"
)
_TIME = r"(?:\d{4}-\d\d-\d\d[T ][\d:]+|\d{9,10}|Unknown|None)"
_SIMULATOR_ROW = re.compile(rf"[A-Z_]+(?: by \d+)?\|\d[^|]*\|.*\|(?:{_TIME}\|){{3}}[\d:-]+\|[\d:-]+\|{_TIME}\|")
_XDMOD_ROW = re.compile(
    rf"\d[^|]*\|(?P<names>(?:[^|]*\|){{8,9}})(?:{_TIME}\|){{4}}[\d:-]+\|(?:[^|]*\|){{6}}"
    r"(?P<tres>(?:[^|]*\|){0,3}?)(?:[\d-]+:[\d:]+|UNLIMITED|Partition_Limit|INVALID)\|"
)
_STAND_INS = {"jobid": "jobidraw", "elapsed": "elapsedraw", "nnodes": "allocnodes", "ncpus": "alloccpus"}
_LONGEST_HEADER = 10_000


@dataclass(frozen=True)
class _Layout:
    columns: list[str]
    delimiter: str = "|"
    header_line: int = 0
    header: str = ""
    ruler: str = ""  # the dashes under a fixed-width header


def recognises(head: str) -> bool:
    return _layout(head) is not None


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    layout = _layout(head)
    if layout is None:
        raise InsightError(f"{source}, line 1: there is no sacct header, and the layout is not a known one. {_EXPORT}")
    columns = list(layout.columns)
    for name, stand_in in _STAND_INS.items():
        if name not in columns and stand_in in columns:
            columns[columns.index(stand_in)] = name
    for wanted, lacking, harm in (
        ({"jobid"}, "JobID", "jobs cannot be told from their steps"),
        ({"start"}, "Start", "jobs cannot be placed in time"),
        ({"elapsed", "end"}, "Elapsed or End", "run times are unknown"),
        ({"ncpus"} if layout.ruler else {"ncpus", "alloctres"}, "NCPUS", "job sizes are unknown"),
    ):
        if not wanted & set(columns):
            raise InsightError(
                f"{source}, line {layout.header_line}: the header has no {lacking} column, so {harm}. {_EXPORT}"
            )
    if layout.ruler:
        pieces = as_pieces(_fixed_width_records(source, layout, columns))
    else:
        pieces = delimited_pieces(source, columns, layout.delimiter, layout.header, layout.header_line)
    return sacct_reading(columns, source.timezone, pieces)


def _layout(head: str) -> _Layout | None:
    lines = [(number, line[:_LONGEST_HEADER]) for number, line in head_lines(head)]
    for (number, line), (_, below) in pairwise([*lines, (0, "")]):
        if _SIMULATOR_ROW.match(line):
            return _Layout(_SIMULATOR.split())
        if row := _XDMOD_ROW.match(line):
            qos = "qos" if row["names"].count("|") == 9 else ""
            tres = ["reqgres", "reqtres", "alloctres"][3 - row["tres"].count("|") :]
            return _Layout(_XDMOD.format(qos=qos, tres=" ".join(tres)).split())
        if len(re.findall(rf"\b(?:{_KNOWN})\b", line, re.IGNORECASE)) < 2:
            continue
        if re.fullmatch(r"(?:-+ +)+-+ *", below):
            names = [line[dashes.start() : dashes.end()].strip().lower() for dashes in re.finditer("-+", below)]
            return _Layout(names, " ", number, line, below)
        bare = line.replace('"', "").strip(" ")
        if between := re.match(r"\w+(\W+?) *\w", bare):
            delimiter = between[1].strip(" ") or between[1]
            names = [name.strip().lower() for name in bare.split(delimiter)]
            if delimiter != " " and all(re.fullmatch(r"\w*", name) for name in names):
                return _Layout(names, delimiter, number, line)
    return None


def _fixed_width_records(
    source: Source, layout: _Layout, columns: list[str]
) -> Iterator[tuple[int, list[str]] | Rejected]:
    """sacct pads by bytes, and ends a value that it had to cut with a plus."""
    spans = [slice(*dashes.span()) for dashes in re.finditer("-+", layout.ruler)]
    not_records = {layout.header.encode().strip(), layout.ruler.encode().strip(), b""}
    cut_columns: set[str] = set()
    for chunk in source.chunks():
        for number, line in zip(chunk.line_numbers, chunk.text.split(b"\n"), strict=False):
            if number <= layout.header_line or line.strip() in not_records or line.startswith(b"#"):
                continue
            if any(line[span.stop : span.stop + 1].strip() for span in spans):
                yield Rejected(number, "its values do not line up with the header", line)
                continue
            row = {name: line[span].decode(errors="replace").strip() for name, span in zip(columns, spans, strict=True)}
            cut = {name for name, value in row.items() if value.endswith("+")}
            if "jobid" in cut and "." not in row["jobid"]:
                row["jobid"] = row.get("jobidraw", "+")
                if row["jobid"].endswith("+"):
                    yield Rejected(number, "its JobID is cut short; export with --parsable2", line)
                    continue
            if "state" in cut:
                row["state"] = "OUT_OF_MEMORY" if row["state"].startswith("OUT_OF") else row["state"].rstrip("+")
            row |= dict.fromkeys(cut & {"alloctres", "tresusageintot"}, "")
            cut_columns |= cut & {"alloctres", "user", "account", "partition", "cluster"}
            yield number, [row[name] for name in columns]
    if cut_columns:
        source.warnings.append(
            f"{source}: sacct cut values short in {', '.join(sorted(cut_columns))}, so names may be merged and "
            "GPUs missed. Export with --parsable2."
        )
