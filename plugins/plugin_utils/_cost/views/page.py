"""report.html: the answer first, then what it rests on."""

from collections.abc import Iterator

from ..._common.formatting import dollars, number, percent, size
from ..._report.page import Block, Bullets, Heading, Paragraph, Table, Tiles, render_page
from ..analysis import Analysis
from ..levers import Lever
from . import charts, wording
from .summary import USE_CHANGES
from .usage_section import usage_section

_TYPES_SHOWN = 15
_REASONS = {
    "step": "Steps, tasks of parallel jobs and array parents: they add measured use, but no core time",
    "other_event": "Events other than the end of a run in an execution slot",
    "never_started": "Jobs that never started",
    "unfinished": "Jobs still pending or running",
    "duplicate": "Repeats of a run already read",
    "filtered": "Runs outside the window or the filters",
    "malformed": "Records that could not be read: see malformed.csv",
}


def render(analysis: Analysis) -> str:
    blocks = [*_answer(analysis)]
    if analysis.total:
        blocks += [*_levers(analysis), *_commitment(analysis), *_instances(analysis)]
    if analysis.usage["runs"]:
        blocks += usage_section(analysis)
    blocks += _account(analysis)
    return render_page("Job cost on EC2", f"{wording.period(analysis)} · {analysis.prices.description}", blocks)


def _answer(analysis: Analysis) -> Iterator[Block]:
    yield Paragraph(" ".join(wording.answer(analysis)), "lead")
    yield Tiles(
        [
            (dollars(analysis.total), "with no commitment"),
            (dollars(analysis.hourly.cost(spot=False)), "of that on demand"),
            (dollars(analysis.hourly.cost(spot=True)), wording.estimated(analysis, "of that on spot")),
            (dollars(analysis.total_with(analysis.plan)), wording.estimated(analysis, "with the best commitment")),
        ]
    )
    yield from (Paragraph(warning, "warning") for warning in analysis.warnings)


def _levers(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Ways to spend less")
    yield Paragraph("Each is priced on its own against the baseline, so the savings do not add up.", "note")
    yield _lever_table(analysis, "Lever", wording.all_levers(analysis))
    if extras := wording.extra_costs(analysis):
        costs = [[name, dollars(cost), dollars(cost / analysis.months)] for name, cost in extras]
        yield Table(["Cost", "For the period", "A month"], costs, caption="With other costs")


def _lever_table(analysis: Analysis, kind: str, levers: list[Lever]) -> Table:
    rows = []
    for _, title, total, assumption in levers:
        difference = None if total is None else total - analysis.total
        rows.append([title, assumption, dollars(total), dollars(difference), wording.change(analysis, total)])
    return Table([kind, "Assumption", "Cost", "Difference", "Change"], rows, text_columns=2)


def _commitment(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Demand and the commitment")
    yield charts.demand(analysis)
    terms = sorted(analysis.plans)
    plans = [analysis.plans[each] for each in terms]
    rows = [
        [
            f"EC2 Instance Savings Plan for {name}, an hour",
            "",
            *(wording.rate(p.instance_plans.get(name, 0)) for p in plans),
        ]
        for name in sorted({name for plan in plans for name in plan.instance_plans})
    ]
    rows.append(["Compute Savings Plan, an hour", "", *(wording.rate(plan.compute_plan) for plan in plans)])
    owed = (
        8760 * (sum(plan.instance_plans.values()) * each.instance.years + plan.compute_plan * each.compute.years)
        for each, plan in zip(terms, plans, strict=True)
    )
    rows.append(["Owed over the whole term", "", *map(dollars, owed)])
    uses = {"Cost for this period": 1, **{key.replace("_", " ").capitalize(): use for key, use in USE_CHANGES.items()}}
    for label, use in uses.items():
        rows.append(
            [label, dollars(analysis.total * use), *(dollars(analysis.total_with(plan, use)) for plan in plans)]
        )
    yield Table(
        ["", "No commitment", *map(str, terms)], rows, caption=wording.estimated(analysis, "The best commitment")
    )


def _instances(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Instances")
    yield Paragraph(f"Jobs hold {percent(analysis.instance_utilization)} of the core-hours that are rented.")
    rented = analysis.hourly.rented
    rows = [
        [
            offer.kind.name,
            "spot" if offer.spot else "on demand",
            number(offer.kind.cores),
            size(offer.kind.memory_bytes),
            wording.rate(offer.rate),
            number(hours),
            dollars(hours * offer.rate),
        ]
        for offer, hours in rented[:_TYPES_SHOWN]
    ]
    if rest := rented[_TYPES_SHOWN:]:
        hours, cost = sum(each.hours for each in rest), sum(each.cost for each in rest)
        rows.append([f"({len(rest)} others)", "", "", "", "", number(hours), dollars(cost)])
    yield Table(["Type", "Bought", "Cores", "Memory", "An hour", "Hours", "Cost"], rows, text_columns=2)
    if peaks := analysis.peak_vcpus:
        rows = [
            [family, *(number(peaks[bought].get(family, 0)) for bought in ("on_demand", "spot"))]
            for family in sorted({*peaks["on_demand"], *peaks["spot"]})
        ]
        yield Table(["Family", "On demand", "Spot"], rows, caption="Peak vCPUs at once, for quota requests")
    if len(analysis.regions) > 1:
        yield Heading("Other regions")
        yield _lever_table(analysis, "Region", analysis.regions)


def _account(analysis: Analysis) -> Iterator[Block]:
    account = analysis.account
    yield Heading("Account of records")
    rows = [["used", "Runs that were analysed", number(account.used)]]
    rows += [[reason, meaning, number(account.skipped[reason])] for reason, meaning in _REASONS.items()]
    rows += [["read", "All of the above", number(account.used + account.skipped.total())]]
    yield Table(["Records", "Meaning", "Count"], rows, text_columns=2)
    yield Heading("Assumptions")
    yield Bullets([*wording.assumptions(analysis), wording.left_out(analysis)])
