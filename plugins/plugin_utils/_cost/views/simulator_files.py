"""The HPC Cost Simulator's three summary files, with its columns."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..._common.files import OutputFolder
from ..analysis import Analysis


def write(analysis: Analysis, output: OutputFolder) -> None:
    """Write hourly_stats.csv, summary_stats.csv and summary.csv."""
    output.write_text("hourly_stats.csv", _hourly_stats(analysis))
    output.write_text("summary_stats.csv", _summary_stats(analysis))
    output.write_text("summary.csv", _histogram(analysis))


def _csv(rows: Iterable[Sequence[object]], line_end: str = "\r\n") -> str:
    """No cell holds users' text, so none needs quotes."""
    return "".join(",".join(map(str, row)) + line_end for row in rows)


def _hourly_stats(analysis: Analysis) -> str:
    hourly = analysis.baseline.hourly
    families = sorted(hourly.on_demand)
    series = [hourly.all_on_demand, hourly.spot, hourly.instance_hours, *(hourly.on_demand[name] for name in families)]
    listed = dict(zip(hourly.hours.tolist(), np.array(series).T.round(8).tolist(), strict=True))
    idle = [0] * len(series)
    header = ["Relative Hour", "Total OnDemand Costs", "Total Spot Costs", "Instance Hours", *families]
    return _csv([header]) + _csv([hour, *listed.get(hour, idle)] for hour in range(hourly.period_hours))


def _summary_stats(analysis: Analysis) -> str:
    hourly = analysis.baseline.hourly
    totals = {
        "Instance Hours": analysis.rented_hours(spot=False) + analysis.rented_hours(spot=True),
        "OnDemand Instance Hours": analysis.rented_hours(spot=False),
        "OnDemand Costs": analysis.baseline.total - analysis.baseline.spot_cost,
        "Spot Instance Hours": analysis.rented_hours(spot=True),
        "Spot Costs": analysis.baseline.spot_cost,
        **{f"{name} OD Costs": float(hourly.on_demand[name].sum()) for name in sorted(hourly.on_demand)},
    }
    return _csv(
        [
            ["", *totals],
            ["Total", *(round(total, 6) for total in totals.values())],
            ["Hourly average", *(round(total / (hourly.period_hours or 1), 6) for total in totals.values())],
        ]
    )


def _histogram(analysis: Analysis) -> str:
    histogram = analysis.histogram
    bins = histogram.bins

    def labels(edges: Sequence[float]) -> list[str]:
        return [f"{low:.10g}-{high:.10g}" for low, high in pairwise([bins.lowest, *edges, bins.highest])]

    runtimes = labels(bins.runtime_minutes)
    rows: list[Sequence[object]] = [
        ["MemorySize", *(f"{label} Minutes,<--,<--" for label in runtimes)],
        ["", *["Job count,Total duration,Total wait time"] * len(runtimes)],
    ]
    for row, label in enumerate(labels(bins.memory_gib)):
        figures = histogram.figures_of_row(row)
        if row == 0:  # The simulator counts the runs that asked for no memory here.
            figures = [given + other for given, other in zip(figures, histogram.figures_of_row(-1), strict=True)]
        rows.append([f"{label}GB", *(figure or 0 for figure in figures)])
    note = "\nNote: All memory sizes are in GB, all times are in MINUTES (not hours)\n" + " " * 16 + "\n"
    return note + _csv(rows, ",\n")
