"""cost.xlsx, with the sheets that users of the HPC Cost Simulator know."""

from pathlib import Path

from ..._report.workbook import COUNT, DECIMAL, RATE, SHARE, USD, Cell, Workbook, open_workbook
from ..analysis import Analysis
from . import wording
from .plan_sheets import PlanSheets
from .summary import with_rest_summed
from .summary_sheet import add_summary_sheet

_MAX_ROWS = 1_000_000  # A sheet holds little more.


def write(analysis: Analysis, path: Path) -> None:
    """Write the workbook."""
    with open_workbook(path) as book:
        add_summary_sheet(analysis, book)
        plan_sheets = PlanSheets(analysis, book)
        plan_sheets.add_cost_summary()
        _add_levers(analysis, book)
        _add_histograms(analysis, book)
        _add_instances(analysis, book)
        _add_breakdowns(analysis, book)
        notes = [
            *wording.assumptions(analysis),
            f"Savings Plans: {analysis.settings.pricing.terms}.",
            wording.left_out(analysis),
        ]
        config = book.add_table("Config", ["Assumptions"], [[note] for note in notes])
        config.set_column(0, 0, 130, book.style(text_wrap=True))
        plan_sheets.add_rates()
        book.add_figures("Hourly", plan_sheets.hourly_columns())
        _add_hourly_charts(analysis, book)


def _add_levers(analysis: Analysis, book: Workbook) -> None:
    rows: list[list[Cell]] = []
    for lever in (*wording.all_levers(analysis), *analysis.regions):
        rows.append([lever.title, lever.total, lever.assumption, lever.with_commitment])
    if analysis.settings.fleet:
        rows.append(["A like-for-like fleet", analysis.like_for_like, "An instance for each node, always on.", None])
    book.add_table("Levers", ["Lever", "Cost", "Assumption", "With a commitment"], rows, ["", USD, "", USD])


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
        ["", USD, USD, USD, USD],
    )
    book.add_table(
        "InstanceTypes",
        ["Instance Type", "Bought", "Rate", "Instance Hours", "Cost"],
        (
            [instance_type.name, wording.bought(spot), cost / hours, hours, cost]
            for instance_type, spot, hours, cost in analysis.baseline.rented
        ),
        ["", "", RATE, DECIMAL, USD],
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
        formats = ["", COUNT, DECIMAL, DECIMAL, DECIMAL, USD, USD, SHARE, SHARE, SHARE, USD]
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
