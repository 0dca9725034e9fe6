"""The rates that a site charges, and the SQL that applies them to runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..._common.errors import InsightError
from ..._jobs.database import Database, quoted
from ..._jobs.filters import Filter
from ..._jobs.pseudonyms import names_in_runs
from ..._totals.usage import HELD, IS_LOST

MOST_TARIFFS = 500
CHARGEABLE = HELD | {"billing": "billing"}
_COLUMNS = {"queues": "queue", "qos": "qos", "projects": "project", "gpu_model": "gpu_model"}


@dataclass(frozen=True)
class Rates:
    """What an hour of each resource is charged. Billing units come on top of the sum or the dearest of the others."""

    core_hour: float = 0
    gpu_hour: float = 0
    gib_hour: float = 0
    billing_hour: float = 0
    combine: str = "sum"

    @property
    def by_resource(self) -> dict[str, float]:
        """The rate for each of CHARGEABLE."""
        return {resource: getattr(self, f"{resource}_hour") for resource in CHARGEABLE}

    def scaled(self, factor: float) -> "Rates":
        """Return the same proportions."""
        core, gpu, gib, billing = (rate * factor for rate in self.by_resource.values())
        return Rates(core, gpu, gib, billing, self.combine)

    def charge(self, amounts: Mapping[str, float]) -> float:
        """Return the charge for an hour of these amounts."""
        *parts, billing = (amounts[resource] * rate for resource, rate in self.by_resource.items())
        return (max(parts) if self.combine == "max" else sum(parts)) + billing

    def per_hour(self, amounts: Mapping[str, str]) -> str:
        """Make the SQL for the same. An amount that is not known is free."""
        *parts, billing = (
            f"coalesce({amounts[resource]}, 0) * {rate!r}::double" if rate else "0::double"
            for resource, rate in self.by_resource.items()
        )
        combined = f"greatest({', '.join(parts)})" if self.combine == "max" else " + ".join(parts)
        return f"({combined} + {billing})"


@dataclass(frozen=True)
class Tariff:
    """Rates for the runs that match every one of `matches`, which has the entries of each key of the option."""

    rates: Rates
    matches: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Schedule:
    """The site's tariffs. The first that matches a run applies, and the last matches all."""

    tariffs: Sequence[Tariff]
    recovers: float | None = None  # the cost from which the rates are worked out

    @property
    def usual_rates(self) -> Rates:
        """The rates for the runs that no other tariff matches."""
        return self.tariffs[-1].rates

    def scaled(self, factor: float) -> "Schedule":
        """Return the same proportions."""
        return replace(self, tariffs=[replace(tariff, rates=tariff.rates.scaled(factor)) for tariff in self.tariffs])

    def per_hour(self, amounts: Mapping[str, str]) -> str:
        """Make the SQL for an hour of these amounts, at the rates of a run's `tariff`."""
        cases = (f"when {number} then {tariff.rates.per_hour(amounts)}" for number, tariff in enumerate(self.tariffs))
        return f"(case tariff {' '.join(cases)} end)"

    def applied_to(self, db: Database, runs: str) -> str:
        """Make a query that gives each run the number of its `tariff`, and its charge `per_hour`."""
        cases = []
        names = self._names(db)
        for number, tariff in enumerate(self.tariffs):
            conditions = ["true"]
            for key, entries in tariff.matches.items():
                matching = ", ".join(quoted(names[key][name]) for name in _matching(key, entries, list(names[key])))
                conditions.append(f"coalesce({_COLUMNS[key]}, '') in ({matching or 'null'})")
            cases.append(f"when {' and '.join(conditions)} then {number}")
        return f"""
            select *, case when {IS_LOST} then 0 else {self.per_hour(CHARGEABLE)} end as per_hour
            from (select *, case {" ".join(cases)} end as tariff from {runs})
        """

    def unmatched(self, db: Database) -> Iterator[tuple[int, str, str]]:
        """Give the tariff's number, the key and the text of each entry that matches no name in the logs."""
        names = self._names(db)
        for number, tariff in enumerate(self.tariffs, start=1):
            for key, entries in tariff.matches.items():
                for entry in entries:
                    if not _matching(key, [entry.removeprefix("-")], list(names[key])):
                        yield number, key, entry

    def _names(self, db: Database) -> dict[str, dict[str, str]]:
        keys = {key for tariff in self.tariffs for key in tariff.matches}
        return {key: {"": ""} | names_in_runs(db, _COLUMNS[key]) for key in keys}


FREE = Schedule([Tariff(Rates())])


def _matching(key: str, entries: Sequence[str], names: list[str]) -> list[str]:
    """Match names as the filters do, but also in another letter case. A GPU's model may be a part of its name."""
    if key == "gpu_model":
        return [name for name in names if any(_is_model(entry, name) for entry in entries)]
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    parts = [part.strip() for entry in entries for part in ([entry] if entry in spellings else _split(entry))]
    respelled = [spellings.get(part) or spellings.get(part.casefold(), part) for part in parts if part]
    return sorted(set(names) - set(Filter(respelled, "tariffs").unwanted(names)))


def _split(entry: str) -> list[str]:
    return entry.split(",") if re.fullmatch(r"[\w.,*@ -]+", entry) else [entry]


def _is_model(entry: str, name: str) -> bool:
    words = set(re.findall(r"[^\W_]+", name.casefold()))
    for model in entry.casefold().split(","):
        wanted = re.findall(r"(?:[^\W_]|\*)+", model)
        if wanted and all(any(re.fullmatch(each.replace("*", ".*"), word) for word in words) for each in wanted):
            return True
    return False


def schedule_from(options: Mapping[str, Any]) -> Schedule | None:
    """Check the options `rates`, `tariffs` and `recover_usd`. With none of them, nothing is charged."""
    entries, recovers = options["tariffs"] or [], options["recover_usd"]
    if len(entries) > MOST_TARIFFS:
        raise InsightError(
            f"tariffs has {len(entries):,} entries. Give at most {MOST_TARIFFS}, with several names each."
        )
    tariffs: list[Tariff] = []
    for number, entry in enumerate(entries, start=1):
        tariff = _tariff(entry, f"tariffs, entry {number}")
        for earlier_number, earlier in enumerate(tariffs, start=1):
            if all(set(tariff.matches.get(key, [None])) <= set(names) for key, names in earlier.matches.items()):
                raise InsightError(
                    f"tariffs, entry {number}: it can never apply, since entry {earlier_number} matches all of its "
                    "jobs, and the first match wins. Put the narrower one first."
                )
        tariffs.append(tariff)
    usual = _rates(options["rates"])
    if not (tariffs or usual or recovers is not None):
        return None
    if not tariffs or tariffs[-1].matches:
        tariffs.append(Tariff(usual or Rates(core_hour=0 if tariffs else 1)))
    return Schedule(tariffs, recovers)


def _tariff(entry: Mapping[str, Any], place: str) -> Tariff:
    rates = _rates(entry["rates"])
    if rates is None:
        raise InsightError(f"{place}: it has no rates. Add such as rates: {{core_hour: 0.02}}, with 0 for free jobs.")
    matches = {key: [text.strip() for text in entry[key]] for key in _COLUMNS if entry[key] is not None}
    for key, texts in matches.items():
        if not texts or not all(text.strip(" ,") for text in texts):
            raise InsightError(f"{place}: {key} is empty. Name some, or leave the key out to match all.")
        if key != "gpu_model":
            Filter(texts, f"{place}, {key}")  # A wrong expression fails now, and not after a long read.
    return Tariff(rates, matches)


def _rates(given: Mapping[str, Any] | None) -> Rates | None:
    known = {name: value for name, value in (given or {}).items() if value is not None}
    return Rates(**known) if known.keys() - {"combine"} else None
