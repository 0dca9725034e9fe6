"""index.html: the latest report of each kind, and then all of them."""

import time

from ..._common.formatting import counted
from ..._report.page import Block, Heading, Notice, render_page
from ..._report.table import Badge, Cell, Figure, FileLink, Table
from ..model import Launch

TITLE = "Reports of hpc.insight"


def render(launches: list[Launch], notices: list[str]) -> str:
    """Make the page of these launches, which are in order from the newest."""
    latest = {launch.place: launch for launch in reversed(launches)}
    header = ["Report", "Answer", "Run", "Launched by", "Made (UTC)"]
    blocks: list[Block] = [*map(Notice, notices)]
    for title, listed in (
        ("The latest of each kind", sorted(latest.values(), key=lambda launch: launch.title)),
        ("All reports", launches),
    ):
        blocks += [Heading(title), Table(header, list(map(_row, listed)), 4, main_columns=(2, 4))]
    return render_page(TITLE, counted(len(launches), "report"), blocks)


def _row(launch: Launch) -> list[Cell]:
    covers = launch.covers or launch.folder.removeprefix(launch.place).strip("/").rpartition("/")[0]
    return [
        FileLink(f"{launch.title} ({covers})" if covers else launch.title, f"{launch.folder}/{launch.page}"),
        f"{launch.answer} {launch.failure}".strip(),
        Badge("Failed", "critical") if launch.failure else Badge("Done", "ok"),
        launch.user,
        Figure(time.strftime("%Y-%m-%d %H:%M", time.gmtime(launch.time)), launch.time),
    ]
