"""report.html: a memo that prints on one sheet, and then what it rests on."""

from collections.abc import Iterator, Sequence

import numpy as np
import yaml

from ..._common.formatting import counted, duration, instant, number, percent
from ..._common.money import about_money, currency
from ..._cost.views.wording import bought
from ..._report.page import (
    LEGEND_ABOVE,
    Answer,
    Block,
    Chart,
    Code,
    Heading,
    Paragraph,
    render_page,
    warnings_of,
)
from ..._report.table import Cell, Figure, Table, figure
from ..analysis import Analysis, waits_by_queue
from ..choice import Choice
from ..decision import Decision
from ..ec2_needs import Ec2Needs
from ..economics.owning import NODE_FLOWS
from ..waits import Waits
from . import summary, verdict, wording

_PERIODS = 52
_LIMITS_SHOWN = 3  # A far longer wait is only in the table, so that it does not squeeze the chart.


def render(analysis: Analysis, notices: Sequence[str]) -> str:
    """Render the whole page."""
    blocks = list(_memo(analysis, notices))
    if analysis.decision:  # The memo must fit on its sheet, however many warnings there are.
        blocks += [Heading("Warnings", starts_sheet=True)] if notices else []
    blocks += warnings_of(notices)
    if analysis.decision:
        blocks += _frontier(analysis, analysis.decision, starts_sheet=not notices)
    blocks += [*_cash_flows(analysis), *_waits(analysis), *_cluster(analysis)]
    if analysis.ec2_needs:
        blocks += _ec2(analysis, analysis.ec2_needs)
    return render_page(wording.TITLE, wording.subtitle(analysis), blocks)


def _memo(analysis: Analysis, notices: Sequence[str]) -> Iterator[Block]:
    decision = analysis.decision
    if not decision:
        fitted = analysis.fitted
        tiles = [(duration(fitted.waits.mean), "is the mean wait"), (percent(fitted.utilization), "of cores are busy")]
        yield Answer(verdict.answer(analysis), tiles, wording.trust(analysis))
        return
    tiles = []
    for choice in decision.found:
        break_even = choice.break_even_usd(decision.choices["move"]) or 0
        if choice.per_year is not None:
            tiles.append((about_money(choice.per_year), f"a year to {choice.way}"))
        elif break_even > 0:
            tiles.append((about_money(break_even), f"a node is where {wording.DOING[choice.way]} breaks even"))
    yield Answer(verdict.answer(analysis), tiles, wording.left_out(analysis))
    yield wording.choice_table(analysis, decision)
    commitments = wording.what_to_commit(analysis, decision.best) if decision.best else ()
    yield Paragraph(" ".join([*commitments, *verdict.reasons(analysis, decision)]))
    warnings = f" See the {counted(len(notices), 'warning')} below." if notices else ""
    yield Paragraph(f"{wording.basis(analysis)} {wording.trust(analysis)}{warnings}", "note")


def _frontier(analysis: Analysis, decision: Decision, starts_sheet: bool) -> Iterator[Block]:
    yield Heading("Cost against wait", starts_sheet=starts_sheet)
    if analysis.cluster.has_all_prices:
        yield Paragraph(
            "The best trade-offs are the choices that no other beats on both cost and wait.",
            "note",
        )
        yield _frontier_chart(analysis, decision)
        yield wording.frontier_table(analysis, decision.frontier, "The best trade-offs")
    elif decision.sizes:
        yield wording.frontier_table(analysis, decision.sizes, "Clusters that were replayed with no bursting")


def _cash_flows(analysis: Analysis) -> Iterator[Block]:
    choices = analysis.compared
    if not any(choice.known_npv for choice in choices):
        return
    yield Heading("Cash flows")
    yield Paragraph(
        "Nodes and upfront sums are paid as a year starts, and the rest as it ends. What is left of both after "
        "the last year is credited. In capacity.xlsx, the prices and the rates can be changed.",
        "note",
    )
    for choice in choices:
        steps = [
            [f"Year {year + 1}", text.capitalize()[0] + text[1:]]
            for year in range(len(choice.stages))
            if (text := wording.step(analysis, choice, year))
        ]
        if len(steps) > 1:
            yield Table(["When", "What"], steps, text_columns=2, caption=f"The steps to {choice.way}")
        yield _cash_table(choice)


def _cash_table(choice: Choice) -> Table:
    horizon = choice.owning.horizon
    unknown = [Figure("no price", None)] * (horizon.years + 1)
    rows: list[list[Cell]] = []

    def add(title: str, amounts: Sequence[float], npv: float, is_known: bool) -> None:
        rows.append([title, *([figure(usd, about_money) for usd in (*amounts, npv)] if is_known else unknown)])

    for flow in choice.flows:
        is_known = flow.key not in NODE_FLOWS or choice.is_priced
        if any(flow.amounts) or not is_known:
            add(wording.FLOWS[flow.key], flow.amounts, horizon.npv([flow]), is_known)
    add("Total", choice.yearly_totals, choice.known_npv, choice.is_priced)
    header = ["Cost", *(f"Year {year + 1}" for year in range(horizon.years)), "Net present cost"]
    return Table(header, rows, caption=f"The cash flows to {choice.way}")


def _waits(analysis: Analysis) -> Iterator[Block]:
    yield Heading("How far the waits can be trusted")
    yield Paragraph(f"{wording.trust(analysis)} {wording.fit_text(analysis)}")
    yield wording.wait_table(analysis)
    yield Paragraph("The slowdown is a job's wait and run time together, over its run time, on average.", "note")
    yield _waits_chart(analysis)
    demand = analysis.demand
    columns = {
        "As logged": waits_by_queue(demand, demand.logged_wait),
        "Fitted, as given": waits_by_queue(demand, analysis.fitted_schedule.wait),
    }
    owning = [choice for choice in analysis.compared if analysis.decision and choice.way != "move"]
    rows: list[list[Cell]] = []
    for queue in sorted(columns["As logged"], key=analysis.queue_label):
        p95s = [waits.get(queue, Waits()).p95 for waits in columns.values()]
        p95s += [analysis.limits.by_queue.get(queue), *(choice.p95_of(queue) for choice in owning)]
        rows.append([analysis.queue_label(queue), *(figure(p95, duration) for p95 in p95s)])
    if len(rows) > 1:
        header = ["Queue", *columns, "Limit", *(choice.way.capitalize() for choice in owning)]
        caption = "The wait within which 95% of each queue's jobs start"
        yield Table(header, rows, caption=caption, main_columns=(1, *range(header.index("Limit"), len(header))))


def _cluster(analysis: Analysis) -> Iterator[Block]:
    yield Heading("The cluster as given")
    yield Paragraph(f"{wording.cluster_source(analysis)} To change it or to add prices, start from these lines.")
    groups = []
    for group in summary.node_groups(analysis, analysis.cluster):
        group["speedup"] = None if group["speedup"] == 1 else round(group["speedup"], 3)
        groups.append({key: value for key, value in group.items() if value or key == "nodes"})
    yield Code(yaml.safe_dump({"capacity_plan_node_groups": groups}, sort_keys=False, default_flow_style=None))


def _ec2(analysis: Analysis, needs: Ec2Needs) -> Iterator[Block]:
    yield Heading("On EC2")
    way = analysis.in_cloud.way if analysis.in_cloud else ""
    yield Paragraph(
        f"To {way} with the waits that are shown, EC2 must give these instances at the log's busiest moments. The file "
        "parallelcluster.yaml describes them for AWS ParallelCluster. A quota reserves no instances."
    )
    quotas: list[list[Cell]] = [[quota.name, quota.code, figure(quota.vcpus, number)] for quota in needs.quotas]
    yield Table(["Quota", "Code", "vCPUs"], quotas, text_columns=2, caption="The quotas to request")
    rows: list[list[Cell]] = []
    for need in needs.types:
        figures = [figure(need.instances, number), figure(need.cost, about_money)]
        rows.append([need.instance_type.name, bought(need.spot), *figures])
    header = ["Type", "Bought", "Most at once", "Cost over the log, with no plan"]
    yield Table(header, rows, text_columns=2, caption="The instances", main_columns=(1, 2))


def _frontier_chart(analysis: Analysis, decision: Decision) -> Chart:
    """Chart cost against wait, with the three choices and the limit."""

    def points(name: str, choices: list[Choice], **style: object) -> dict[str, object]:
        hours = [(choice.waits.p95 or 0) / 3600 for choice in choices]
        costs = [round(choice.known_npv) for choice in choices]
        return {"name": name, "x": hours, "y": costs, "hovertext": list(map(wording.in_brief, choices)), **style}

    line = {"shape": "hv", "color": "#7f8c99"}
    traces = [points("best trade-offs", decision.frontier, mode="lines+markers", line=line)]
    symbols = {"move": "diamond", "burst": "circle", "buy": "square"}
    for choice in decision.found:
        traces.append(points(choice.way, [choice], mode="markers", marker={"size": 14, "symbol": symbols[choice.way]}))
    limit = analysis.limits.overall / 3600
    widest = max(_LIMITS_SHOWN * limit, 1)
    title = "Hours until 95% of jobs start"
    layout = {
        "xaxis": {"title": {"text": title}, "range": [-widest / 30, widest]},
        "yaxis": {"title": {"text": f"Net present cost, {currency().code}"}, "rangemode": "tozero"},
        "shapes": [
            {"type": "line", "x0": limit, "x1": limit, "yref": "paper", "y0": 0, "y1": 1, "line": {"dash": "dash"}}
        ],
    }
    return Chart("What a shorter wait costs, with the limit as a dashed line", traces, layout | LEGEND_ABOVE)


def _waits_chart(analysis: Analysis) -> Chart:
    """Chart the mean wait of the jobs that arrived in each period."""
    demand = analysis.demand
    arrival = np.maximum(demand.arrival[demand.is_selected], demand.first_arrival)
    length = max(np.ptp(arrival) + 1, _PERIODS * 60) / _PERIODS
    period = ((arrival - arrival[0]) // length).astype(int)
    columns = {
        "as logged": demand.logged_wait,
        "unfitted replay": analysis.schedule_as_logged.wait,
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
