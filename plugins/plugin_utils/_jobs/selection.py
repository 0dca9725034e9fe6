"""Marks the runs to analyse, by the period and the filters, and gives names their pseudonyms.

No run is deleted, because a replay needs the jobs that competed with the selected ones.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, TypeVar, cast

from .._common.errors import InsightError
from .database import Database, quoted
from .filters import Filter
from .pseudonyms import give_pseudonyms
from .units import Units, unit_columns

_Result = TypeVar("_Result")
_END_OF_TIME = 2**33
# A log does not say when a run was suspended, so its time is spread evenly. A few minutes are only its cleaning up.
_SPAN = "(case when run_seconds > 0 and ended - started > run_seconds + 300 then ended - started else run_seconds end)"
_FILTERED_COLUMNS = ("queue", "project", "user")


@dataclass(frozen=True)
class Selection:
    """A period, whose end is exclusive, and a filter for some columns."""

    start: int | None = None
    end: int | None = None
    filters: Mapping[str, Filter] = field(default_factory=dict)
    counted_from: int = 0  # the beginning of the month in which the period starts

    @property
    def is_fixed(self) -> bool:
        """Whether the period stays the same, whatever the logs hold."""
        return self.start is not None and self.end is not None

    @property
    def bounds(self) -> tuple[int, int]:
        """Return the start and the end, also where the period is open."""
        if self.end is None:
            return self.start or 0, _END_OF_TIME
        return self.start or 0, self.end


@dataclass(frozen=True)
class Runs:
    """The runs to analyse.

    Besides the columns of a run and those of `unit_columns`, `table` has the part of it that lies in the period
    (`since` and `seconds`), its `pace`, which is below 1 if it was suspended, its `wait` and `wait_from_eligible`, and
    `ends_job`, which is false if the job ran again. A run `is_counted` in the month in which it started. `unfiltered`
    also has the runs that a filter left out, and the column `is_selected`.
    """

    db: Database
    table: str
    unfiltered: str
    selection: Selection
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def remembered(self, key: Hashable, work_out: Callable[[], _Result]) -> _Result:
        """Work something out only once, since these runs never change."""
        if key not in self._results:
            self._results[key] = work_out()
        return cast(_Result, self._results[key])

    def count(self) -> int:
        """Count the runs."""
        return int(self.db.value(f"select count(*) from {self.table}"))


def selection_from_options(db: Database, options: Mapping[str, Any]) -> Selection:
    """Check the options month, start, end, queues, projects and users."""
    zone = db.known_zone(options["timezone"])
    first, after_last = options["start"], options["end"]
    if options["month"] is not None:
        if first or after_last:
            raise InsightError("month is given together with start or end. Give either the month or the other two.")
        first, after_last = _days_around(db, options["month"], zone)
    start = _instant(db, "start", first, zone)
    end = _instant(db, "end", after_last, zone)
    if start is not None and end is not None and end <= start:
        raise InsightError(f"end ({options['end']}) is not after start ({options['start']}). The end is exclusive.")
    filters = {}
    for column in _FILTERED_COLUMNS:
        option = f"{column}s"
        if any(entry.strip() for entry in options[option] or ()):
            filters[column] = Filter(options[option], option)
    if start is None:
        return Selection(start, end, filters)
    month = f"date_trunc('month', timezone({quoted(zone)}, to_timestamp({start})))"
    return Selection(start, end, filters, db.value(f"select epoch(timezone({quoted(zone)}, {month}))::bigint"))


def _days_around(db: Database, month: str, zone: str) -> tuple[str, str]:
    """Return the first day of a month, and that of the next."""
    if month.lower() == "last":
        month = db.value(f"select strftime(timezone({quoted(zone)}, now()) - interval 1 month, '%Y-%m')")
    if not re.fullmatch(r"(19|20)[0-9][0-9]-(0[1-9]|1[0-2])", month):
        raise InsightError(f"month: {month!r} is not a month. Write it as 2026-03, or as last.")
    first_day = date.fromisoformat(f"{month}-01")
    return str(first_day), str((first_day + timedelta(days=31)).replace(day=1))


def _instant(db: Database, name: str, text: str | None, zone: str) -> int | None:
    if text is None:
        return None
    epoch = db.value(f"select instant({quoted(text.strip())}, {quoted(zone)})")
    # A small number, such as 2024 or 20240131, is a slip and not a moment in 1970.
    if epoch is None or not (epoch == 0 or 1e8 <= epoch < _END_OF_TIME):
        raise InsightError(f"{name}: {text!r} is not a time. Write it as 2024-01-31 or 2024-01-31T08:00:00.")
    return int(epoch)


def select_runs(db: Database, selection: Selection, pseudonymize: bool = False, units: Units | None = None) -> Runs:
    """Give the table `runs` the column `is_selected`, make the view `runs_in_units`, and return the selected runs."""
    _mark_selected(db, selection)
    if pseudonymize:
        give_pseudonyms(db)
    db.run(f"create view runs_in_units as select *, {unit_columns(db, units or Units())} from runs")
    unfiltered = db.new_view(
        "runs_of_window",
        f"""
        select *,
            started >= {selection.counted_from} as is_counted,
            case when submitted is not null then greatest(started - submitted, 0) end as wait,
            case when eligible is null then wait else greatest(started - eligible, 0) end as wait_from_eligible,
            position not in (from {_restarted(db)}) as ends_job
        from ({runs_between(*selection.bounds)})
        """,
    )
    selected = db.new_view("selected_runs", f"select * exclude (is_selected) from {unfiltered} where is_selected")
    return Runs(db, selected, unfiltered, selection)


def runs_between(start: int, end: int) -> str:
    """Make a query for all runs that reach into a period, with their `pace`, `since` and `seconds`."""
    return f"""
        select *,
            case when run_seconds > 0 then run_seconds / {_SPAN} else 1 end as pace,
            greatest(started, {start}) as since,
            case
                when started >= {start} and started + {_SPAN} <= {end} then run_seconds
                else round((least(started + {_SPAN}, {end}) - since) * pace, 3)
            end as seconds
        from runs_in_units where not ({_is_outside(start, end)})
    """


def unmatched_notices(db: Database, selection: Selection, pseudonymize: bool) -> Iterator[str]:
    """Name the entries of the filters that match nothing in the table `runs`, since they are likely slips."""
    for column, names in selection.filters.items():
        unmatched = names.unmatched(_names_in(db, column))
        if unmatched:
            entries = "an entry" if pseudonymize else " or ".join(map(repr, unmatched))
            yield f"{column}s: no {column} in the logs matches {entries}. Give a whole name, or a pattern such as a*."


def _is_outside(start: int, end: int) -> str:
    return f"started >= {end} or (started < {start} and started + {_SPAN} <= {start})"


def _names_in(db: Database, column: str) -> list[str]:
    return [name for (name,) in db.rows(f"select distinct coalesce({column}, '') from runs")]


def _mark_selected(db: Database, selection: Selection) -> None:
    db.run("alter table runs add column is_selected boolean default true")
    leave_out = "update runs set is_selected = false where"
    db.run(f"{leave_out} {_is_outside(*selection.bounds)}")
    for column, names in selection.filters.items():
        unwanted = names.unwanted(_names_in(db, column))
        db.run(f"{leave_out} coalesce({column}, '') in (select unnest(?::varchar[]))", unwanted)


def _restarted(db: Database) -> str:
    """Make a table of the runs that were cut short and whose job was queued again within a day."""
    return db.new_table(
        "restarted",
        """
        select distinct earlier.position
        from (from runs where state in ('REQUEUED', 'RESIZING', 'NODE_FAIL', 'PREEMPTED', 'BOOT_FAIL')) earlier
        join runs later on later.id = earlier.id and later.cluster is not distinct from earlier.cluster
            and later.started > earlier.started and coalesce(later.submitted, 0) <= earlier.ended + 86400
        """,
    )
