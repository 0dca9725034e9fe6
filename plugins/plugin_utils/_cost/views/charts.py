"""The report's charts."""

import math
from typing import Any

import numpy as np

from ..._common.formatting import instant, number
from ..._report.page import Chart
from ..analysis import Analysis
from ..models.hourly import DENSE_HOURS, Series
from . import wording

_FAMILIES_SHOWN = 6


def demand(analysis: Analysis) -> Chart:
    """The cost of each hour by family, and how much of it the commitment covers."""
    hourly, plan = analysis.hourly, analysis.plan
    step = 1 if hourly.period_hours <= DENSE_HOURS else 24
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
    if plan.per_hour:
        traces.append(
            {
                "name": "covered by the commitment",
                "x": [instant(start), instant(start + hourly.period_hours * 3600)],
                "y": [round(plan.covered_per_hour, 3)] * 2,
                "mode": "lines",
                "line": {"color": "#1c2530", "dash": "dash", "width": 2},
            }
        )
    layout = {
        "xaxis": {"type": "date"},
        "yaxis": {"title": {"text": "USD an hour"}, "rangemode": "tozero"},
        "hovermode": "x unified",
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    }
    return Chart(f"Cost over time with no commitment, by the {'hour' if step == 1 else 'day'}", traces, layout, 400)


def histograms(analysis: Analysis) -> list[Chart]:
    """Heat maps of the runs, their time and their waits."""
    histogram = analysis.histogram
    used = [index for index, row in enumerate(histogram.runs) if any(row)]
    rows = range(used[0], used[-1] + 1)

    def heatmap(title: str, grid: list[list[float]], in_minutes: bool) -> Chart:
        def label(figure: float) -> str:
            if in_minutes and figure:
                return f"{number(figure / 60, 0 if figure >= 600 else 2)} h"
            return number(figure) if figure else ""

        trace = {
            "type": "heatmap",
            "x": histogram.runtime_labels,
            "y": [histogram.memory_labels[row] for row in rows],
            "z": np.sqrt(grid)[rows].tolist(),  # One big cell should not hide the rest.
            "text": [list(map(label, grid[row])) for row in rows],
            "texttemplate": "%{text}",
            "textfont": {"size": 12},
            "hoverinfo": "x+y+text",
            "colorscale": [[0, "#f7fafc"], [1, "#5aa9dc"]],
            "zmin": 0,
            "showscale": False,
            "xgap": 2,
            "ygap": 2,
        }
        layout = {
            "xaxis": {"type": "category", "title": {"text": "Run time, minutes"}, "showgrid": False},
            "yaxis": {"type": "category", "title": {"text": "GiB a node"}, "showgrid": False},
            "margin": {"l": 60, "r": 20, "t": 10, "b": 40},
        }
        return Chart(title, [trace], layout, 90 + 22 * len(rows))

    return [
        heatmap("Runs by memory and run time", histogram.runs, in_minutes=False),
        heatmap("Their total run time", histogram.minutes, in_minutes=True),
        heatmap("Their total wait, from the time that they became eligible", histogram.wait_minutes, in_minutes=True),
    ]
