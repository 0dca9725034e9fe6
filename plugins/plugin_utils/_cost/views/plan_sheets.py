"""The workbook's live part: commitments are input cells, and formulas work out each hour's cost from them."""

from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from ..._report.workbook import COUNT, DECIMAL, HOUR, RATE, SHARE, USD, Cell, Column, Formula, Workbook, write_cell
from ..analysis import Analysis
from ..notices import notices_of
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
        self._plan = analysis.plan
        self._hourly = analysis.hourly
        # The rows of CostSummary that hold the sum of the instance plans, and the Compute plan.
        self._instance_row = _FIRST_PLAN_ROW + len(self._plan.families)
        self._compute_row = self._instance_row + 2

    def add_cost_summary(self) -> None:
        """The inputs, the totals that follow from them, and notes."""
        book = self._book
        sheet = book.add_sheet("CostSummary")
        sheet.set_column(0, 0, 48)
        sheet.set_column(1, 1, 18)
        lines = [*self._input_lines(), _Line(), *self._total_lines()]
        for row, (label, cell, style) in enumerate(lines):
            write_cell(sheet, row, 0, label or None, book.style(bold=label == "Total" or cell is None))
            write_cell(sheet, row, 1, cell, style)
        notes = [
            "The yellow cells are inputs. The commitments, in USD an hour, are filled with the optimum.",
            f"{wording.period(self._analysis)}. {self._analysis.prices.description}.",
            *notices_of(self._analysis),
        ]
        wrapped = book.style(text_wrap=True, valign="top")
        for row, note in enumerate(notes, start=len(lines) + 1):
            sheet.merge_range(row, 0, row, 5, "", wrapped)
            write_cell(sheet, row, 0, note, wrapped)
            sheet.set_row(row, 15 * (1 + len(note) // 100))

    def _input_lines(self) -> list[_Line]:
        plan = self._plan
        hour_input = self._book.style(num_format="0", bg_color="#FFF6D6", border=1)
        rate_input = self._book.style(num_format=RATE, bg_color="#FFF6D6", border=1)
        lines = [
            _Line("First hour to analyze", 0, hour_input),
            _Line("Last hour to analyze", plan.period_hours - 1, hour_input),
            _Line(),
            _Line("EC2 Savings Plan (ESP) Hourly Commits"),
        ]
        for family in plan.families:
            lines.append(_Line(family.name, plan.instance_plans.get(family.name, 0), rate_input))
        total = Formula(f"=SUM(B{_FIRST_PLAN_ROW - 1}:B{self._instance_row - 1})", sum(plan.instance_plans.values()))
        lines.append(_Line("Total ESP Hourly Commit", total, self._book.style(num_format=RATE)))
        return [*lines, _Line(), _Line("CSP Hourly Commit", plan.compute_plan, rate_input)]

    def _total_lines(self) -> list[_Line]:
        plan, hourly = self._plan, self._hourly
        money = self._book.style(num_format=USD)
        hours = self._book.style(num_format=DECIMAL)

        def sum_in_period(column: str, value: float) -> Formula:
            last = len(hourly.hours) + 2
            hour = f"Hourly!A2:A{last}"
            return Formula(f'=SUMIFS(Hourly!{column}2:{column}{last},{hour},">="&B1,{hour},"<="&B2)', value)

        def in_every_hour(row: int, per_hour: float) -> Formula:
            return Formula(f"=(B2-B1+1)*B{row}", plan.period_hours * per_hour)

        first_row = self._compute_row + 2
        total = Formula(f"=SUM(B{first_row}:B{first_row + 3})", self._analysis.total_with(plan))
        return [
            _Line("Total Spot", sum_in_period("B", hourly.cost(spot=True)), money),
            _Line("Total OD", sum_in_period("C", float(plan.on_demand().sum())), money),
            _Line("Total ESP", in_every_hour(self._instance_row, sum(plan.instance_plans.values())), money),
            _Line("Total CSP", in_every_hour(self._compute_row, plan.compute_plan), money),
            _Line("Total", total, self._book.style(num_format=USD, bold=True, top=1)),
            _Line(),
            _Line("Whole period with no commitment", self._analysis.total, money),
            _Line("Total OnDemand Instance Hours", hourly.rented_hours(spot=False), hours),
            _Line("Total Spot Instance Hours", hourly.rented_hours(spot=True), hours),
            _Line("Total Instance Hours", float(hourly.instance_hours.sum()), hours),
        ]

    def add_rates(self) -> None:
        """Each family's discounts, and the use that its own plan covers."""
        rows = []
        for index, family in enumerate(self._plan.families):
            row = index + 2
            of_instance_plan: list[Cell] = [None, 0]
            if family.instance_ratio:
                covered = f"=CostSummary!B{_FIRST_PLAN_ROW + index}/(1-B{row})"
                of_instance_plan = [
                    1 - family.instance_ratio,
                    Formula(covered, self._plan.covered_by_instance_plan(family)),
                ]
            of_compute_plan: list[Cell] = [None, None]
            if family.compute_ratio:
                of_compute_plan = [1 - family.compute_ratio, Formula(f"=1-D{row}", family.compute_ratio)]
            rows.append([family.name, *of_instance_plan, *of_compute_plan])
        header = [
            "Instance Family",
            "ESP Discount",
            "OD Cost the ESP Covers Hourly",
            "CSP Discount",
            "CSP Rate / OD Rate",
        ]
        self._book.add_table("InstanceFamilyRates", header, rows, ["", SHARE, RATE, SHARE, SHARE])

    def hourly_columns(self) -> list[Column]:
        """The columns of Hourly."""
        hourly, plan = self._hourly, self._plan
        demands = [Column(f"{family.name} at OD Rates", USD, family.demand.tolist()) for family in plan.families]
        compute_needs, on_demand_formula = self._compute_plan_columns()
        on_demand = np.zeros(len(hourly.hours))
        if plan.families:
            on_demand = plan.on_demand()
        total = hourly.spot + on_demand + plan.per_hour
        commitments = f"CostSummary!$B${self._instance_row}+CostSummary!$B${self._compute_row}"
        days = _EPOCH_AS_EXCEL_DAY + (hourly.first_hour + hourly.hours) / 24
        return [
            Column("Relative Hour", COUNT, hourly.hours.tolist()),
            Column("Total Spot Costs", USD, hourly.spot.tolist()),
            Column("OD Cost", USD, on_demand.round(6).tolist(), on_demand_formula),
            Column("Total Cost", USD, total.round(6).tolist(), f"{self._cells(1)}+{self._cells(2)}+{commitments}"),
            Column("Total CHr", DECIMAL, hourly.core_hours.tolist()),
            Column("Hour (UTC)", HOUR, days.tolist()),
            *demands,
            *compute_needs,
        ]

    def _compute_plan_columns(self) -> tuple[list[Column], str]:
        """The Compute plan that would cover each family and those before it, and the formula of what stays unpaid."""
        plan = self._plan
        commitment = f"CostSummary!$B${self._compute_row}"
        columns: list[Column] = []
        unpaid = []
        needed = np.zeros(len(self._hourly.hours))
        needed_before = "0"
        for index, family in enumerate(plan.families):
            uncovered = _excess(self._cells(_SHARED_COLUMNS + index), f"InstanceFamilyRates!$C${index + 2}")
            if not family.compute_ratio:
                unpaid.append(uncovered)
                continue
            ratio = f"InstanceFamilyRates!$E${index + 2}"
            needed += np.maximum(family.demand - plan.covered_by_instance_plan(family), 0) * family.compute_ratio
            needed_now = self._cells(_SHARED_COLUMNS + len(plan.families) + len(columns))
            formula = f"{needed_before}+{uncovered}*{ratio}"
            columns.append(Column(f"CSP Needed up to {family.name}", USD, needed.round(6).tolist(), formula))
            unpaid.append(f"({_excess(needed_now, commitment)}-{_excess(needed_before, commitment)})/{ratio}")
            needed_before = needed_now
        return columns, "+".join(unpaid)

    def _cells(self, column: int) -> str:
        letter = xl_col_to_name(column)
        return f"{letter}2:{letter}{len(self._hourly.hours) + 1}"


def _excess(cells: str, limit: str) -> str:
    """By how much each cell is over the limit. MAX would give one figure for the whole column."""
    return f"IF({cells}>{limit},{cells}-{limit},0)"
