"""Statements through a real SMTP server on loopback."""

import errno
import shutil
from unittest.mock import patch

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.shared import DATA
from tests.support.smtp import PASSWORD, smtp_server, tls_context
from tests.support.usage import NOVEMBER, sacct, text_of, usage

JOBS = [
    {"start": NOVEMBER, "hours": 31 * 24, "cores": 10, "busy_cores": 10},
    {"start": NOVEMBER, "user": "anna", "cores": 10, "busy_cores": 1},
    {"start": NOVEMBER, "user": "bob", "project": "chem"},
]


def mailed(folder, inbox, jobs=JOBS, options=None, **mail):
    options = {"month": "2025-11", "rates": {"core_hour": 1}} | (options or {})
    return usage(folder, sacct(folder, *jobs), mail=inbox.options | mail, **options)


def test_mail_goes_only_when_asked_above_thresholds_and_once_for_a_period(tmp_path):
    mail = {"min_usd": 100, "min_idle_core_hours": 9, "project_addresses": {"bio": "pi@example.org, pa@example.org"}}
    with smtp_server() as inbox:
        assert mailed(tmp_path, inbox, send=False, **mail)["mail"]["sent"] == 0
        trial = mailed(tmp_path, inbox, options={"check_mode": True}, **mail)
        assert (trial["mail"]["sent"], trial["changed"], inbox.received) == (3, True, [])

        first = mailed(tmp_path, inbox, **mail)
        assert first["mail"] == {"sent": 3, "sent_before": 0, "not_due": 2, "alerts": 0} | {
            name: [] for name in ("without_address", "refused", "incomplete")
        }
        assert inbox.addresses == ["ann@example.org", "anna@example.org", "pa@example.org", "pi@example.org"]
        [message] = [message for addresses, message in inbox.received if addresses == ["anna@example.org"]]
        assert (message["From"], message["To"]) == ("HPC Tëam <hpc@example.org>", "anna@example.org")
        assert message["Subject"] == "Cluster use by user anna, November 2025" and message["Date"].datetime
        assert "for a charge of $10.00" in message.get_body(["plain"]).get_content()

        again = mailed(tmp_path, inbox, **mail)
        assert (again["mail"]["sent_before"], again["changed"], len(inbox.received)) == (3, False, 3)
        assert mailed(tmp_path, inbox, options={"month": "2025-12"}, **mail)["mail"]["sent"] == 2


def test_after_a_refusal_or_a_lost_connection_only_the_rest_is_sent(tmp_path):
    jobs = [{"start": NOVEMBER, "user": f"u{number:02}"} for number in range(30)]
    with smtp_server() as inbox:
        inbox.unknown, inbox.capacity = {"u01@example.org"}, 24
        with pytest.raises(InsightError, match="24 of 30 statements went out"):
            mailed(tmp_path, inbox, jobs)
        inbox.capacity = 1000
        result = mailed(tmp_path, inbox, jobs, project_addresses={"b.*": "pi@example.org"})
        assert result["mail"]["refused"] == ["user u01 (u01@example.org got 550)"]
        assert result["mail"]["without_address"] == ["project bio"] and "project bio" in result["notices"][-2]
        inbox.unknown = set()
        mailed(tmp_path, inbox, jobs)
        assert inbox.addresses == [f"u{number:02}@example.org" for number in range(30)]


@pytest.mark.parametrize(("security", "setting"), [("starttls", "tls_context"), ("tls", "ssl_context")])
def test_tls_checks_the_certificate_and_no_message_has_the_password(tmp_path, security, setting):
    login = {"security": security, "username": "hpc", "levels": ["user"]}
    trusted = login | {"ca_file": tmp_path / "cert.pem"}
    with smtp_server(**{setting: tls_context(tmp_path)}) as inbox:
        with pytest.raises(InsightError, match="certificate verify failed"):
            mailed(tmp_path, inbox, options={"smtp_password": PASSWORD}, **login)
        with pytest.raises(InsightError, match="refused the login") as refusal:
            mailed(tmp_path, inbox, options={"smtp_password": "wrong-pony"}, **trusted)
        assert "pony" not in str(refusal.value) and not inbox.received
        assert mailed(tmp_path, inbox, options={"smtp_password": PASSWORD}, **trusted)["mail"]["sent"] == 3


def test_the_first_format_of_the_record_is_read_and_a_damaged_one_stops_the_mail(tmp_path):
    shutil.copytree(DATA / "usage/mailed-1", tmp_path / "out/mailed")
    with smtp_server() as inbox:
        (tmp_path / "out/mailed/cut.jsonl").write_text('{"format_ver')
        with pytest.raises(InsightError, match=r"cut\.jsonl, line 1: the record of mail is damaged"):
            mailed(tmp_path, inbox, options={"check_mode": True})
        (tmp_path / "out/mailed/cut.jsonl").unlink()
        result = mailed(tmp_path, inbox, options={"timezone": "America/Chicago"}, user_addresses={"bob": []})
        assert result["mail"]["sent_before"] == 1 and "ann@example.org" not in inbox.addresses
        assert any("Version 1.1.0 mailed November 2025" in notice for notice in result["notices"])


def test_a_second_run_in_the_same_folder_does_not_change_what_goes_out(tmp_path):
    with smtp_server() as inbox:
        inbox.before_accepting = lambda: (
            len(inbox.received) or mailed(tmp_path, inbox, options={"month": "2025-12"}, send=False)
        )
        mailed(tmp_path, inbox)
    assert "December" in (tmp_path / "out/statements/user/ann.html").read_text()
    assert len(inbox.received) == 3 and all("November 2025" in text_of(message) for _, message in inbox.received)


def test_a_full_disk_is_not_blamed_on_the_server_and_costs_one_message_at_most(tmp_path, request):
    def fill_disk():
        if len(inbox.received) == 1:
            full.start()

    full = patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left on device"))
    request.addfinalizer(full.stop)
    with smtp_server() as inbox:
        inbox.before_accepting = fill_disk
        with pytest.raises(
            InsightError, match=r"^The record of mail cannot.*jsonl: No space.*to anna@example"
        ) as fault:
            mailed(tmp_path, inbox)
        full.stop()
        assert "127.0.0.1" not in str(fault.value)
        mailed(tmp_path, inbox)
    ids = [message["Message-ID"] for _, message in inbox.received]
    assert (len(ids), len(set(ids)), ids[1]) == (4, 3, ids[2])


@pytest.mark.parametrize(
    ("options", "mail", "message"),
    [
        ({"month": None}, {}, "only for a fixed period"),
        ({"month": "2099-01"}, {}, "is not over"),
        ({"issue": False}, {}, "mailed from the ledger"),
        ({}, {"allocation_alerts": [0.8]}, "there are no allocations"),
        ({"pseudonymize": True}, {}, "cannot be mailed"),
        ({"rates": {}}, {"min_usd": 1}, "nothing is charged"),
        ({}, {"sender": "hpc@example.org\nBcc: x@example.org"}, "mail.sender"),
        ({}, {"user_addresses": {"ann": "ann"}}, "'ann', for ann, is not an address"),
        ({}, {"username": "hpc"}, "needs both"),
        # In check mode, so that nothing is tried even without the guard.
        (
            {"smtp_password": "x", "check_mode": True},
            {"username": "hpc", "host": "127.0.0.2", "security": "none"},
            "unencrypted",
        ),
    ],
)
def test_mistakes(tmp_path, options, mail, message):
    with smtp_server() as inbox, pytest.raises(InsightError, match=message):
        mailed(tmp_path, inbox, options=options, **mail)
    assert inbox.received == []
