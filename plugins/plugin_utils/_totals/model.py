"""The totals of one site's history, from which every job report starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._jobs.history import History
from .._jobs.pseudonyms import disguise_of
from .._site.model import Site
from .period import Period, months_table, period_of, split_at_months
from .size import ClusterSize, cluster_size
from .usage import unit_notices, usage_of


@dataclass(frozen=True)
class Totals:
    """The figures that the reports share. Each is worked out when the first report needs it."""

    site: Site
    history: History

    @cached_property
    def period(self) -> Period:
        """The period, with its months in the site's time zone."""
        return period_of(self.history.runs, self.site.timezone)

    @cached_property
    def months(self) -> str:
        """A table of the period's months."""
        return months_table(self.history.runs.db, self.period)

    @cached_property
    def usage(self) -> dict[str, Any]:
        """The counts, times and waits of the selected runs."""
        return disguise_of(self.history.runs.db).usage(usage_of(self.history.runs))

    @cached_property
    def unit_notices(self) -> list[str]:
        """The doubts about what the log's CPUs and GPUs are worth."""
        return list(unit_notices(self.history.runs, self.site.knows_threads))

    @cached_property
    def size(self) -> ClusterSize:
        """The size of the cluster that ran the log."""
        return cluster_size(self.history.runs, self.site)

    @cached_property
    def has_no_jobs(self) -> bool:
        """Whether no job is selected, or the logs reach into the period by under an hour, as with a mistyped month."""
        runs = self.history.runs
        start, end = runs.selection.bounds
        ((first_start, last_end),) = runs.db.rows("select min(started), max(ended) from runs")
        if not self.history.records.used:
            return True
        is_cut = first_start < start or last_end > end
        return bool(is_cut and min(last_end, end) - max(first_start, start) < 3600)

    def utilization(self, month: str | None = None) -> float | None:
        """Return the share of the cluster's cores that all jobs held, in one month or in the whole period."""
        months = [part for part in self.period.months if month in (None, part.name)]
        capacity = self.size.cores * sum(part.end - part.start for part in months)
        if not capacity:
            return None
        return round(sum(self._core_seconds_by_month.get(part.name, 0) for part in months) / capacity, 6)

    @cached_property
    def _core_seconds_by_month(self) -> dict[str, float]:
        runs = self.history.runs
        parts = split_at_months(runs.unfiltered, self.months)
        return dict(runs.db.rows(f"select month, total(cores * seconds) from ({parts}) group by month"))


@dataclass(frozen=True)
class Written:
    """What a report hands back once it has drafted its files."""

    result: dict[str, Any]  # with its `answer` and its `notices`
    lines: Sequence[str]  # for the terminal
    # This is run once the files are in place. It adds to the result, and gives more lines.
    follow_up: Callable[[], tuple[dict[str, Any], list[str]]] | None = None
