"""sacct's text, delimited or of fixed width."""

from collections.abc import Iterator
from dataclasses import replace

from ...._common.errors import InsightError
from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces
from .columns import sacct_reading
from .delimited import delimited_pieces
from .layout import Layout, column_spans, find_layout

_HOW_TO_EXPORT = (
    "Export with hpc.insight.job_export, or with: sacct --allusers --duplicates --parsable2 -S <from> -E <to> -o "
    "JobID,Cluster,Partition,Account,User,Submit,Eligible,Start,End,Elapsed,State,NNodes,NCPUS,NTasks,ReqMem,"
    "AllocTRES,Timelimit,TotalCPU,MaxRSS,TRESUsageInTot,NodeList,JobName"
)
# The column that serves for each, in an export that lacks it.
_STAND_INS = {"jobid": "jobidraw", "elapsed": "elapsedraw", "nnodes": "allocnodes", "ncpus": "alloccpus"}
_WARN_IF_CUT = {"alloctres", "user", "account", "partition", "cluster"}


def recognises(head: str) -> bool:
    """Look for a header, or a row of a known layout."""
    return find_layout(head) is not None


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job or a step from each row."""
    layout = find_layout(head)
    if layout is None:
        raise InsightError(
            f"{source}, line 1: there is no sacct header, and the layout is not a known one. {_HOW_TO_EXPORT}"
        )
    layout = _with_stand_ins(layout)
    _check_columns(source, layout)
    if layout.ruler:
        return sacct_reading(layout.columns, source.timezone, as_pieces(_fixed_width_records(source, layout)))
    return sacct_reading(layout.columns, source.timezone, delimited_pieces(source, layout))


def _with_stand_ins(layout: Layout) -> Layout:
    columns = list(layout.columns)
    for name, stand_in in _STAND_INS.items():
        if name not in columns and stand_in in columns:
            columns[columns.index(stand_in)] = name
    return replace(layout, columns=columns)


def _check_columns(source: Source, layout: Layout) -> None:
    columns = layout.columns
    has_whole_tres = "alloctres" in columns and not layout.ruler  # A fixed width cuts it short.
    if "jobid" not in columns:
        fault = "no JobID column, so jobs cannot be told from their steps"
    elif "start" not in columns:
        fault = "no Start column, so jobs cannot be placed in time"
    elif "elapsed" not in columns and "end" not in columns:
        fault = "no Elapsed or End column, so run times are unknown"
    elif "ncpus" not in columns and not has_whole_tres:
        fault = "no NCPUS column, so job sizes are unknown"
    else:
        return
    raise InsightError(f"{source}, line {layout.header_line}: the header has {fault}. {_HOW_TO_EXPORT}")


def _fixed_width_records(source: Source, layout: Layout) -> Iterator[Record | Rejected]:
    """sacct pads by bytes, and ends a value that it had to cut with a plus."""
    spans = column_spans(layout.ruler)
    not_records = {layout.header.encode().strip(), layout.ruler.encode().strip(), b""}
    columns_to_warn_of: set[str] = set()
    for line_number, line in source.numbered_lines():
        if line_number <= layout.header_line or line.strip() in not_records or line.startswith(b"#"):
            continue
        if any(line[span.stop : span.stop + 1].strip() for span in spans):
            yield Rejected(line_number, "its values do not line up with the header", line)
            continue
        row = {}
        for name, span in zip(layout.columns, spans, strict=True):
            row[name] = line[span].decode(errors="replace").strip()
        cut_columns = {name for name, value in row.items() if value.endswith("+")}
        _mend_cut_values(row, cut_columns)
        if _has_cut_job_id(row):
            yield Rejected(line_number, "its JobID is cut short; export with --parsable2", line)
            continue
        columns_to_warn_of |= cut_columns & _WARN_IF_CUT
        yield Record(line_number, as_fields(row, layout.columns))
    if columns_to_warn_of:
        source.warnings.append(
            f"{source}: sacct cut values short in {', '.join(sorted(columns_to_warn_of))}, so names may be merged and "
            "GPUs missed. Export with --parsable2."
        )


def _has_cut_job_id(row: dict[str, str]) -> bool:
    """A step's id that is cut after its dot still shows its job."""
    return row["jobid"].endswith("+") and "." not in row["jobid"]


def _mend_cut_values(row: dict[str, str], cut_columns: set[str]) -> None:
    if _has_cut_job_id(row) and "jobidraw" in row and "jobidraw" not in cut_columns:
        row["jobid"] = row["jobidraw"]
    if "state" in cut_columns:
        row["state"] = row["state"].rstrip("+")
        if row["state"].startswith("OUT_OF"):
            row["state"] = "OUT_OF_MEMORY"
    for name in cut_columns & {"alloctres", "tresusageintot"}:
        row[name] = ""  # Its last number may have lost digits.
