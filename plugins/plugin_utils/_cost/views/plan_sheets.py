"""The workbook's live part: commitments are input cells, and formulas work out each hour's cost from them."""

from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from ..._report.workbook import COUNT, DECIMAL, HOUR, RATE, SHARE, USD, Cell, Column, Formula, Workbook, write_cell
from ..analysis import Analysis
from . import wording

_EPOCH_AS_EXCEL_DAY = 25569
_FIRST_PLAN_ROW = 5
_SHARED_COLUMNS = 6  # of Hourly, before the families' own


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

    def hourly_columns(self) -> list[Column]:
        """The Compute plan pays for the families from left to right, until it is spent."""
        hourly, plan = self._analysis.hourly, self._plan
        commitment = f"CostSummary!$B${self._compute_row}"
        demands = [Column(f"{each.name} at OD Rates", USD, each.demand.tolist()) for each in self._families]
        needs: list[Column] = []
        needed, unpaid, before = np.zeros(len(hourly.hours)), [], ""
        for index, (name, demand, instance_ratio, compute_ratio) in enumerate(self._families):
            left = f"MAX({xl_col_to_name(_SHARED_COLUMNS + index)}#-InstanceFamilyRates!$C${index + 2},0)"
            if not compute_ratio:
                unpaid.append(left)
                continue
            ratio = f"InstanceFamilyRates!$E${index + 2}"
            own = f"{xl_col_to_name(_SHARED_COLUMNS + len(demands) + len(needs))}#"
            covered = plan.instance_plans.get(name, 0) / (instance_ratio or 1)
            needed = needed + np.maximum(demand - covered, 0) * compute_ratio
            formula = f"{before and before + '+'}{left}*{ratio}"
            needs.append(Column(f"CSP Needed up to {name}", USD, needed.round(6).tolist(), formula))
            unpaid.append(f"MAX({own}-MAX({before or 0},{commitment}),0)/{ratio}")
            before = own
        on_demand = plan.on_demand() if self._families else needed
        total = hourly.spot + on_demand + plan.per_hour
        return [
            Column("Relative Hour", COUNT, hourly.hours.tolist()),
            Column("Total Spot Costs", USD, hourly.spot.tolist()),
            Column("OD Cost", USD, on_demand.round(6).tolist(), "+".join(unpaid) or "0"),
            Column("Total Cost", USD, total.round(6).tolist(), f"B#+C#+CostSummary!$B${self._total_row}+{commitment}"),
            Column("Total CHr", DECIMAL, hourly.core_hours.tolist()),
            Column("Hour (UTC)", HOUR, (_EPOCH_AS_EXCEL_DAY + (hourly.first_hour + hourly.hours) / 24).tolist()),
            *demands,
            *needs,
        ]
