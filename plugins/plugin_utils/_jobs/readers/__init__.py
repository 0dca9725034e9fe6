"""The log formats, and how a file's format is recognised."""

from ..._common.errors import InsightError
from ..sources import Source
from . import accelerator, gridengine, htcondor, job_csv, job_json, lsf, pbs, pilot, slurm, slurm_json, swf
from .base import Reader, Reading, ReadOptions

# The first reader that recognises a file takes it, so the most particular come first.
READERS: list[tuple[str, Reader]] = [
    ("slurm", slurm_json),
    ("htcondor", htcondor),
    ("gridengine", gridengine),
    ("pilot", pilot),
    ("json", job_json),
    ("csv", job_csv),
    ("lsf", lsf),
    ("pbs", pbs),
    ("slurm", slurm),
    ("swf", swf),
    ("accelerator", accelerator),
]
FORMATS = sorted({name for name, _ in READERS})


def read(source: Source, options: ReadOptions) -> Reading | None:
    """None for an empty file, which is noted among the source's warnings."""
    if source.database or source.path.is_dir():
        return pilot.read(source, "", options)
    head = source.head()
    if head.strip() in ("", "[]"):
        source.is_empty = True
        source.warnings.append(f"{source}: the file is empty. Check that its export covered a period with jobs.")
        return None
    candidates = [reader for name, reader in READERS if source.format in (name, "auto")]
    recognising = next((reader for reader in candidates if reader.recognises(head)), None)
    if recognising is None and source.format == "auto":
        is_archive = head.startswith("PK\x03\x04") or "ustar" in head[:270]
        raise InsightError(
            f"{source}: this is a tar or zip archive, or a workbook. Unpack it, or save it as CSV."
            if is_archive
            else f"{source}, line 1: this is not a job log of a known format ({', '.join(FORMATS)}). "
            "Leave it out of src, export it again with hpc.insight.job_export, or name its format."
        )
    return (recognising or candidates[-1]).read(source, head, options)
