"""The energy of runs: as the log measured it, or else from the watts of the nodes that they could have run on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._jobs.database import Database, quoted
from .._site.cluster import NodeGroup
from .._site.model import Site

_JOULES_IN_A_KWH = 3.6e6
_MEASURED_JOULES = "energy_joules * coalesce(seconds / nullif(run_seconds, 0), 1)"


@dataclass(frozen=True)
class Power:
    """What the site has said of its nodes, its cooling and its grid."""

    groups: Sequence[NodeGroup] = ()
    pue: float | None = None
    kg_co2e_per_kwh: float | None = None

    def sums(self, db: Database) -> str:
        """Make the SQL that adds up the energy of runs. A run that has none known adds nothing."""
        joules = f"coalesce({_MEASURED_JOULES}, {self._watts(db)} * seconds)"
        to_kwh = f"{(self.pue or 1) / _JOULES_IN_A_KWH!r}::double"
        to_kg = "null::double" if self.kg_co2e_per_kwh is None else f"{self.kg_co2e_per_kwh!r}::double"
        return f"""
            total({joules}) * {to_kwh} as kwh,
            total({_MEASURED_JOULES}) * {to_kwh} as measured_kwh,
            total({joules}) * {to_kwh} * {to_kg} as kg_co2e,
            total(case when {joules} is not null then cores * seconds end) as core_seconds_with_energy
        """

    def _watts(self, db: Database) -> str:
        """Give a run the share of its nodes that it held of their cores or of their GPUs, whichever is larger."""
        if all(group.watts is None for group in self.groups):
            return "null::double"
        cases = ["when false then null::double"]
        for queue, has_gpus in db.rows("select distinct coalesce(queue, ''), held_gpus > 0 from runs_in_units"):
            taking = [group for group in self.groups if group.takes(queue)]
            groups = [group for group in taking if bool(group.gpus) == has_gpus] or ([] if has_gpus else taking)
            groups = [group for group in groups if group.nodes] or groups  # One with no nodes is only on offer.
            if not groups or any(group.watts is None for group in groups):
                continue
            watts, cores, gpus = (
                sum(max(group.nodes, 1) * getattr(group, name) for group in groups)
                for name in ("watts", "cores", "gpus")
            )
            share = f"greatest(cores / {cores}, held_gpus / nullif({gpus}, 0))"
            cases.append(
                f"when coalesce(queue, '') = {quoted(queue)} and (held_gpus > 0) = {has_gpus} then {share} * {watts}"
            )
        return f"(case {' '.join(cases)} end)"


def power_from(options: Mapping[str, Any], site: Site) -> Power:
    """Take the watts from `node_groups`, and the rest from `site`."""
    groups = site.node_groups.groups if site.node_groups else ()
    return Power(groups, options["site"]["pue"], options["site"]["kg_co2e_per_kwh"])
