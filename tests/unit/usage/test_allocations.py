"""Allocations: their table as an office saves it, what is left, and the alerts."""

import re
import subprocess
from datetime import date

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.allocations.table import read_grants
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.page_text import PageText
from tests.support.shared import need_program
from tests.support.smtp import smtp_server
from tests.support.usage import DAY, DECEMBER, HOUR, MARCH, NOVEMBER, OCTOBER, sacct, text_of, usage

HEADER = "project,start,end,core hours\n"


def read(folder, text):
    (folder / "grants.csv").write_text(text)
    grants = read_grants([str(folder / "grants.csv")], None, None)
    return [(grant.project, grant.unit, grant.granted, str(grant.first), str(grant.last)) for grant in grants]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "bio,2025-10-01,2026-09-30,1200000",
        'Awards 2025\n\nPI,Account,Start date,End Date,CPU-Hours granted\nX,bio,10/1/2025,9/30/2026,"1,200,000"\n'
        'Total,,,,"1,200,000"',
        "PROJECT;FROM;UNTIL;Core hours;GPU hours;Notes\nbio;01.10.2025;30.09.2026;1.200.000;0;new\nAs of last week",
        "core_hours\tend\tstart\tproject\n1.2M\t30 Sep 2026\t1 October 2025\tbio",
        "project,start,end,core hours (used),core hours (granted)\nbio,2025-10-01,2026-09-30,10,1200000",
        HEADER + "bio,2025-10,2026-09,1 000 000\nBio,2026-03-01,2026-09-30,200k",
    ],
)
def test_a_table_as_it_is_saved(text, tmp_path):
    assert read(tmp_path, text) == [("bio", "core_hours", 1_200_000, "2025-10-01", "2026-09-30")]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.dates(date(2000, 1, 1), date(2090, 1, 1)),
    st.integers(0, 10**12),
    st.sampled_from(["%F", "%d.%m.%Y", "%b %d %Y", None]),
)
def test_any_day_and_figure_come_back(tmp_path_factory, day, amount, form):
    path = tmp_path_factory.mktemp("grants") / "grants.xlsx"
    book = openpyxl.Workbook()
    book.active.append(["Project", "Start", "End", "Amount (EUR)"])
    book.active.append([7, *[day.strftime(form) if form else day] * 2, f"€{amount:,}.50" if form else amount + 0.5])
    book.save(path)
    [grant] = read_grants([str(path)], None, None)
    assert (grant.project, grant.first, grant.last, grant.granted, grant.currency) == (
        "7",
        day,
        day,
        amount + 0.5,
        "€" if form else "EUR",
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("bio,01/02/2025,03/04/2026,5", "line 2: '01/02/2025' could have the day or the month first"),
        ("bio,2025-02-30,2026-01-01,5", "line 2: '2025-02-30' is not a date"),
        ("bio,,,5", "line 2: '' is not a date"),
        ("bio,2026-01-01,2025-01-01,5", "line 2: it ends on 2025-01-01, before"),
        ("bio,2025-01-01,2026-01-01,lots", "line 2: 'lots' is not a figure"),
        ("bio,2025-01-01,2026-01-01,-5", "line 2: '-5' is not a figure"),
        ("bio,2025-01-01,2026-01-01,10.000", "line 2: .* can be read in two ways"),
        ("bio,2025-01-01,2026-01-01,10,000", "line 2: it has more cells"),
        ("bio,2025-01-01,2026-01-01,", "line 2: it grants nothing"),
        (",2025-01-01,2026-01-01,5", "line 2: it names no project"),
        ("bio,2025-01-01,2026-01-01,5\nbio,2025-01-01,2026-01-01,5", "line 3: it repeats .*line 2"),
        ("bio,2025-01-01,2026-01-01,5\nbio,2025-06-01,2026-06-01,5", "line 3: .* overlaps that at .*line 2"),
    ],
)
def test_a_bad_row_is_named(rows, message, tmp_path):
    with pytest.raises(InsightError, match=f"grants.csv, {message}"):
        read(tmp_path, HEADER + rows)


TABLE = """project,start,end,core hours,gpu hours,amount
BIO,2025-10-16,2026-09-30,20000,,
bio,2025-11-16,2026-09-30,,240,
bio,2025-10-01,2026-09-30,,,1000000
bio,2024-01-01,2024-12-31,5,,
idle,2025-10-01,2026-09-30,5,,
"""
# Ten cores and a GPU, all the time.
STEADY = [{"id": day + 1, "start": OCTOBER + 24 * day, "hours": 24, "cores": 10, "gpus": 1} for day in range(92)]


def run(folder, jobs=STEADY, table=TABLE, **options):
    (folder / "grants.csv").write_text(table)
    options = {"month": "2025-11", "rates": {"core_hour": 1}} | options
    return usage(folder, sacct(folder, *jobs), allocations=[folder / "grants.csv"], **options)


def test_used_left_and_the_day_that_each_runs_out(tmp_path):
    lost = {"id": 999, "start": NOVEMBER, "cores": 500, "state": "NODE_FAIL"}
    result = run(tmp_path, [*STEADY, lost])
    december = MARCH + DECEMBER * HOUR
    assert [
        [each[key] for key in ("project", "unit", "used", "left", "runs_out")] for each in result["allocations"]
    ] == [
        ["bio", "gpu_hours", 360, -120, december - 5 * DAY],
        ["bio", "core_hours", 11040, 8960, december + 896 * HOUR],
        ["bio", "amount", 14640, 985360, None],
        ["idle", "core_hours", 0, 5, None],
    ]
    assert any("no job in the logs is of idle" in notice for notice in result["notices"])
    assert PageText(tmp_path / "out/report.html").table("Allocations")[2] == (
        "bio | core-hours | 2025-10-16 | 2026-09-30 | 20,000 | 11,040 | 8,960 | 55% | runs out on 2026-01-07"
    )
    assert (
        "Of the 20,000 core-hours granted to bio for 2025-10-16 to 2026-09-30, 11,040 had been used by 2025-11-30, "
        "which leaves 8,960. At the pace of the last 30 days, it runs out on 2026-01-07."
    ) in PageText(tmp_path / "out/statements/project/bio.html").paragraphs
    assert "granted" not in (tmp_path / "out/statements/user/ann.html").read_text()
    metrics = (tmp_path / "out/usage.prom").read_text()
    assert re.findall(r'unit="core_hours",start="2025-10-16"} (\S+)', metrics) == [
        "20000.0",
        "11040.0",
        "8960.0",
        str(december + 896 * HOUR),
    ]
    subprocess.run([need_program("promtool"), "check", "metrics"], input=metrics, text=True, check=True)


def test_issued_months_count_at_their_rates_even_where_the_logs_lack_them(tmp_path):
    table = "project,start,end,amount\nbio,2025-10-01,2026-09-30,99999"
    alone = run(tmp_path, STEADY[31:61], table)
    assert alone["allocations"][0]["used"] == 7200 and "start before the logs do" in " ".join(alone["notices"])
    run(tmp_path, STEADY[:31], table, month="2025-10", rates={"core_hour": 2}, issue=True)
    result = run(tmp_path, STEADY[31:61], table)
    assert (result["allocations"][0]["used"], result["notices"][0][:8]) == (14880 + 7200, "The GPUs")
    assert result["breakdowns"]["project"][0]["before"] == 14880


def test_a_project_is_mailed_once_for_each_threshold_and_again_after_a_top_up(tmp_path):
    with smtp_server() as inbox:
        mail = inbox.options | {
            "levels": [],
            "allocation_alerts": ["50%", "80%", 1],
            "project_addresses": {"bio": "pi@example.org"},
        }
        for days, granted in ((4, 2400), (5, 2400), (6, 2400), (11, 2400), (12, 2400), (12, 3000)):
            run(tmp_path, STEADY[:days], f"{HEADER}bio,2025-10-01,2026-09-30,{granted}", month=None, mail=mail)
    assert [re.search(r"\d+%", message["Subject"])[0] for _, message in inbox.received] == ["50%", "100%", "80%"]
    assert "which is 240 too much. It ran out on 2025-10-11." in text_of(inbox.received[1][1])
    assert not list((tmp_path / "out/ledger").glob("*/issue.json"))


@pytest.mark.parametrize(
    ("heading", "cells", "message"),
    [
        ("Amount (kEUR)", "50", "line 1: it is not clear what"),
        ("core hours (Mio)", "5", "line 1: it is not clear what"),
        ("Amount", '"£1,500"', "line 2: this is in £, but currency is USD"),
        ("Amount (€)", "5", "line 2: this is in €"),
        ("Amount,Currency", "5,eur", "line 2: this is in EUR"),
        ("core hours,notes,more", "50,500,new", "line 2: it has more cells"),
    ],
)
def test_a_figure_in_another_unit_is_refused(heading, cells, message, tmp_path):
    with pytest.raises(InsightError, match=message):
        run(tmp_path, table=f"project,start,end,{heading}\nbio,2025-10-01,2026-09-30,{cells}")


def test_alerts_go_by_todays_table_and_only_for_what_still_runs(tmp_path):
    with smtp_server() as inbox:
        mail = inbox.options | {"levels": [], "allocation_alerts": [1], "project_addresses": {"bio": "pi@example.org"}}
        run(tmp_path, table=f"{HEADER}bio,2025-10-01,2026-09-30,15", issue=True)
        run(tmp_path, table=f"{HEADER}bio,2025-10-01,2026-09-30,150000", mail=mail)
        run(tmp_path, table=f"{HEADER}bio,2025-10-01,2025-10-31,15", mail=mail, month=None)
        assert inbox.received == []
        for last_day in ("2026-09-30", "2026-12-31"):
            run(tmp_path, table=f"{HEADER}bio,2025-10-01,{last_day},15", mail=mail, month=None)
    assert len(inbox.received) == 1


def test_a_recovered_cost_is_not_spread_over_a_nightly_export_and_a_hole_is_named(tmp_path):
    table = "project,start,end,amount\nbio,2025-10-01,2026-09-30,99999"
    run(tmp_path, STEADY[:31], table, month="2025-10", recover_usd=3100, issue=True)
    [standing] = run(tmp_path, STEADY[50:52], table, month=None, recover_usd=3100)["allocations"]
    assert (standing["used"], standing["known_since"]) == (3300, MARCH + (OCTOBER + 50 * 24) * HOUR)
