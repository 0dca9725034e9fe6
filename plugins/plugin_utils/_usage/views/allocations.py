"""Allocations as a table and in sentences, and the alert that a project gets."""

from collections.abc import Sequence

from ..._common.formatting import hours_text, percent, printable
from ..._common.money import money
from ..._report.page import Answer, render_page
from ..._report.table import Cell, Figure, Table, figure
from ..._site.model import Site
from ..allocations.use import PACE_DAYS, Allocation
from ..ledger.papers import Body

UNIT_NAMES = {"core_hours": "core-hours", "gpu_hours": "GPU-hours", "amount": "money"}
RULES = (
    "Used counts from an allocation's first day to the end of this period, or of the logs. The date on which it runs "
    f"out is at the pace of the last {PACE_DAYS} days."
)


def _amount(allocation: Allocation, value: float) -> str:
    if allocation.unit == "amount":
        return money(value)
    return f"{'-' * (value < 0)}{hours_text(abs(value))}"


def outlook(allocation: Allocation, site: Site) -> str:
    """Say when an allocation runs out."""
    if allocation.runs_out is None:
        return "lasts to its end"
    return f"{'ran' if allocation.left <= 0 else 'runs'} out on {site.day_of(allocation.runs_out)}"


def sentences(allocation: Allocation, site: Site) -> str:
    """Say what was granted, used and left, and how long that lasts."""
    unit = "" if allocation.unit == "amount" else f" {UNIT_NAMES[allocation.unit]}"
    granted, used, left = (
        _amount(allocation, each) for each in (allocation.granted, allocation.used, abs(allocation.left))
    )
    text = (
        f"Of the {granted}{unit} granted to {allocation.project} for {site.day_of(allocation.start)} to "
        f"{site.day_of(allocation.end - 1)}, {used} had been used by {site.day_of(allocation.as_of - 1)}"
    )
    if allocation.left <= 0:
        text += f", which is {left} too much. It {outlook(allocation, site)}."
    else:
        text += f", which leaves {left}. At the pace of the last {PACE_DAYS} days, it {outlook(allocation, site)}."
    if allocation.known_since:
        text += f" Some jobs before {site.day_of(allocation.known_since)} are not known, and would add to that."
    return text


def table(allocations: Sequence[Allocation], site: Site) -> Table:
    """List the allocations, those that run out first at the top."""
    rows = []
    for each in allocations:
        cells: list[Cell] = [each.project, UNIT_NAMES[each.unit], site.day_of(each.start), site.day_of(each.end - 1)]
        cells += [Figure(_amount(each, value), value) for value in (each.granted, each.used, each.left)]
        cells += [figure(each.used / each.granted if each.granted else None, percent), outlook(each, site)]
        rows.append(cells)
    header = ["Project", "Unit", "First day", "Last day", "Granted", "Used", "Left", "Share used", "Outlook"]
    return Table(header, rows, text_columns=4, caption="Allocations", main_columns=(7, 8))


def alert(allocation: Allocation, site: Site) -> Body:
    """Write the message for a project that has passed a threshold."""
    title, text = f"The allocation of project {allocation.project}", sentences(allocation, site)
    html = render_page(title, f"As of {site.day_of(allocation.as_of - 1)}", [Answer(text, [], "")], scripts=False)
    return Body(html, f"{printable(text)}\n")
