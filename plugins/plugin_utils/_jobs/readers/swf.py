"""The Standard Workload Format, version 2.2. In it -1 means unknown.

Published logs bend the format in ways that only their first rows show.
"""

import re
from collections.abc import Iterable, Iterator
from statistics import median_low

from ..._common.errors import InsightError
from ..sources import Chunk, Source
from .base import Reading, ReadOptions, head_lines
from .log_ends import record_chunks

_YEAR_1980 = 315532800
_YEAR_2000 = 946684800
_YEAR_SECONDS = 366 * 86400
_FIELDS = 18
_SUBMIT_TIME, _REQUESTED_MEMORY, _STATUS = 1, 9, 10  # indexes in a row, counted from 0
_IMPOSSIBLE_KB_PER_CORE = 128 * 2**20
_ROWS_THAT_CANNOT_ALL_FAIL = 500
_HEADER_LINE = re.compile(r"^\s*; *(Version|UnixStartTime|MaxProcs|MaxNodes):", re.MULTILINE)
_START_TIME = r"(?i:UnixStartTime):\s*(\d{9,10})\b"
_ROW = re.compile(r"\s*(?:-?(?:\d+\.?\d*|\.\d+)\s+){17}-?[\d.]+(?!\S)")
# The format has no field for these, so logs say them in notes, such as "64 cores per node" or "CoresPerNode: 64".
_CORES_OF_NODE = re.compile(
    r"cores?[ _]?(?:per|/)[ _]?(?:node|proc\w*) *[:=] *(\d{1,4})\b"
    r"|(?<![\d,.])(\d{1,4})[ -]cores?(?: (?:per|a|each|in each|on each) |/| )(?:compute )?node"
    r"|nodes?,? (?:each )?(?:has|have|with|of) (\d{1,4}) cores(?! (?:per|a|in each|on each) (?:socket|cpu|proc))",
    re.IGNORECASE,
)
_COUNTS_NODES = re.compile(
    r"\b(?:processors?|procs|sizes?|allocations?)\b[^.\n]{0,40}"
    r"\b(?:are|is|counts?|means?|in) (?:whole |the number of )?nodes",
    re.IGNORECASE,
)
_RECORD_LIKE = r"^\s*(?:;|-?\d\S*\s+-?\d)"

_NAMED_FIELDS = r"""
    with split as (
        select position, split_words(text) as fields
        from lines where not regexp_matches(text, '^\s*([;#]|$)')
    ),
    parsed as (select *, try_cast(fields[:18] as double[]) as numbers from split)
    select position, fields, numbers,
        fields[1] as job_number,
        numbers[2] as submit_time,  -- seconds from the start of the log
        numbers[3] as wait_time,
        numbers[4] as run_time,
        numbers[5] as allocated_processors,
        numbers[6] as average_cpu_time,  -- for each processor
        numbers[7] as used_memory,  -- KB for each processor
        numbers[8] as requested_processors,
        numbers[9] as requested_time,
        numbers[10] as requested_memory,  -- KB for each processor
        numbers[11] as status,
        case when numbers[12] >= 0 then fields[12] end as user_id,
        case when numbers[13] >= 0 then fields[13] end as group_id,
        case when numbers[14] >= 0 then fields[14] end as executable_number,
        case when numbers[15] >= 0 then fields[15] end as queue_number
    from parsed
"""

_STANDARD_USE = """
    average_cpu_time * cores as cpu_seconds,
    used_memory * 1024 * processors as peak_memory_bytes,
    requested_memory * 1024 * processors as requested_memory_bytes
"""
_STATE = "case status when 1 then 'COMPLETED' when 0 then 'FAILED' when 5 then 'CANCELLED' end"
# The logs of the Alea simulator add each processor's node, as in {7,7,8,8}, and then the queue's name.
_ALEA_COLUMNS = """
    case when fields[19] like '{%}' then list_sort(list_distinct(string_split(fields[19][2:-2], ','))) end as hosts,
    len(hosts) as nodes,
    array_to_string(hosts, ',') as node_list,
    coalesce(case when hosts is not null then fields[20] end, queue_number) as queue
"""


def recognises(head: str) -> bool:
    """Look for the header, or for a line that starts with 18 numbers."""
    if _HEADER_LINE.search(head):
        return True
    return any(_ROW.match(line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each line."""
    rows = [line.split() for line in head.split("\n", 2000)[:2000] if _ROW.match(line)]
    size, is_node = _processor_size(source, head, options)
    cores_per_processor = size or 1
    placement = f"queue_number as queue, case when {is_node} then processors end as nodes"
    # In a log with no extra columns, a longer row is a damaged one.
    has_usual_length = f"len(fields) = {_FIELDS}"
    if rows and median_low(map(len, rows)) > _FIELDS:
        placement = _ALEA_COLUMNS
        has_usual_length = f"len(fields) < {median_low(map(len, rows)) + _FIELDS - 1}"
    query = f"""
        select position, job_number as id, user_id as user, group_id as project, executable_number as name,
            coalesce(positive(allocated_processors), positive(requested_processors)) as processors,
            processors * {cores_per_processor} as cores,
            {placement},
            processors * {int(size is None)} as unsized_nodes,
            {_start_of_log(source, head, rows)} + submit_time as arrival,
            -- With no wait, the job is taken to start as it arrives, and its wait stays unknown.
            case when wait_time >= 0 then floor(arrival) end as submitted,
            floor(arrival + greatest(wait_time, 0)) as started,
            run_time as run_seconds,
            requested_time as requested_seconds,
            {_use_columns(source, rows, cores_per_processor)},
            {_state(source, rows)} as state,
            case
                when status in (2, 3, 4) then 'step'  -- parts of a run that a summary row repeats
                when run_time < 0 or cores is null then 'never_started'
            end as skip_reason,
            case
                when list_count(numbers) < {_FIELDS} or not {has_usual_length} then 'it is not 18 numbers'
                when submit_time < 0 then 'its submit time is unknown'
            end as problem
        from ({_NAMED_FIELDS})
    """
    return Reading(query, _with_one_start(source, record_chunks(source, head, _RECORD_LIKE)))


def _processor_size(source: Source, head: str, options: ReadOptions) -> tuple[int | None, bool]:
    """Return the cores of the log's "processor", if they are known, and whether that is a whole node of several."""
    comments = re.findall(r"^[ \t]*;(.{0,1000})", head, re.MULTILINE)
    header = "\n".join(" ".join(comment.split()) for comment in comments)
    nodes, processors, cores = (_stated(header, name) for name in ("MaxNodes", "MaxProcs", "MaxCores"))
    is_node = bool(_COUNTS_NODES.search(header)) or 0 < nodes >= processors
    if options.cores_per_processor:
        return options.cores_per_processor, options.cores_per_processor > 1 and (is_node or not nodes)
    if not is_node:
        return 1, False
    sizes = {int("".join(groups)) for groups in _CORES_OF_NODE.findall(header)} - {0}
    if 0 < nodes < max(cores, processors):
        sizes = {round(max(cores, processors) / nodes)}
    if len(sizes) == 1:
        (size,) = sizes
        if size > 1:
            source.warn(
                f"{source}: by its header, the log counts nodes of {size} cores, and it is read so. "
                "If that is wrong, set cores_per_processor."
            )
        return size, size > 1
    source.warn(
        f"{source}: by its header, the log counts whole nodes. Each is read as one core, so core time and prices may "
        "be far too low. Set cores_per_processor to the cores of a node, or to 1 if that is right."
    )
    return None, False


def _stated(header: str, name: str) -> int:
    """Return a count that the header states, or 0."""
    stated = re.search(rf"^\s*{name}\s*:\s*(\d[\d,]{{0,11}})", header, re.MULTILINE | re.IGNORECASE)
    return int(stated[1].replace(",", "")) if stated else 0


def _column(rows: list[list[str]], index: int) -> list[float]:
    """List the known values of one field."""
    values = [float(row[index]) for row in rows]
    return [value for value in values if value >= 0]


def _start_of_log(source: Source, head: str, rows: list[list[str]]) -> int:
    stated = re.search(_START_TIME, head)
    first_submit = min(_column(rows, _SUBMIT_TIME), default=0)
    lowest_epoch = _YEAR_1980
    if stated:
        lowest_epoch = max(_YEAR_1980, int(stated[1]) - _YEAR_SECONDS)
    if first_submit >= lowest_epoch:  # The submit times are epoch seconds already.
        return 0
    if stated:
        return int(stated[1])
    source.warnings.append(
        f"{source}: the header gives no date in UnixStartTime, so the log is taken to begin on 2000-01-01. "
        "Write a line such as '; UnixStartTime: 1717200000' to date it."
    )
    return _YEAR_2000


def _use_columns(source: Source, rows: list[list[str]], cores_per_processor: int) -> str:
    requests = [request for request in _column(rows, _REQUESTED_MEMORY) if request]
    if not requests or median_low(requests) <= _IMPOSSIBLE_KB_PER_CORE * cores_per_processor:
        return _STANDARD_USE
    source.warnings.append(
        f"{source}: read as KB for each processor, as the format says, most memory requests would be over 128 GiB "
        "for each. They are taken as bytes for the whole job, and the CPU time and memory used as unknown. "
        "If that is wrong, convert field 10 to KB for each processor."
    )
    return "requested_memory as requested_memory_bytes"


def _state(source: Source, rows: list[list[str]]) -> str:
    if len(rows) < _ROWS_THAT_CANNOT_ALL_FAIL or any(float(row[_STATUS]) for row in rows):
        return _STATE
    source.warnings.append(
        f"{source}: the first {len(rows):,} jobs all have the status 0, so it is taken as unknown and not as failed."
    )
    return f"nullif({_STATE}, 'FAILED')"


def _with_one_start(source: Source, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Pass on the chunks, and refuse a second UnixStartTime. Logs that were joined count from different starts."""
    first_start = None
    for chunk in chunks:
        if b";" in chunk.text:
            for stated in re.finditer(_START_TIME.encode(), chunk.text):
                first_start = first_start or stated[1]
                if stated[1] != first_start:
                    line_number = chunk.line_numbers[chunk.text.count(b"\n", 0, stated.start())]
                    raise InsightError(
                        f"{source}, line {line_number}: a second UnixStartTime begins another log. "
                        "Give each log as a file of its own."
                    )
        yield chunk
