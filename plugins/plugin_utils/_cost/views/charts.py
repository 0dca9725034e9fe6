"""The report's charts."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._common.formatting import hours_text, instant, number
from ..._common.money import currency
from ..._report.page import LEGEND_ABOVE, Chart
from ..analysis import Analysis
from ..breakdowns import Histogram
from ..models.hourly import Series
from . import wording

_FAMILIES_SHOWN = 6
_MOST_HOURS_SHOWN = 62 * 24  # A longer period is drawn by the day.


def demand(analysis: Analysis, covered_per_hour: float) -> Chart:
    """Chart the cost of each hour by family, and how much of it the commitment covers."""
    hourly = analysis.baseline.hourly
    step = 1 if hourly.period_hours <= _MOST_HOURS_SHOWN else 24
    start = hourly.first_hour * 3600

    def area(name: str, series: Series, **style: str) -> dict[str, Any]:
        means = np.bincount(hourly.hours // step, series, math.ceil(hourly.period_hours / step)) / step
        return {
            "name": name,
            "x0": instant(start),
            "dx": step * 3_600_000,
            "y": [*means.round(3).tolist(), round(float(means[-1]), 3)],  # The last step needs an end.
            "stackgroup": "demand",
            "mode": "lines",
            "line": {"width": 0, "shape": "hv"},
            **style,
        }

    families = list(hourly.on_demand.items())
    traces = [area(*family) for family in families[:_FAMILIES_SHOWN]]
    rest = [series for _, series in families[_FAMILIES_SHOWN:]]
    if rest:
        traces.append(area("other families", np.sum(rest, axis=0)))
    if hourly.spot.any():
        traces.append(area(wording.estimated(analysis, "spot"), hourly.spot, fillcolor="#c3cad2"))
    if covered_per_hour:
        traces.append(
            {
                "name": "covered by the recommended plans",
                "x": [instant(start), instant(start + hourly.period_hours * 3600)],
                "y": [round(covered_per_hour, 3)] * 2,
                "mode": "lines",
                "line": {"color": "#1c2530", "dash": "dash", "width": 2},
            }
        )
    layout = {
        "xaxis": {"type": "date"},
        "yaxis": {"title": {"text": f"{currency().code} an hour"}, "rangemode": "tozero"},
        "hovermode": "x unified",
        **LEGEND_ABOVE,
    }
    return Chart(f"Cost over time with no commitment, by the {'hour' if step == 1 else 'day'}", traces, layout, 400)


def histograms(analysis: Analysis) -> list[Chart]:
    """Draw heat maps of the runs, their time and their waits. Runs that all share one cell need none."""
    histogram = analysis.histogram
    if np.count_nonzero(histogram.runs) < 2:
        return []
    charts = [
        _heat_map("Runs by memory and run time", histogram, np.array(histogram.runs), number),
        _heat_map("Their hours of run time", histogram, np.array(histogram.minutes) / 60, hours_text),
    ]
    if analysis.totals.usage["wait_seconds_from_eligible"]:
        title = "Their hours of wait, from the time that they became eligible"
        charts.append(_heat_map(title, histogram, np.array(histogram.wait_minutes) / 60, hours_text))
    return charts


def _heat_map(title: str, histogram: Histogram, grid: Series, as_text: Callable[[float], str]) -> Chart:
    rows = np.flatnonzero(np.sum(histogram.runs, axis=1))
    texts = []
    for figures in grid[rows].tolist():
        texts.append([as_text(figure) if figure else "" for figure in figures])
    trace = {
        "type": "heatmap",
        "x": histogram.runtime_labels,
        "y": [histogram.memory_labels[row] for row in rows],
        "z": np.sqrt(grid[rows]).round(3).tolist(),  # One big cell should not hide the rest.
        "text": texts,
        "texttemplate": "%{text}",  # Plotly fits the size to the cell.
        "hoverinfo": "x+y+text",
        "colorscale": [[0, "#f7fafc"], [1, "#5aa9dc"]],
        "zmin": 0,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    layout = {
        "xaxis": {"type": "category", "title": {"text": "Run time"}, "showgrid": False},
        "yaxis": {"type": "category", "title": {"text": "Memory a node"}, "showgrid": False, "dtick": 1},
        "margin": {"l": 60, "r": 20, "t": 10, "b": 40},
    }
    return Chart(title, [trace], layout, 130 + 20 * len(rows))
