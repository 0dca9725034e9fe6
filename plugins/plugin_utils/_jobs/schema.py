"""The table of runs, and the table of steps that exists while logs are read."""

from collections.abc import Mapping

# Instants are UTC epoch seconds. Null means that the log does not say.
RUN_COLUMNS = {
    "cluster": "varchar",
    "id": "varchar",
    "name": "varchar",
    "user": "varchar",
    "project": "varchar",
    "queue": "varchar",
    "state": "varchar",
    "submitted": "bigint",
    "eligible": "bigint",
    "started": "bigint",
    "ended": "bigint",
    "run_seconds": "double",
    "nodes": "integer",
    "cores": "integer",
    "gpus": "integer",
    "requested_memory_bytes": "bigint",
    "requested_seconds": "double",
    "cpu_seconds": "double",
    "peak_memory_bytes": "bigint",
    "gpu_model": "varchar",  # as the log spells it
    "gpu_utilization": "double",  # from 0 to 1: the mean over the run and its GPUs, or from Slurm an upper bound
    "node_list": "varchar",  # each host once, with commas between them; ranges such as n[01-04] stay folded
    "qos": "varchar",
    "exit_code": "integer",  # as a shell gives it: 128 plus the number of a signal that ended the run
    "billing": "double",  # Slurm's units, which the run holds for all its time as it does its cores
    "energy_joules": "double",
    "gpu_shards": "integer",  # Slurm's gres/shard, which `gpus` does not count
    "gpu_mps": "integer",  # Slurm's gres/mps, which `gpus` does not count
    "gpu_memory_bytes": "double",  # which shows whether Slurm can measure the GPU
    "most_tasks": "integer",  # in one of its Slurm steps
    "unsized_nodes": "integer",  # of `cores`, those that seem to be whole nodes of a size that is not known
}
COLUMN_LIST = ", ".join(RUN_COLUMNS)

# While logs are read, `runs` has these columns too, and also holds the records that will be skipped.
READING_COLUMNS = {
    "skip_reason": "varchar",  # null for a run
    "problem": "varchar",  # why the record is malformed
    "doubt": "varchar",  # why a value of a run was corrected, guessed or dropped
    "step": "varchar",
    "host": "varchar",
    "busy_gpu_seconds": "double",  # of a step
    "unconfirmed_memory_bytes": "double",  # the request for each node, if the log does not show that Slurm granted it
}

STEP_COLUMNS = {
    "cluster": "varchar",
    "id": "varchar",  # of the job
    "step": "varchar",
    "host": "varchar",
    "started": "bigint",
    "run_seconds": "double",
    "nodes": "integer",
    "node_list": "varchar",
    "cpu_seconds": "double",
    "peak_memory_bytes": "bigint",
    "busy_gpu_seconds": "double",  # infinite if GPUs were used, but their use cannot be totalled
    "gpu_memory_bytes": "double",
    "most_tasks": "integer",
}
STEP_COLUMN_LIST = ", ".join(STEP_COLUMNS)

# The peak of a step whose memory was measured but cannot be totalled. It makes its run's peak unknown.
UNKNOWN_PEAK = 2**62


def _definitions(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {sql_type}" for name, sql_type in columns.items())


# `position` is unique, and puts the runs in the order in which they were read.
CREATE_TABLES = f"""
    create or replace table runs (position bigint, {_definitions(RUN_COLUMNS)}, {_definitions(READING_COLUMNS)});
    create or replace table steps ({_definitions(STEP_COLUMNS)});
"""
