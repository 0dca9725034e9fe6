"""Which files of a folder a report wrote, and so may replace. The same rules hold for `dest` and for a delivery.

Each report keeps a hidden record of its own in the folder. It is written before the files, and holds the digests of
both the old and the new ones, so it is true wherever a run is killed.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ...module_utils._files import replace_file
from ...module_utils._folders import RECORD_PREFIX
from .errors import InsightError
from .formatting import counted

FORMAT_VERSION = 1
REPORTS = ("job_usage", "job_cost", "capacity_plan")  # In a site report, each has a folder of its name.
_DIGEST_OF_NOTHING = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Authorship:
    """What one report has written to one folder."""

    report: str
    pseudonymized: bool = False
    has_no_jobs: bool = False
    digests: Mapping[str, list[str]] = field(default_factory=dict)  # by the file's path within the folder

    @property
    def file_name(self) -> str:
        """Return the name of the file that holds this record."""
        return f"{RECORD_PREFIX}{self.report}.json"

    def own(self, present: Mapping[str, str]) -> set[str]:
        """Return the files, of those with these digests, that the report wrote and nobody has changed since."""
        return {name for name, digest in present.items() if digest in self.digests.get(name, ())}

    def covers(self, other: "Authorship") -> bool:
        """Say whether this record is true of the other's files too."""
        if (self.pseudonymized, self.has_no_jobs) != (other.pseudonymized, other.has_no_jobs):
            return False
        return all(set(digests) <= set(self.digests.get(name, ())) for name, digests in other.digests.items())

    def followed_by(self, new: "Authorship", present: Mapping[str, str], where: object) -> "Authorship":
        """Return the record to write before the new files. Refuse if those would destroy somebody's work."""
        own = self.own(present)
        if new.has_no_jobs and own and not self.has_no_jobs:
            raise InsightError(
                f"{where}: this run has no jobs, or next to none, so the report that is here stays. Check the month, "
                "start, end and filters. If no job is right, write this report to another folder."
            )
        empty = {name for name, digest in present.items() if digest == _DIGEST_OF_NOTHING}
        in_the_way = (new.digests.keys() & present.keys()) - own - new.own(present) - empty
        if in_the_way:
            raise InsightError(
                f"{_first_of(in_the_way, where)}: {self.report} did not write this, or it has been edited since, and "
                "a new file would replace it. Move it away, or give the report another folder."
            )
        digests = {name: [present[name]] for name in own}
        for name, new_digests in new.digests.items():
            digests[name] = sorted({*digests.get(name, ()), *new_digests})
        return replace(new, digests=digests)

    def refuse_real_names(self, names: Iterable[str], present: Mapping[str, str], where: object) -> None:
        """Refuse a folder with these files, unless the report wrote each of them with pseudonyms."""
        others = set(names) - {self.file_name} - (self.own(present) if self.pseudonymized else set())
        if self.report == "site_report":  # The reports in its folders are checked by their own records.
            others = {name for name in others if not name.startswith(tuple(f"{each}/" for each in REPORTS))}
        if others:
            raise InsightError(
                f"{_first_of(others, where)}: this may hold real names, and would be passed on with the pseudonymized "
                "report. Give that report a folder of its own, apart from plain reports, mail records, stores and logs."
            )

    def save(self, folder: Path, check_mode: bool, mode: int | None) -> bool:
        """Write the record. Returns whether that changes it."""
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, sort_keys=True) + "\n"
        return replace_file(folder / self.file_name, lambda temp_path: temp_path.write_text(text), check_mode, mode)


def read_authorship(folder: Path, report: str, where: object = None) -> Authorship | None:
    """Read a report's record, if the folder has one. `where` names the folder that it is a copy of."""
    name = Authorship(report).file_name
    if not (folder / name).exists():
        return None
    try:
        document = json.loads((folder / name).read_bytes())
        if document.pop("format_version") != FORMAT_VERSION:
            raise InsightError(f"{where or folder}/{name}: a newer hpc.insight wrote this. Upgrade the collection.")
        record = replace(Authorship(**document), report=report)
        if not all(_is_inside(file) and isinstance(digests, list) for file, digests in record.digests.items()):
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InsightError(
            f"{where or folder}/{name}: this list of the report's files is damaged. Remove it, and the files are told "
            "by their content."
        ) from None
    return record


def _is_inside(name: str) -> bool:
    return not {"", ".."}.intersection(name.split("/"))


def _first_of(names: set[str], where: object) -> str:
    first = min(names, key=lambda name: (name.startswith("."), name))
    more = f" and {counted(len(names) - 1, 'other file')}" if len(names) > 1 else ""
    return f"{where}/{first}{more}"
