"""The log of Slurm's jobcomp/filetxt plugin, turned into the rows that sacct would print."""

import re
from collections.abc import Iterator

from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces, head_lines
from ..times import TimeFields, with_plain_times
from .queries import sacct_reading

# Every version begins so. Nothing is quoted, and a job's name may hold blanks and equals signs.
_RECORD = re.compile(
    r"\s*JobId=(?P<JobId>\d+) UserId=(?P<User>[^(=]*)\S* (?:GroupId=(?P<Group>[^(]*)\S* )?Name=(?P<Name>.*) "
    r"JobState=(?P<JobState>\S+) Partition=(?P<Partition>\S*) (?P<rest>TimeLimit=\S* StartTime=.*)"
)
# An editor or a spreadsheet may have put blanks around the commas of Tres, or another separator in their place.
_TRES_SEPARATOR = re.compile(r"\s*[,;\t]\s*(?=[a-z][\w/:.-]*=)")
_COLUMN_OF_KEY = {
    "SubmitTime": "submit",
    "EligibleTime": "eligible",
    "StartTime": "start",
    "EndTime": "end",
    "JobId": "jobid",
    "Cluster": "cluster",
    "Name": "jobname",
    "User": "user",
    "Account": "account",
    "Group": "group",
    "Partition": "partition",
    "QOS": "qos",
    "JobState": "state",
    "ExitCode": "exitcode",
    "NodeCnt": "nnodes",
    "ProcCnt": "ncpus",
    "NodeList": "nodelist",
    "TimeLimit": "timelimitraw",
    "Tres": "reqtres",
    "Gres": "reqgres",
}
_TIMES = TimeFields(instants=range(4), sampled=True)
_KEYS_OF_SOME_JOBS = {"ArrayJobId", "ArrayTaskId", "HetJobId", "HetJobOffset", "PackJobId", "PackJobOffset"}


def recognises(head: str) -> bool:
    """Look for a line with a record's first keys."""
    return any(_RECORD.match(line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a run from each line. The times are local."""
    pieces = with_plain_times(source, lambda: as_pieces(_records(source)), _TIMES, options.date_order)
    return sacct_reading(list(_COLUMN_OF_KEY.values()), source.timezone, pieces)


def _records(source: Source) -> Iterator[Record | Rejected]:
    earlier_keys: set[str] = set()
    for chunk in source.chunks():
        for line_number, line in chunk.numbered_lines():
            if not line.strip() or line.startswith(b"#"):
                continue
            values = _values(line.decode())
            is_unended = source.lacks_last_line_end and line_number == chunk.line_numbers[-1]
            if not values:
                yield Rejected(line_number, "it is not a line of a job completion log", line)
            elif is_unended and earlier_keys - _KEYS_OF_SOME_JOBS - values.keys():
                yield Rejected(line_number, "the file is cut off in its last record", line)
            elif "ProcCnt" not in values:
                yield Rejected(line_number, "it has no ProcCnt, so the job's size is unknown", line)
            else:
                earlier_keys = set(values)
                _warn_of_missing_keys(source, values)
                yield Record(line_number, as_fields(_in_sacct_words(values), _COLUMN_OF_KEY))


def _values(line: str) -> dict[str, str]:
    record = _RECORD.match(line)
    if not record:
        return {}
    # Of the later values only WorkDir is free text. The keys that follow it override any that it seems to hold.
    before, _, after = record["rest"].partition(" WorkDir=")
    if ", " in after or " ," in after or ";" in after or "\t" in after:
        after = _TRES_SEPARATOR.sub(",", after)
    pairs = [word.split("=", 1) for word in f"{after} {before}".split() if "=" in word]
    return dict(pairs) | record.groupdict("")


def _warn_of_missing_keys(source: Source, values: dict[str, str]) -> None:
    if "Tres" in values:
        return
    lacks = "no memory requests, so a job that needs much is priced too low"
    if "Gres" not in values:
        lacks += ", and no GPUs, so any GPU job is priced as a CPU job"
    source.warn(f"{source}: this version of the job completion log has {lacks}. If you can, export with sacct.")


def _in_sacct_words(values: dict[str, str]) -> dict[str, str]:
    for key in ("SubmitTime", "EligibleTime", "Cluster", "Account"):
        if values.get(key) == "unknown":
            values[key] = ""
    if "ArrayTaskId" in values and "ArrayJobId" in values:
        values["JobId"] = f"{values['ArrayJobId']}_{values['ArrayTaskId']}"
    for prefix in ("HetJob", "PackJob"):
        if f"{prefix}Id" in values and f"{prefix}Offset" in values:
            values["JobId"] = f"{values[f'{prefix}Id']}+{values[f'{prefix}Offset']}"
    if values["JobState"] == "PENDING":  # A run is logged after its job has gone back to the queue.
        values["JobState"] = "REQUEUED"
    if values.get("NodeList") in ("(null)", ""):
        values["NodeList"] = "None assigned"
    if values.get("Gres"):  # It is the value of --gres.
        values["Gres"] = f"PER_NODE:{values['Gres']}"
    return values
