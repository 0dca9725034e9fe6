"""HTCondor's job ads: history files, per-job files, and condor_history's -long and -json."""

import re
from collections.abc import Iterator

from ..sources import Source
from .base import Reading, ReadOptions, Rejected, as_pieces, named_fields
from .json_stream import as_fields, is_json, json_records

_ATTRIBUTES = (
    *("clusterid", "procid", "globaljobid", "owner", "acctgroup", "projectname", "jobbatchname", "cmd", "jobstatus"),
    *("jobuniverse", "exitcode", "exitbysignal", "qdate", "jobstartdate", "jobcurrentstartdate", "completiondate"),
    *("enteredcurrentstatus", "remotewallclocktime", "numjobstarts", "cpusprovisioned", "requestcpus", "maxhosts"),
    *("gpusprovisioned", "requestgpus", "memoryprovisioned", "requestmemory", "memoryusage", "residentsetsize"),
    *("remoteusercpu", "remotesyscpu", "cumulativeremoteusercpu", "cumulativeremotesyscpu"),
)
_WANTED = {name.encode(): name for name in _ATTRIBUTES}
_Record = tuple[int, list[str]] | Rejected
_QUERY = f"""
    select position, owner as user, coalesce(nullif(acctgroup, ''), projectname) as project,
        clusterid || '.' || procid as id, split_part(globaljobid, '#', 1) as cluster,
        coalesce(nullif(jobbatchname, ''), split_part(cmd, '/', -1)) as name,
        number(qdate) as submitted,
        coalesce(positive(number(jobstartdate)), positive(number(jobcurrentstartdate))) as started,
        coalesce(positive(number(completiondate)), number(enteredcurrentstatus)) as ended,
        coalesce(number(remotewallclocktime), ended - number(jobcurrentstartdate)) as run_seconds,
        -- In the parallel universe each host gets what the ad asks for.
        case when jobuniverse = '11' then coalesce(number(maxhosts), 1) else 1 end as nodes,
        coalesce(number(cpusprovisioned), number(requestcpus), case when requestcpus = '' then 1 end) * nodes as cores,
        coalesce(number(gpusprovisioned), number(requestgpus)) * nodes as gpus,
        coalesce(number(memoryprovisioned), number(requestmemory)) * 1048576 * nodes as requested_memory_bytes,
        coalesce(number(memoryusage) * 1048576, number(residentsetsize) * 1024) * nodes as peak_memory_bytes,
        -- The wall time covers every attempt, so CPU time counts only if it does too.
        coalesce(
            number(cumulativeremoteusercpu) + coalesce(number(cumulativeremotesyscpu), 0),
            case when coalesce(number(numjobstarts), 1) <= 1
                then number(remoteusercpu) + coalesce(number(remotesyscpu), 0) end
        ) as cpu_seconds,
        case
            when jobstatus = '3' then 'CANCELLED'
            when exitcode not in ('', '0') or lower(exitbysignal) = 'true' then 'FAILED'
            else 'COMPLETED'
        end as state,
        case
            when jobstatus not in ('3', '4') then 'unfinished'
            when started is null then 'never_started'
            when jobuniverse in ('7', '12') then 'other_event'  -- These run on the access point, in no slot.
            else 'run'
        end as kind,
        case
            when number(clusterid) + number(procid) + number(jobstatus) is null
                then 'the ad lacks ClusterId, ProcId or JobStatus'
            when kind = 'run' and cores is null then 'RequestCpus is an expression, and there is no CpusProvisioned'
        end as problem
    from ({named_fields(_ATTRIBUTES, _ATTRIBUTES)})
"""


def recognises(head: str) -> bool:
    form = r'"{}"\s*:' if is_json(head) else r"^{} *= "
    return all(re.search(form.format(name), head, re.IGNORECASE | re.MULTILINE) for name in ("ProcId", "JobStatus"))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    return Reading(_QUERY, as_pieces(_json_ads(source) if is_json(head) else _text_ads(source)))


def _json_ads(source: Source) -> Iterator[_Record]:
    for line, ad in json_records(source):
        lowered = {name.lower(): value for name, value in ad.items()} if isinstance(ad, dict) else {}
        yield line, as_fields(lowered, _ATTRIBUTES)


def _text_ads(source: Source) -> Iterator[_Record]:
    """A blank line or a banner ends an ad. Of a repeated name, the last counts."""
    ad: dict[str, str] = {}
    first_line, has_banners = 0, False
    for chunk in source.chunks():
        for number, line in zip(chunk.line_numbers, chunk.text.split(b"\n"), strict=False):
            name, equals, value = line.partition(b"=")
            if equals and not line.startswith(b"***"):
                first_line = first_line or number
                if wanted := _WANTED.get(name.strip().lower()):
                    text = value.strip().decode()
                    ad[wanted] = "" if text == "undefined" else text.removeprefix('"').removesuffix('"')
            elif line.startswith(b"***") or not line.strip():
                if first_line:
                    has_banners = line.startswith(b"***")
                    yield first_line, [ad.get(name, "") for name in _ATTRIBUTES]
                ad, first_line = {}, 0
            elif not first_line and not line.startswith(b"#"):
                yield Rejected(number, "it is not part of a job ad", line)
    if first_line and has_banners:
        yield Rejected(first_line, "the last ad is cut off before its banner", b"")
    elif first_line:
        yield first_line, [ad.get(name, "") for name in _ATTRIBUTES]
