"""The assumptions behind a cost, from the checked options."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from .._common.errors import InsightError
from .._common.units import GIB
from .._prices.catalog import load_catalog, prices_in
from .._prices.matching import Rules, usual_families
from .._prices.model import Catalog, Term
from .._site.model import Site, Workloads
from .breakdowns import Bins
from .node_prices import Fleet, fleet_of
from .purchase.bill import Commitment, Terms
from .purchase.cases import OtherCosts
from .scenario import Scenario

Options = Mapping[str, Any]
_USUAL_GIB_PER_CORE = 2
_MAX_BINS = 100
_LIST_PRICES = {"storage_usd_per_gb_month": 0.14, "ebs_usd_per_gib_month": 0.08}  # FSx scratch and gp3, in us-east-1


@dataclass(frozen=True)
class PriceSettings:
    """The likely scenario, and the rest of the options of the fragment job_prices."""

    catalog: Catalog
    scenario: Scenario
    terms: Terms
    spot_allowance: float
    growth_per_year: float
    other_costs: OtherCosts
    given_options: set[str]  # An option that is given settles its assumption.


@dataclass(frozen=True)
class CostSettings:
    """The prices, and the options that only job_cost has."""

    pricing: PriceSettings
    bins: Bins
    commitment: Commitment | None
    fleet: Fleet | None
    on_premises_usd_per_month: float | None
    job_csv: bool
    hourly_files: bool


def price_settings_from(options: Options, site: Site) -> PriceSettings:
    """Check the options of the fragment job_prices, and load the catalog."""
    per_usd = site.currency.rate_for_cloud_prices()
    catalog = {name: prices.converted(site.currency) for name, prices in load_catalog(options["prices"]).items()}
    others: dict[str, Any] = {option.name: options.get(option.name) for option in fields(OtherCosts)}
    others |= {name: per_usd * usd for name, usd in _LIST_PRICES.items() if others[name] is None}
    return PriceSettings(
        catalog=catalog,
        scenario=_scenario_from(options, catalog, site),
        terms=Terms(Term(**options["instance_plan"]), Term(**options["compute_plan"])),
        spot_allowance=options["spot_allowance"],
        growth_per_year=options["growth_per_year"] or 0,
        other_costs=OtherCosts(**others | {"per_usd": per_usd}),
        given_options={name for name, value in options.items() if value is not None},
    )


def settings_from(options: Options, site: Site) -> CostSettings:
    """Check all the options of job_cost, and price the census's nodes."""
    pricing = price_settings_from(options, site)
    edges = _edges(options, "memory_bins_gib"), _edges(options, "runtime_bins_minutes")
    return CostSettings(
        pricing=pricing,
        bins=Bins(*edges, lowest=options["bins_lowest_label"], highest=options["bins_highest_label"]),
        commitment=_named_commitment(options["commitment"], pricing),
        fleet=fleet_of(site.census.nodes, pricing.scenario.prices) if site.census.folders else None,
        on_premises_usd_per_month=options["on_premises_usd_per_month"],
        job_csv=options["job_csv"],
        hourly_files=options["hourly_files"],
    )


def _named_commitment(given: Options | None, settings: PriceSettings) -> Commitment | None:
    """Check the option `commitment`."""
    if given is None:
        return None
    families = {instance_type.family for instance_type in settings.scenario.prices.types}
    instance_plans = {}
    for name, amount in given["instance_plans_per_hour"].items():
        family = name.strip().lower()
        if family not in families:
            raise InsightError(f"commitment: {name!r} is not a family in the catalog. Write it as c7a.")
        instance_plans[family] = _usd_per_hour(amount)
    return Commitment(settings.terms, instance_plans, _usd_per_hour(given["compute_plan_per_hour"]))


def _usd_per_hour(amount: object) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d*)?(e-\d+)?|\.\d+", str(amount)):
        raise InsightError(f"commitment: {amount!r} is not a sum of money. Give so much an hour, such as 12.5.")
    return float(str(amount))


def _scenario_from(options: Options, catalog: Catalog, site: Site) -> Scenario:
    prices = prices_in(catalog, options["region"])
    is_realistic = options["rules"] == "realistic" or not (options["rules"] or options["config"])
    rules = Rules(
        prefixes=options["instance_prefixes"] or None,
        architecture=options["architecture"],
        hyperthreading=site.hyperthreading,
        minimum_ghz=options["minimum_cpu_ghz"],
        os_memory_bytes=int(options["os_memory_gib"] * GIB),
    )
    if is_realistic and rules.prefixes is None:
        rules = replace(rules, families=usual_families(catalog, prices.region))
    default_memory = options["default_memory_per_core_gib"]
    scenario = Scenario(
        model=options["model"],
        is_realistic=is_realistic,
        list_prices=prices,
        discount=options["discount"],
        rules=rules,
        workloads=site.workloads if is_realistic else Workloads(site.workloads.entries),
        starts=options["starts"] or "logged",
        default_memory_per_core_gib=_USUAL_GIB_PER_CORE if default_memory is None else default_memory,
        spot_below_minutes=options["spot_below_minutes"],
        spot_rework=options["spot_allowance"] if is_realistic else 0,
        minimum_billed_seconds=options["minimum_billed_seconds"],
        boot_seconds=options["boot_seconds"],
        idle_seconds=options["idle_seconds"],
    )
    if not scenario.types:
        families = "a recent family"
        if rules.prefixes:
            families = f"a name that starts with {', '.join(rules.prefixes)}"
        raise InsightError(
            f"No {rules.architecture} instance type in {options['region']} has {families} and {rules.minimum_ghz:g} "
            "GHz or more. Change instance_prefixes, architecture or minimum_cpu_ghz."
        )
    return scenario


def _edges(options: Options, name: str) -> list[float]:
    if len(options[name]) > _MAX_BINS:
        raise InsightError(f"{name} has {len(options[name])} edges. Give at most {_MAX_BINS}.")
    return sorted(set(options[name]))
