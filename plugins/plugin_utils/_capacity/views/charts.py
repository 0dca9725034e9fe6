"""The report's charts."""

import numpy as np

from ..._common.formatting import instant
from ..._report.page import LEGEND_ABOVE, Chart
from ..analysis import Analysis
from ..choices import Choice, Decision
from . import wording

_PERIODS = 52
_LIMITS_SHOWN = 3  # A far longer wait is only in the table, so that it does not squeeze the chart.


def frontier(analysis: Analysis, decision: Decision) -> Chart:
    """Cost against wait, with the three choices and the limit."""

    def points(name: str, choices: list[Choice], **style: object) -> dict[str, object]:
        hours = [(choice.waits.p95 or 0) / 3600 for choice in choices]
        costs = [round(choice.known_npv) for choice in choices]
        return {"name": name, "x": hours, "y": costs, "hovertext": list(map(wording.action, choices)), **style}

    line = {"shape": "hv", "color": "#7f8c99"}
    traces = [points("the frontier", decision.frontier, mode="lines+markers", line=line)]
    symbols = {"move": "diamond", "burst": "circle", "buy": "square"}
    for choice in decision.distinct:
        traces.append(points(choice.way, [choice], mode="markers", marker={"size": 14, "symbol": symbols[choice.way]}))
    limit = analysis.max_wait / 3600
    widest = max(_LIMITS_SHOWN * limit, 1)
    title = "Hours until 95% of jobs start"
    layout = {
        "xaxis": {"title": {"text": title}, "range": [-widest / 30, widest]},
        "yaxis": {"title": {"text": "Net present cost, USD"}, "rangemode": "tozero"},
        "shapes": [
            {"type": "line", "x0": limit, "x1": limit, "yref": "paper", "y0": 0, "y1": 1, "line": {"dash": "dash"}}
        ],
    }
    return Chart("What a shorter wait costs, with the limit as a dashed line", traces, layout | LEGEND_ABOVE)


def waits_over_time(analysis: Analysis) -> Chart:
    """The mean wait of the jobs that arrived in each period."""
    demand = analysis.demand
    arrival = demand.arrival[demand.is_selected]
    length = max(np.ptp(arrival) + 1, _PERIODS * 60) / _PERIODS
    period = ((arrival - arrival[0]) // length).astype(int)
    columns = {
        "as logged": demand.logged_wait,
        "textbook replay": analysis.schedule_as_logged.wait,
        "fitted replay": analysis.fit.applied_to(analysis.schedule_as_logged).wait,
    }
    traces = []
    for name, column in columns.items():
        waits = column[demand.is_selected]
        counts = np.bincount(period, ~np.isnan(waits))
        used = np.flatnonzero(counts)
        hours = np.bincount(period, np.nan_to_num(waits))[used] / counts[used] / 3600
        moments = [instant(arrival[0] + (number + 0.5) * length) for number in used]
        traces.append({"name": name, "x": moments, "y": hours.round(3).tolist(), "mode": "lines"})
    layout = {"xaxis": {"type": "date"}, "yaxis": {"title": {"text": "Hours"}, "rangemode": "tozero"}}
    return Chart(
        "The mean wait on the cluster that ran the log, by the time of arrival",
        traces,
        layout | LEGEND_ABOVE | {"hovermode": "x unified"},
    )
