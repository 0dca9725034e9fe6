"""Writes the files of daemon_top."""

from pathlib import Path

from ..._common.errors import missing_libraries
from ..._common.files import OutputFolder
from ..watch import Report
from .page import page_html
from .prometheus import metrics_text
from .terminal import Layout

FORMAT_VERSION = 1


def report_path(folder: OutputFolder) -> Path:
    """The file to point a reader to: the page, or without Plotly the JSON file."""
    if missing_libraries("plotly"):
        return folder.path / "daemon_top.json"
    return folder.path / "daemon_top.html"


def write_files(folder: OutputFolder, reports: list[Report], layout: Layout) -> None:
    """Write the JSON file, the metrics and, if the controller has Plotly, the page."""
    with folder.report("daemon_top"):
        folder.write_json("daemon_top.json", {"format_version": FORMAT_VERSION, "daemons": reports})
        folder.write_text("daemon_top.prom", metrics_text(reports))
        if not missing_libraries("plotly"):
            folder.write_text("daemon_top.html", page_html(reports, layout.sort, layout.columns))
