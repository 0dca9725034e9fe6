"""Any order of overlapping exports, repeats, corrections and kills gives the runs of one clean read."""

import shutil
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from unittest.mock import patch
from zoneinfo import ZoneInfo

from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.support.jobs import read

HOUR = 3600
BEGINNING = 1743811200  # 2025-04-05, so that every date of the history can be read in both orders
HOURS = 72
RIGHT = {"timezone": "Europe/Berlin", "date_order": "day_first", "cluster": "hpc", "field_map": None}
SLIPS = [
    {"timezone": "UTC"},
    {"timezone": "Europe/Helsinki"},
    {"timezone": "Asia/Kolkata", "cluster": "head"},
    {"cluster": "head"},
    {"date_order": "month_first"},
    {"field_map": {"num_gpus": "num_hosts"}},
]


def history(kinds):
    """A run is its id, user, cores and state, and its submission, start and end in seconds since the beginning."""
    runs = []
    if "ordinary" in kinds:
        for hour in range(0, HOURS, 2):
            start = hour * HOUR + 60 * hour
            runs.append((100 + hour, "ann", 2, "COMPLETED", start - 30, start, start + 600 + hour))
    for job, every in (("hourly", 1), ("twice daily", 12)):
        if job in kinds:
            for start in range(1, HOURS * HOUR, every * HOUR):
                runs.append((every, "bob", 6, "COMPLETED", start - every * HOUR + 601, start, start + 600))
    if "requeued" in kinds:
        for task in range(5):
            for start in range(7, HOURS * HOUR, 8 * HOUR):
                runs.append((f"9_{task}", "cy", 4, "REQUEUED", start, start, start + 8 * HOUR - 60 * task))
    return runs


def export(path, runs):
    def clock(seconds):
        return f"{datetime.fromtimestamp(BEGINNING + seconds, ZoneInfo('Europe/Berlin')):%d/%m/%Y %H:%M:%S}"

    lines = ["job_id,user,num_cores,state,num_hosts,num_gpus,submit_time,start_time,run_time"]
    for *fields, submit, start, end in runs:
        lines.append(",".join(map(str, [*fields, 1, 0, clock(submit), clock(start), end - start])))
    path.write_text("\n".join(lines) + "\n")


class Killed(BaseException):
    pass


class NightlyExports(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.exports = {}  # the runs of each file
        self.to_correct = set()  # the files that were last read with a slip, or perhaps not at all

    @initialize(kinds=st.sets(st.sampled_from(["ordinary", "hourly", "twice daily", "requeued"]), min_size=1))
    def begin(self, kinds):
        self.runs = history(kinds)

    def new_export(self, first_hour, hours):
        runs = [run for run in self.runs if first_hour * HOUR <= run[-2] < (first_hour + hours) * HOUR]
        runs = runs or self.runs[:1]
        path = next((path for path in self.exports if self.exports[path] == runs), None)
        path = path or self.folder / f"export-{len(self.exports)}.csv"
        export(path, runs)
        self.exports[path] = runs
        return path

    def add(self, path, slip):
        options = RIGHT | slip
        entry = {"path": path, "cluster": options.pop("cluster")}
        was_right = not self.to_correct and not slip
        self.to_correct.add(path)
        before = self.files()
        try:
            added = read(self.folder, entry, store=self.folder / "store", **options)
        except InsightError as error:
            assert "corrects_store" in str(error) and not was_right and self.files() == before
            if slip:  # The user checks the options, as the message asks.
                return
            is_misread = any(set(self.exports[path]) & set(self.exports[other]) for other in self.to_correct - {path})
            added = read(self.folder, entry, store=self.folder / "store", corrects_store=is_misread, **options)
        if not slip:
            self.to_correct.remove(path)
        if was_right:
            assert not [warning for warning in added.warnings if "supersedes" in warning]
        if not self.to_correct:
            self.check(added)

    def files(self):
        return {path: path.read_bytes() for path in (self.folder / "store").rglob("[!.]*.*")}

    def check(self, stored):
        runs = {run for runs in self.exports.values() for run in runs}
        expected = [("hpc", str(id), user, BEGINNING + start, end - start, 0) for id, user, *_, start, end in runs]
        found = zip(*map(stored.column, ("cluster", "id", "user", "started", "run_seconds", "gpus")), strict=True)
        assert sorted(found) == sorted(expected)

    @rule(first_hour=st.integers(0, 7).map(lambda n: 8 * n), hours=st.sampled_from([1, 8, 16, 30, HOURS]))
    def add_an_export(self, first_hour, hours):
        self.add(self.new_export(first_hour, hours), {})

    @rule(
        first_hour=st.integers(0, 7).map(lambda n: 8 * n), hours=st.sampled_from([8, 30]), slip=st.sampled_from(SLIPS)
    )
    def add_an_export_with_a_slip(self, first_hour, hours, slip):
        self.add(self.new_export(first_hour, hours), slip)

    @precondition(lambda self: self.exports)
    @rule(number=st.integers(0, 9), slip=st.sampled_from([{}] * 6 + SLIPS))
    def read_again(self, number, slip):
        self.add(list(self.exports)[number % len(self.exports)], slip)

    @precondition(lambda self: self.exports)
    @rule(number=st.integers(0, 9), slip=st.sampled_from([{}, *SLIPS]), renames=st.integers(0, 2))
    def be_killed(self, number, slip, renames):
        rename, left = Path.replace, iter(range(renames))

        def replace(path, target):
            if "store" in target.parts and next(left, None) is None:
                raise Killed
            return rename(path, target)

        with patch.object(Path, "replace", replace), suppress(Killed):
            self.add(list(self.exports)[number % len(self.exports)], slip)

    def teardown(self):
        try:
            for path in sorted(self.to_correct):
                self.add(path, {})
            if self.exports:
                self.check(read(self.folder, store=self.folder / "store"))
        finally:
            shutil.rmtree(self.folder)


TestNightlyExports = NightlyExports.TestCase
TestNightlyExports.settings = settings(
    max_examples=15,
    stateful_step_count=6,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],  # Shrinking would take many minutes.
    suppress_health_check=list(HealthCheck),
)
