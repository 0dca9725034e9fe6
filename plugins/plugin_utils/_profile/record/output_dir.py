"""The files in `output_dir`: profiles and samples. A file that the profiler did not write is never replaced."""

import csv
import io
import json
import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TextIO

from ....module_utils._files import make_folder, replace_file, set_mode
from ..._common.formatting import spreadsheet_text
from ..measure.sampler import Sample, SampledTask
from ..model import Profile, Result
from .profile_file import header_record, read_profile, result_record, write_profile
from .runs import RUN_FOLDER, prune, read_summaries, write_summary
from .settings import ProfileWriter, SampleFiles, Settings

_DEFAULT_NAME_FORMAT = "%(feature)s.%(ext)s"
_DEFAULT_NAME_FORMAT_PER_TASK = "%(counter)s-%(task_uuid)s-%(feature)s.%(ext)s"
_HEAD_BYTES = 1 << 14
# How each file begins, in every release.
PROFILE_FILES = re.compile(
    rb'\{"format_version": \d+, "meter": '
    rb'|\{"displayTimeUnit": "ms", "otherData": .*\n.*"process_name".*\{"name": "Ansible"\}'
    rb"|(?s:\s*<!DOCTYPE html>.*Content-Security-Policy.*<title>Playbook (profile|history)</title>)"
)
SAMPLE_FILES = re.compile(
    rb'\x1e\{"timestamp": [\d.]+, "task_name": |[\d.]+,("[^"]*")*[^,\n]*,[0-9a-f-]{36},[\d.e+-]+\r\n'
)


class RunFolder:
    """Keeps a journal of results while a run lasts, and replaces it with the finished files.

    Each run has its own folder below runs/, and the newest is copied to the top.
    """

    def __init__(self, output_dir: str, profile: Profile, settings: Settings) -> None:
        self._findings = settings.findings
        self._mode = settings.mode
        self._keep_runs = settings.keep_runs
        self._summarise = settings.summarise
        self._history_page = settings.history_page
        self._writers = {"profile.json": self._write_profile, **settings.view_writers}
        self._output_dir = Path(output_dir).absolute()
        start_time = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(profile.start))
        make_folder(self._output_dir, self._mode)
        self._folder = _make_new_folder(self._output_dir / "runs", start_time, self._mode)
        self._journal_path = self._folder / "profile.jsonl"
        self._journal = self._journal_path.open("wb", buffering=0)  # A buffer would be lost in a kill.
        set_mode(self._journal_path, self._mode)
        self._append(header_record(profile) | {"journal": True})

    def add_result(self, result: Result) -> None:
        """Append a result to the journal, unless an earlier one failed."""
        if not self._journal.closed:
            self._append(result_record(result))

    def finish(self, profile: Profile, warn: Callable[[str], None]) -> list[str]:
        """Write the files, and return the paths at which to open them."""
        self._journal.close()
        paths = []
        write_summary(self._folder, self._summarise(profile), self._mode)
        for name, write in self._writers.items():
            own_path = self._folder / name
            top_path = self._output_dir / name
            replace_file(own_path, partial(_write_text, write, profile), mode=self._mode)
            if _may_replace(top_path, PROFILE_FILES):
                replace_file(top_path, partial(shutil.copyfile, own_path), mode=self._mode)
                paths.append(str(top_path))
            else:
                warn(f"{top_path} is not the profiler's file, so it is left alone. Move it, or change output_dir.")
                paths.append(str(own_path))
        self._journal_path.unlink(missing_ok=True)
        if self._mode is None:
            _make_runs_private(self._folder.parent)
        prune(self._folder.parent, self._keep_runs, self._writers)
        return self._write_history(warn) + paths

    def _write_history(self, warn: Callable[[str], None]) -> list[str]:
        path = self._output_dir / "history.html"
        if not _may_replace(path, PROFILE_FILES):
            warn(f"{path} is not the profiler's file, so it is left alone. Move it, or change output_dir.")
            return []
        page = self._history_page(read_summaries(self._folder.parent, self._summarise), self._folder.name).encode(
            errors="replace"
        )
        replace_file(path, partial(Path.write_bytes, data=page), mode=self._mode)
        return [str(path)]

    def finish_from_journal(self) -> None:
        """Write the files of a run that was killed."""
        if not (self._folder / "profile.json").exists():
            self.finish(read_profile(self._journal_path), warn=lambda message: None)  # The terminal has gone.

    def _write_profile(self, profile: Profile, file: TextIO) -> None:
        write_profile(profile, file, self._findings(profile))

    def _append(self, record: dict[str, object]) -> None:
        unwritten = json.dumps(record).encode() + b"\n"
        try:
            while unwritten:
                byte_count = self._journal.write(unwritten)
                unwritten = unwritten[byte_count:]
        except OSError as error:
            self._journal.close()  # A line after a cut one would spoil the file.
            raise OSError(error.errno, error.strerror, str(self._journal_path)) from error


def _make_new_folder(parent: Path, name: str, mode: int | None) -> Path:
    """Make a folder for a run. Those that start in the same second get NAME, NAME-2 and so on."""
    make_folder(parent, mode)
    folder = parent / name
    attempt = 1
    while True:
        try:
            folder.mkdir(mode=0o700)
            set_mode(folder, mode)
            return folder
        except FileExistsError:
            attempt += 1
            folder = parent / f"{name}-{attempt}"


def _make_runs_private(parent: Path) -> None:
    """Close the folders of earlier runs, which older releases left open with templates filled in."""
    for folder in parent.iterdir():
        if RUN_FOLDER.fullmatch(folder.name) and not folder.is_symlink():
            set_mode(folder)


def _write_text(write: ProfileWriter, profile: Profile, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        write(profile, file)


class SampleWriter:
    """Collects samples, and at each flush appends them to files in the formats of ansible.posix.cgroup_perf_recap."""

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
            elif _may_replace(path, SAMPLE_FILES):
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


def _may_replace(path: Path, beginning: re.Pattern[bytes]) -> bool:
    """Tell whether nothing is at the path, or a plain file that begins as the profiler's does."""
    if not os.path.lexists(path):
        return True
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(beginning.match(file.read(_HEAD_BYTES)))
