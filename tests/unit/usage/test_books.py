"""An issued period never changes, and what is learnt later is billed once, at its rates."""

import shutil

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.page_text import PageText
from tests.support.shared import DATA
from tests.support.smtp import smtp_server
from tests.support.usage import DECEMBER, JANUARY, NOVEMBER, by_name, sacct, text_of, usage

EARLY = [{"id": 1, "start": NOVEMBER + 30, "hours": 10}, {"id": 2, "start": NOVEMBER + 50, "user": "bob", "hours": 30}]
LATE = {"id": 3, "start": DECEMBER - 10, "hours": 12, "cores": 100, "user": "cat", "project": "chem"}
NEXT = {"id": 4, "start": DECEMBER + 100, "hours": 5}


def bill(folder, month, *jobs, **options):
    options = {"rates": {"core_hour": 1}, "issue": True} | options
    return usage(folder, sacct(folder, *jobs), month=month, **options)


def adjustments(result):
    return [tuple(each.values()) for each in result["charges"]["adjustments"]]


@pytest.mark.parametrize("has_store", [True, False])
def test_a_late_job_is_billed_once_at_the_rates_of_its_period(has_store, tmp_path):
    store = {"store": tmp_path / "jobs"} if has_store else {}
    november = bill(tmp_path, "2025-11", *EARLY, LATE | {"state": "RUNNING"}, recover_usd=80, **store)
    issued = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.*") if path.name[0] != "."}
    assert november["ledger"]["folder"] == str(tmp_path / ("jobs-ledger" if has_store else "out/ledger"))

    again = bill(tmp_path, "2025-11", *EARLY, LATE, rates={"core_hour": 9}, **store)
    assert again["charges"] == november["charges"] and issued == {path: path.read_bytes() for path in issued}
    assert again["ledger"]["pending"] == [{"period": "2025-11", "user": "cat", "project": "chem", "usd": 2000}]
    assert "1 adjustment, of $2,000.00 in all. Other rates are given now" in again["notices"][-1]

    december = bill(tmp_path, "2025-12", LATE, NEXT, **store)  # This export has none of November's own jobs.
    assert adjustments(december) == [("2025-11", "cat", "chem", 2000)]
    assert (december["charges"]["total"], december["charges"]["billed"]) == (205, 2205)
    page = PageText(tmp_path / "out/statements/user/cat.html")
    assert page.tiles["is billed"] == "$2,200.00" and page.table("Adjustments")[1:] == [
        "November 2025: chem, job 3 | $2,000.00"
    ]
    assert (
        PageText(tmp_path / "out/report.html").table("For earlier periods")[1]
        == "November 2025 | cat | chem | 3 | $2,000.00"
    )
    book = openpyxl.load_workbook(tmp_path / "out/charges.xlsx", data_only=True)
    assert list(book["Projects"].values)[1][:4] == ("chem", 200, 2200, 2000)
    assert list(book["Adjustments"].values)[1] == ("2025-11", "(unmapped)", "chem", "cat", 2000, "3")
    assert 'billed_usd{department="(unmapped)",project="chem"} 2200' in (tmp_path / "out/usage.prom").read_text()

    assert adjustments(bill(tmp_path, "2026-01", LATE, NEXT | {"id": 5, "start": JANUARY + 9}, **store)) == []
    [kept] = (tmp_path / november["ledger"]["folder"]).glob("2025-11_*/statements/user/bob.html")
    assert "$60.00" in kept.read_text()


def test_a_corrected_record_credits_one_and_charges_another_even_with_no_jobs_of_their_own(tmp_path):
    with smtp_server() as inbox:
        mail = inbox.options | {"min_usd": 20}
        bill(tmp_path, "2025-11", *EARLY, mail=mail)
        december = bill(tmp_path, "2025-12", EARLY[0], EARLY[1] | {"user": "dan", "project": "chem"}, mail=mail)
    assert sorted(adjustments(december)) == [("2025-11", "bob", "bio", -30), ("2025-11", "dan", "chem", 30)]
    texts = {to: text_of(message) for (to,), message in inbox.received[1:]}
    assert "$30.00 is credited" in texts["bob@example.org"] and "$30.00 is billed" in texts["dan@example.org"]


def test_an_adjustment_keeps_the_months_total_to_the_cent_and_troubles_nobody_else(tmp_path):
    jobs = [{"id": number, "user": f"u{number}", "start": NOVEMBER + number, "hours": 1.4} for number in range(1, 8)]
    late, rates = LATE | {"cores": 1, "start": DECEMBER - 1.4}, {"core_hour": 0.01}
    first = bill(tmp_path, "2025-11", *jobs, rates=rates)["charges"]["total"]
    assert (first, adjustments(bill(tmp_path, "2025-12", *jobs, late, rates=rates))) == (
        0.1,
        [("2025-11", "cat", "chem", 0.01)],
    )


def test_trials_issue_nothing(tmp_path):
    for options in ({"users": ["ann"]}, {"issue": False}, {"check_mode": True}):
        assert bill(tmp_path, "2025-11", *EARLY, **options)["ledger"]["issue"] is None
    assert not (tmp_path / "out/ledger").exists()
    assert [bill(tmp_path, "2025-11", *EARLY)["changed"] for _ in range(2)] == [True, False]
    trial = bill(tmp_path, "2025-12", *EARLY, LATE, NEXT, users=["ann"])
    assert (adjustments(trial), trial["charges"]["billed"]) == ([], 5)
    for options in ({"issue": False}, {}):
        assert bill(tmp_path, "2025-12", *EARLY, LATE, NEXT, **options)["charges"]["billed"] == 1205
    year = usage(tmp_path, tmp_path / "sacct.txt", start="2025-01-01", end="2026-01-01", rates={"core_hour": 1})
    assert year["charges"]["billed"] == year["charges"]["total"] == 40 + 1205


@pytest.mark.parametrize("names", [("east", "west"), (None, None)])
def test_each_cluster_has_its_own_books_in_one_ledger(names, tmp_path):
    def run(number, month, *jobs):
        jobs = [job | {"id": job["id"] + 10 * number * (not names[0]), "cores": 1 + number} for job in jobs]
        src = {"path": str(sacct(tmp_path, *jobs)), "cluster": names[number]}
        return usage(tmp_path, src, month=month, rates={"core_hour": 1}, mail=inbox.options)["charges"]["billed"]

    with smtp_server() as inbox:
        assert [run(number, "2025-11", *EARLY) for number in (0, 1, 0, 1)] == [40, 80, 40, 80]
        assert len(inbox.received) == 4
        assert [run(number, "2025-12", *EARLY, LATE) for number in (1, 0)] == [24, 12]


def test_a_cluster_that_joins_a_store_or_gets_a_new_name_is_billed_once(tmp_path):
    def run(month, cluster, *jobs):
        src = {"path": str(sacct(tmp_path, *jobs)), "cluster": cluster}
        return usage(tmp_path, src, month=month, store=tmp_path / "jobs", rates={"core_hour": 1}, issue=True)

    run("2025-11", "old", *EARLY)
    assert run("2025-11", "new", *EARLY)["ledger"]["pending"] == []
    assert adjustments(run("2025-12", "other", NEXT, LATE)) == [("2025-11", "cat", "chem", 1000)]
    assert adjustments(run("2026-01", "other", NEXT | {"id": 9, "start": JANUARY + 5})) == []


def test_a_job_that_keeps_its_id_is_not_taken_for_a_correction(tmp_path):
    hourly = [{"id": 7, "start": DECEMBER + hour, "hours": 0.5} for hour in range(-6, 6)]
    billed = [
        bill(tmp_path, *month)["charges"]["billed"] for month in (("2025-11", *hourly[:6]), ("2025-12", *hourly[6:]))
    ]
    assert billed == [3, 3]


def test_time_is_never_billed_twice_and_a_gap_is_named(tmp_path):
    bill(tmp_path, "2025-11", *EARLY)
    with pytest.raises(InsightError, match="no time is billed twice"):
        bill(tmp_path, None, *EARLY, start="2025-10-01", end="2026-01-01")
    with pytest.raises(InsightError, match="was billed in USD, and currency is EUR"):
        bill(tmp_path, "2025-12", NEXT, currency="EUR")
    assert "The ledger lacks December 2025" in bill(tmp_path, "2026-01", NEXT | {"start": JANUARY + 9})["notices"][-1]


def test_a_ledger_stays_in_force_when_a_store_is_added(tmp_path):
    bill(tmp_path, "2025-11", *EARLY)
    assert bill(tmp_path, "2025-12", LATE, store=tmp_path / "jobs")["charges"]["billed"] == 1200


MANY = [{"id": number + 10, "start": NOVEMBER + number} for number in range(25)]


def test_with_no_store_a_new_name_is_told_by_the_jobs_or_else_is_pointed_out(tmp_path):
    def run(month, cluster, *jobs, **options):
        src = {"path": str(sacct(tmp_path, *jobs)), "cluster": cluster}
        return usage(tmp_path, src, month=month, rates={"core_hour": 1}, **options)

    run("2025-11", "old", *MANY, issue=True)
    assert run("2025-11", "new", *MANY, issue=True)["ledger"]["issued_before"]
    assert "books of their own" in run("2025-12", "new", LATE)["notices"][-1]
    assert adjustments(run("2025-12", "new", *MANY, LATE)) == [("2025-11", "cat", "chem", 1000)]


def test_an_export_that_tells_less_or_numbers_otherwise_corrects_nothing(tmp_path):
    long, task = {"id": 5, "start": NOVEMBER + 9, "hours": 100, "billing": 2}, EARLY[0] | {"id": "50_0", "billing": 1}
    assert bill(tmp_path, "2025-11", long, task, rates={"billing_hour": 1})["charges"]["total"] == 210
    for poorer in (long | {"start": NOVEMBER + 99, "hours": 10}, long | {"billing": None}, task | {"id": 51}):
        assert adjustments(bill(tmp_path, "2025-12", poorer, NEXT, issue=False)) == []


def test_a_credit_goes_to_the_department_that_paid(tmp_path):
    table = tmp_path / "departments.csv"
    for month, department, state in (("2025-11", "biology", "COMPLETED"), ("2025-12", "medicine", "NODE_FAIL")):
        table.write_text(f"bio,{department}")
        result = bill(tmp_path, month, EARLY[0] | {"state": state}, NEXT, departments=[table])
    assert by_name(result["breakdowns"]["department"], "billed") == {"medicine": 5, "biology": -10}
    assert "job 1" not in (tmp_path / "out/statements/department/medicine.html").read_text()


def test_a_store_that_becomes_a_source_keeps_its_ledger_and_a_filter_shows_what_was_issued(tmp_path):
    bill(tmp_path, "2025-11", *EARLY, store=tmp_path / "jobs")
    late = sacct(tmp_path, LATE | {"user": "ann"})
    result = usage(tmp_path, tmp_path / "jobs", late, month="2025-11", users="ann", dest=tmp_path / "other")
    assert result["ledger"]["issued_before"]
    assert PageText(tmp_path / "other/statements/user/ann.html").tiles["is billed"] == "$10.00"


@pytest.fixture
def first_format(tmp_path):
    shutil.copytree(DATA / "usage/ledger-1", tmp_path / "out/ledger")
    return sorted((tmp_path / "out/ledger").glob("2025-*"))


def test_the_first_format_opens(first_format, tmp_path):
    with smtp_server() as inbox:
        result = bill(tmp_path, "2025-12", *EARLY, LATE, mail=inbox.options)
        assert (result["charges"]["billed"], result["mail"]["sent_before"], inbox.received) == (2200, 1, [])
    january = bill(tmp_path, "2026-01", *EARLY, LATE | {"cores": 50})
    assert adjustments(january) == [("2025-11", "cat", "chem", -1000), ("2025-12", "cat", "chem", -100)]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (shutil.rmtree, "the issue 2025-11_.* is missing"),
        (lambda folder: (folder / "entries.parquet").write_text("x"), "damaged .entries.parquet has changed"),
        (lambda folder: (folder / "issue.json").write_text("{"), "2025-11_.*: this issue is damaged"),
        (lambda folder: shutil.copytree(folder, f"{folder} copy"), "two folders hold the same issue"),
    ],
)
def test_a_harmed_ledger_bills_nothing(harm, message, first_format, tmp_path):
    harm(first_format[0])
    with pytest.raises(InsightError, match=message):
        bill(tmp_path, "2026-01", *EARLY)
