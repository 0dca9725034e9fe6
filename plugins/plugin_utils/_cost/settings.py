"""The assumptions behind a cost, from the checked options."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from .._common.errors import InsightError
from .._common.formatting import first_few
from .._common.units import GIB
from .._prices.catalog import all_prices, prices_in
from .._prices.matching import Rules
from .._prices.model import Catalog, PriceList, Term
from .._prices.providers.aws import AWS
from .._site.model import Site, Workloads
from .breakdowns import Bins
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
    wanted_terms: Terms
    candidates: list[str]  # The answer is for the cheapest of these regions.
    listed: list[str]  # These are compared with it.

    def in_region(self, region: str) -> "PriceSettings":
        """Return the same settings with a region's own types, and the nearest terms that its provider sells."""
        prices, rules = self.catalog[region], self.scenario.rules
        if self.scenario.is_realistic and rules.prefixes is None:
            rules = replace(rules, families=self.usual_families(region))
        terms = Terms(*map(prices.provider.term, self.wanted_terms))
        return replace(self, scenario=replace(self.scenario, list_prices=prices, rules=rules), terms=terms)

    def usual_families(self, region: str) -> frozenset[str]:
        """Return the families that jobs get there by default."""
        prices = self.catalog[region]
        own = (each for each in self.catalog.values() if each.provider is prices.provider)
        everywhere = {instance_type.family: instance_type for each in own for instance_type in each.types}
        return frozenset(prices.provider.usual_families(prices.types, everywhere.values()))


@dataclass(frozen=True)
class CostSettings:
    """The prices, and the options that only job_cost has."""

    pricing: PriceSettings
    bins: Bins
    commitment: Commitment | None
    on_premises_usd_per_month: float | None
    job_csv: bool
    hourly_files: bool


def price_settings_from(options: Options, site: Site) -> PriceSettings:
    """Check the options of the fragment job_prices, and load the catalog."""
    per_usd = site.currency.rate_for_cloud_prices()
    catalog = all_prices(options["prices"], site.currency, options["encoding"])
    is_realistic = options["rules"] == "realistic" or not (options["rules"] or options["config"])
    candidates, listed = _regions(options, catalog, is_realistic)
    terms = Terms(Term(**options["instance_plan"]), Term(**options["compute_plan"]))
    others: dict[str, Any] = {option.name: options.get(option.name) for option in fields(OtherCosts)}
    others |= {name: per_usd * usd for name, usd in _LIST_PRICES.items() if others[name] is None}
    settings = PriceSettings(
        catalog=catalog,
        scenario=_scenario_from(options, catalog[candidates[0]], site, is_realistic),
        terms=terms,
        spot_allowance=options["spot_allowance"],
        growth_per_year=options["growth_per_year"] or 0,
        other_costs=OtherCosts(**others | {"per_usd": per_usd}),
        given_options={name for name, value in options.items() if value is not None},
        wanted_terms=terms,
        candidates=candidates,
        listed=listed,
    )
    usable = [region for region in candidates if settings.in_region(region).scenario.types]
    if not usable:
        rules = settings.scenario.rules
        families = f"a name that starts with {', '.join(rules.prefixes)}" if rules.prefixes else "a recent family"
        raise InsightError(
            f"No {rules.architecture} instance type in {first_few(candidates)} has {families} and "
            f"{rules.minimum_ghz:g} GHz or more. Change instance_prefixes, architecture or minimum_cpu_ghz."
        )
    return replace(settings, candidates=usable).in_region(usable[0])


def _regions(options: Options, catalog: Catalog, is_realistic: bool) -> tuple[list[str], list[str]]:
    """Return the regions that the answer may be for, and those to list."""
    of_aws = [name for name, prices in catalog.items() if prices.provider is AWS]
    listed = list(catalog) if is_realistic else of_aws
    candidates = [name for name in of_aws if re.match("us-(?!gov)", name)] or of_aws
    if AWS.usual_region in candidates and not is_realistic:
        candidates = [AWS.usual_region]  # as the simulator has it
    if options["regions"]:
        candidates = listed = list(
            dict.fromkeys(name for each in options["regions"] for name in _matching(each, catalog))
        )
    if options["region"]:
        candidates = [prices_in(catalog, options["region"]).region]
    return sorted(candidates, key=lambda name: name != AWS.usual_region), list(dict.fromkeys([*candidates, *listed]))


def _matching(pattern: str, catalog: Catalog) -> list[str]:
    """Match a region's name, with or without aws: before it, or a provider's."""
    found = []
    for name, prices in catalog.items():
        spellings = [name, prices.provider.key, f"aws:{name}" if prices.provider is AWS else name]
        if fnmatch.filter(map(str.casefold, spellings), pattern.strip().casefold()):
            found.append(name)
    if not found:
        raise InsightError(f"regions: {pattern!r} matches none of {', '.join(catalog)}. Write it as eu-* or azure:*.")
    return found


def settings_from(options: Options, site: Site) -> CostSettings:
    """Check all the options of job_cost."""
    pricing, commitment = _with_commitment(options["commitment"], price_settings_from(options, site))
    edges = _edges(options, "memory_bins_gib"), _edges(options, "runtime_bins_minutes")
    return CostSettings(
        pricing=pricing,
        bins=Bins(*edges, lowest=options["bins_lowest_label"], highest=options["bins_highest_label"]),
        commitment=commitment,
        on_premises_usd_per_month=options["on_premises_usd_per_month"],
        job_csv=options["job_csv"],
        hourly_files=options["hourly_files"],
    )


def _with_commitment(given: Options | None, settings: PriceSettings) -> tuple[PriceSettings, Commitment | None]:
    """Check the option `commitment`, and keep the regions that sell its families."""
    if given is None:
        return settings, None
    candidates, instance_plans = settings.candidates, {}
    for name, amount in given["instance_plans_per_hour"].items():
        families = {
            region: each.family
            for region in candidates
            for each in settings.catalog[region].types
            if each.family.lower() == name.strip().lower()
        }
        if not families:
            raise InsightError(f"commitment: {name!r} is not a family in {first_few(candidates)}. Write it as c7a.")
        candidates = list(families)
        instance_plans[families[candidates[0]]] = _usd_per_hour(amount)
    if given["compute_plan_per_hour"]:
        candidates = [name for name in candidates if any(each.compute_plan for each in settings.catalog[name].types)]
        if not candidates:
            raise InsightError("commitment: no rate for a compute plan is known there. Use instance_plans_per_hour.")
    settings = replace(settings, candidates=candidates).in_region(candidates[0])
    return settings, Commitment(settings.terms, instance_plans, _usd_per_hour(given["compute_plan_per_hour"]))


def _usd_per_hour(amount: object) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d*)?(e-\d+)?|\.\d+", str(amount)):
        raise InsightError(f"commitment: {amount!r} is not a sum of money. Give so much an hour, such as 12.5.")
    return float(str(amount))


def _scenario_from(options: Options, prices: PriceList, site: Site, is_realistic: bool) -> Scenario:
    rules = Rules(
        prefixes=options["instance_prefixes"] or None,
        architecture=options["architecture"],
        hyperthreading=site.hyperthreading,
        minimum_ghz=options["minimum_cpu_ghz"],
        os_memory_bytes=int(options["os_memory_gib"] * GIB),
    )
    default_memory = options["default_memory_per_core_gib"]
    return Scenario(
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


def _edges(options: Options, name: str) -> list[float]:
    if len(options[name]) > _MAX_BINS:
        raise InsightError(f"{name} has {len(options[name])} edges. Give at most {_MAX_BINS}.")
    return sorted(set(options[name]))
