"""What a job role must export and copy, before and after its report."""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.errors import InsightError, require
from .._common.files import mode_of
from .._common.units import DAY

REPORTS = ("job_usage", "job_cost", "capacity_plan")
_STORE_FILES = ["store.json", "runs/*.parquet", "superseded/*.parquet"]

Copy = dict[str, Any]  # the variables of the role delivery


@dataclass(frozen=True)
class RolePlan:
    """The variables of one role that say where its inputs come from and where its outputs go."""

    role: str
    head_nodes: list[str]
    export_days: float | None
    period: Mapping[str, str | None]  # the options start, end and timezone
    wants_slurm_conf: bool
    work_dir: Path
    dest: Path
    mode: int | None
    store: str | None
    keep_at: str | None
    other_stores: Mapping[str, str]  # the place of each folder
    deliver_to: str | None
    by_period: bool
    mailed_at: str | None

    @classmethod
    def of(cls, options: Mapping[str, Any], report: Mapping[str, Any]) -> "RolePlan":
        """Combine the options of job_history with those of the role's report."""
        role, keep_at, deliver_to = options["role"], options["keep_at"], options["deliver_to"]
        usual_work_dir = "hpc-insight-work" if role == "site_report" else f"hpc-insight-output/{role}_work"
        work_dir = Path(options["work_dir"] or usual_work_dir).absolute()
        head_nodes = list(dict.fromkeys(" ".join(options["head_nodes"]).replace(",", " ").split()))

        def copy_of(place: str) -> str:
            """Each place has a copy of its own, so that no store ever gets the runs of another."""
            return str(work_dir / "stores" / hashlib.sha256(place.encode()).hexdigest())

        if not (report["src"] or report["store"] or head_nodes or keep_at or options["stores_at"]):
            raise InsightError(
                "There is nothing to read. Set hpc_insight_src to your logs, or hpc_insight_head_nodes to hosts of the "
                f"inventory. For this role alone, those are {role}_src and {role}_head_nodes."
            )
        mailed_at = None
        if report.get("mail") and not report["pseudonymize"]:  # The record holds real names.
            mailed_at = options["mailed_at"] or (deliver_to and _folder_of("job_usage", role, deliver_to))
        return cls(
            role=role,
            head_nodes=head_nodes,
            export_days=options["export_days"],
            period={name: report[name] for name in ("start", "end", "timezone")},
            wants_slurm_conf=len(head_nodes) == 1 and not report["slurm_conf"] and not options["stores_at"],
            work_dir=work_dir,
            dest=Path(report["dest"]).absolute(),
            mode=mode_of(report),
            store=report["store"] or (keep_at and copy_of(keep_at)),
            keep_at=keep_at,
            other_stores={copy_of(place): place for place in options["stores_at"]},
            deliver_to=deliver_to,
            by_period=options["deliver_by_period"],
            mailed_at=mailed_at,
        )

    @property
    def sends(self) -> bool:
        """Whether there is anything to hand over."""
        return bool(self.keep_at or self.deliver_to or self.mailed_at)

    def fetches(self) -> list[Copy]:
        """List the job stores and the record of mail that must be at hand."""
        copies = []
        if self.keep_at:
            copies.append(self._copy("fetch", self.store, self.keep_at, _STORE_FILES))
        for folder, place in self.other_stores.items():
            copies.append(self._copy("fetch", folder, place, _STORE_FILES, prune=True, required=True))
        return [*copies, *self._mail_record("fetch")]

    def export(self, host: str, own: Mapping[str, Any]) -> dict[str, Any]:
        """Say how to export from a head node, given the options of job_history as they are for that host."""
        return {
            "host": host,
            "folder": str(self.work_dir / "exports" / host.replace("/", "_")),
            "mode": self._mode_text,
            "become": bool(own["export_become"]),
            "environment": own["export_environment"] or {},
            "start": self.period["start"] or self._first_to_export(),
            "end": self.period["end"],
            "timezone": self.period["timezone"],
            "slurm_conf": self.wants_slurm_conf,
            "scheduler": own["scheduler"],
            **{name: own[f"export_{name}"] for name in ("window_days", "log_dir", "timeout")},
        }

    def _first_to_export(self) -> str | None:
        """After nights without an export, it resumes a day before the store's last run."""
        if not self.export_days:
            return None
        first = int(time.time() - self.export_days * DAY)
        with suppress(InsightError):  # The report names any fault of the store.
            last_end = self.store and _described(self.store)["last_end"]
            first = min(first, last_end - DAY) if last_end else first
        return str(first)

    def hand_over(self, files: Sequence[str], period: str | None) -> list[Copy]:
        """List what must outlast the controller. The record of mail comes first, since it prevents a second bill."""
        copies = self._mail_record("send")
        if self.keep_at and self.store and os.path.isdir(self.store):
            replaced = _described(self.store)["replaced_parts"]
            copies.append(self._copy("send", self.store, self.keep_at, _STORE_FILES))
            if replaced:  # No other part is pruned: it may be one that another run has just added.
                copies.append(self._copy("send", self.store, self.keep_at, ["store.json", *replaced], prune=True))
        if not self.deliver_to:
            return copies
        top = f"{self.deliver_to}/{period}" if self.by_period and period else self.deliver_to
        for report in (self.role, *REPORTS) if self.role == "site_report" else (self.role,):
            folder = Path(_folder_of(report, self.role, str(self.dest)))
            names = [Path(file).name for file in files if Path(file).parent == folder]
            if names:
                place = _folder_of(report, self.role, top)
                copies.append(self._copy("send", str(folder), place, names, prune=True, report=report))
        return copies

    def _mail_record(self, direction: str) -> list[Copy]:
        if not self.mailed_at:
            return []
        return [self._copy(direction, _folder_of("job_usage", self.role, str(self.dest)), self.mailed_at, ["mailed"])]

    def _copy(self, direction: str, folder: str | None, place: str, include: list[str], **more: object) -> Copy:
        usual = {"prune": False, "required": False, "report": "", "mode": self._mode_text}
        return {"direction": direction, "folder": folder, "place": place, "include": include} | usual | more

    @property
    def _mode_text(self) -> str:
        """ansible-core 2.16 would make decimal text of a number."""
        return "" if self.mode is None else f"{self.mode:04o}"


def _folder_of(report: str, role: str, top: str) -> str:
    return top if report == role else f"{top.rstrip('/')}/{report}"


def _described(store: str) -> dict[str, Any]:
    require("A job store", "duckdb", "numpy")
    from .._jobs.store import describe_store

    return describe_store(store)
