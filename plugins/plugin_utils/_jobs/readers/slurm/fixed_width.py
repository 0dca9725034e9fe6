"""Splits sacct's lines of fixed width. It pads by bytes, and ends a value that it had to cut with a plus."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ...sources import Chunk, Source
from ..base import Record, Rejected, as_fields
from .layout import Layout, column_spans

_GPU_COLUMNS = {"alloctres", "reqtres", "allocgres", "reqgres"}
_LISTS = {*_GPU_COLUMNS, "tresusageintot", "tresusageinave", "nodelist"}
_WARN_IF_CUT = {*_GPU_COLUMNS, "user", "account", "partition", "cluster"}


def fixed_width_records(source: Source, chunks: Iterable[Chunk], layout: Layout) -> Iterator[Record | Rejected]:
    """Give a record for each line that lines up with the header."""
    spans = column_spans(layout.ruler)
    not_records = {layout.ruler.encode().strip(), b""}
    columns_to_warn_of: set[str] = set()
    for line_number, line in chain.from_iterable(map(Chunk.numbered_lines, chunks)):
        if line.strip() in not_records or line.startswith(b"#"):
            continue
        if any(line[span.stop : span.stop + 1].strip() for span in spans):
            yield Rejected(line_number, "its values do not line up with the header", line)
            continue
        row = {}
        for name, span in zip(layout.columns, spans, strict=True):
            row[name] = line[span].decode(errors="replace").strip()
        cut_columns = {name for name, value in row.items() if value.endswith("+")}
        if "group" in cut_columns and not row.get("account"):  # It stands in for the account.
            columns_to_warn_of.add("group")
        _mend_cut_values(row, cut_columns)
        if _has_cut_job_id(row):
            yield Rejected(line_number, "its JobID is cut short; export with --parsable2", line)
            continue
        columns_to_warn_of |= cut_columns & _WARN_IF_CUT
        yield Record(line_number, as_fields(row, layout.columns))
    if columns_to_warn_of:
        source.warn(
            f"{source}: sacct cut values short in {', '.join(sorted(columns_to_warn_of))}, so names may be merged and "
            "GPUs missed. Export with --parsable2."
        )


def _has_cut_job_id(row: dict[str, str]) -> bool:
    """A step's id that is cut after its dot still shows its job."""
    return row.get("jobid", "").endswith("+") and "." not in row["jobid"]


def _mend_cut_values(row: dict[str, str], cut_columns: set[str]) -> None:
    if _has_cut_job_id(row) and "jobidraw" in row and "jobidraw" not in cut_columns:
        row["jobid"] = row["jobidraw"]
    if "state" in cut_columns:
        row["state"] = row["state"].rstrip("+")
        if row["state"].startswith("OUT_OF"):
            row["state"] = "OUT_OF_MEMORY"
    if "nodelist" in cut_columns and row["nodelist"].startswith("None as"):
        row["nodelist"] = "None assigned"
        cut_columns.remove("nodelist")
    for name in cut_columns & _LISTS:
        row[name] = ""  # Its last number may have lost digits.
