"""Deliveries that each get a folder of their own, and their index."""

import re
import time
from contextlib import contextmanager
from urllib.parse import unquote

import pytest
from ansible_collections.hpc.insight.plugins.module_utils import _folders
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._delivery.destination import Listing
from ansible_collections.hpc.insight.plugins.plugin_utils._delivery.report import AwxJob, Delivery

from tests.support.folders import contents
from tests.support.shared import DATA
from tests.support.sysroots import write

DAY = 86400


class Folder:
    """A destination on this machine. `before_sending` lets another job come between."""

    before_sending = staticmethod(lambda names: None)

    def __init__(self, path):
        self.path = path

    def listing(self, patterns):
        return Listing(_folders.digests(self.path, patterns), [])

    def send(self, folder, names):
        Folder.before_sending(names)
        Folder(folder).fetch(self.path, names)

    def fetch(self, folder, names):
        _folders.make_top(folder, names, None)
        _folders.make_subfolders(folder, names, None)
        for name in names:
            with open(f"{self.path}/{name}", "rb") as file:
                _folders.write(f"{folder}/{name}", file)

    def remove(self, names):
        _folders.remove(self.path, names)


@contextmanager
def opened(place):
    yield Folder(place)


@pytest.fixture
def deliver(tmp_path, monkeypatch):
    write(
        tmp_path / "out", {"index.html": "site", "job_usage/report.html": "usage", "job_usage/statements/ann": "bill"}
    )

    def run(day, place="site", check_mode=False, **options):
        monkeypatch.setattr(time, "time", lambda: day * DAY)
        files = [
            str(tmp_path / "out" / name) for name in ("index.html", "job_usage/report.html", "job_usage/statements")
        ]
        usual = dict.fromkeys(["subfolder", "url", "covers", "failure", "keep_days", "mode"]) | {
            "answer": f"Answer {day}."
        }
        usual |= {"report": "site_report", "folder": str(tmp_path / "out"), "files": files}
        usual |= {"place": f"{tmp_path}/web/{place}", "index_at": f"{tmp_path}/web"}
        delivery = Delivery(usual | options, opened, check_mode, AwxJob(str(day), "", "ann"))
        delivery.changed, delivery.notices = delivery.send(), delivery.list_in_index()
        return delivery

    return run


def listed(folder):
    """The answers in the table of all reports. Each one's link must lead to a page."""
    page = (folder / "web/index.html").read_text()
    assert all((folder / "web" / unquote(link)).is_file() for link in re.findall(r'null,"([^"]+\.html)"', page))
    return re.findall(r">Answer (\d+)\.", page.partition("All reports</h2>")[2])


def test_each_launch_has_its_own_folder_and_address(tmp_path, deliver):
    assert deliver(1, check_mode=True).changed and not (tmp_path / "web").exists()
    first = deliver(1, "a b", url="https://example.org/r/a%20b/", subfolder="2026-03")
    assert first.address == "https://example.org/r/a%20b/2026-03/1970-01-02_000000_job1/index.html"
    assert first.index_address == "https://example.org/r/index.html"
    second = deliver(2, url="https://example.org/elsewhere")
    assert second.index_address == f"{tmp_path}/web/index.html" and listed(tmp_path) == ["2", "1"]
    assert (tmp_path / "web/site/1970-01-03_000000_job2/job_usage/statements/ann").read_text() == "bill\n"


def test_old_launches_go_but_not_those_of_another_place_nor_anything_edited(tmp_path, deliver):
    for day, place in ((1, "site"), (2, "other"), (3, "site"), (9, "site")):
        deliver(day, place)
    (tmp_path / "web/site/1970-01-04_000000_job3/job_usage/report.html").write_text("my notes")
    deliver(12, keep_days=3)
    assert listed(tmp_path) == ["12", "9", "2"] and not (tmp_path / "web/site/1970-01-02_000000_job1").exists()
    assert list(contents(tmp_path / "web/site/1970-01-04_000000_job3")) == ["job_usage/report.html"]


def test_a_job_that_ends_in_between_is_listed_too(tmp_path, deliver, monkeypatch):
    sent = []

    def another_job(names):
        sent.extend(names)
        if len(sent) > 1 and sent[-2].startswith("launch-") and not (tmp_path / "web/other").exists():
            deliver(2, "other")

    monkeypatch.setattr(Folder, "before_sending", another_job)
    deliver(1)
    assert listed(tmp_path) == ["2", "1"]


def test_a_stored_entry_is_listed_and_a_damaged_one_is_named(tmp_path, deliver):
    write(
        tmp_path / "web",
        {"launches/launch-1.json": (DATA / "launch-format-1.json").read_text(), "cost/a/report.html": ""},
    )
    write(tmp_path / "web", {"launches/launch-2.json": "{"})
    [notice] = deliver(1).notices
    assert "launch-2.json is damaged" in notice and listed(tmp_path) == ["7", "1"]


def test_somebody_elses_page_stays_and_the_index_must_lie_above(tmp_path, deliver):
    write(tmp_path / "web", {"index.html": "ours"})
    with pytest.raises(InsightError, match="this is not the list of reports"):
        deliver(1)
    with pytest.raises(InsightError, match="does not lie within"):
        deliver(1, index_at=f"{tmp_path}/we")
    assert list(contents(tmp_path / "web")) == ["index.html"]
