"""Writes sacct's text from a dictionary for each row."""

from tests.support.jobs import iso, read_text

START = 1740988800  # 2025-03-03T08:00:00
GIB = 2**30
RAN = {"Start": iso(START), "End": iso(START + 7200), "NCPUS": 4}


def sacct(*rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    return "".join("|".join(map(str, line)) + "\n" for line in lines)


def jobs(folder, *rows):
    return read_text(folder, sacct(*({"JobID": number} | RAN | row for number, row in enumerate(rows, start=1))))


def pairs(history, *columns):
    return [tuple(run[column] for column in columns) for run in history.runs]
