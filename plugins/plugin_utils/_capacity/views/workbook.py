"""capacity.xlsx: the cash flows as formulas, over a sheet of prices and rates that can be changed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from ..._common.money import currency
from ..._report.table import Figure, Table
from ..._report.workbook import (
    COUNT,
    DECIMAL,
    RATE,
    SHARE,
    WHOLE_MONEY,
    Cell,
    Formula,
    SummaryLine,
    open_workbook,
    write_cell,
)
from ..analysis import Analysis
from ..choices import Choice
from ..economics.owning import Flow
from . import wording

_NO_PRICE = "no price"
_DISCOUNT_RATE, _PUE, _USD_PER_KWH, _SITE, _AWS_CHANGE = (f"Inputs!$B${row}" for row in range(2, 7))
_FIRST_GROUP_ROW = 7
_EC2_FLOWS = ("plans_upfront", "plans", "instances")


def write(analysis: Analysis, notices: Sequence[str], path: Path) -> None:
    """Write the summary, the inputs, and a sheet for each choice."""
    sheets = [_ChoiceSheet(choice) for choice in analysis.compared]
    notes = [
        "Change the yellow cells on the sheet Inputs, and every cost follows. The node counts, the waits and the "
        "sentence above stay as they were found, so run the plan again once the prices are settled.",
        wording.left_out(analysis),
        wording.trust(analysis),
        *notices,
    ]
    with open_workbook(path) as book:
        lines = _summary_lines(sheets)
        book.add_summary(wording.TITLE, wording.subtitle(analysis), wording.answer(analysis), lines, notes)
        inputs = list(_inputs(analysis))
        sheet = book.add_table("Inputs", ["Input", "Value"], [[line.label] for line in inputs])
        for row, line in enumerate(inputs, start=1):
            style = book.style(num_format=line.format, bg_color="#FFF2CC", border=1, border_color="#C3CAD2")
            sheet.write_blank(row, 1, None, style)
            write_cell(sheet, row, 1, line.value, style)
        for choice_sheet in sheets:
            header = choice_sheet.header
            book.add_table(choice_sheet.name, header, choice_sheet.rows, ["", *[COUNT] * (len(header) - 1)])
        if analysis.decision:
            frontier = wording.frontier_table(analysis.decision.frontier, "")
            header = [*frontier.header[:4], "95% start within, seconds", frontier.header[5]]
            book.add_table("Frontier", header, _values(frontier), ["", "", SHARE, WHOLE_MONEY, COUNT, WHOLE_MONEY])
        waits = wording.wait_table(analysis)
        header = ["Waits, in seconds", *waits.header[1:]]
        book.add_table("Waits", header, _values(waits), ["", COUNT, COUNT, COUNT, DECIMAL, SHARE])
        if analysis.ec2_needs:
            book.add_table("Quotas", ["Quota", "Code", "vCPUs"], analysis.ec2_needs.quotas, ["", "", COUNT])


def _values(table: Table) -> Iterator[list[Cell]]:
    for row in table.rows:
        yield [cell.value if isinstance(cell, Figure) else str(cell) for cell in row]


def _inputs(analysis: Analysis) -> Iterator[SummaryLine]:
    owning = analysis.settings.owning
    yield SummaryLine("Discount rate", owning.horizon.discount_rate, SHARE)
    yield SummaryLine("PUE: the site's power over the nodes'", owning.pue or 1, DECIMAL)
    yield SummaryLine(f"{currency().code} for a kWh", owning.usd_per_kwh, RATE)
    yield SummaryLine("Staff and space, a year", owning.usd_per_year, WHOLE_MONEY)
    yield SummaryLine("Change in EC2's prices, such as -10%", 0, SHARE)
    for group in analysis.cluster.groups:
        yield SummaryLine(f"Price of a node of {group.name}", group.usd, WHOLE_MONEY)
        yield SummaryLine(f"Watts of a node of {group.name}", group.watts, COUNT)


def _summary_lines(sheets: Sequence["_ChoiceSheet"]) -> Iterator[SummaryLine]:
    for sheet in sheets:
        choice = sheet.choice
        yield SummaryLine(wording.action(choice))
        yield SummaryLine("Net present cost", sheet.npv, WHOLE_MONEY)
        yield SummaryLine("A year, on average", sheet.per_year, WHOLE_MONEY, " ".join(wording.what_to_commit(choice)))
        yield SummaryLine("Hours within which 95% of jobs start", (choice.waits.p95 or 0) / 3600, DECIMAL)
        yield SummaryLine("Share of the core time on EC2", choice.burst_share, SHARE)


class _ChoiceSheet:
    """A row for each group's node counts and for each cost, with a column for each year and one for today's worth."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.name = choice.way.capitalize()
        self._horizon = horizon = choice.owning.horizon
        self._columns = [xl_col_to_name(year + 1) for year in range(horizon.years)]
        self.header = [
            f"Nodes, and {currency().code}",
            *(f"Year {year + 1}" for year in range(horizon.years)),
            "Net present cost",
        ]
        self.rows: list[list[Cell]] = []
        self._terms: dict[str, list[str]] = {"nodes": [], "power": [], "prices": []}
        self._add_nodes()
        first = self._next_row
        for flow in choice.flows:
            self._add_flow(flow)
        self._add_total(first)

    @property
    def _next_row(self) -> int:
        return len(self.rows) + 2

    def _add_nodes(self) -> None:
        """Add the rows of node counts. In the terms of a formula, {column} stands for the year's column."""
        owning = self.choice.owning
        for number, group in enumerate(self.choice.cluster.groups):
            if group.nodes:
                price, watts = (f"Inputs!$B${_FIRST_GROUP_ROW + 2 * number + line}" for line in (0, 1))
                self._terms["prices"].append(price)
                self._terms["nodes"].append(f"{{column}}{self._next_row}*{price}")
                self.rows.append([f"Nodes of {group.name} bought", *owning.nodes_bought(group.nodes)])
                self._terms["power"].append(f"{{column}}{self._next_row}*{watts}")
                self.rows.append([f"Nodes of {group.name} in use", *owning.nodes_in_use(group.nodes)])

    def _formula(self, flow: Flow, amount: float) -> str:
        if flow.key == "nodes":
            return "+".join(self._terms["nodes"])
        if flow.key == "power":
            return f"({'+'.join(self._terms['power'])})/1000*8760*{_PUE}*{_USD_PER_KWH}"
        if flow.key == "site":
            return f"{_SITE}+0"
        if flow.key in _EC2_FLOWS:
            return f"{amount:.2f}*(1+{_AWS_CHANGE})"
        return f"{amount:.2f}"

    def _add_flow(self, flow: Flow) -> None:
        cells: list[Cell] = [wording.FLOWS[flow.key]]
        for column, amount in zip(self._columns, flow.amounts, strict=True):
            cells.append(Formula("=" + self._formula(flow, amount).format(column=column), amount))
        npv = f"=NPV({_DISCOUNT_RATE},B{self._next_row}:{self._columns[-1]}{self._next_row})"
        if flow.in_advance:
            npv += f"*(1+{_DISCOUNT_RATE})"
        self.rows.append([*cells, Formula(npv, self._horizon.npv([flow]))])

    def _add_total(self, first: int) -> None:
        choice, row = self.choice, self._next_row
        npv_column = xl_col_to_name(self._horizon.years + 1)
        cells: list[Cell] = ["Total"]
        for column, total in zip([*self._columns, npv_column], [*choice.yearly_totals, choice.known_npv], strict=True):
            cells.append(self._if_priced(f"SUM({column}{first}:{column}{row - 1})", total))
        self.rows.append(cells)
        self.npv = self._if_priced(f"{self.name}!{npv_column}{row}", choice.known_npv)
        self.per_year = self._if_priced(f"AVERAGE({self.name}!B{row}:{self._columns[-1]}{row})", choice.per_year or 0)

    def _if_priced(self, formula: str, value: float) -> Formula:
        """Make a formula that shows only if all nodes have a price, since a blank one would count as 0."""
        prices = self._terms["prices"]
        if not prices:
            return Formula(f"={formula}", value)
        text = f'=IF(COUNT({",".join(prices)})={len(prices)},{formula},"{_NO_PRICE}")'
        return Formula(text, value if self.choice.cluster.is_priced else _NO_PRICE)
