"""The ledger's files. Each issue is a folder that is written once, so copies of a ledger can be merged.

PERIOD_ID/issue.json       the period, its rates and whose books it is in. Without this file, the folder is void
PERIOD_ID/entries.parquet  the charge for each run, and the entries of earlier issues that it takes back or adds
PERIOD_ID/letters.json     the owner, subject and figures of each statement
PERIOD_ID/...              the report, the workbook and the statements, as they were issued
mailed/*.jsonl             see mail/record.py
"""

import fcntl
import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ....module_utils import _folders
from ....module_utils._files import TEMP_PREFIX, file_mode, make_folder, replace_file, set_mode
from ..._common.errors import InsightError
from ..._delivery.destination import Destination
from ..charges.tariffs import Rates, Schedule, Tariff
from .papers import FILES, STATEMENTS, Body, Letter, Papers, path_of_statement

FORMAT_VERSION = 1
FOLDER = "ledger"  # in dest, and at a place that outlasts the controller
ENTRIES = "entries.parquet"
MAILED = "mailed"
_ISSUE, _LETTERS, _SUMMARY = "issue.json", "letters.json", "summary.json"


@dataclass(frozen=True)
class Issue:
    """A period that has been billed."""

    name: str  # of its folder
    issued: float
    start: int
    end: int
    timezone: str
    currency: str
    schedule: Schedule | None
    books: list[str]  # one for each cluster
    follows: list[str]  # the issues of those books that it knew
    departments: dict[str, str]  # by project
    entries_digest: str
    lines: list[str]
    folder: Path = field(compare=False)


class Ledger:
    """A folder on the controller, and maybe a `copy` that outlasts the controller. What either has is true.

    So is what `others` have, which are the places where other settings would have put the ledger. They are only read.
    """

    def __init__(
        self, folder: Path, mode: int | None, copy: Destination | None, scratch: Path, others: Sequence[Path]
    ) -> None:
        self.folder = folder
        self.mode = mode
        self.copy = copy
        self.fetched = scratch / FOLDER
        self.tops = [*others, self.fetched, folder]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other run, since two at once would each find that nothing has been issued or sent."""
        make_folder(self.folder, self.mode)
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def fetch(self, *patterns: str) -> None:
        """Bring these files of the copy into the folder `fetched`."""
        names = list(self.copy.listing(list(patterns)).digests) if self.copy else []
        if self.copy and names:
            self.copy.fetch(str(self.fetched), names)

    def issues(self) -> list[Issue]:
        """Read all issues, in the order of their periods."""
        self.fetch(f"*/{_ISSUE}", f"*/{ENTRIES}")
        folders = {path.parent.name: path.parent for top in self.tops for path in _finished(top)}
        issues = sorted(map(_read_issue, folders.values()), key=lambda issue: (issue.start, issue.issued, issue.name))
        names = {issue.name for issue in issues}
        for issue in issues:
            for missing in set(issue.follows) - names:
                raise InsightError(
                    f"{self.folder}: the issue {missing} is missing, and {issue.name} builds on it. Restore that "
                    "folder from a copy."
                )
        if len(names) < len(issues):
            raise InsightError(f"{self.folder}: two folders hold the same issue. Move the copy out of the ledger.")
        return issues

    def add(self, period: str, papers: Papers, save_entries: Callable[[Path], object], **terms: Any) -> Issue:
        """Keep a new issue. It counts from the moment that its last file is in place."""
        for abandoned in self.folder.glob(f"{TEMP_PREFIX}*/"):
            shutil.rmtree(abandoned)
        name = f"{period}_{uuid.uuid4().hex[:8]}"
        draft = self.folder / f"{TEMP_PREFIX}{name}"

        def put(file: str, text: str) -> None:
            replace_file(draft / file, lambda path: path.write_bytes(text.encode(errors="replace")), mode=self.mode)

        for file, write in {**papers.files, ENTRIES: save_entries}.items():
            replace_file(draft / _kept_name(file), write, mode=self.mode)
        self._write_statements(draft, papers.letters)
        letters = [[letter.level, letter.name, letter.subject, letter.figures] for letter in papers.letters]
        put(_LETTERS, json.dumps(letters))
        put(_SUMMARY, json.dumps(papers.result, indent=2))
        digest = _folders.digest(str(draft / ENTRIES))
        issue = Issue(
            name, time.time(), entries_digest=digest, lines=list(papers.lines), folder=self.folder / name, **terms
        )
        document = {"format_version": FORMAT_VERSION, **asdict(issue)}
        del document["folder"]
        put(_ISSUE, json.dumps(document, indent=2))
        draft.rename(issue.folder)
        return issue

    def _write_statements(self, draft: Path, letters: Iterable[Letter]) -> None:
        """Write them all, and wait for the disk once."""
        for letter in letters:
            stem = draft / STATEMENTS / path_of_statement(letter.level, letter.name)
            make_folder(draft / STATEMENTS, self.mode)
            make_folder(stem.parent, self.mode)
            for suffix, text in zip(("html", "txt"), letter.body(), strict=True):
                path = Path(f"{stem}.{suffix}")
                mode = file_mode(path, self.mode)
                path.write_bytes(text.encode(errors="replace"))
                path.chmod(mode)
        os.sync()

    def papers_of(self, issue: Issue) -> Papers:
        """Return what was issued."""
        folder = issue.folder
        if folder.parent == self.fetched:
            self.fetch(folder.name)
        with _explaining_damage(folder):
            letters = [
                Letter(level, name, subject, figures, partial(_read_body, folder, level, name))
                for level, name, subject, figures in json.loads((folder / _LETTERS).read_bytes())
            ]
            result = json.loads((folder / _SUMMARY).read_bytes())
        return Papers(
            {name: partial(shutil.copyfile, folder / _kept_name(name)) for name in FILES}, letters, result, issue.lines
        )

    def send_copies(self, issues: Sequence[Issue]) -> bool:
        """Bring the copy those of these issues that it lacks. Returns whether there were any."""
        lacking = [issue for issue in issues if not (self.fetched / issue.folder.name / _ISSUE).exists()]
        if not self.copy:
            return False
        for issue in lacking:
            top = issue.folder.parent
            files = [str(path.relative_to(top)) for path in issue.folder.rglob("*") if path.is_file()]
            last = f"{issue.folder.name}/{_ISSUE}"
            self.copy.send(str(top), [file for file in files if file != last])
            self.copy.send(str(top), [last])
        return bool(lacking)

    def set_modes(self, check_mode: bool) -> bool:
        """Give the mode to the files of earlier runs, which are never written again. Returns whether any differs."""
        tops = [path.parent for path in _finished(self.folder)]
        stale = [top for top in tops if set_mode(top, self.mode, check_mode=True)]
        paths = [path for top in stale for path in (*top.rglob("*"), top)]
        paths += [path for path in (*self.folder.glob(f"{MAILED}/*"), self.folder / MAILED) if path.exists()]
        paths += [self.folder] if stale else []
        return sum(set_mode(path, self.mode, check_mode) for path in paths) > 0


def _kept_name(name: str) -> str:
    """Keep old metrics from being taken for current ones, which anybody may read."""
    return name.replace(".prom", ".txt")


def _finished(top: Path) -> list[Path]:
    return [path for path in top.glob(f"*/{_ISSUE}") if not path.parent.name.startswith(".")]


def _read_issue(folder: Path) -> Issue:
    with _explaining_damage(folder):
        document = json.loads((folder / _ISSUE).read_bytes())
        if document.pop("format_version") != FORMAT_VERSION:
            raise InsightError(f"{folder}: a newer hpc.insight wrote this issue. Upgrade the collection.")
        if schedule := document["schedule"]:
            tariffs = [Tariff(Rates(**tariff["rates"]), tariff["matches"]) for tariff in schedule["tariffs"]]
            document["schedule"] = Schedule(tariffs, schedule["recovers"])
        issue = Issue(**document, folder=folder)
        if _folders.digest(str(folder / ENTRIES)) != issue.entries_digest:
            raise ValueError(f"{ENTRIES} has changed")
        return issue


def _read_body(folder: Path, level: str, name: str) -> Body:
    stem = folder / STATEMENTS / path_of_statement(level, name)
    with _explaining_damage(folder):
        return Body(*(Path(f"{stem}.{suffix}").read_bytes().decode() for suffix in ("html", "txt")))


@contextmanager
def _explaining_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, FileNotFoundError) as error:
        raise InsightError(
            f"{folder}: this issue is damaged ({error}), so it is not known what was billed. Restore it from a copy."
        ) from None
