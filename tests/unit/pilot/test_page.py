"""The page and the terminal, on a synthetic session in which 120 of 240 tasks fail."""

import re

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.views import page as page_module
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.views.terminal import terminal_lines

from tests.support.page_text import PageText
from tests.support.pilot import profile, write_session

# 240 tasks of 10 s take 2,400 of the 120 x 50 core-seconds.
ANSWER = "Tasks ran for 40.0% of the allocation. 120 of 240 tasks failed. The largest loss"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pilot")
    tasks = [(core, 1, start, 10, state) for start, state in ((11, "DONE"), (22, "FAILED")) for core in range(120)]
    profile(write_session(folder / "session", tasks, 120, stop=50), OutputFolder(folder))
    return folder


def test_the_page_opens_and_the_terminal_ends_with_the_answer(folder):
    text = PageText(folder / "report.html")
    assert text.paragraphs[0].startswith(ANSWER)
    assert "includes the 20.0% that ran tasks which failed" in text.paragraphs[1]
    assert list(terminal_lines(profile(folder / "session")))[-1] == text.paragraphs[0]


def test_every_task_can_be_found_on_a_phone(folder, open_page):
    page = open_page(folder / "report.html")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.get_by_text("1 to 15 of 120 rows").count() == 1
    page.evaluate("location.hash = 'task=task.000239'")
    assert re.fullmatch(r"task\.000239\s+10 s\s+failed", page.inner_text("tr.open"))
    assert "n1" in page.inner_text("tr.details")
    assert "\N{MULTIPLICATION SIGN} failed" in page.inner_text(".legend")
    page.get_by_label("Find in the timeline").fill("task.000239")
    page.keyboard.press("Enter")
    assert page.get_by_role("tooltip").inner_text().startswith("task.000239\nn1:55: failed")
    page.wait_for_function("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_a_session_too_large_for_the_table_says_so(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MAX_TASKS_LISTED", 200)
    profile(folder / "session", OutputFolder(tmp_path))
    assert any("Above 200 tasks" in text for text in PageText(tmp_path / "report.html").paragraphs)


def test_a_single_task_gets_no_charts(tmp_path):
    profile(write_session(tmp_path / "session", [(0, 1, 11, 10, "DONE")], 1), OutputFolder(tmp_path))
    assert "<figure>" not in PageText(tmp_path / "report.html").markup
