"""The workbook's live part: commitments are input cells, and formulas work out each hour's cost from them."""

from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from ..._common.money import currency
from ..._report.workbook import (
    COUNT,
    DECIMAL,
    HOUR,
    MONEY,
    RATE,
    SHARE,
    Cell,
    Formula,
    SheetColumn,
    Workbook,
    write_cell,
)
from ..analysis import Analysis
from ..purchase.bill import Tier
from . import wording

_EPOCH_AS_EXCEL_DAY = 25569
_FIRST_PLAN_ROW = 5
_SHARED_COLUMNS = 6  # of Hourly, before the families' own


class _Line(NamedTuple):
    label: str = ""
    cell: Cell = None
    style: Any = None


class PlanSheets:
    """The sheets CostSummary, InstanceFamilyRates and Hourly, which refer to each other."""

    def __init__(self, analysis: Analysis, book: Workbook) -> None:
        self._analysis = analysis
        self._book = book
        self._commitment, self._use = analysis.plan, analysis.use
        # One tier of each family, which has its rates.
        by_family = {tier.family: tier for tier in self._use.tiers}
        for family in self._commitment.instance_plans:  # A user's plan is paid, also for a family that no job needs.
            by_family.setdefault(family, Tier(family, np.zeros(0), 1, None, None))
        self._families = list(by_family.values())
        self._family_rows = {tier.family: row for row, tier in enumerate(self._families, start=2)}
        unpaid = self._use.settle(self._commitment).unpaid * self._use.prices.reshape(-1, 1)
        self._on_demand = unpaid[self._use.prices == 1].sum(axis=0)
        self._spot = unpaid[self._use.prices < 1].sum(axis=0) + self._use.fixed_spot
        self._own, self._any = analysis.prices.provider.short_names
        self._hourly = analysis.baseline.hourly
        # The rows of CostSummary that hold the sum of the instance plans, and the Compute plan.
        self._instance_row = _FIRST_PLAN_ROW + len(self._families)
        self._compute_row = self._instance_row + 2

    def add_cost_summary(self) -> None:
        """Add the inputs, the totals that follow from them, and notes."""
        book = self._book
        sheet = book.add_sheet("CostSummary")
        sheet.set_column(0, 0, 48)
        sheet.set_column(1, 1, 18)
        lines = [*self._input_lines(), _Line(), *self._total_lines()]
        for row, (label, cell, style) in enumerate(lines):
            write_cell(sheet, row, 0, label or None, book.style(bold=label == "Total" or cell is None))
            write_cell(sheet, row, 1, cell, style)
        notes = [
            f"The yellow cells are inputs, in {currency().code} an hour. They start as your own commitment, or else "
            "as the "
            "cheapest for this period in hindsight. The sheet Summary has the recommended one.",
            f"{wording.period(self._analysis)}. {self._analysis.prices.description}.",
            *self._analysis.notices,
        ]
        wrapped = book.style(text_wrap=True, valign="top")
        for row, note in enumerate(notes, start=len(lines) + 1):
            sheet.merge_range(row, 0, row, 5, "", wrapped)
            write_cell(sheet, row, 0, note, wrapped)
            sheet.set_row(row, 15 * (1 + len(note) // 100))

    def _input_lines(self) -> list[_Line]:
        plan = self._commitment
        hour_input = self._book.style(num_format="0", bg_color="#FFF6D6", border=1)
        rate_input = self._book.style(num_format=RATE, bg_color="#FFF6D6", border=1)
        lines = [
            _Line("First hour to analyze", 0, hour_input),
            _Line("Last hour to analyze", self._use.hours - 1, hour_input),
            _Line(),
            _Line(f"{self._analysis.prices.provider.commitments_heading} Hourly Commits"),
        ]
        for tier in self._families:
            lines.append(_Line(tier.family, plan.instance_plans.get(tier.family, 0), rate_input))
        total = Formula(f"=SUM(B{_FIRST_PLAN_ROW - 1}:B{self._instance_row - 1})", sum(plan.instance_plans.values()))
        lines.append(_Line(f"Total {self._own} Hourly Commit", total, self._book.style(num_format=RATE)))
        return [*lines, _Line(), _Line(f"{self._any} Hourly Commit", plan.compute_plan, rate_input)]

    def _total_lines(self) -> list[_Line]:
        plan, hourly, analysis = self._commitment, self._hourly, self._analysis
        money = self._book.style(num_format=MONEY)
        hours = self._book.style(num_format=DECIMAL)

        def sum_in_period(column: str, value: float) -> Formula:
            last = len(hourly.hours) + 2
            hour = f"Hourly!A2:A{last}"
            return Formula(f'=SUMIFS(Hourly!{column}2:{column}{last},{hour},">="&B1,{hour},"<="&B2)', value)

        def in_every_hour(row: int, per_hour: float) -> Formula:
            return Formula(f"=(B2-B1+1)*B{row}", hourly.period_hours * per_hour)

        first_row = self._compute_row + 2
        total = Formula(f"=SUM(B{first_row}:B{first_row + 3})", self._use.cost(plan))
        return [
            _Line("Total Spot", sum_in_period("B", float(self._spot.sum())), money),
            _Line("Total OD", sum_in_period("C", float(self._on_demand.sum())), money),
            _Line(f"Total {self._own}", in_every_hour(self._instance_row, sum(plan.instance_plans.values())), money),
            _Line(f"Total {self._any}", in_every_hour(self._compute_row, plan.compute_plan), money),
            _Line("Total", total, self._book.style(num_format=MONEY, bold=True, top=1)),
            _Line(),
            _Line("Whole period with no commitment", self._analysis.baseline.total, money),
            _Line("Total OnDemand Instance Hours", analysis.rented_hours(spot=False), hours),
            _Line("Total Spot Instance Hours", analysis.rented_hours(spot=True), hours),
            _Line("Total Instance Hours", float(hourly.instance_hours.sum()), hours),
        ]

    def add_rates(self) -> None:
        """Add each family's discounts, and the use that its own plan covers."""
        rows = []
        for index, family in enumerate(self._families):
            row = index + 2
            of_instance_plan: list[Cell] = [None, 0]
            if family.instance_ratio:
                covered = f"=CostSummary!B{_FIRST_PLAN_ROW + index}/(1-B{row})"
                of_instance_plan = [
                    1 - family.instance_ratio,
                    Formula(covered, self._use.covered_by_own_plan(family, self._commitment)),
                ]
            of_compute_plan: list[Cell] = [None, None]
            if family.compute_ratio:
                of_compute_plan = [1 - family.compute_ratio, Formula(f"=1-D{row}", family.compute_ratio)]
            rows.append([family.family, *of_instance_plan, *of_compute_plan])
        header = [
            "Instance Family",
            f"{self._own} Discount",
            f"OD Cost the {self._own} Covers Hourly",
            f"{self._any} Discount",
            f"{self._any} Rate / OD Rate",
        ]
        self._book.add_table("InstanceFamilyRates", header, rows, ["", SHARE, RATE, SHARE, SHARE])

    def hourly_columns(self) -> list[SheetColumn]:
        """Return the columns of Hourly."""
        hourly, tiers = self._hourly, self._use.tiers
        demands = [SheetColumn(f"{_name(tier)} at OD Rates", MONEY, tier.demand.round(6).tolist()) for tier in tiers]
        compute_needs, unpaid = self._compute_plan_columns()
        on_demand = [formula for tier, formula in zip(tiers, unpaid, strict=True) if tier.price == 1]
        spot = [f"({formula})*{tier.price!r}" for tier, formula in zip(tiers, unpaid, strict=True) if tier.price < 1]
        total = self._spot + self._on_demand + self._commitment.per_hour
        commitments = f"CostSummary!$B${self._instance_row}+CostSummary!$B${self._compute_row}"
        days = _EPOCH_AS_EXCEL_DAY + (hourly.first_hour + hourly.hours) / 24
        return [
            SheetColumn("Relative Hour", COUNT, hourly.hours.tolist()),
            SheetColumn("Total Spot Costs", MONEY, self._spot.round(6).tolist(), "+".join(spot)),
            SheetColumn("OD Cost", MONEY, self._on_demand.round(6).tolist(), "+".join(on_demand)),
            SheetColumn(
                "Total Cost", MONEY, total.round(6).tolist(), f"{self._cells(1)}+{self._cells(2)}+{commitments}"
            ),
            SheetColumn("Total CHr", DECIMAL, self._analysis.baseline.hourly_core_hours().tolist()),
            SheetColumn("Hour (UTC)", HOUR, days.tolist()),
            *demands,
            *compute_needs,
        ]

    def _compute_plan_columns(self) -> tuple[list[SheetColumn], list[str]]:
        """Make columns of the Compute plan that each tier and those before it need, and formulas of what is left."""
        tiers = self._use.tiers
        commitment = f"CostSummary!$B${self._compute_row}"
        columns: list[SheetColumn] = []
        unpaid = []
        needed = np.zeros(len(self._hourly.hours))
        needed_before = "0"
        for index, beyond_own_plan in enumerate(self._use.beyond_own_plans(self._commitment)):
            tier = tiers[index]
            uncovered = self._beyond_own_plan(index)
            if not tier.compute_ratio:
                unpaid.append(uncovered)
                continue
            ratio = f"InstanceFamilyRates!$E${self._family_rows[tier.family]}"
            needed += beyond_own_plan * tier.compute_ratio
            needed_now = self._cells(_SHARED_COLUMNS + len(tiers) + len(columns))
            formula = f"{needed_before}+{uncovered}*{ratio}"
            columns.append(
                SheetColumn(f"{self._any} Needed up to {_name(tier)}", MONEY, needed.round(6).tolist(), formula)
            )
            unpaid.append(f"({_excess(needed_now, commitment)}-{_excess(needed_before, commitment)})/{ratio}")
            needed_before = needed_now
        return columns, unpaid

    def _beyond_own_plan(self, index: int) -> str:
        """Make the formula for what a family's own plan leaves of a tier. It covers them from left to right."""
        tiers = self._use.tiers
        family = tiers[index].family
        cover = f"InstanceFamilyRates!$C${self._family_rows[family]}"
        earlier = [self._cells(_SHARED_COLUMNS + other) for other in range(index) if tiers[other].family == family]
        with_it = _excess("+".join([*earlier, self._cells(_SHARED_COLUMNS + index)]), cover)
        if not earlier:
            return with_it
        return f"({with_it}-{_excess('+'.join(earlier), cover)})"

    def _cells(self, column: int) -> str:
        letter = xl_col_to_name(column)
        return f"{letter}2:{letter}{len(self._hourly.hours) + 1}"


def _excess(cells: str, limit: str) -> str:
    """Make the formula for how far each cell is over the limit. MAX would give one figure for the whole column."""
    return f"IF({cells}>{limit},{cells}-{limit},0)"


def _name(tier: Tier) -> str:
    if tier.price == 1:
        return tier.family
    return f"{tier.family} on Spot at {tier.price:.0%}"
