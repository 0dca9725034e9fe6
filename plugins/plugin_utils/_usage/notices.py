"""What the reader must know before passing the charges on."""

from collections.abc import Iterator

from .._common.formatting import counted, first_few, instant
from .._common.units import DAY
from .._jobs.database import Row
from .._jobs.history import History
from .._jobs.pseudonyms import disguise_of
from .charges.rates import Tariff

_PROJECTS_NAMED = 10


def coverage_notices(history: History) -> Iterator[str]:
    """Say where the logs may lack jobs of the period."""
    runs = history.runs
    if not history.records.used:
        yield "No job ran in the period. Check the period, the filters and the logs."
        return
    ((first_start, last_end),) = runs.db.rows("select min(started), max(ended) from runs")
    disguise = disguise_of(runs.db)
    first_start, last_end = disguise.start(first_start) or 0, disguise.end(last_end) or 0
    start, end = runs.selection.start, runs.selection.end
    if start is not None and first_start > start + DAY:
        yield f"The logs begin only at {instant(first_start)} UTC, so they may lack the first jobs of the period."
    if end is not None and last_end < end - DAY:
        yield f"The logs end at {instant(last_end)} UTC, so they may lack the last jobs of the period."


def charge_notices(history: History, tariff: Tariff | None, unmapped: list[Row]) -> Iterator[str]:
    """Say what is still to be charged, what has no department, and what was held for free."""
    runs = history.runs
    if history.records.skipped["unfinished"]:
        yield (
            f"{counted(history.records.skipped['unfinished'], 'job')} had not finished at the export, and a job counts "
            "only once it has. If any ran in the period, export again later, before you pass the charges on."
        )
    if unmapped:
        names = first_few([row["project"] or "(not given)" for row in unmapped], _PROJECTS_NAMED)
        yield (
            f"The row (unmapped) holds {counted(len(unmapped), 'project')} with no department: {names}. "
            "Add them to the table in departments."
        )
    if tariff is None:
        return
    ((with_gpus, without_memory),) = runs.db.rows(
        f"select count(*) filter (gpus > 0), count(*) filter (requested_memory_bytes is null) from {runs.table}"
    )
    if with_gpus and not tariff.rates["gpu"]:
        yield f"The GPUs of {counted(with_gpus, 'run')} are free of charge. To charge them, set gpu_hour in rates."
    if without_memory and tariff.rates["gib"]:
        yield f"The logs give no memory request for {counted(without_memory, 'run')}, whose memory is not charged."
