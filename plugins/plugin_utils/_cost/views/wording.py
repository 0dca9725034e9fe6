"""What the terminal, the page and the workbook all say."""

from collections.abc import Iterator

from ..._common.formatting import about_dollars, counted, duration, instant, number, percent
from ..._prices.matching import Offer
from ..analysis import Analysis
from ..commitments import Terms
from ..levers import Lever


def period(analysis: Analysis) -> str:
    """From when to when the figures hold."""
    hourly = analysis.hourly
    if not hourly.period_hours:
        return "No priced use"
    return f"{instant(hourly.first_hour * 3600)} to {instant((hourly.first_hour + hourly.period_hours) * 3600)} UTC"


def estimated(analysis: Analysis, text: str) -> str:
    """The text, marked if it rests on estimated rates."""
    return f"{text} (estimated)" if analysis.prices.estimated else text


def rate(usd_per_hour: float) -> str:
    """An hourly price, to a tenth of a cent if it is under a dollar."""
    decimals = 3 if 0 < usd_per_hour < 1 else 2
    return f"${usd_per_hour:,.{decimals}f}"


def change(analysis: Analysis, total: float | None) -> str:
    """How far a total is from the baseline, as a percentage with its sign."""
    if total is None or not analysis.total:
        return ""
    return f"{round(total / analysis.total - 1, 3) + 0:+.1%}"


def bought(offer: Offer) -> str:
    """How an instance is bought."""
    return "spot" if offer.spot else "on demand"


def in_words(terms: Terms) -> str:
    """Such as "3 years, all upfront"."""
    instance, compute = (f"{counted(term.years, 'year')}, {term.payment.lower()}" for term in terms)
    if instance == compute:
        return compute
    return f"{instance} for instance plans, and {compute} for the Compute plan"


def answer(analysis: Analysis) -> str:
    """What a year costs, and what to buy."""
    if not analysis.total:
        return "No job could be priced, so there is no cost to give."
    without_plan = about_dollars(analysis.per_year(analysis.total))
    text = f"On EC2 in {analysis.prices.region}, this work would cost about {without_plan} a year with no commitment."
    plan = analysis.plan
    if not plan.per_hour:
        return f"{text} No Savings Plan would pay off."
    total = analysis.total_with(plan)
    return (
        f"{text} Savings Plans of {rate(plan.per_hour)} an hour ({in_words(analysis.settings.terms)}) would bring it "
        f"to about {about_dollars(analysis.per_year(total))} a year, {percent(1 - total / analysis.total)} less."
    )


def basis(analysis: Analysis) -> Iterator[str]:
    """What the answer rests on, and what it can be compared with."""
    usage, overall = analysis.usage, analysis.breakdowns.overall
    used = f"{counted(usage['jobs'], 'job')} used {number(usage['core_seconds'] / 3600)} core-hours"
    if analysis.total:
        used += f" in {duration(analysis.hourly.period_hours * 3600)}, which would cost {about_dollars(analysis.total)}"
    yield f"{used}."
    if overall["unpriced_core_seconds"]:
        jobs = counted(overall["unpriced_jobs"], "job")
        core_hours = number(overall["unpriced_core_seconds"] / 3600)
        yield f"That leaves out {jobs} with {core_hours} core-hours, too big for any allowed instance."
    census = analysis.census
    if census:
        yield (
            f"The jobs held {percent(census.utilization)} of the cores of the cluster's "
            f"{counted(census.fleet.nodes, 'node')}. A like-for-like fleet, always on and on demand, would cost about "
            f"{about_dollars(analysis.per_year(census.total))} a year."
        )


def all_levers(analysis: Analysis) -> list[Lever]:
    """The baseline, the levers, the cheapest other region, and the census's fleet."""
    minutes = analysis.settings.scenario.spot_below_minutes
    spot = f"Jobs under {minutes:g} minutes on spot where it is cheaper, the rest on demand."
    regions = [lever._replace(title=f"Cheapest other region, {lever.title}") for lever in analysis.regions[:1]]
    levers = [Lever("baseline", "Baseline", analysis.total, spot), *analysis.levers, *regions]
    if analysis.census:
        assumption = "The nearest instance for each node of the census, always on, on demand."
        levers.append(Lever("like_for_like", "A like-for-like fleet", analysis.census.total, assumption))
    return levers


def assumptions(analysis: Analysis) -> Iterator[str]:
    """What the figures rest on, a sentence or two each."""
    scenario = analysis.settings.scenario
    rules, prices = scenario.rules, scenario.prices
    yield f"{prices.description}. Source: {prices.source}. Linux, shared tenancy; spot at the dearest zone's price."
    if scenario.discount:
        yield f"A negotiated discount of {percent(scenario.discount, 1)} is taken off every EC2 rate."
    if scenario.model == "packed":
        yield (
            f"Packed model: jobs share instances, which are billed for {scenario.boot_seconds:g} s of boot and "
            f"{scenario.idle_seconds:g} s idle. A multi-node job takes whole instances. Levers that change instance "
            "types scale the packed cost by what they change for each job on its own."
        )
    else:
        yield "Per-job model: each node of a job has an instance to itself, with no boot or idle time."
    yield (
        f"Jobs start when they did and take as long as they did. At least {scenario.minimum_billed_seconds:g} s is "
        "billed. Spot is chosen by the actual run time, which nobody knows at submission."
    )
    families = (
        "the catalog's recent families" if rules.prefixes is None else ", ".join(rules.prefixes) or "all families"
    )
    yield (
        f"Instances: {families}; architecture {rules.architecture}; {rules.minimum_ghz:g} GHz or more. A job's core is "
        f"{'a vCPU' if rules.hyperthreading else 'a physical core'}, any GPU stands for any other, and "
        f"{rules.os_memory_bytes / 2**30:g} GiB is set aside for the OS."
    )
    runs = analysis.breakdowns.overall["runs_without_memory"]
    if runs:
        yield (
            f"For {counted(runs, 'run')} with no memory request, it is {scenario.default_memory_per_core_gib:g} GiB "
            "a core, or more if more was measured."
        )
    if analysis.timezones:
        yield f"Times that carry no zone were read as {', '.join(analysis.timezones)}. Hours and months are UTC."


def left_out(analysis: Analysis) -> str:
    """The costs that no figure includes."""
    settings = analysis.settings
    items = [] if settings.ebs_gib else ["EBS volumes"]
    items += ["shared file systems", "data transfer", "head and login nodes", "software licences", "support", "tax"]
    fixed = ", except as far as your fixed monthly costs cover them" if settings.fixed_usd_per_month else ""
    return f"Left out{fixed}: {', '.join(items)}, and jobs that had not finished."


def extra_costs(analysis: Analysis) -> list[tuple[str, float]]:
    """Empty unless one of the optional inputs is set."""
    ebs, fixed, on_premises = (analysis.extras[key] for key in ("ebs", "fixed", "on_premises"))
    if not ebs and not fixed and on_premises is None:
        return []
    best = analysis.total_with(analysis.plan)
    rows = [("Instances, with the best commitment", best)]
    if ebs:
        rows.append((f"EBS, {analysis.settings.ebs_gib:g} GiB for each instance", ebs))
    if fixed:
        rows.append(("Fixed monthly costs", fixed))
    rows.append(("All on AWS", sum(cost for _, cost in rows)))
    if on_premises is not None:
        rows.append(("On premises", on_premises))
    return rows
