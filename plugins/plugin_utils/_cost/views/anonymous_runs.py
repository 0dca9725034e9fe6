"""The rows of the job files when names are hidden.

No rounding keeps a job from being found by its size and day. So a row has no pseudonym that finding it would undo.
"""

from ..._jobs.database import Database

_LEFT_OUT = ("cluster", "name", "user", "project", "queue", "qos", "node_list")


def anonymous_runs(db: Database, placements: str) -> str:
    """Make a view of the placed runs with no names, new ids and rounded times. Their costs stay exact."""
    no_names = ", ".join(f"null::varchar as {column}" for column in _LEFT_OUT)
    # A log may list the jobs of one user together, so its order goes too.
    rounded = f"""
        select * replace (
            {no_names},
            row_number() over (order by started // 3600, hash(position, id, started)) as position,
            started // 3600 * 3600 as started,
            {_two_digits("run_seconds")} as run_seconds,
            {_two_digits("seconds")} as seconds,
            {_two_digits("cpu_seconds")} as cpu_seconds,
            {_two_digits("peak_memory_bytes")}::bigint as peak_memory_bytes,
            {_two_digits("wait")}::bigint as wait,
            {_two_digits("wait_from_eligible")}::bigint as wait_from_eligible
        )
        from {placements}
    """
    return db.new_view(
        "anonymous_runs",
        f"""
        select * replace (
            'run-' || position as id,
            started - wait as submitted,
            case when eligible is not null then started - wait_from_eligible end as eligible,
            started + ceil(run_seconds)::bigint as ended
        )
        from ({rounded})
        """,
    )


def _two_digits(column: str) -> str:
    return f"round({column}::double, 1 - floor(log10(greatest({column}, 1)))::integer)"
