"""HTCondor's job ads: history files, per-job files, and condor_history's -long and -json."""

import re
from collections.abc import Iterator

from ..sources import Source
from .base import Reading, ReadOptions, Record, Rejected, as_pieces, named_fields
from .json_records import is_json, json_records
from .log_ends import record_chunks

# HTCondor and DuckDB both ignore the case of names.
_ATTRIBUTES = """
    ClusterId ProcId GlobalJobId Owner AcctGroup ProjectName JobBatchName Cmd JobStatus JobUniverse ExitCode
    ExitBySignal QDate JobStartDate JobCurrentStartDate CompletionDate EnteredCurrentStatus RemoteWallClockTime
    NumJobStarts CpusProvisioned RequestCpus MaxHosts GPUsProvisioned RequestGPUs MemoryProvisioned RequestMemory
    MemoryUsage ResidentSetSize RemoteUserCpu RemoteSysCpu CumulativeRemoteUserCpu CumulativeRemoteSysCpu
    CumulativeSuspensionTime ExitSignal LastRemoteHost AllRemoteHosts AssignedGPUs GPUsAverageUsage GPUs_DeviceName
    MachineAttrGPUs_DeviceName0 MachineAttrCUDADeviceName0 AccountingGroup
""".lower().split()
_INDEXES = {name: index for index, name in enumerate(_ATTRIBUTES)}
_INDEXES_BY_BYTES = {name.encode(): index for name, index in _INDEXES.items()}
# Every ad of a history has these, and condor_history -long prints them near an ad's end.
_LATE_INDEXES = (_INDEXES["remotewallclocktime"], _INDEXES["requestcpus"], _INDEXES["requestmemory"])
_BANNER = b"***"
_RECORD_LIKE = r"^\s*\w+ *= *\S"

# An absent attribute is empty, and one that is an expression is no number.
_QUERY = f"""
    select position, Owner as user,
        -- AccountingGroup is a group, a dot and a user, or else a user alone.
        first_named(
            [AcctGroup, ProjectName, regexp_extract(AccountingGroup, '^(.+)[.]', 1)], ['<none>', 'undefined']
        ) as project,
        ClusterId || '.' || ProcId as id,
        split_part(GlobalJobId, '#', 1) as cluster,  -- the access point
        coalesce(nullif(JobBatchName, ''), split_part(Cmd, '/', -1)) as name,
        epoch_seconds(number(QDate)) as submitted,
        epoch_seconds(positive(number(JobCurrentStartDate))) as last_started,
        coalesce(epoch_seconds(positive(number(JobStartDate))), last_started) as started,
        epoch_seconds(coalesce(positive(number(CompletionDate)), number(EnteredCurrentStatus))) as ended,
        coalesce(number(RemoteWallClockTime), ended - last_started) as held_seconds,
        coalesce(positive(number(CumulativeSuspensionTime)), 0) as suspended_seconds,
        held_seconds - case when suspended_seconds <= held_seconds then suspended_seconds else 0 end as run_seconds,
        -- In the parallel universe, 11, each host gets what the ad asks for.
        case when JobUniverse = '11' then coalesce(number(MaxHosts), 1) else 1 end as nodes,
        coalesce(number(CpusProvisioned), number(RequestCpus), case when RequestCpus = '' then 1 end) * nodes as cores,
        coalesce(
            number(GPUsProvisioned), len(string_split(nullif(AssignedGPUs, ''), ',')), number(RequestGPUs)
        ) as gpus_per_node,
        gpus_per_node * nodes as gpus,
        -- An ad has the model only if the site or the user has HTCondor copy it from the machine's.
        case when gpus > 0 then coalesce(
            nullif(MachineAttrGPUs_DeviceName0, ''), nullif(MachineAttrCUDADeviceName0, ''), GPUs_DeviceName
        ) end as gpu_model,
        number(GPUsAverageUsage) / positive(gpus_per_node) as gpu_utilization,  -- Two busy GPUs have a usage of 2.
        -- A slot's name is such as slot1_2@host.
        array_to_string(list_sort(list_distinct([
            split_part(slot, '@', -1)
            for slot in string_split(coalesce(nullif(AllRemoteHosts, ''), LastRemoteHost), ',')
        ])), ',') as node_list,
        case when lower(ExitBySignal) = 'true' then 128 + number(ExitSignal) else number(ExitCode) end as exit_code,
        case
            when gpus is null and RequestGPUs <> ''
                then 'RequestGPUs is an expression, so no GPU is counted. Export GPUsProvisioned or AssignedGPUs too'
            when suspended_seconds > held_seconds
                then 'CumulativeSuspensionTime is longer than the run, so it is ignored. Check the ad'
        end as doubt,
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
    return Reading(_QUERY, as_pieces(_text_ads(source, head)))


def _json_ads(source: Source) -> Iterator[Record]:
    for line_number, ad in json_records(source):
        fields = [""] * len(_ATTRIBUTES)
        if isinstance(ad, dict):
            for name, value in ad.items():
                index = _INDEXES.get(name.lower())
                if index is None or value is None:
                    continue
                fields[index] = str(value)
                if type(value) is float:  # A program that saved the ads again may have written 4 as 4.0.
                    fields[index] = fields[index].removesuffix(".0")
        yield Record(line_number, fields)


def _text_ads(source: Source, head: str) -> Iterator[Record | Rejected]:
    """Read the ads, each of which ends at a blank line or a banner. Of a repeated name, the last counts."""
    ad = None
    previous_ad = None
    has_banners = False
    for chunk in record_chunks(source, head, _RECORD_LIKE):
        for line_number, line in chunk.numbered_lines():
            name, equals, value = line.partition(b"=")
            is_banner = line.startswith(_BANNER)
            if equals and not is_banner:
                ad = ad or Record(line_number, [""] * len(_ATTRIBUTES))
                index = _INDEXES_BY_BYTES.get(name.strip().lower())
                if index is not None:
                    ad.fields[index] = _unquoted(value)
            elif is_banner or not line.strip():
                if ad:
                    has_banners = is_banner
                    previous_ad = ad
                    yield ad
                ad = None
            elif not ad and not line.startswith(b"#"):
                yield Rejected(line_number, "it is not part of a job ad", line)
    if ad and (has_banners or _lacks_its_end(ad, previous_ad)):
        yield Rejected(ad.line, "the last ad is cut off", b"")
    elif ad:
        yield ad


def _lacks_its_end(ad: Record, previous_ad: Record | None) -> bool:
    if previous_ad is None:
        return False
    return any(previous_ad.fields[index] and not ad.fields[index] for index in _LATE_INDEXES)


def _unquoted(value: bytes) -> str:
    text = value.strip().decode()
    if text == "undefined":
        return ""
    return text.removeprefix('"').removesuffix('"')
