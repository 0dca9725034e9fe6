"""Hides what identifies a person in the table `runs`."""

from .database import Database

_PSEUDONYM_LABELS = {"user": "user", "project": "project", "name": "job"}


def give_pseudonyms(db: Database) -> None:
    """Names are numbered in the order of their first selected run, and the other names follow."""
    for column, label in _PSEUDONYM_LABELS.items():
        db.run(f"""
            create table pseudonyms_of_{column} as
            select {column} as real_name, '{label}-' || row_number()
                over (order by min(started) filter (is_selected) nulls last, {column}) as pseudonym
            from runs where {column} is not null group by {column};
            update runs set {column} = pseudonym from pseudonyms_of_{column} where {column} = real_name
        """)


def project_pseudonyms(db: Database) -> dict[str, str]:
    """The pseudonym of each project, by its real name, once runs have been selected with pseudonyms."""
    return dict(db.rows("select real_name, pseudonym from pseudonyms_of_project"))
