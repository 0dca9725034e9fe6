"""Finds figures that Slurm writes in place of ones that it does not have. Only many runs together show them."""

from .._common.formatting import counted, printable
from .._common.units import GIB
from .database import Database

_MOST_NODE_BYTES = 4096 * GIB
_MOST_CORE_BYTES = 64 * GIB

# The request for each node that most of a partition's runs have, if none has more and it is very much for a core.
_LIKELY_NODE_SIZES = f"""
    select cluster, queue, unconfirmed_memory_bytes as bytes, count(*) as run_count, min(cores / nodes) as fewest_cores
    from runs where unconfirmed_memory_bytes > 0
    group by cluster, queue, bytes
    window queue_runs as (partition by cluster, queue)
    qualify bytes = max(bytes) over queue_runs and 2 * run_count >= sum(run_count) over queue_runs
        and bytes > {_MOST_CORE_BYTES} * fewest_cores
"""
_HAS_SIZE = """
    runs.cluster is not distinct from sizes.cluster and runs.queue is not distinct from sizes.queue
    and unconfirmed_memory_bytes = sizes.bytes
"""

# A GPU of no stated model is known by its partition.
_GPU_KIND = "coalesce(gpu_model, 'queue ' || queue)"
# Where all use is 0, these say when it is too much to be chance. One node may also lack what its like have.
_IS_UNMEASURED = {
    _GPU_KIND: "gpu_memory = 0 or (gpu_memory is null and user_count >= 2 and run_count >= 3)",
    "node_list": "coalesce(gpu_memory, 0) = 0 and user_count >= 3 and run_count >= 10 and name is not null",
}


def drop_node_sized_requests(db: Database, schedules_memory: bool) -> list[str]:
    """Leave out requests that are a node's whole memory, in logs with no AllocTRES to say so. Returns the warnings."""
    if schedules_memory or not db.value(f"select count(*) from ({_LIKELY_NODE_SIZES})"):
        return []
    sizes = db.new_table("sizes", _LIKELY_NODE_SIZES)
    changes = f"""
        select sizes.*, node_list, unnest([started, ended]) as moment, unnest([1, -1]) as change
        from runs join {sizes} sizes on {_HAS_SIZE}
        where nodes = 1 and node_list is not null and ended - started - run_seconds < 60  -- It was not suspended.
    """
    overfilled = f"""
        select distinct cluster, queue, bytes from ({changes})
        qualify bytes * sum(change) over (partition by cluster, queue, node_list order by moment) > {_MOST_NODE_BYTES}
    """
    dropped = db.value(f"update runs set requested_memory_bytes = null from ({overfilled}) sizes where {_HAS_SIZE}")
    # People ask for whole GiB, and a node seldom has that.
    doubted = db.value(f"""
        select count(requested_memory_bytes) from runs join {sizes} sizes on {_HAS_SIZE} where bytes % {GIB} <> 0
    """)
    warnings = []
    if dropped:
        warnings.append(
            f"The memory request of {counted(dropped, 'run')} is left out, since together they asked for more than a "
            "node could hold. Where Slurm does not schedule memory, it logs a node's for a job that asks for none."
        )
    if doubted:
        warnings.append(
            f"The memory request of {counted(doubted, 'run')} looks like a whole node's, which Slurm logs for a job "
            "that asks for none if it does not schedule memory (CR_Core). It is used as it stands, so prices and waits "
            "may be far too high. Export with sacct and AllocTRES, which settles it."
        )
    return warnings


def drop_unmeasured_gpu_use(db: Database, with_names: bool) -> list[str]:
    """Make the use of GPUs unknown where no run ever shows any. Returns the warnings.

    A store keeps Slurm's zeros, so that they count as idle once a later run shows that the GPU is measured.
    """
    if not db.value("select count(*) from runs where gpu_utilization = 0"):
        return []
    dropped = 0
    places: list[str] = []
    for place, is_unmeasured in _IS_UNMEASURED.items():
        unmeasured = db.new_table(
            "unmeasured",
            f"""
            select key, name
            from (
                select hash(cluster, {place}) as key, min({place}) as name,
                    count(*) as run_count, count(distinct user) as user_count, max(gpu_memory_bytes) as gpu_memory
                from runs where gpu_utilization is not null
                group by key having max(gpu_utilization) = 0
            )
            where {is_unmeasured}
            """,
        )
        places += [name for (name,) in db.rows(f"select distinct name from {unmeasured} order by 1") if name]
        dropped += db.value(f"""
            update runs set gpu_utilization = null
            where gpu_utilization = 0 and hash(cluster, {place}) in (select key from {unmeasured})
        """)
    if not dropped:
        return []
    example = f", such as {printable(places[0])}" if with_names and places else ""
    return [
        f"The GPU use of {counted(dropped, 'run')} is taken as unknown and not as idle. No run shows any use of their "
        f"kind of GPU or their node{example}, and Slurm gives gres/gpuutil=0 for a GPU that it cannot measure. "
        "Check AutoDetect in gres.conf."
    ]
