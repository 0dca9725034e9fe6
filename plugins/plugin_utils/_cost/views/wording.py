"""What the terminal, the page and the workbook all say."""

from collections.abc import Iterator

from ..._common.formatting import counted, duration, first_few, instant, number, percent
from ..._common.money import about_money, currency, money
from ..._prices.model import HOURS_PER_YEAR, Provider
from ..analysis import Analysis, window_text
from ..levers import Lever
from ..purchase.bill import Commitment, Terms
from ..purchase.recommendation import Purchase, Recommendation
from ..regions.pricing import NEGLIGIBLE_SHARE
from ..window import LEAST_DAYS

SHARED_PRICES = "In every region, storage, disks and data sent out are at AWS's prices in the US, or at yours."
PARTS = {"compute": "Instances", "storage": "Storage", "egress": "Data sent out", "fixed": "Fixed costs"}
ASSUMPTIONS = {
    "speed": "Speed",
    "starts": "Start times",
    "memory": "Memory",
    "gpu_model": "GPU models",
    "rates": "Estimated rates",
    "growth": "Growth",
}
_PURCHASES = {
    "recommended": "Recommended",
    "none": "No commitment",
    "named": "Your commitment",
    "cheapest": "Cheapest if the likely case comes true",
}


def title(analysis: Analysis) -> str:
    """Return the title of the page and of the workbook."""
    return f"Job cost on {analysis.prices.provider.service}"


def period(analysis: Analysis) -> str:
    """Say from when to when the figures hold."""
    hourly = analysis.baseline.hourly
    if not hourly.period_hours:
        return "No priced use"
    return f"{instant(hourly.first_hour * 3600)} to {instant((hourly.first_hour + hourly.period_hours) * 3600)} UTC"


def estimated(analysis: Analysis, text: str) -> str:
    """Return the text, marked if it rests on estimated rates."""
    return f"{text} (estimated)" if analysis.prices.estimated else text


def rate(usd_per_hour: float) -> str:
    """Format an hourly price, to a tenth of a cent if it is under a dollar."""
    decimals = 3 if 0 < usd_per_hour < 1 else 2
    return money(usd_per_hour, decimals)


def commitment_rate(per_hour: float) -> str:
    """Format an hourly commitment, also in the dollars in which it is sold."""
    if currency().code == "USD":
        return rate(per_hour)
    return f"{rate(per_hour)} ({per_hour / currency().rate_for_cloud_prices():,.3f} USD)"


def change(total: float | None, baseline: float) -> str:
    """Say how far a total is from a baseline, as a percentage with its sign."""
    if total is None or not baseline:
        return ""
    return f"{round(total / baseline - 1, 3) + 0:+.1%}"


def bought(spot: bool) -> str:
    """Say how an instance is bought."""
    return "spot" if spot else "on demand"


def in_words(terms: Terms) -> str:
    """Put terms in words, such as "3 years, all upfront"."""
    instance, compute = (f"{counted(term.years, 'year')}, {term.payment.lower()}" for term in terms)
    if instance == compute:
        return compute
    return f"{instance} for one family, and {compute} for any"


def purchase_title(purchase: Purchase, provider: Provider) -> str:
    """Return the name of a way to buy, with its length."""
    title = _PURCHASES.get(purchase.key, f"{provider.flexible_plan} only")
    if purchase.commitment.per_hour:
        return f"{title}, {counted(purchase.commitment.years, 'year')}"
    return title if purchase.key == "none" else f"{title}: no commitment"


def purchases(recommendation: Recommendation) -> list[Purchase]:
    """List the recommended way to buy, and the others."""
    if recommendation.purchase.commitment.per_hour:
        return [recommendation.purchase, recommendation.without_plan, *recommendation.alternatives]
    return [recommendation.purchase, *recommendation.alternatives]


def plans_of(commitment: Commitment, provider: Provider) -> list[tuple[str, float]]:
    """List each plan to buy, by the provider's name for it, and its sum an hour."""
    plans = []
    for family, amount in sorted(commitment.instance_plans.items(), key=lambda plan: -plan[1]):
        plans.append((f"{provider.family_plan} for {family}", amount))
    if commitment.compute_plan:
        plans.append((provider.flexible_plan, commitment.compute_plan))
    return plans


def what_to_buy(analysis: Analysis, recommendation: Recommendation) -> str:
    """Name the commitment, or say why there is none."""
    commitment, provider = recommendation.purchase.commitment, analysis.prices.provider
    if analysis.window.counts_nodes:
        return "Buy nothing on this figure: the log counts whole nodes, so set cores_per_processor."
    if analysis.window.days < LEAST_DAYS:
        days = duration(analysis.window.days * 86400)
        return f"Buy no {provider.plan} yet: the log covers {days}, and a commitment needs {LEAST_DAYS} days."
    if analysis.regions.home.in_full.with_commitment is None:
        return f"No rate for a {provider.plan} is known there, so ask for one."
    if not commitment.per_hour:
        return f"Buy no {provider.plan}: none would save money in every case."
    upfront = f"{about_money(commitment.upfront)} upfront" if commitment.upfront else "nothing upfront"
    years = counted(commitment.years, "year")
    return f"Buy {provider.plans} of {commitment_rate(commitment.per_hour)} an hour for {years}, with {upfront}."


def answer(analysis: Analysis) -> str:
    """State the yearly range, and what to buy."""
    recommendation = analysis.recommendation
    if recommendation is None:
        return "No job could be priced, so there is no cost to give."
    low, likely, high = map(about_money, recommendation.purchase.per_year)
    spread = "" if low == high else f", and between {low} and {high}"
    discount = f", with your discount of {analysis.prices.discount * 100:g}%" if analysis.prices.discount else ""
    cost = f"On {analysis.prices.place}, this work would cost about {likely} a year{spread}{discount}."
    return " ".join([cost, what_to_buy(analysis, recommendation), *_elsewhere(analysis)])


def _elsewhere(analysis: Analysis) -> Iterator[str]:
    unpriced = analysis.regions.home.in_full.unpriced_share
    if unpriced > NEGLIGIBLE_SHARE:
        yield f"That leaves out {percent(unpriced)} of the core time, which no instance there holds."
    for row, saving in analysis.regions.rivals:
        per_year = about_money(row.figures.per_year if row.figures else None)
        same = " with your discount" if row.prices.discount else ""
        yield f"On {row.prices.place} it would cost about {per_year}{same}, which is {percent(saving)} less."


def comparisons(analysis: Analysis) -> Iterator[str]:
    """Say what the answer can be held against."""
    recommendation = analysis.recommendation
    if recommendation is None:
        return
    low, likely, high = recommendation.purchase.per_year
    if recommendation.purchase.commitment.per_hour:
        yield (
            f"With no commitment it would be {about_money(recommendation.without_plan.per_year.likely)} a year. The "
            f"plans pay off as long as use stays above {percent(recommendation.break_even_use)} of the likely use."
        )
    if analysis.settings.on_premises_usd_per_month is not None:
        on_premises = 12 * analysis.settings.on_premises_usd_per_month
        verdict = "which is inside the range, so neither is surely cheaper"
        if not low <= on_premises <= high:
            direction = "more" if likely > on_premises else "less"
            verdict = (
                f"so {analysis.prices.provider.name} would cost {about_money(abs(likely - on_premises))} {direction}"
            )
        missing = analysis.settings.pricing.other_costs.not_given()
        caveat = f" The cloud's side still lacks {', '.join(missing)}." if missing else ""
        yield f"On premises costs {about_money(on_premises)} a year, {verdict}.{caveat}"
    if analysis.utilization is not None:
        yield f"Jobs held {percent(analysis.utilization)} of the cluster's cores."
    fleet = analysis.fleet
    if fleet:
        yield (
            f"A like-for-like fleet for the census's {counted(fleet.nodes, 'node')}, always on and on demand, "
            f"would cost about {about_money(fleet.usd_per_hour * HOURS_PER_YEAR)} a year for its instances."
        )


def left_out(analysis: Analysis) -> str:
    """Name the costs and the jobs that no figure includes."""
    overall = analysis.breakdowns.overall
    items = [*analysis.settings.pricing.other_costs.not_given(), "tax"]
    if overall["unpriced_core_seconds"]:
        core_hours = number(overall["unpriced_core_seconds"] / 3600)
        items.insert(
            0, f"{counted(overall['unpriced_jobs'], 'job')} with {core_hours} core-hours that no instance holds"
        )
    return f"Left out: {'; '.join(items)}; and jobs that had not finished."


def basis(analysis: Analysis) -> str:
    """Describe the history that the answer rests on."""
    usage = analysis.totals.usage
    used = f"{counted(usage['jobs'], 'job')} used {number(usage['core_seconds'] / 3600)} core-hours"
    if analysis.baseline.total:
        period_text = duration(analysis.baseline.hourly.period_hours * 3600)
        used += (
            f" in {period_text}, whose instances would cost {about_money(analysis.baseline.total)} with no commitment"
        )
    return f"{used}."


def all_levers(analysis: Analysis) -> list[Lever]:
    """List the baseline, and the ways to spend less that need no commitment."""
    scenario = analysis.baseline.scenario
    spot = f"Jobs under {scenario.spot_below_minutes:g} minutes on spot where it is cheaper, the rest on demand."
    return [Lever("baseline", "Baseline", analysis.baseline.total, spot), *analysis.levers]


def assumptions(analysis: Analysis) -> Iterator[str]:
    """Say what the figures rest on, a sentence or two each."""
    scenario = analysis.baseline.scenario
    prices = scenario.prices
    yield f"{prices.description}. Source: {prices.source}. Linux, with shared tenancy."
    yield from filter(None, [prices.provider.caveat, SHARED_PRICES])
    if len(analysis.settings.pricing.candidates) > 1:
        yield f"The region is the cheapest of {first_few(analysis.settings.pricing.candidates)} that run the most work."
    if prices.discount:
        yield f"A negotiated discount of {percent(prices.discount, 1)} is taken off every rate for an instance."
    if analysis.recommendation:
        yield window_text(analysis.window, analysis.baseline.hourly)
    growth = analysis.settings.pricing.growth_per_year
    if analysis.recommendation and growth:
        years = counted(analysis.recommendation.horizon_years, "year")
        yield f"Use changes by {growth:+.0%} a year after the first, and yearly bills are means over {years}."
    yield from _model_assumptions(analysis)
    runs = analysis.breakdowns.overall["runs_without_memory"]
    if runs:
        yield (
            f"For {counted(runs, 'run')} with no memory request, it is {scenario.default_memory_per_core_gib:g} GiB "
            "a core, or more if more was measured."
        )
    log_timezones = sorted({source.timezone for source in analysis.totals.history.logs.sources})
    if log_timezones:
        yield f"Times that carry no zone were read as {', '.join(log_timezones)}."
    yield f"Hours are in UTC, and months in {analysis.totals.site.timezone}."


def _model_assumptions(analysis: Analysis) -> Iterator[str]:
    scenario = analysis.baseline.scenario
    rules, provider = scenario.rules, scenario.prices.provider
    if scenario.model == "packed":
        yield (
            f"Packed model: jobs share instances, which are billed for {scenario.boot_seconds:g} s of boot and "
            f"{scenario.idle_seconds:g} s idle. A multi-node job takes whole instances. Ways to spend less, regions "
            "and the low and high cases scale the packed cost by what they change for each job on its own."
        )
    else:
        yield "Per-job model: a job pays for its instances while it runs. GPU jobs share large ones, idle or not."
    if scenario.is_realistic:
        yield (
            "A job gets the instances with the least rate times time. GPU work gets the same GPU or a better one, and "
            f"is sized by its GPUs and memory. A multi-node job is regrouped onto types with {provider.fast_network}, "
            f"unless it fits one instance. Work goes on spot only when the {provider.plans} are used up, and pays for "
            "its interruptions."
        )
    else:
        yield "The simulator's rules: nodes keep their shape, all GPUs are alike, and short jobs go on spot."
    starts = "when they were submitted" if scenario.starts == "submitted" else "when they did"
    yield (
        f"Jobs start {starts}. At least {scenario.minimum_billed_seconds:g} s is billed. Spot is chosen by the actual "
        "run time, which nobody knows at submission."
    )
    families = "the catalog's recent families"
    if rules.prefixes is not None:
        families = ", ".join(rules.prefixes) or "all families"
    yield (
        f"Instances: {families}; architecture {rules.architecture}; {rules.minimum_ghz:g} GHz or more. A job's core is "
        f"{'a vCPU' if rules.hyperthreading else 'a physical core'}, and {rules.os_memory_bytes / 2**30:g} GiB is set "
        "aside for the OS."
    )
