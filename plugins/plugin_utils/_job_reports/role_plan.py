"""What a job role must export and copy, before and after its report."""

import hashlib
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._common.errors import InsightError, require
from .._common.files import mode_of
from .._common.units import DAY

_STORE_FILES = ["store.json", "runs/*.parquet", "superseded/*.parquet"]

Copy = dict[str, Any]  # the variables of the role delivery


class RolePlan:
    """The variables of one role that say where its inputs come from and where its outputs go."""

    def __init__(self, options: Mapping[str, Any], report: Mapping[str, Any]) -> None:
        """Combine the options of job_history with those of the role's report."""
        self.role = role = options["role"]
        head_nodes = options["head_nodes"]
        if not (head_nodes or report["src"] or options["stores_at"]):
            head_nodes = options["default_head_nodes"]
        self.head_nodes = list(dict.fromkeys(" ".join(head_nodes).replace(",", " ").split()))
        self._options = options
        self._report = report
        self._keep_at = options["keep_at"]
        self._deliver_to = options["deliver_to"]
        if not (report["src"] or report["store"] or self.head_nodes or self._keep_at or options["stores_at"]):
            raise InsightError(
                "There is nothing to read. Set hpc_insight_src to your logs, or hpc_insight_head_nodes to hosts of the "
                f"inventory. For this role alone, those are {role}_src and {role}_head_nodes."
            )
        usual_work_dir = "hpc-insight-work" if role == "site_report" else f"hpc-insight-output/{role}_work"
        self._work_dir = Path(options["work_dir"] or usual_work_dir).absolute()
        self._dest = str(Path(report["dest"]).absolute())
        mode = mode_of(report)
        self._mode = "" if mode is None else f"{mode:04o}"  # ansible-core 2.16 would make decimal text of a number.
        self.store = report["store"] or (self._keep_at and self._local_copy(self._keep_at))
        self.other_stores = {self._local_copy(destination): destination for destination in options["stores_at"]}
        self._beside_report = self._ledger_at = None
        is_fixed = report["month"] or (report["start"] and report["end"])
        makes_charges = "job_usage" in report.get("reports", [role])
        if makes_charges and (is_fixed or report["mail"] or report["allocations"]) and not report["pseudonymize"]:
            self._beside_report = self._deliver_to and _folder_of("job_usage", role, self._deliver_to)
            self._ledger_at = options["mailed_at"] or self._keep_at or self._beside_report

    @property
    def ledger(self) -> tuple[str | None, str | None]:
        """The host, if any, and the folder or S3 prefix of the ledger's lasting copy."""
        if not self._ledger_at:
            return None, None
        place = f"{self._ledger_at.rstrip('/')}/ledger"
        host, _, folder = place.partition(":")
        return (None, place) if place.startswith("s3://") else (host, folder)

    def _local_copy(self, destination: str) -> str:
        """Name a folder for each destination's store, so that no store ever gets the runs of another."""
        return str(self._work_dir / "stores" / hashlib.sha256(destination.encode()).hexdigest())

    @property
    def sends(self) -> bool:
        """Whether there is anything to hand over."""
        return bool(self._keep_at or self._deliver_to)

    def fetches(self, is_for_the_site: bool) -> list[Copy]:
        """List the job stores and older records of bills to fetch, given whether `deliver_to` is for all reports."""
        copies = []
        if self._keep_at:
            copies.append(self._copy("fetch", self.store, self._keep_at, _STORE_FILES))
        for folder, destination in self.other_stores.items():
            copies.append(self._copy("fetch", folder, destination, _STORE_FILES, prune=True, required=True))
        if not self._ledger_at:
            return copies
        # What was billed under other settings is taken along, or it would be billed again.
        places = [self._ledger_at, self._beside_report, self._keep_at]
        if is_for_the_site and self._beside_report:  # job_usage_deliver_to may have named the site's folder.
            places.append(self._beside_report.removesuffix("/job_usage"))
        if self._report["mail"] or self._report["issue"]:
            places += self.other_stores.values()
        dest = _folder_of("job_usage", self.role, self._dest)
        for place in dict.fromkeys(filter(None, places)):
            copies.append(self._copy("fetch", dest, place, ["mailed", *["ledger"] * (place != self._ledger_at)]))
        return copies

    def export(self, host: str, own: Mapping[str, Any]) -> dict[str, Any]:
        """Say how to export from a head node, given the options of job_history as they are for that host."""
        return {
            "host": host,
            "folder": str(self._work_dir / "exports" / host.replace("/", "_")),
            "mode": self._mode,
            "become": bool(own["export_become"]),
            "environment": own["export_environment"] or {},
            "start": self._report["start"] or self._first_to_export(),
            "end": self._report["end"],
            "timezone": self._report["timezone"],
            "slurm_conf": len(self.head_nodes) == 1
            and not self._report["slurm_conf"]
            and not self._options["stores_at"],
            "scheduler": own["scheduler"],
            **{name: own[f"export_{name}"] for name in ("window_days", "log_dir", "timeout")},
        }

    def _first_to_export(self) -> str | None:
        """Return when the export starts. After nights without one, that is a day before the store's last run."""
        month = (self._report["month"] or "").lower()
        if not self.store and month == "last":  # A store wants every job, and a report only those of its period.
            return str(int(time.time()) - 63 * DAY)
        if not self.store and re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", month):
            return f"{month}-01"
        if not self._options["export_days"]:
            return None
        first = int(time.time() - self._options["export_days"] * DAY)
        with suppress(InsightError):  # The report names any fault of the store.
            last_end = self.store and _described(self.store)["last_end"]
            first = min(first, last_end - DAY) if last_end else first
        return str(first)

    def sends_of_store(self) -> list[Copy]:
        """List the copies that make the job store outlast the controller."""
        copies = []
        if self._keep_at and self.store and os.path.isdir(self.store):
            replaced = _described(self.store)["replaced_parts"]
            copies.append(self._copy("send", self.store, self._keep_at, _STORE_FILES))
            if replaced:  # No other part is pruned: it may be one that another run has just added.
                copies.append(self._copy("send", self.store, self._keep_at, ["store.json", *replaced], prune=True))
        return copies

    def delivery(self, period: str | None) -> dict[str, Any]:
        """Say where the report goes, if anywhere."""
        if not self._deliver_to:
            return {}
        subfolder = period if self._options["deliver_by_period"] else None
        where = {"place": self._deliver_to, "subfolder": subfolder or "", "url": self._options["report_url"] or ""}
        return where | {"folder": self._dest, "mode": self._mode}

    def _copy(self, direction: str, folder: str | None, destination: str, include: list[str], **more: object) -> Copy:
        usual = {"prune": False, "required": False, "mode": self._mode}
        return {"direction": direction, "folder": folder, "place": destination, "include": include} | usual | more


def _folder_of(report: str, role: str, top: str) -> str:
    return top if report == role else f"{top.rstrip('/')}/{report}"


def _described(store: str) -> dict[str, Any]:
    require("A job store", "duckdb", "numpy")
    from .._jobs.store import describe_store

    return describe_store(store)
