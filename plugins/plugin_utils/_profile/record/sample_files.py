"""Appends samples to files in the formats of ansible.posix.cgroup_perf_recap."""

import csv
import io
import json
from collections import defaultdict
from functools import partial
from pathlib import Path

from ....module_utils._files import replace_file
from ..._common.formatting import spreadsheet_text
from ..measure.sampler import Sample, SampledTask
from .own_files import SAMPLE_FILES, may_replace
from .settings import SampleFiles

_DEFAULT_NAME_FORMAT = "%(feature)s.%(ext)s"
_DEFAULT_NAME_FORMAT_PER_TASK = "%(counter)s-%(task_uuid)s-%(feature)s.%(ext)s"


class SampleWriter:
    """Collects samples, and appends them to their files at each flush."""

    def __init__(self, files: SampleFiles) -> None:
        self._files = files
        self._name_format = files.name_format
        if files.per_task and files.name_format == _DEFAULT_NAME_FORMAT:
            self._name_format = _DEFAULT_NAME_FORMAT_PER_TASK
        self._naming_task: SampledTask | None = None  # Files for the whole run are named after its first task.
        self._unwritten_rows: dict[str, list[str]] = defaultdict(list)  # By file name.
        self._started_files: set[str] = set()

    def add(self, sample: Sample) -> None:
        """Keep a sample for the next flush."""
        if self._naming_task is None or self._files.per_task:
            self._naming_task = sample.task
        name = self._file_name(self._naming_task, sample.feature)
        format_row = _json_row if self._files.extension == "json" else _csv_row
        self._unwritten_rows[name].append(format_row(sample))

    def flush(self) -> None:
        """Write the samples that were added. A file of an earlier run is replaced."""
        refusal = None
        while self._unwritten_rows:
            name, rows = self._unwritten_rows.popitem()
            path = Path(self._files.folder, name)
            text = "".join(rows).encode(errors="replace")
            if name in self._started_files:
                _append(path, text)
            elif may_replace(path, SAMPLE_FILES):
                replace_file(path, partial(Path.write_bytes, data=text), mode=self._files.mode)
                self._started_files.add(name)
            else:
                refusal = f"{path} holds no samples, so it is left alone. Move it, or change output_dir"
        if refusal:
            raise ValueError(refusal)

    def _file_name(self, task: SampledTask, feature: str) -> str:
        fields = {"counter": task.number, "task_uuid": task.uuid, "feature": feature, "ext": self._files.extension}
        try:
            return self._name_format % fields
        except (KeyError, TypeError, ValueError):
            known = ", ".join(f"%({name})s" for name in fields)
            raise ValueError(f"file_name_format is {self._name_format}, but it may only use {known}") from None


def _append(path: Path, text: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(text)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _json_row(sample: Sample) -> str:
    task = sample.task
    row = {"timestamp": sample.instant, "task_name": task.label, "task_uuid": task.uuid, "value": sample.value}
    return f"\x1e{json.dumps(row)}\n"  # A JSON text sequence, RFC 7464.


def _csv_row(sample: Sample) -> str:
    text = io.StringIO()
    csv.writer(text).writerow([sample.instant, spreadsheet_text(sample.task.label), sample.task.uuid, sample.value])
    return text.getvalue()
