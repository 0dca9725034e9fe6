"""What must hold for every page, on a desktop and on a phone, in Chromium and in Firefox."""

import json
import time
from pathlib import Path

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._report.page import Paragraph, Widget, render_page
from ansible_collections.hpc.insight.plugins.plugin_utils._report.table import Figure, Table

from tests.support.browser import DESKTOP, PHONE, chromium, faults_of, firefox
from tests.support.jobs import job_csv
from tests.support.pilot import SESSION
from tests.support.playbook import run_tasks
from tests.support.shared import DATA

pytestmark = pytest.mark.end_to_end

LONG_HOST = "compute-rack12-node{:04}.cluster.example.org"
SAMPLES = [f"{DATA}/daemons/slurm/22.05/sdiag.{number}.txt" for number in (1, 2)]
NODES = [{"name": "compute_nodes_of_2026", "nodes": 4, "cores": 64, "usd": 20_000}]
# Each page, and the task that writes it. The profile is that of these tasks.
PAGES = {
    "cost/report.html": {"hpc.insight.job_cost": {"src": ["jobs.csv"], "dest": "cost"}},
    "usage/report.html": {"hpc.insight.job_usage": {"src": ["jobs.csv"], "recover_usd": 1e6, "dest": "usage"}},
    "plan/report.html": {"hpc.insight.capacity_plan": {"src": ["jobs.csv"], "node_groups": NODES, "dest": "plan"}},
    "site/index.html": {"hpc.insight.site_report": {"src": ["jobs.csv"], "dest": "site"}},
    "census/report.html": {"hpc.insight.census_report": {"src": ["fleet"], "dest": "census"}},
    "pilot/report.html": {"hpc.insight.pilot_profile": {"src": str(SESSION), "dest": "pilot"}},
    "daemons/daemon_top.html": {"hpc.insight.daemon_top": {"samples": SAMPLES, "dest": "daemons"}},
    "profile/profile.html": {"name": "Fail with a reason", "fail": {"msg": "It failed."}, "ignore_errors": True},
}
LAYOUT_FAULTS = (Path(__file__).parent / "layout_faults.js").read_text().partition("\n")[2]
CHARTS = "document.querySelectorAll('.chart, canvas')"
# Puts a chart in the middle of the screen with room to scroll on, and returns its middle and the scroll position.
AIM = f"""(index) => {{
    document.body.style.paddingBottom = "2000px";
    const chart = {CHARTS}[index];
    chart.scrollIntoView({{block: "center"}});
    const box = chart.getBoundingClientRect();
    return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2), scrollY];
}}"""


class ChromiumTab:
    def __init__(self, browser, path, size):
        self.is_phone = size == PHONE
        self.page = browser.new_page(viewport=size, has_touch=self.is_phone)
        self.errors = faults_of(self.page, path)
        self.page.goto(path.as_uri(), timeout=120_000)
        self.call = self.page.evaluate
        self.close = self.page.close

    def scroll_at(self, x, y):
        if not self.is_phone:
            self.page.mouse.move(x, y)
            self.page.mouse.wheel(0, 100)
            return
        session = self.page.context.new_cdp_session(self.page)
        for event, distance in (("touchStart", 0), ("touchMove", 30), ("touchMove", 60), ("touchMove", 100)):
            session.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": [{"x": x, "y": y - distance}]})
        time.sleep(0.1)  # A finger that rests before it lifts leaves the page still.
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


class FirefoxTab:
    """It has only a wheel."""

    errors = ()

    def __init__(self, driver, path, size):
        self.driver = driver
        driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
        driver.get(path.as_uri())

    def call(self, function, argument=None):
        return self.driver.execute_script("return window.eval(arguments[0])(arguments[1])", function, argument)

    def scroll_at(self, x, y):
        from selenium.webdriver.common.action_chains import ActionChains, ScrollOrigin

        ActionChains(self.driver).scroll_from_origin(ScrollOrigin.from_viewport(x, y), 0, 100).perform()

    def close(self):
        pass


@pytest.fixture(scope="module", params=[(chromium, ChromiumTab), (firefox, FirefoxTab)], ids=["chromium", "firefox"])
def open_tab(request):
    start, tab_class = request.param
    with start() as browser:
        yield lambda path, size: tab_class(browser, path, size)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    write_jobs(folder)
    write_fleet(folder / "fleet/nodes")
    profiling = {"ANSIBLE_CALLBACKS_ENABLED": "hpc.insight.profile_tasks", "PROFILE_TASKS_OUTPUT_DIR": "profile"}
    run_tasks(folder, list(PAGES.values()), env=profiling)
    return folder


def write_jobs(folder):
    """Forty users, a job of a month, one with no memory and one that no instance holds."""
    jobs = []
    for number in range(200):
        names = {"user": f"user{number % 40}", "project": f"computational_biology_group_{number % 3}", "queue": "main"}
        jobs.append(names | {"start": number * 40_000, "run_time": 400_000, "num_cores": 2 ** (number % 7)})
    jobs += [{"run_time": 30 * 86400}, {"max_mem_gb": ""}, {"user": "unpriced", "max_mem_gb": 60_000}]
    job_csv(folder, *jobs)


def write_fleet(nodes):
    """Forty nodes with long names, of which one has lost a GPU and one has another kernel."""
    nodes.mkdir(parents=True)
    for number in range(40):
        record = json.loads((DATA / "census/format-1/nodes/node01.json").read_text())
        record["host"] = LONG_HOST.format(number)
        if number == 37:
            record["facts"]["gpus"].pop()
        if number == 21:
            record["facts"]["kernel"]["release"] = "5.14.0-362.24.1.el9_3.x86_64"
        (nodes / f"{number}.json").write_text(json.dumps(record))


def charts_that_trap_scrolling(tab):
    faults = []
    for index in range(tab.call(f"() => {CHARTS}.length")):
        x, y, before = tab.call(AIM, index)
        tab.scroll_at(x, y)
        deadline = time.monotonic() + 3
        while tab.call("() => scrollY") <= before:
            if time.monotonic() > deadline:
                faults.append(f"traps scrolling: chart {index}")
                break
    return faults


def all_faults(tab):
    faults = [*tab.call(LAYOUT_FAULTS), *charts_that_trap_scrolling(tab), *tab.errors]
    tab.close()
    return faults


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("page", PAGES)
def test_a_page_has_none_of_the_faults(open_tab, folder, page, size):
    tab = open_tab(folder / page, size)
    assert tab.call("() => innerWidth") == size["width"]
    assert all_faults(tab) == []


def test_each_fault_is_found_on_a_page_that_has_it(open_tab, tmp_path):
    spoil = """(element) => {
        element.innerHTML = '<p style="width: 3em">commitment</p><canvas style="touch-action: none"></canvas>';
        element.insertAdjacentHTML("beforeend", '<hr style="width: 500px">');
        element.onwheel = (event) => event.preventDefault();
    }"""
    rows = [["unpriced", *[Figure("$0.00", 0)] * 12], ["(204 others)", *["1440-1000000"] * 12]]
    blocks = [
        Paragraph("No answer."),
        Widget(spoil, None),
        Table(["User", *["Cost"] * 12], rows, main_columns=range(13)),
    ]
    (tmp_path / "page.html").write_text(render_page("Faulty", "", blocks))
    faults = all_faults(open_tab(tmp_path / "page.html", PHONE))
    kinds = {"answer", "sideways", "main figure", "broken word", "wording", "unknown as zero", "traps scrolling"}
    assert {fault.partition(":")[0] for fault in faults} == kinds
    assert {"wording: (204 others)", "wording: -1000000", "sideways: the page"} <= set(faults)
