"""cost.xlsx: a summary for a finance office, and the sheets that users of the HPC Cost Simulator know."""

from collections.abc import Iterator
from pathlib import Path

from ..._common.money import about_money
from ..._report.workbook import (
    COUNT,
    DECIMAL,
    MONEY,
    RATE,
    SHARE,
    WHOLE_MONEY,
    Cell,
    Formula,
    SummaryLine,
    Workbook,
    open_workbook,
)
from ..analysis import Analysis
from ..purchase.recommendation import Recommendation
from . import regions, wording
from .plan_sheets import PlanSheets
from .summary import with_rest_summed

_DISCOUNT = "$B$7"
_MAX_ROWS = 1_000_000  # A sheet holds little more.


def write(analysis: Analysis, path: Path) -> None:
    """Write the workbook."""
    with open_workbook(path) as book:
        _add_summary(analysis, book)
        plan_sheets = PlanSheets(analysis, book)
        plan_sheets.add_cost_summary()
        _add_levers(analysis, book)
        _add_regions(analysis, book)
        _add_histograms(analysis, book)
        _add_instances(analysis, book)
        _add_breakdowns(analysis, book)
        notes = [
            *wording.assumptions(analysis),
            f"The terms of commitments: {analysis.settings.pricing.terms}.",
            wording.left_out(analysis),
        ]
        config = book.add_table("Config", ["Assumptions"], [[note] for note in notes])
        config.set_column(0, 0, 130, book.style(text_wrap=True))
        plan_sheets.add_rates()
        book.add_figures("Hourly", plan_sheets.hourly_columns())
        _add_hourly_charts(analysis, book)


def _add_levers(analysis: Analysis, book: Workbook) -> None:
    rows: list[list[Cell]] = []
    rows += [[lever.title, lever.total, lever.assumption] for lever in wording.all_levers(analysis)]
    if analysis.fleet:
        rows.append(["A like-for-like fleet", analysis.like_for_like, "An instance for each node, always on."])
    book.add_table("Levers", ["Way to spend less", "Cost", "Assumption"], rows, ["", MONEY])


def _add_regions(analysis: Analysis, book: Workbook) -> None:
    header = ["Region", "A year with no commitment", "A year as recommended", "The period with no commitment"]
    header += [
        "The period with the cheapest one",
        "Core time not priced",
        "GPU work a year, with no commitment",
        "Assumption",
    ]
    rows = []
    for name, entry in regions.as_result(analysis).items():
        figures = map(entry.get, ("uncommitted_per_year", "per_year", "total", "with_commitment", "unpriced_share"))
        rows.append([name, *figures, (entry["gpu_work"] or {}).get("uncommitted_per_year"), entry["assumption"]])
    book.add_table("Regions", header, rows, ["", *[WHOLE_MONEY] * 4, SHARE, WHOLE_MONEY])


def _add_histograms(analysis: Analysis, book: Workbook) -> None:
    histogram = analysis.histogram
    memories, runtimes = histogram.memory_labels, histogram.runtime_labels
    measures = {"JobCounts": "Job count", "JobDurations": "Total duration", "JobWaitTimes": "Total wait time"}
    book.add_table(
        "JobStats",
        ["Memory Size (GB)", *(f"{runtime}: {measure}" for runtime in runtimes for measure in measures.values())],
        [[memory, *histogram.figures_of_row(row)] for row, memory in enumerate(memories)],
        ["", *[COUNT] * 3 * len(runtimes)],
    )
    grids = histogram.runs, histogram.minutes, histogram.wait_minutes
    for (name, measure), grid in zip(measures.items(), grids, strict=True):
        rows: list[list[Cell]] = [[memory, *row] for memory, row in zip(memories, grid, strict=True)]
        sheet = book.add_table(name, ["Memory Size (GB)", *runtimes], rows, ["", *[COUNT] * len(runtimes)])
        chart = book.book.add_chart({"type": "column", "subtype": "stacked"})
        for column in range(1, len(runtimes) + 1):
            cells = [name, 1, column, len(memories), column]
            chart.add_series({"name": [name, 0, column], "categories": [name, 1, 0, len(memories), 0], "values": cells})
        chart.set_title({"name": measure if name == "JobCounts" else f"{measure}, minutes"})
        chart.set_x_axis({"name": "Memory for each node"})
        chart.set_size({"width": 820, "height": 360})
        sheet.insert_chart(len(memories) + 2, 0, chart)


def _add_instances(analysis: Analysis, book: Workbook) -> None:
    hourly = analysis.baseline.hourly
    has_idle_hours = len(hourly.hours) < hourly.period_hours
    book.add_table(
        "InstanceFamilySummary",
        ["Instance Family", "Min OD Cost", "Avg OD Cost", "Max OD Cost", "Total OD Cost"],
        (
            [name, 0 if has_idle_hours else cost.min(), cost.sum() / hourly.period_hours, cost.max(), cost.sum()]
            for name, cost in hourly.on_demand.items()
        ),
        ["", MONEY, MONEY, MONEY, MONEY],
    )
    book.add_table(
        "InstanceTypes",
        ["Instance Type", "Bought", "Rate", "Instance Hours", "Cost"],
        (
            [instance_type.name, wording.bought(spot), cost / hours, hours, cost]
            for instance_type, spot, hours, cost in analysis.baseline.rented
        ),
        ["", "", RATE, DECIMAL, MONEY],
    )


def _add_breakdowns(analysis: Analysis, book: Workbook) -> None:
    header = ["Runs", "Core Hours", "GPU Hours", "Wait Hours", "Cost", "Wasted", "CPU Used", "Memory Used"]
    header += ["GPU Used", "Cost of Failed Runs"]
    for column in ("user", "project", "queue", "month"):
        rows = []
        for row in with_rest_summed(analysis.breakdowns.by[column], _MAX_ROWS):
            hours = [row[key] and row[key] / 3600 for key in ("core_seconds", "gpu_seconds", "wait_seconds")]
            figures = map(
                row.get, ("cost", "waste", "cpu_efficiency", "memory_efficiency", "gpu_efficiency", "failed_cost")
            )
            rows.append([row["name"] or "(none)", row["runs"], *hours, *figures])
        formats = ["", COUNT, DECIMAL, DECIMAL, DECIMAL, MONEY, MONEY, SHARE, SHARE, SHARE, MONEY]
        book.add_table(f"By{column.capitalize()}", [column.capitalize(), *header], rows, formats)


def _add_hourly_charts(analysis: Analysis, book: Workbook) -> None:
    sheet, last = book.add_sheet("Core Hours Chart"), len(analysis.baseline.hourly.hours)
    for top, (title, column) in enumerate((("Core hours rented", 4), ("Total cost, with the commitments", 3))):
        if last:
            chart = book.book.add_chart({"type": "scatter", "subtype": "straight"})
            cells = {"categories": ["Hourly", 1, 0, last, 0], "values": ["Hourly", 1, column, last, column]}
            chart.add_series(cells | {"line": {"width": 0.75}})
            chart.set_title({"name": title})
            chart.set_x_axis({"name": "Relative hour", "min": 0, "max": analysis.baseline.hourly.period_hours})
            chart.set_legend({"none": True})
            chart.set_size({"width": 980, "height": 320})
            sheet.insert_chart(17 * top, 0, chart)


def _add_summary(analysis: Analysis, book: Workbook) -> None:
    """Add the sheet with the yearly range, what to buy, and what is not known."""
    subtitle = f"{wording.period(analysis)}. {analysis.prices.description}."
    lines: list[SummaryLine] = []
    if analysis.recommendation:
        remark = (
            "It is already taken off. Change it, and the sums on this sheet follow, but no sentence or other sheet."
        )
        lines += [
            SummaryLine("Prices"),
            SummaryLine("Discount on instances", analysis.prices.discount, SHARE, remark, is_input=True),
        ]
        lines += _year(analysis, analysis.recommendation)
        lines += _purchase(analysis, analysis.recommendation)
    lines.append(SummaryLine("The history"))
    lines.append(SummaryLine("Jobs", analysis.totals.usage["jobs"], COUNT))
    lines.append(SummaryLine("Core-hours", analysis.totals.usage["core_seconds"] / 3600, COUNT))
    notes = [
        wording.left_out(analysis),
        *analysis.notices,
        "To try other commitments on the logged period, change the yellow cells on the sheet CostSummary.",
    ]
    book.add_summary(wording.title(analysis), subtitle, wording.answer(analysis), lines, notes)


def _discounted(analysis: Analysis, amount: float, not_for_instances: float = 0) -> Formula:
    """Make a sum follow the discount in the summary's first input."""
    at_list = (amount - not_for_instances) / (1 - analysis.prices.discount)
    return Formula(f"={at_list:.4f}*(1-{_DISCOUNT})+{not_for_instances:.4f}", amount)


def _others(recommendation: Recommendation) -> float:
    return sum(recommendation.parts.values()) - recommendation.parts["compute"]


def _year(analysis: Analysis, recommendation: Recommendation) -> Iterator[SummaryLine]:
    yield SummaryLine("The whole bill for a year")
    for case, cost in recommendation.purchase.per_year._asdict().items():
        yield SummaryLine(case.capitalize(), _discounted(analysis, cost, _others(recommendation)), WHOLE_MONEY)
    for key, cost in recommendation.parts.items():
        if cost:
            amount = _discounted(analysis, cost) if key == "compute" else cost
            yield SummaryLine(f"{wording.PARTS[key]}, in the likely case", amount, WHOLE_MONEY)
    if analysis.settings.on_premises_usd_per_month is not None:
        yield SummaryLine("On premises", 12 * analysis.settings.on_premises_usd_per_month, WHOLE_MONEY)


def _purchase(analysis: Analysis, recommendation: Recommendation) -> Iterator[SummaryLine]:
    commitment = recommendation.purchase.commitment
    if commitment.per_hour:
        yield SummaryLine("What to buy")
        for name, amount in wording.plans_of(commitment, analysis.prices.provider):
            yield SummaryLine(f"{name}, an hour", _discounted(analysis, amount), RATE)
        yield SummaryLine(
            "Paid upfront",
            _discounted(analysis, commitment.upfront),
            WHOLE_MONEY,
            f"{wording.in_words(commitment.terms)}.",
        )
        yield SummaryLine("Owed over the whole term", _discounted(analysis, commitment.owed), WHOLE_MONEY)
        remark = "With less of the likely use than this, the plans lose money."
        yield SummaryLine("Break-even use", recommendation.break_even_use, SHARE, remark)
        yield SummaryLine(
            "A likely year with no commitment",
            _discounted(analysis, recommendation.without_plan.per_year.likely, _others(recommendation)),
            WHOLE_MONEY,
        )
    if recommendation.assumptions:
        yield SummaryLine("What is not known, by how far it moves a year's cost")
    for name, text, low, high in recommendation.assumptions:
        remark = f"From {about_money(low)} to {about_money(high)}. {text}"
        yield SummaryLine(wording.ASSUMPTIONS[name], high - low, WHOLE_MONEY, remark)
