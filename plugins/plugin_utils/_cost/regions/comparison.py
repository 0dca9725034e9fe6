"""Ranks the regions quickly, and prices the leaders in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..._jobs.history import History
from ..._prices.model import PriceList
from ..settings import PriceSettings
from ..window import Window, complete_window
from .pricing import NEGLIGIBLE_SHARE, Figures, Region

_CLOSE = 1.03  # A quick figure within this of the best may belong to the cheapest.
_MOST_LEADERS = 3
RIVAL_SAVING = 0.1


class RegionRow(NamedTuple):
    """A region in the table. It has no `region` and no figures if none of its types is allowed, or holds any job."""

    prices: PriceList
    region: Region | None = None
    figures: Figures | None = None

    @property
    def may_be_cheapest(self) -> bool:
        """Whether it runs all but a negligible share of the work, and on a fast network where that is needed."""
        return bool(self.figures and self.figures.unfit_share <= NEGLIGIBLE_SHARE)


@dataclass(frozen=True)
class Comparison:
    """The regions, for one history. Nothing is worked out before it is needed."""

    history: History
    settings: PriceSettings

    @cached_property
    def window(self) -> Window:
        """The complete part of the log, on which yearly figures rest."""
        return complete_window(self.history)

    @cached_property
    def _candidates(self) -> dict[str, Region]:
        return {
            name: Region(self.history.runs, self.settings.in_region(name), self.window)
            for name in self.settings.candidates
        }

    @cached_property
    def home(self) -> Region:
        """The cheapest region that the site may use, of those that run most of the work."""
        regions = list(self._candidates.values())
        if len(regions) == 1:
            return regions[0]
        least_unfit = min(region.quickly.unfit_share for region in regions)
        limit = NEGLIGIBLE_SHARE if least_unfit <= NEGLIGIBLE_SHARE else least_unfit + NEGLIGIBLE_SHARE / 10
        fit = [region for region in regions if region.quickly.unfit_share <= limit]
        leaders = _leaders(sorted(fit, key=lambda region: _cost(region.quickly)))
        return leaders[0] if len(leaders) == 1 else min(leaders, key=lambda region: _cost(region.in_full))

    @cached_property
    def rows(self) -> list[RegionRow]:
        """Every listed region. Those that run the work come first, the cheapest at the top."""
        rows = []
        for name in self.settings.listed:
            settings = self.settings.in_region(name)
            region = self._candidates.get(name)
            if region is None and settings.scenario.types:
                region = Region(self.history.runs, settings, self.window)
            is_priced = region and region.per_job.offers.is_priced.any()
            rows.append(
                RegionRow(region.prices, region, self._figures(region))
                if region and is_priced
                else RegionRow(settings.scenario.prices)
            )
        rows.sort(key=_rank)
        rival = next((row for row in rows if row.prices.provider is not self.home.prices.provider), None)
        if rival and rival.region and self._saving(rival) > RIVAL_SAVING / 2:  # The headline may name it.
            rows[rows.index(rival)] = rival._replace(figures=rival.region.in_full)
        return sorted(rows, key=_rank)

    def _figures(self, region: Region) -> Figures:
        home = self.home
        if region is home or "in_full" in vars(region):
            return region.in_full
        if not home.per_job.total:
            return region.quickly
        if _are_alike(region, home):  # The sample is off by as much for both.
            names = ("total", "with_commitment", "uncommitted_per_year", "per_year")
            pairs = [(getattr(home.in_full, name), getattr(home.quickly, name)) for name in names]
            return region.quickly.times(*(full / quick if full and quick else 1 for full, quick in pairs))
        return region.quickly.times(*[home.outcome.total / home.per_job.total] * 4)  # Packing each would be slow.

    def _saving(self, row: RegionRow) -> float:
        if not (row.figures and row.may_be_cheapest and _cost(self.home.in_full)):
            return 0
        return 1 - _cost(row.figures) / _cost(self.home.in_full)

    @property
    def rivals(self) -> list[tuple[RegionRow, float]]:
        """The cheapest region of another provider if it saves over a tenth, and any of this one's that beats it."""
        row = next((row for row in self.rows if row.prices.provider is not self.home.prices.provider), None)
        if not row or self._saving(row) <= RIVAL_SAVING:
            return []
        return [(each, self._saving(each)) for each in ([row] if row is self.rows[0] else [row, self.rows[0]])]

    @cached_property
    def gpu_rows(self) -> list[RegionRow]:
        """The same for the GPU work alone, if there is any."""
        has_gpus = self.home.per_job.requests.gpus > 0
        if not has_gpus.any():
            return []
        rows = [row._replace(figures=row.region.for_gpu_work) for row in self.rows if row.region]
        return sorted((row for row in rows if row.figures and row.figures.total), key=_rank)


def comparison_for(history: History, settings: PriceSettings) -> Comparison:
    """Return the one comparison that all reports on these runs share, since they have the same options."""
    return history.runs.remembered((Comparison, settings.scenario.starts), lambda: Comparison(history, settings))


def _cost(figures: Figures) -> float:
    """Round it, so that regions with the same prices stay in their order."""
    return float(f"{figures.per_year or figures.total:.9g}")


def _rank(row: RegionRow) -> tuple[float, float]:
    """Of those that cannot run it all, the one that runs most comes first, since its figure means most."""
    if not row.figures:
        return 2, 0
    return 0 if row.may_be_cheapest else round(row.figures.unfit_share, 2), _cost(row.figures)


def _are_alike(first: Region, second: Region) -> bool:
    return first.prices.provider is second.prices.provider and first.families == second.families


def _leaders(ranked: Sequence[Region]) -> list[Region]:
    """Pick those that the quick figures cannot tell apart. Between regions that are alike, they can."""
    leaders: list[Region] = []
    for region in ranked:
        is_close = _cost(region.quickly) <= _CLOSE * _cost(ranked[0].quickly)
        if is_close and not any(_are_alike(region, leader) for leader in leaders):
            leaders.append(region)
    return leaders[:_MOST_LEADERS]
