"""Chooses the runs to analyse, as the view `chosen`: filters, the window, and pseudonyms."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._common.errors import InsightError
from .database import Database

_END_OF_TIME = 2**33


@dataclass(frozen=True)
class Selection:
    start: int | None = None
    end: int | None = None
    filters: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column

    def __post_init__(self) -> None:
        for column, expressions in self.filters.items():
            Filter(expressions, f"{column}s")  # A wrong one should fail before the logs are read.

    @property
    def bounds(self) -> tuple[int, int]:
        return self.start or 0, _END_OF_TIME if self.end is None else self.end


class Filter:
    """Expressions match from the start. The first that matches decides, and a leading minus excludes."""

    def __init__(self, expressions: Sequence[str], option: str) -> None:
        self._rules = []
        for expression in expressions:
            bare = expression.strip("'\"")
            try:
                self._rules.append((re.compile(bare.removeprefix("-")), not bare.startswith("-")))
            except (re.error, RecursionError, OverflowError) as error:
                raise InsightError(f"{option}: {expression!r} is not a regular expression: {error}. Mend it.") from None
        self._keeps_the_rest = not any(includes for _, includes in self._rules)

    def keeps(self, value: str) -> bool:
        return next((includes for pattern, includes in self._rules if pattern.match(value)), self._keeps_the_rest)


def choose_runs(db: Database, selection: Selection, pseudonymize: bool = False) -> int:
    """Returns how many runs were left out.

    `chosen` adds the part of each run that lies in the window (`since`, `seconds`), its `wait`, and `ends_job`.
    """
    # A run that was cut short is its job's last, unless the job was queued again straight away.
    db.run("""
        create table restarted as
        select distinct earlier.position
        from (from runs where state in ('NODE_FAIL', 'PREEMPTED', 'BOOT_FAIL')) earlier
        join runs later on later.id = earlier.id and later.cluster is not distinct from earlier.cluster
            and later.started > earlier.started and coalesce(later.submitted, 0) <= earlier.ended + 86400;
    """)
    start, end = selection.bounds
    left_out = db.value(
        f"delete from runs where started >= {end} or (started < {start} and started + run_seconds <= {start})"
    )
    for column, expressions in selection.filters.items():
        if expressions:
            keeps = Filter(expressions, f"{column}s").keeps
            values = db.rows(f"select distinct coalesce({column}, '') from runs")
            unwanted = [value for (value,) in values if not keeps(value)]
            left_out += db.value(
                f"delete from runs where coalesce({column}, '') in (select unnest(?::varchar[]))", unwanted
            )
    if pseudonymize:
        for column, label in (("user", "user"), ("project", "project"), ("name", "job")):
            db.run(f"""
                update runs set {column} = '{label}-' || number from (
                    select {column} as real_name, row_number() over (order by min(started), {column}) as number
                    from runs where {column} is not null group by {column}
                ) where {column} = real_name
            """)
    db.run(f"""
        create view chosen as
        select *, greatest(started, {start}) as since,
            case when started >= {start} and started + run_seconds <= {end} then run_seconds
                else round(least(started + run_seconds, {end}) - since, 3) end as seconds,
            case when submitted is not null then greatest(started - submitted, 0) end as wait,
            case when eligible is null then wait else greatest(started - eligible, 0) end as wait_from_eligible,
            coalesce(state, '') not in ('REQUEUED', 'RESIZING') and position not in (from restarted) as ends_job
        from runs
    """)
    return int(left_out)
