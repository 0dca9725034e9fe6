"""The workbook's live part: commitments are input cells, and formulas work out each hour's cost from them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from ..._report.workbook import COUNT, DECIMAL, HOUR, RATE, SHARE, USD, Cell, Formula, Workbook, write_cell
from ..analysis import Analysis
from . import wording

_EPOCH_AS_EXCEL_DAY = 25569
_FIRST_PLAN_ROW = 5
# The columns of Hourly before the families' own.
_HOURLY = ["Relative Hour", "Total Spot Costs", "OD Cost", "Total Cost", "Total CHr", "Hour (UTC)"]


class PlanSheets:
    def __init__(self, analysis: Analysis, book: Workbook) -> None:
        self._analysis, self._book, self._plan = analysis, book, analysis.plan
        self._families = self._plan.families
        self._total_row = _FIRST_PLAN_ROW + len(self._families)
        self._compute_row = self._total_row + 2

    def add_cost_summary(self) -> None:
        analysis, plan, hourly, book = self._analysis, self._plan, self._analysis.hourly, self._book
        sheet = book.add_sheet("CostSummary")
        sheet.set_column(0, 0, 48)
        sheet.set_column(1, 1, 18)
        bold, money = book.style(bold=True), book.style(num_format=USD)
        whole, rate = (book.style(num_format=each, bg_color="#FFF6D6", border=1) for each in ("0", RATE))
        hours, total, compute = "(B2-B1+1)", self._total_row, self._compute_row
        instance_plans = sum(plan.instance_plans.values())

        def in_period(column: str) -> str:
            last = len(hourly.hours) + 2
            return f'=SUMIFS(Hourly!{column}2:{column}{last},Hourly!A2:A{last},">="&B1,Hourly!A2:A{last},"<="&B2)'

        rows: list[tuple[str, Cell, Any]] = [
            ("First hour to analyze", 0, whole),
            ("Last hour to analyze", hourly.period_hours - 1, whole),
            ("", None, None),
            ("EC2 Savings Plan (ESP) Hourly Commits", None, None),
            *((each.name, plan.instance_plans.get(each.name, 0), rate) for each in self._families),
            (
                "Total ESP Hourly Commit",
                Formula(f"=SUM(B{_FIRST_PLAN_ROW - 1}:B{total - 1})", instance_plans),
                book.style(num_format=RATE),
            ),
            ("", None, None),
            ("CSP Hourly Commit", plan.compute_plan, rate),
            ("", None, None),
            ("Total Spot", Formula(in_period("B"), hourly.cost(spot=True)), money),
            ("Total OD", Formula(in_period("C"), float(plan.on_demand().sum())), money),
            ("Total ESP", Formula(f"={hours}*B{total}", hourly.period_hours * instance_plans), money),
            ("Total CSP", Formula(f"={hours}*B{compute}", hourly.period_hours * plan.compute_plan), money),
            (
                "Total",
                Formula(f"=SUM(B{compute + 2}:B{compute + 5})", analysis.total_with(plan)),
                book.style(num_format=USD, bold=True, top=1),
            ),
            ("", None, None),
            ("Whole period with no commitment", analysis.total, money),
            ("Total OnDemand Instance Hours", hourly.rented_hours(spot=False), book.style(num_format=DECIMAL)),
            ("Total Spot Instance Hours", hourly.rented_hours(spot=True), book.style(num_format=DECIMAL)),
            ("Total Instance Hours", float(hourly.instance_hours.sum()), book.style(num_format=DECIMAL)),
        ]
        for row, (label, cell, style) in enumerate(rows):
            write_cell(sheet, row, 0, label or None, bold if label == "Total" or cell is None else None)
            write_cell(sheet, row, 1, cell, style)
        notes = [
            "The yellow cells are inputs. The commitments, in USD an hour, are filled with the optimum.",
            f"{wording.period(analysis)}. {analysis.prices.description}.",
            *analysis.warnings,
        ]
        for row, note in enumerate(notes, start=len(rows) + 1):
            sheet.merge_range(row, 0, row, 5, "", book.style(text_wrap=True, valign="top"))
            write_cell(sheet, row, 0, note, book.style(text_wrap=True, valign="top"))
            sheet.set_row(row, 15 * (1 + len(note) // 100))

    def add_rates(self) -> None:
        rows = []
        for row, (name, _, instance_ratio, compute_ratio) in enumerate(self._families, start=2):
            covered = self._plan.instance_plans.get(name, 0) / instance_ratio if instance_ratio else 0
            commitment = f"CostSummary!B{_FIRST_PLAN_ROW + row - 2}"
            rows.append(
                [
                    name,
                    1 - instance_ratio if instance_ratio else None,
                    Formula(f"={commitment}/(1-B{row})", covered) if instance_ratio else 0,
                    1 - compute_ratio if compute_ratio else None,
                    Formula(f"=1-D{row}", compute_ratio) if compute_ratio else None,
                ]
            )
        header = [
            "Instance Family",
            "ESP Discount",
            "OD Cost the ESP Covers Hourly",
            "CSP Discount",
            "CSP Rate / OD Rate",
        ]
        self._book.add_table("InstanceFamilyRates", header, rows, ["", SHARE, RATE, SHARE, SHARE])

    def add_hourly(self) -> None:
        header = [*_HOURLY, *(f"{each.name} at OD Rates" for each in self._families)]
        header += [f"CSP Needed up to {each.name}" for each in self._families if each.compute_ratio]
        formats = [COUNT, USD, USD, USD, DECIMAL, HOUR] + [USD] * (len(header) - len(_HOURLY))
        self._book.add_table("Hourly", header, self._hourly_rows(), formats)

    def _hourly_rows(self) -> Iterator[list[Cell]]:
        """The Compute plan pays for the families from left to right, until it is spent."""
        hourly, plan = self._analysis.hourly, self._plan
        commitment = f"CostSummary!$B${self._compute_row}"
        needed_formulas, needed, unpaid = [], [np.zeros(len(hourly.hours))], []
        before = ""
        for index, (name, demand, instance_ratio, compute_ratio) in enumerate(self._families):
            left = f"MAX({xl_col_to_name(len(_HOURLY) + index)}#-InstanceFamilyRates!$C${index + 2},0)"
            if not compute_ratio:
                unpaid.append(left)
                continue
            ratio = f"InstanceFamilyRates!$E${index + 2}"
            own = f"{xl_col_to_name(len(_HOURLY) + len(self._families) + index)}#"
            needed_formulas.append(f"={before and before + '+'}{left}*{ratio}")
            covered = plan.instance_plans.get(name, 0) / (instance_ratio or 1)
            needed.append(needed[-1] + np.maximum(demand - covered, 0) * compute_ratio)
            unpaid.append(f"MAX({own}-MAX({before or 0},{commitment}),0)/{ratio}")
            before = own
        formulas = [
            f"={'+'.join(unpaid) or 0}",
            f"=B#+C#+CostSummary!$B${self._total_row}+{commitment}",
            *needed_formulas,
        ]
        on_demand = plan.on_demand() if self._families else needed[0]
        results = np.array([on_demand, hourly.spot + on_demand + plan.per_hour, *needed[1:]]).T.round(6).tolist()
        figures = np.array([hourly.spot, hourly.core_hours, *(each.demand for each in self._families)]).T.tolist()
        for index, hour in enumerate(hourly.hours.tolist()):
            row = str(index + 2)
            live = [
                Formula(text.replace("#", row), value) for text, value in zip(formulas, results[index], strict=True)
            ]
            spot, core_hours, *demands = figures[index]
            day = _EPOCH_AS_EXCEL_DAY + (hourly.first_hour + hour) / 24
            yield [hour, spot, *live[:2], core_hours, day, *(demand or None for demand in demands), *live[2:]]
