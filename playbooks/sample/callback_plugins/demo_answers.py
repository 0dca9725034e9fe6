"""Ends the demo with the answer and the path of each page that it wrote."""

import atexit
import html
import textwrap
import time
from pathlib import Path
from typing import Any

from ansible import context
from ansible.plugins.callback import CallbackBase
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.compat import play_variable, values_of
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.profiled_run import show


class CallbackModule(CallbackBase):
    """Collects pages from the `files` of the tasks' results."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "demo_answers"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._started = time.time()
        self._pages: list[Path] = []
        self._profile_page: Path | None = None
        self._index: str | None = None
        self._has_failed = False
        if not context.CLIARGS.get("check"):
            # The profile's page is written at exit too, and what is registered first runs last.
            atexit.register(self._show_answers)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        """Note where the profile will be."""
        self._profile_page = Path(play_variable(play, "demo_profile_dest"), "profile.html").expanduser().absolute()

    def v2_runner_on_ok(self, result: Any) -> None:
        """Note the task's pages."""
        for name in values_of(result).get("files", []):
            if name.endswith("index.html"):
                self._index = name
            elif name.endswith(".html"):
                self._pages.append(Path(name))

    def v2_playbook_on_stats(self, stats: Any) -> None:
        """Note whether every part ran."""
        self._has_failed = any(stats.failures.values())

    def _show_answers(self) -> None:
        profile = self._profile_page
        if profile and profile.exists() and profile.stat().st_mtime > self._started:
            self._pages.insert(0, profile)  # The last task's decision has the last word.
        if not self._pages:
            return
        self._display.banner("ANSWERS")
        for path in self._pages:
            show(_answer_lines(path))
        if self._index:
            show([f"The job reports on one page: {self._index}"])
        if self._has_failed:
            show(["The demo stopped before its other parts. The error is above."])


def _answer_lines(path: Path) -> list[str]:
    _, _, body = path.read_text(encoding="utf-8").partition("</head>\n<body>")
    title = _text_between("<h1>", "</h1>", body)
    answer = _text_between('<p class="lead">', "</p>", body)
    answer_lines = textwrap.wrap(answer, width=100, initial_indent="  ", subsequent_indent="  ")
    return [f"{title} ({path.parent.name})", *answer_lines, f"  Report: {path}", ""]


def _text_between(start_tag: str, end_tag: str, markup: str) -> str:
    _, _, rest = markup.partition(start_tag)
    text, _, _ = rest.partition(end_tag)
    return html.unescape(text)
