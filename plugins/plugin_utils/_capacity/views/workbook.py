"""capacity.xlsx: the cash flows as formulas, over a sheet of prices and rates that can be changed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from xlsxwriter.utility import xl_col_to_name

from ..._common.money import currency
from ..._report.table import Figure, Table
from ..._report.workbook import (
    COUNT,
    DECIMAL,
    INPUT,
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
from ..choice import Choice
from ..decision import WORTH_BUILDING, Decision
from ..economics.cloud import INSTANCE_FLOWS
from ..economics.owning import Flow
from . import verdict, wording

_NO_PRICE = "no price"
_DISCOUNT_RATE, _PUE, _USD_PER_KWH, _SITE, _DISCOUNT = (f"Inputs!$B${row}" for row in range(2, 7))
_FIRST_GROUP_ROW = 7
_FRONTIER = [
    "Choice",
    "What",
    "In the cloud",
    "A year",
    "95% start within, seconds",
    "Net present cost",
    "Meets the limits",
    "A best trade-off",
    "Cost, if it may be chosen",
    "What to do",
    "Commitment, an hour",
    "Paid upfront",
]


def write(analysis: Analysis, notices: Sequence[str], path: Path) -> None:
    """Write the summary, the inputs, a sheet for each choice, and the other clusters that were priced."""
    decision = analysis.decision
    blocks = [_Block(analysis, choice, choice.way.capitalize(), 2) for choice in analysis.compared]
    others: list[list[Cell]] = []
    for choice in decision.candidates[len(blocks) :] if decision else ():
        others.append([wording.in_brief(choice)])
        blocks.append(_Block(analysis, choice, "Others", len(others) + 2))
        others += blocks[-1].rows
    notes = [
        "Change the yellow cells on the sheet Inputs, and the costs and the choice follow. It is made among the "
        "clusters on the sheet Frontier, so run the plan again once the prices are settled.",
        wording.left_out(analysis),
        wording.trust(analysis),
        *notices,
    ]
    with open_workbook(path) as book:
        inputs = list(_inputs(analysis))
        lines = list(_summary_lines(analysis, blocks))
        answer = verdict.answer(analysis)
        last = len(inputs) + 1
        is_unchanged = f"SUMPRODUCT(--(Inputs!B2:B{last}<>Inputs!C2:C{last}))=0"
        headline = Formula(f'=IF({is_unchanged},Inputs!A{last + 2},"These figures are for your own inputs.")', answer)
        book.add_summary(wording.TITLE, wording.subtitle(analysis), headline, lines, notes)
        sheet = book.add_table("Inputs", ["Input", "Value", "As planned"], [[line.label] for line in inputs])
        for row, line in enumerate(inputs, start=1):
            style = book.style(num_format=line.format, **INPUT)
            sheet.write_blank(row, 1, None, style)
            write_cell(sheet, row, 1, line.value, style)
            write_cell(sheet, row, 2, line.value, book.style(num_format=line.format))
        write_cell(sheet, last + 1, 0, answer)
        years = analysis.settings.owning.horizon.years
        header = [f"Nodes, and {currency().code}", *(f"Year {year + 1}" for year in range(years)), "Net present cost"]
        tables = {block.sheet: block.rows for block in blocks} | ({"Others": others} if others else {})
        for name, rows in tables.items():
            book.add_table(name, header, rows, ["", *[COUNT] * (len(header) - 1)])
        if decision:
            formats = ["", "", SHARE, WHOLE_MONEY, COUNT, WHOLE_MONEY, "", "", WHOLE_MONEY, "", RATE, WHOLE_MONEY]
            book.add_table("Frontier", _FRONTIER, _frontier(analysis, decision, blocks), formats)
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
    yield SummaryLine("Discount on instances, already taken off", wording.prices_of(analysis).discount, SHARE)
    for group in analysis.cluster.groups:
        yield SummaryLine(f"Price of a node of {group.name}", group.usd, WHOLE_MONEY)
        yield SummaryLine(f"Watts of a node of {group.name}", group.watts, COUNT)
        yield SummaryLine(f"Upkeep of a node of {group.name}, a year", group.usd_per_year, WHOLE_MONEY)


def _frontier(analysis: Analysis, decision: Decision, blocks: Sequence["_Block"]) -> Iterator[list[Cell]]:
    """Give a row for each cluster that was priced, with formulas that rank it as the plan does."""
    waits, costs = (f"${column}$2:${column}${len(blocks) + 1}" for column in "EF")
    buying = [f"$F${row}" for row, b in enumerate(blocks, 2) if b.choice.way == "buy" and b.choice in decision.meeting]
    least = min((c.known_npv for c in decision.meeting if c.way == "buy" and c.is_priced), default=math.inf)
    for row, block in enumerate(blocks, start=2):
        choice, meets = block.choice, block.choice in decision.meeting
        beaten = f"SUMPRODUCT(({waits}<=E{row})*({costs}<F{row})+({waits}<E{row})*({costs}=F{row}))"
        is_best = Formula(f'=IF(AND(ISNUMBER(F{row}),{beaten}=0),"yes","no")', _yes(choice in decision.frontier))
        ranked: Cell = None
        if meets and choice.way == "burst" and buying:
            is_worth = choice.is_priced and choice.known_npv < (1 - WORTH_BUILDING) * least
            test = f"F{row}<{1 - WORTH_BUILDING}*MIN({','.join(buying)})"
            ranked = Formula(
                f'=IF({test},F{row},"saves too little")', choice.known_npv if is_worth else "saves too little"
            )
        elif meets:
            ranked = Formula(f"=F{row}", block.npv.value)
        described: list[Cell] = [choice.way.capitalize(), wording.in_brief(choice), choice.burst_share]
        figures: list[Cell] = [block.per_year, choice.waits.p95 or 0, block.npv, _yes(meets), is_best, ranked]
        yield [*described, *figures, wording.action(analysis, choice), *block.commitment]


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"


def _summary_lines(analysis: Analysis, blocks: Sequence["_Block"]) -> Iterator[SummaryLine]:
    decision = analysis.decision
    if decision and blocks and not analysis.is_too_short:
        best = next((block for block in blocks if block.choice is decision.best), None)
        ranked, costs = (f"Frontier!${column}$2:${column}${len(blocks) + 1}" for column in "IF")

        def of_cheapest(column: str, value: Cell) -> Formula:
            found = f"INDEX(Frontier!${column}$2:${column}${len(blocks) + 1},MATCH(MIN({ranked}),{ranked},0))"
            shown = value.value if isinstance(value, Formula) else value
            return Formula(
                f'=IF(COUNT({costs})={len(blocks)},{found},"{_NO_PRICE}")', _NO_PRICE if shown is None else shown
            )

        yield SummaryLine("With the inputs as they stand")
        way, what = (best.choice.way.capitalize(), wording.action(analysis, best.choice)) if best else (None, None)
        yield SummaryLine("The cheapest choice", of_cheapest("A", way), remark=of_cheapest("J", what))
        yield SummaryLine("Its net present cost", of_cheapest("F", best.npv if best else None), WHOLE_MONEY)
        per_hour, upfront = best.commitment if best else (None, None)
        yield SummaryLine("Its commitment, an hour", of_cheapest("K", per_hour), RATE)
        yield SummaryLine("Its payment upfront", of_cheapest("L", upfront), WHOLE_MONEY)
    for block in blocks[: len(analysis.compared)]:
        choice = block.choice
        yield SummaryLine(wording.action(analysis, choice))
        yield SummaryLine("Net present cost", block.npv, WHOLE_MONEY)
        yield SummaryLine("A year, on average", block.per_year, WHOLE_MONEY)
        if block.commitment[0].value:
            yield SummaryLine("Commitment, an hour", block.commitment[0], RATE)
            yield SummaryLine("Paid upfront", block.commitment[1], WHOLE_MONEY)
        yield SummaryLine("Hours within which 95% of jobs start", (choice.waits.p95 or 0) / 3600, DECIMAL)
        yield SummaryLine("Share of the core time in the cloud", choice.burst_share, SHARE)


class _Block:
    """A row for each group's node counts and for each cost, with a column for each year and one for today's worth."""

    def __init__(self, analysis: Analysis, choice: Choice, sheet: str, first_row: int) -> None:
        self.choice = choice
        self.sheet = sheet
        self._first_row = first_row
        self._discount = wording.prices_of(analysis).discount
        self._horizon = horizon = choice.owning.horizon
        self._columns = [xl_col_to_name(year + 1) for year in range(horizon.years)]
        self.rows: list[list[Cell]] = []
        self._terms: dict[str, list[str]] = defaultdict(list)
        self._add_nodes()
        first = self._next_row
        for flow in choice.flows:
            self._add_flow(flow)
        self._add_total(first)
        plans = choice.bill.buyer.commitment if choice.bill else None
        sums = (plans.per_hour, plans.upfront) if plans else (0, 0)
        self.commitment = [Formula(f"={self._discounted(amount)}", amount) for amount in sums]

    @property
    def _next_row(self) -> int:
        return len(self.rows) + self._first_row

    def _discounted(self, amount: float) -> str:
        return f"{amount / (1 - self._discount):.4f}*(1-{_DISCOUNT})"

    def _add_nodes(self) -> None:
        """Add the rows of node counts. In the terms of a formula, {column} stands for the year's column."""
        choice = self.choice
        for number, group in enumerate(choice.node_groups.groups):
            bought, in_use = ([counts[number] for counts in years] for years in (choice.bought, choice.in_use))
            price, watts, upkeep = (f"Inputs!$B${_FIRST_GROUP_ROW + 3 * number + line}" for line in range(3))
            if any(bought):
                self._terms["prices"].append(price)
                self._terms["nodes"].append(f"{{column}}{self._next_row}*{price}")
                self._terms["nodes_left"].append(f"-{choice.owning.lives_left(bought)}*{price}")
                self.rows.append([f"Nodes of {group.name} bought", *bought])
            if any(in_use):
                self._terms["power"].append(f"{{column}}{self._next_row}*{watts}")
                self._terms["upkeep"].append(f"{{column}}{self._next_row}*{upkeep}")
                self.rows.append([f"Nodes of {group.name} in use", *in_use])

    def _formula(self, flow: Flow, year: int) -> str:
        terms = "+".join(self._terms[flow.key]) or "0"
        if flow.key in ("nodes", "upkeep") or (flow.key == "nodes_left" and year == self._horizon.years - 1):
            return terms
        if flow.key == "power":
            return f"({terms})/1000*8760*{_PUE}*{_USD_PER_KWH}"
        if flow.key == "site":
            return f"{_SITE}*{int(any(self.choice.in_use[year]))}"
        if flow.key in INSTANCE_FLOWS:
            return self._discounted(flow.amounts[year])
        return f"{flow.amounts[year]:.2f}"

    def _add_flow(self, flow: Flow) -> None:
        cells: list[Cell] = [wording.FLOWS[flow.key]]
        for year, column in enumerate(self._columns):
            cells.append(Formula("=" + self._formula(flow, year).format(column=column), flow.amounts[year]))
        npv = f"=NPV({_DISCOUNT_RATE},B{self._next_row}:{self._columns[-1]}{self._next_row})"
        if flow.in_advance:
            npv += f"*(1+{_DISCOUNT_RATE})"
        self.rows.append([*cells, Formula(npv, self._horizon.npv([flow]))])

    def _add_total(self, first: int) -> None:
        choice, row = self.choice, self._next_row
        npv_column = xl_col_to_name(self._horizon.years + 1)
        cells: list[Cell] = ["Total"]
        for column, total in zip([*self._columns, npv_column], [*choice.yearly_totals, choice.known_npv], strict=True):
            cells.append(self._if_priced(f"SUM({column}{first}:{column}{row - 1})" if choice.flows else "0", total))
        self.rows.append(cells)
        self.npv = self._if_priced(f"{self.sheet}!{npv_column}{row}", choice.known_npv)
        self.per_year = self._if_priced(f"AVERAGE({self.sheet}!B{row}:{self._columns[-1]}{row})", choice.per_year or 0)

    def _if_priced(self, formula: str, value: float) -> Formula:
        """Make a formula that shows only if all nodes have a price, since a blank one would count as 0."""
        prices = self._terms["prices"]
        if not prices:
            return Formula(f"={formula}", value)
        text = f'=IF(COUNT({",".join(prices)})={len(prices)},{formula},"{_NO_PRICE}")'
        return Formula(text, value if self.choice.is_priced else _NO_PRICE)
