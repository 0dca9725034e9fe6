"""The job fields of a table. Most have the names of the HPC Cost Simulator's job record."""

TEXTS = ("job_id", "cluster", "name", "user", "project", "queue", "qos", "state", "gpu_model", "node_list")
EXIT_CODES = ("exit_code", "exit_status")
COUNTS = ("num_cores", "cores_per_host", "num_hosts", "num_gpus")
SIZES = ("max_mem_gb", "peak_mem_gb")  # These are the request and the use of the whole job.
NUMBERS = (*COUNTS, *SIZES, "gpu_utilization")
INSTANTS = ("submit_time", "eligible_time", "start_time", "finish_time")
DURATIONS = (
    *("run_time", "wait_time", "ineligible_pend_time", "time_limit"),
    *("core_time", "cpu_time", "ru_utime", "ru_stime"),
)
FIELDS = (*TEXTS, *EXIT_CODES, *NUMBERS, *INSTANTS, *DURATIONS)

# The bytes, seconds or share in each unit. A unit such as h:mm says what a duration with one colon is.
SIZE_UNITS = {"b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30, "tb": 2**40}
DURATION_UNITS = {
    "nanoseconds": 1e-9,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "days": 86400,
    "h:mm": 3600,
    "mm:ss": 1,
}
SHARE_UNITS = {"share": 1, "percent": 0.01}

# The job field of each column of the table of runs that has another name.
FIELD_OF_RUN_COLUMN = {
    "id": "job_id",
    "submitted": "submit_time",
    "eligible": "eligible_time",
    "started": "start_time",
    "ended": "finish_time",
    "run_seconds": "run_time",
    "nodes": "num_hosts",
    "cores": "num_cores",
    "gpus": "num_gpus",
    "requested_memory_bytes": "max_mem_gb",
    "requested_seconds": "time_limit",
    "cpu_seconds": "cpu_time",
    "peak_memory_bytes": "peak_mem_gb",
}


def lacking_fields(fields: set[str]) -> list[str]:
    """List what a table with these fields still needs, to give each job's cores and times."""
    lacking = []
    if fields.isdisjoint({"num_cores", "core_time"}) and not fields >= {"cores_per_host", "num_hosts"}:
        lacking.append("num_cores")
    if "start_time" not in fields and not _start_follows(fields):
        lacking.append("start_time")
    if fields.isdisjoint({"finish_time", "run_time"}):
        lacking.append("finish_time or run_time")
    return lacking


def needless_fields(fields: set[str]) -> set[str]:
    """Give those of the fields that only stand in for another of them."""
    needless = set()
    if "num_cores" in fields:
        needless |= {"cores_per_host", "core_time"}
    if "start_time" in fields or fields >= {"finish_time", "run_time"}:
        needless.add("wait_time")
    return needless


def _start_follows(fields: set[str]) -> bool:
    if fields >= {"submit_time", "wait_time"}:
        return True
    return "run_time" in fields and not fields.isdisjoint({"finish_time", "submit_time"})
