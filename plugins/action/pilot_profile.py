"""The action behind the module pilot_profile, which documents it."""

import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from ..modules.pilot_profile import DOCUMENTATION
from ..plugin_utils._action import InsightAction
from ..plugin_utils._errors import InsightError, require
from ..plugin_utils._pilot.fetching import MISSING, packing_script, unpack
from ..plugin_utils._pilot.loading import load_session, without_collector
from ..plugin_utils._pilot.logins import refuse_url
from ..plugin_utils._pilot.model import MAX_CORES, Session
from ..plugin_utils._pilot.mongo import Database
from ..plugin_utils._pilot.terminal import terminal_lines
from ..plugin_utils._report.files import OutputFolder


class ActionModule(InsightAction):
    documentation = DOCUMENTATION
    _requires_connection = True

    def perform(self, options: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        _check(options)
        require("pilot_profile", "numpy", *(["plotly"] if options["dest"] else []))
        from ..plugin_utils._pilot.report import report

        self._host = str(self._task.delegate_to or task_vars.get("inventory_hostname"))
        dest = OutputFolder(options["dest"], self.check_mode) if options["dest"] else None
        with without_collector():
            result = report(self._load(options), dest)
        self.show(terminal_lines(result))
        if dest:
            self.show(["", f"{'Would write' if self.check_mode else 'Report:'} {dest.path / 'report.html'}"])
        return result | {"changed": bool(dest and dest.changed), "files": dest.files if dest else []}

    def _load(self, options: dict[str, Any]) -> Session:
        """Fetched files may hold logins, so they are private and do not outlast the task."""
        self._origins: dict[str, str] = {}
        with tempfile.TemporaryDirectory(prefix="pilot_profile-") as scratch:
            source: Path | Database
            if options["database_url"]:
                source = Database(
                    *(options[name] for name in ("database_url", "session_id", "database_name", "timeout"))
                )
            elif options["remote_src"]:
                source = self._on_host(options["src"], Path(scratch, "src"))
            else:
                source = Path(options["src"]).expanduser().absolute()
            sandbox = self._on_host(options["sandbox"], Path(scratch, "sandbox")) if options["sandbox"] else None
            try:
                session = load_session(
                    source, sandbox, options["session_id"], options["pilot_cores"], options["task_cores"]
                )
            except InsightError as error:
                raise InsightError(self._with_origins(str(error))) from None
        session.notes = [self._with_origins(note) for note in session.notes]
        return session

    def _with_origins(self, message: str) -> str:
        for copy, origin in self._origins.items():
            message = message.replace(copy, origin)
        return message

    def _on_host(self, path: str, scratch: Path) -> Path:
        if self._connection.transport == "local":
            return Path(path).expanduser().absolute()
        remote = PurePosixPath(self._remote_expand_user(path))
        if remote.name in ("", ".."):
            raise InsightError(f"{self._host}:{path}: give the session's folder by its name.")
        shell = self._connection._shell
        try:
            packed = f"{shell.tmpdir or self._make_tmp_path()}/{scratch.name}.tar.gz"
            outcome = self._low_level_execute_command(packing_script(str(remote), packed))
            if outcome["rc"] == MISSING:
                raise InsightError(f"{self._host}:{remote}: no such file or folder. Check it, and the login's rights.")
            if outcome["rc"]:
                said = (outcome["stdout"] + outcome["stderr"]).strip()[:500]
                raise InsightError(f"{self._host}:{remote}: packing it failed: {said}. Check the rights and the space.")
            self._connection.fetch_file(packed, f"{scratch}.tar.gz")
        finally:
            self._remove_tmp_path(shell.tmpdir, force=True)
        unpack(Path(f"{scratch}.tar.gz"), scratch)
        copy = scratch / remote.name
        if not copy.exists():
            copy.mkdir(parents=True)
        self._origins[f"{scratch}/"] = f"{self._host}:{str(remote.parent).rstrip('/')}/"
        return copy


def _check(options: dict[str, Any]) -> None:
    if bool(options["src"]) == bool(options["database_url"]):
        raise InsightError("Give either src, a session's folder or JSON dump, or database_url with session_id.")
    for name in ("src", "sandbox", "session_id", "database_name"):
        refuse_url(options[name])
    for name in ("pilot_cores", "task_cores", "timeout"):
        if options[name] is not None and not 0 < options[name] <= (3600 if name == "timeout" else MAX_CORES):
            raise InsightError(f"{name}: {options[name]} is out of range. Give a positive number of a likely size.")
