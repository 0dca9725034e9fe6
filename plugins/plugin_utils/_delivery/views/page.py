"""index.html: the latest report of each kind, and then all of them."""

import time

from ..._common.formatting import counted
from ..._report.page import Block, Heading, Notice, render_page
from ..._report.table import Badge, Cell, FileLink, Table
from ..model import Launch

TITLE = "Reports of hpc.insight"


def render(launches: list[Launch], notices: list[str]) -> str:
    """Make the page of these launches, which are in order from the newest."""
    latest = {launch.place: launch for launch in reversed(launches)}
    header = ["Report", "Made (UTC)", "Run", "Answer"]
    blocks: list[Block] = [*map(Notice, notices)]
    for title, listed in (
        ("The latest of each kind", sorted(latest.values(), key=lambda launch: launch.title)),
        ("All reports", launches),
    ):
        blocks += [Heading(title), Table(header, list(map(_row, listed)), len(header), main_columns=(1, 2))]
    return render_page(TITLE, counted(len(launches), "report"), blocks)


def _row(launch: Launch) -> list[Cell]:
    subfolder = launch.folder.removeprefix(launch.place).strip("/").rpartition("/")[0]
    return [
        FileLink(f"{launch.title} ({subfolder})" if subfolder else launch.title, f"{launch.folder}/{launch.page}"),
        time.strftime("%Y-%m-%d %H:%M", time.gmtime(launch.time)),
        Badge("Failed", "critical") if launch.failure else Badge("Done", "ok"),
        f"{launch.answer} {launch.failure}".strip(),
    ]
