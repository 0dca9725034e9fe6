"""HTCondor's job ads: history files, per-job files, and condor_history's -long and -json."""

import re
from collections.abc import Iterator

from ..sources import Source
from .base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces, named_fields
from .json_records import is_json, json_records

# HTCondor and DuckDB both ignore the case of names.
_ATTRIBUTES = """
    ClusterId ProcId GlobalJobId Owner AcctGroup ProjectName JobBatchName Cmd JobStatus JobUniverse ExitCode
    ExitBySignal QDate JobStartDate JobCurrentStartDate CompletionDate EnteredCurrentStatus RemoteWallClockTime
    NumJobStarts CpusProvisioned RequestCpus MaxHosts GPUsProvisioned RequestGPUs MemoryProvisioned RequestMemory
    MemoryUsage ResidentSetSize RemoteUserCpu RemoteSysCpu CumulativeRemoteUserCpu CumulativeRemoteSysCpu
""".lower().split()
_ATTRIBUTE_BY_BYTES = {name.encode(): name for name in _ATTRIBUTES}
_BANNER = b"***"

# An absent attribute is empty, and one that is an expression is no number.
_QUERY = f"""
    select position, Owner as user,
        coalesce(nullif(AcctGroup, ''), ProjectName) as project,
        ClusterId || '.' || ProcId as id,
        split_part(GlobalJobId, '#', 1) as cluster,  -- the access point
        coalesce(nullif(JobBatchName, ''), split_part(Cmd, '/', -1)) as name,
        number(QDate) as submitted,
        coalesce(positive(number(JobStartDate)), positive(number(JobCurrentStartDate))) as started,
        coalesce(positive(number(CompletionDate)), number(EnteredCurrentStatus)) as ended,
        coalesce(number(RemoteWallClockTime), ended - number(JobCurrentStartDate)) as run_seconds,
        -- In the parallel universe, 11, each host gets what the ad asks for.
        case when JobUniverse = '11' then coalesce(number(MaxHosts), 1) else 1 end as nodes,
        coalesce(number(CpusProvisioned), number(RequestCpus), case when RequestCpus = '' then 1 end) * nodes as cores,
        coalesce(number(GPUsProvisioned), number(RequestGPUs)) * nodes as gpus,
        coalesce(number(MemoryProvisioned), number(RequestMemory)) * 1048576 * nodes as requested_memory_bytes,
        coalesce(number(MemoryUsage) * 1048576, number(ResidentSetSize) * 1024) * nodes as peak_memory_bytes,
        -- The wall time covers every attempt, so CPU time counts only if it does too.
        coalesce(
            number(CumulativeRemoteUserCpu) + coalesce(number(CumulativeRemoteSysCpu), 0),
            case when coalesce(number(NumJobStarts), 1) <= 1
                then number(RemoteUserCpu) + coalesce(number(RemoteSysCpu), 0) end
        ) as cpu_seconds,
        -- A JobStatus of 3 is removed, and 4 is completed.
        case
            when JobStatus = '3' then 'CANCELLED'
            when ExitCode not in ('', '0') or lower(ExitBySignal) = 'true' then 'FAILED'
            else 'COMPLETED'
        end as state,
        case
            when JobStatus not in ('3', '4') then 'unfinished'
            when started is null then 'never_started'
            -- The scheduler and local universes run on the access point, in no slot.
            when JobUniverse in ('7', '12') then 'other_event'
        end as skip_reason,
        case
            when number(ClusterId) + number(ProcId) + number(JobStatus) is null
                then 'the ad lacks ClusterId, ProcId or JobStatus'
            when skip_reason is null and cores is null
                then 'RequestCpus is an expression, and there is no CpusProvisioned'
        end as problem
    from ({named_fields(_ATTRIBUTES, _ATTRIBUTES)})
"""


def recognises(head: str) -> bool:
    """Look for two attributes that every job ad has."""
    form = r"^{} *= "
    if is_json(head):
        form = r'"{}"\s*:'
    return all(re.search(form.format(name), head, re.IGNORECASE | re.MULTILINE) for name in ("ProcId", "JobStatus"))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each ad."""
    if is_json(head):
        return Reading(_QUERY, as_pieces(_json_ads(source)))
    return Reading(_QUERY, as_pieces(_text_ads(source)))


def _json_ads(source: Source) -> Iterator[Record]:
    for line_number, value in json_records(source):
        ad = {}
        if isinstance(value, dict):
            ad = {name.lower(): item for name, item in value.items()}
        yield Record(line_number, as_fields(ad, _ATTRIBUTES))


def _text_ads(source: Source) -> Iterator[Record | Rejected]:
    """A blank line or a banner ends an ad. Of a repeated name, the last counts."""
    ad: dict[str, str] = {}
    first_line = 0  # It is 0 between ads.
    has_banners = False
    for line_number, line in source.numbered_lines():
        name, equals, value = line.partition(b"=")
        is_banner = line.startswith(_BANNER)
        if equals and not is_banner:
            first_line = first_line or line_number
            attribute = _ATTRIBUTE_BY_BYTES.get(name.strip().lower())
            if attribute:
                ad[attribute] = _unquoted(value)
        elif is_banner or not line.strip():
            if first_line:
                has_banners = is_banner
                yield Record(first_line, as_fields(ad, _ATTRIBUTES))
            ad = {}
            first_line = 0
        elif not first_line and not line.startswith(b"#"):
            yield Rejected(line_number, "it is not part of a job ad", line)
    if first_line and has_banners:
        yield Rejected(first_line, "the last ad is cut off before its banner", b"")
    elif first_line:
        yield Record(first_line, as_fields(ad, _ATTRIBUTES))


def _unquoted(value: bytes) -> str:
    text = value.strip().decode()
    if text == "undefined":
        return ""
    return text.removeprefix('"').removesuffix('"')
