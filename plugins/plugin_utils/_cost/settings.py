"""The assumptions behind a cost: job_cost's options, over the simulator's config, over the defaults."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from .._common.errors import InsightError
from .._jobs.usage import Bins
from .._prices.matching import Rules
from .._prices.model import GIB, Term
from .simulator_config import options_from_config

_DEFAULT_TERM = Term(3, "All Upfront")
_MAX_BINS = 100
# A figure above its limit is far more likely a slip, such as 15 for 15%, than a wish.
_LIMITS = {
    "discount": 0.95,
    "spot_allowance": 5,
    "max_malformed_share": 1,
    "boot_seconds": 86400,
    "idle_seconds": 30 * 86400,
    "minimum_billed_seconds": 86400,
    "default_memory_per_core_gib": 4096,
}


@dataclass(frozen=True)
class Settings:
    region: str = "us-east-1"
    model: str = "per_job"
    rules: Rules = field(default_factory=Rules)
    bins: Bins = field(default_factory=Bins)
    instance_plan: Term = _DEFAULT_TERM
    compute_plan: Term = _DEFAULT_TERM
    spot_below_minutes: float = 60
    spot_allowance: float = 0.1
    minimum_billed_seconds: float = 60
    boot_seconds: float = 120
    idle_seconds: float = 240
    default_memory_per_core_gib: float = 2
    discount: float = 0
    ebs_gib: float = 0
    ebs_usd_per_gib_month: float = 0.08
    fixed_usd_per_month: float = 0
    on_premises_usd_per_month: float | None = None


def merged_options(given: dict[str, Any]) -> dict[str, Any]:
    """Only the options that are set, with a plan's parts as `instance_plan.years` and so on."""
    options = options_from_config(given["config"]) if given.get("config") else {}
    for name, value in given.items():
        if name in ("instance_plan", "compute_plan"):
            options |= {f"{name}.{part}": each for part, each in (value or {}).items() if each is not None}
        elif value not in (None, ""):  # A survey gives an empty string for a question left open.
            options[name] = value
    for name, value in options.items():
        for figure in value if isinstance(value, list) else [value]:
            limit = _LIMITS.get(name, 1e12)
            if isinstance(figure, int | float) and not (math.isfinite(figure) and 0 <= figure <= limit):
                raise InsightError(f"{name} is {figure:g}. Give a number from 0 to {limit:,.10g}.")
    return options


def settings_from(options: dict[str, Any]) -> Settings:
    def term(plan: str) -> Term:
        return Term(
            options.get(f"{plan}.years", _DEFAULT_TERM.years), options.get(f"{plan}.payment", _DEFAULT_TERM.payment)
        )

    def edges(name: str, default: Any) -> list[float]:
        if len(given := options.get(name, default)) > _MAX_BINS:
            raise InsightError(f"{name} has {len(given)} edges. Give at most {_MAX_BINS}.")
        return sorted(set(given))

    rules = Rules(
        prefixes=options.get("instance_prefixes") or None,
        architecture=options.get("architecture", Rules.architecture),
        hyperthreading=options.get("hyperthreading", Rules.hyperthreading),
        minimum_ghz=options.get("minimum_cpu_ghz", Rules.minimum_ghz),
        os_memory_bytes=int(options.get("os_memory_gib", 0) * GIB),
    )
    bins = Bins(
        edges("memory_bins_gib", Bins.memory_gib),
        edges("runtime_bins_minutes", Bins.runtime_minutes),
        options.get("lowest_label", Bins.lowest),
        options.get("highest_label", Bins.highest),
    )
    plain = {each.name: options[each.name] for each in fields(Settings) if each.name in options}
    return Settings(
        **plain, rules=rules, bins=bins, instance_plan=term("instance_plan"), compute_plan=term("compute_plan")
    )
