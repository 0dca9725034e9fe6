"""Any order of exports, corrections, issues, kills and reruns bills each job once, and mails each statement once."""

import os
import pkgutil
import random
import re
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.support.smtp import smtp_server
from tests.support.usage import text_of, usage

MONTHS = ["2025-05", "2025-06", "2025-07", "2025-08"]
STARTS = [datetime.fromisoformat(f"{month}-01") for month in MONTHS]
RATES = dict(zip(MONTHS, (0.013, 0.0171, 0.02, 1), strict=True))


class Killed(BaseException):
    pass


class Books(RuleBasedStateMachine):
    """The log is in local time, so a month holds the same hours of a job in any zone."""

    @initialize(seed=st.integers(0, 999), has_store=st.booleans())
    def start(self, seed, has_store):
        self.stack = ExitStack()
        self.folder = Path(tempfile.mkdtemp())
        self.stack.callback(shutil.rmtree, self.folder)
        self.inbox = self.stack.enter_context(smtp_server())
        self.options = {"timezone": "UTC", "store": self.folder / "jobs" if has_store else None}
        self.chance = chance = random.Random(seed)
        self.jobs = []
        for number in range(15):
            start = STARTS[number % 3] + timedelta(hours=chance.choice([30, 300, 700, 719]), minutes=number)
            hours = chance.choice([1, 7] if number < 6 else [7, 50, 900])
            names = {"user": chance.choice(["ann", "bob", "cat"]), "project": "bio"}
            self.jobs.append(
                names | {"id": number + 1, "start": start, "hours": hours, "cores": chance.randrange(1, 9)}
            )
        self.next_month = 0
        self.issued = {}

    def run(self, month, **options):
        """Export what has ended by the day after the latest month, and report."""
        now = STARTS[self.next_month] + timedelta(days=32 if self.next_month < 3 else 999)
        lines = ["JobID|Account|User|Start|End|State|NCPUS"]
        for job in self.jobs:
            end = job["start"] + timedelta(hours=job["hours"])
            if end < now:
                lines.append(
                    f"{job['id']}|{job['project']}|{job['user']}|{job['start']:%FT%T}|{end:%FT%T}|COMPLETED|{job['cores']}"
                )
        (self.folder / "sacct.txt").write_text("\n".join(lines) + "\n")
        options = self.options | {"rates": {"core_hour": RATES[month]}, "mail": self.inbox.options} | options
        return usage(self.folder, self.folder / "sacct.txt", month=month, **options)

    @precondition(lambda self: self.next_month < 3)
    @rule()
    def issue(self):
        month = MONTHS[self.next_month]
        self.issued[month] = self.run(month)["charges"]
        self.next_month += 1

    @precondition(lambda self: self.issued)
    @rule()
    def rerun(self):
        month = self.chance.choice(list(self.issued))
        sent = len(self.inbox.received)
        assert self.run(month, rates={"core_hour": 5})["charges"] == self.issued[month]
        assert len(self.inbox.received) == sent

    @rule(change=st.sampled_from([{"project": "chem"}, {"cores": 11}]))
    def correct_a_record(self, change):
        self.chance.choice(self.jobs).update(change)

    @precondition(lambda self: self.issued)
    @rule(zone=st.sampled_from(["Europe/Berlin", "America/Chicago", "Asia/Kolkata"]))
    def correct_the_time_zone(self, zone):
        self.options["timezone"] = zone
        self.run(MONTHS[0], corrects_store=True)

    @precondition(lambda self: self.next_month < 3)
    @rule(
        step=st.sampled_from(["pathlib.Path.rename", "os.sync", "smtplib.SMTP.sendmail", "os.fsync"]),
        calls=st.integers(0, 30),
    )
    def be_killed_and_run_again(self, step, calls):
        """A kill at fsync comes after the line is written. One before the line is in test_mail.py."""
        left = iter(range(calls if step == "os.fsync" else calls % 2))
        original = pkgutil.resolve_name(step)

        def dying(*arguments):
            if next(left, None) is None:
                raise Killed
            return original(*arguments)

        with patch(step, dying), suppress(Killed):
            self.run(MONTHS[self.next_month])
        self.issue()

    def teardown(self):
        with getattr(self, "stack", ExitStack()):
            if hasattr(self, "stack"):
                self.close_the_books()

    def close_the_books(self):
        while self.next_month < 3:
            self.issue()
        self.jobs.append(self.jobs[0] | {"id": 99, "start": STARTS[3] + timedelta(days=3)})
        self.issued[MONTHS[3]] = self.run(MONTHS[3])["charges"]
        ends = [*STARTS[1:], datetime(2025, 9, 1)]
        for month, start, end in zip(MONTHS, STARTS, ends, strict=True):
            due, billed = Counter(), Counter({row["name"]: row["usd"] for row in self.issued[month]["project"]})
            for job in self.jobs:
                overlap = min(job["start"] + timedelta(hours=job["hours"]), end) - max(job["start"], start)
                due[job["project"]] += max(overlap / timedelta(hours=1), 0) * job["cores"] * RATES[month]
            for charges in self.issued.values():
                for each in charges["adjustments"]:
                    billed[each["project"]] += each["usd"] * (each["period"] == month)
            assert abs(billed.total() - due.total()) <= 0.00501
            assert all(abs(billed[project] - due[project]) <= 0.04 for project in ("bio", "chem"))
        subjects = [message["Subject"] for _, message in self.inbox.received]
        assert len(subjects) == len(set(subjects))
        mailed = [
            re.search(r"\$([\d,.]+) is (billed|credited)", text_of(message)) for _, message in self.inbox.received
        ]
        total = sum(float(found[1].replace(",", "")) * (1 if found[2] == "billed" else -1) for found in mailed)
        assert round(total - sum(charges["billed"] for charges in self.issued.values()), 2) == 0


TestBooks = Books.TestCase
TestBooks.settings = settings(
    max_examples=int(os.environ.get("HPC_INSIGHT_EXAMPLES", 6)),
    stateful_step_count=6,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # Shrinking would take many minutes.
    suppress_health_check=list(HealthCheck),
)
