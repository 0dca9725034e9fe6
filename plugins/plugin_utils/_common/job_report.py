"""What the folders of the three job reports share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .errors import InsightError
from .files import OutputFolder

_SUMMARY = "summary.json"


@contextmanager
def job_report(name: str, options: Mapping[str, Any], check_mode: bool) -> Iterator[OutputFolder]:
    """Give the folder `dest`. The report's files appear there together when the block has ended well."""
    output = OutputFolder.for_options(options, check_mode)
    store = options["store"] and Path(options["store"]).expanduser().resolve()
    if options["pseudonymize"] and store and store.is_relative_to(output.path.resolve()):
        raise InsightError(
            f"{store}: the store holds real names, and lies inside dest, so it would be passed on with the "
            "pseudonymized report. Give that report a folder of its own."
        )
    with output.report(name, options["pseudonymize"]):
        yield output


def write_summary(output: OutputFolder, result: dict[str, Any], with_paths: bool = True) -> dict[str, Any]:
    """Write the last file of a report, and return the result with its `files`."""
    draft = output.draft
    draft.report = replace(draft.report, has_no_jobs=not result["records"]["used"])
    files = sorted([*output.files, str(output.path / _SUMMARY)])
    listed = files
    if draft.report.pseudonymized or not with_paths:  # A folder's name may be a user's.
        listed = [Path(path).name for path in files]
    output.write_json(_SUMMARY, result | {"files": listed})
    return result | {"files": files}
