"""Gives numbers in place of the names that could identify a person.

A number must tell nothing that the report does not. So names are numbered by their core time, which it shows anyway.
And no output may put a number beside a single job, since anyone who can look that job up would learn its name.
"""

from dataclasses import dataclass
from typing import Any

from .database import Database

_LABELS = {"user": "user", "project": "project", "name": "job", "qos": "qos", "cluster": "cluster", "queue": "queue"}
_HOUR = 3600


def give_pseudonyms(db: Database) -> None:
    """Replace the names in the table `runs`.

    Queues, nodes and job ids stay, since options and the census are matched with them. The reports hide those.
    """
    # Ties fall in an order that is the same in each report, but that a list of the names does not give away.
    salt = db.value("select bit_xor(hash(id, started, user))::varchar from runs")
    for column, label in _LABELS.items():
        db.run(
            f"""
            create table pseudonyms_of_{column} as
            select {column} as real_name, '{label}-' || row_number() over (
                order by sum(cores::bigint * run_seconds::bigint) filter (is_selected) desc nulls last,
                    md5(concat(?::varchar, {column}))
            ) as pseudonym
            from runs where {column} is not null group by {column}
            """,
            salt,
        )
        if column != "queue":
            db.run(f"update runs set {column} = pseudonym from pseudonyms_of_{column} where {column} = real_name")


def names_in_runs(db: Database, column: str) -> dict[str, str]:
    """Return what the table `runs` has in a column for each real name, which may be a pseudonym."""
    if column in ("project", "qos") and has_pseudonyms(db):
        return dict(db.rows(f"select real_name, pseudonym from pseudonyms_of_{column}"))
    return dict(db.rows(f"select distinct {column}, {column} from runs where {column} is not null"))


def has_pseudonyms(db: Database) -> bool:
    """Tell whether the runs were selected with pseudonyms."""
    return bool(db.value("select count(*) from duckdb_tables() where table_name = 'pseudonyms_of_queue'"))


@dataclass(frozen=True)
class Disguise:
    """What a report shows in place of a queue's name and a job's exact time. Without pseudonyms, it changes nothing."""

    queues: dict[str, str] | None = None

    def queue(self, name: str) -> str:
        """Return a queue's pseudonym."""
        if self.queues is None or not name:
            return name
        return self.queues[name]

    def queue_rows(self, rows: list[dict[str, Any]], largest_first: str) -> list[dict[str, Any]]:
        """Rename the rows of a table of queues, and sort them anew, since the real names decided their ties."""
        if self.queues is None:
            return rows
        renamed = [row | {"name": self.queue(row["name"])} for row in rows]
        return sorted(renamed, key=lambda row: (-(row[largest_first] or 0), row["name"] or ""))

    def start(self, instant: int | None) -> int | None:
        """Round a job's time down to the hour."""
        if self.queues is None or instant is None:
            return instant
        return instant // _HOUR * _HOUR

    def end(self, instant: int | None) -> int | None:
        """Round a job's time up to the hour."""
        if self.queues is None or instant is None:
            return instant
        return -(-instant // _HOUR) * _HOUR

    def usage(self, usage: dict[str, Any]) -> dict[str, Any]:
        """Round the times of the first and the last job in the result's `usage`."""
        return usage | {"first_start": self.start(usage["first_start"]), "last_end": self.end(usage["last_end"])}


def disguise_of(db: Database) -> Disguise:
    """Return what the reports are to show of these runs."""
    if not has_pseudonyms(db):
        return Disguise()
    return Disguise(dict(db.rows("select real_name, pseudonym from pseudonyms_of_queue")))
