"""Instants and durations in every spelling: each is understood in full, or refused."""

import re
from datetime import UTC, datetime

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.readers.times import (
    TimeFields,
    plain_duration,
    plain_instant,
    with_plain_times,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.sources import Chunk, Source
from hypothesis import given
from hypothesis import strategies as st

THREE_PM = 1_709_564_400  # on 4 March 2024, in UTC
SPELLINGS = """
    2024-03-04T15:00:00 | 2024-03-04 03:00:00 PM | 2024-03-04 03:00 PM | 2024/03/04-15:00:00 | 2024.3.4 3:00 p.m.
    2024-03-04T16:00+01 | 2024-03-04 15:00:00 UTC | 2024-03-04 10:00:00 -0500 | 2024-03-04 16:00:00 GMT+1
    2024-03-04T15:00:00.123456Z | 2024-03-04-15:00:00 | 20240304T150000 | 20240304150000 | 3/4/24 3:00\u202fPM
    03/04/2024 15:00:00.250 | Mon Mar  4 15:00:00 2024 | Mon Mar 4 15:00:00 UTC 2024 | 4 March 2024 15:00
    Mon, 04 Mar 2024 16:00:00 +0100 | 04-Mar-24 15:00 | March 4th, 2024 at 3:00 PM | 04MAR2024:15:00:00
    1709564400 | 1709564400000 | 1709564400000000 | 1709564400000000000 | 1709564400.5 | 1.709564400E+09
"""
NEEDS_NO_RESPELLING = r"2024-03-04T.*|2024-03-04 15:00:00 UTC|1709564400[\d.]*"
REFUSED = """
    2024-03-04 15:00:00 CST | 2024-03-04 03:00 ET | 2024-03-04 15:00:00 AM | 1.71E+09 | 2024-02-30 15:00 | 15:00
    Mon Mar 4 15:00:00 IST 2024 | 4 Foo 2024 15:00 | 2024-03-04 15:00:00 Europe/Berlin | 2024-03-04T15:0 | Mar 4 15:00
    03/04/2024 15:00 | 03 04 2024 15:00 | 031424 15:00 | March 2024 15:00 | 2024-03-04T15
    Mon Mar 2024 15:00 | Mon.03/04/2024 15:00 | 24.Mar.3 15:00
"""
DURATIONS = {
    "12:20:30 AM": 1230,
    "08:00:00 PM": 72_000,
    "12:05 pm": 43_500,
    "1 day, 2:00:00": 93_600,
    "0 days 02:00:00.500000": 7200.5,
    "1+02:00:00": 93_600,
    "1:02:00:00": 93_600,
    "1-02:00:00": 93_600,
    "P1DT2H": 93_600,
    "1h 30m": 5400,
    "7200.5s": 7200.5,
    " 59:10.50 ": 3550.5,
    "2:00:00 CET": None,
    "13:00:00 PM": None,
    "2 months": None,
}


@pytest.fixture(scope="module")
def db():
    with open_database() as database:
        yield database


def listed(text):
    return [spelling.strip() for spelling in text.strip().replace("\n", "|").split("|")]


def instants(db, texts, zone="UTC"):
    return dict(db.rows(f"select text, instant(text, '{zone}') from unnest(?) as given(text)", list(texts)))


@pytest.mark.parametrize("text", listed(SPELLINGS))
def test_a_spelling_is_understood_and_the_macro_alone_reads_it_right_or_not_at_all(db, text):
    plain = plain_instant(text, "month_first")
    found = instants(db, [text, plain])
    assert found[plain] == THREE_PM
    if text == "20240304150000":  # As milliseconds it is in the year 2611, for which a record is refused.
        assert found[text] == 20_240_304_150
    else:
        assert found[text] == (THREE_PM if re.fullmatch(NEEDS_NO_RESPELLING, text) else None)


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
def test_what_is_not_wholly_understood_is_refused(db, zone):
    found = instants(db, map(plain_instant, listed(REFUSED)), zone)
    assert found == dict.fromkeys(listed(REFUSED))


@pytest.mark.parametrize(("text", "order"), [("13/04/2024", "month_first"), ("04/13/2024", "day_first")])
def test_a_date_against_the_files_order_is_not_turned_round(text, order):
    assert plain_instant(text, order) == text
    assert plain_instant("2024/03/04", order) == "2024-03-04T00:00:00"


def test_durations(db):
    assert {text: db.value("select seconds(?)", plain_duration(text)) for text in DURATIONS} == DURATIONS
    assert db.value("select seconds('12:20:30 AM')") is None


@given(
    st.integers(1_000_000_000, 3_000_000_000),
    st.sampled_from(["%d.%m.%Y %H:%M:%S", "%d/%m/%y %I:%M:%S %p", "%a %b %e %T %Y", "%B %d, %Y %r", "%d-%b-%Y %T"]),
)
def test_any_instant_comes_back(epoch, form):
    moment = datetime.fromtimestamp(epoch, UTC)
    assert plain_instant(moment.strftime(form), "day_first") == f"{moment:%Y-%m-%dT%H:%M:%S}"


@pytest.mark.parametrize("sampled", [False, True])
def test_a_later_chunk_settles_the_order_and_a_rounded_epoch_is_rejected(tmp_path, sampled):
    plain_lines = b"a\x1f2024-03-04T15:00:00\x1f1:00:00\n" * 5000
    chunks = [
        Chunk(plain_lines + b"b\x1f03/04/2024 3:00 PM\x1f12:20:30 AM\n", range(1, 5002)),
        Chunk(b"c\x1f1.71E+09\x1f5\nd\x1f03/14/2024\x1f5\n", [5002, 5003]),
    ]
    first, rejected, last = with_plain_times(Source(tmp_path), lambda: chunks, TimeFields([1], [2], sampled), None)
    assert first.text == plain_lines + b"b\x1f2024-03-04T15:00:00\x1f0:20:30\n"
    assert rejected.line == 5002 and "rounded" in rejected.cause
    assert last == Chunk(b"d\x1f2024-03-14T00:00:00\x1f5\n", [5003])
