import json
import re
import subprocess

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.run import compare_saved
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.rounds import breaches, check_limits, unchecked
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.files import metrics_text
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.page import page_html
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.tables import sort_key, sorted_rows
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.terminal import (
    Layout,
    report_lines,
    screen_lines,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.watch import Watch, watches_of
from hypothesis import given
from hypothesis import strategies as st

from tests.support.page_text import PageText
from tests.support.shared import DATA, need_program

SAVED = DATA / "daemons"
SCHEDD = compare_saved([f"{SAVED}/htcondor/schedd.{n}.long" for n in (1, 2)], ["TotalRunningJobs"])
COLLECTOR = compare_saved([f"{SAVED}/htcondor/collector.{n}.long" for n in (1, 2)])
SLURM = compare_saved([f"{SAVED}/slurm/22.05/sdiag.{n}.txt" for n in (1, 2)])
ODD_NAME = '<img src=x onerror=alert(1)>"\\\n\x1b[2J'
ODD = SLURM | {"users": [SLURM["users"][0] | {"name": ODD_NAME}]}
COLUMNS = (SAVED / "htcondor/condor_top/schedd.all.txt").read_text().splitlines()[4].split()


def watch(*results, host="head"):
    made = Watch(host, None, None)
    for result in results:
        made.add_result(result)
    return made


def down():
    made = Watch("gone", "schedd", None)
    made.add_error("It is down.", 1798172250)
    return made


@pytest.mark.parametrize("column", COLUMNS[:-1])
def test_sorts_by_each_of_condor_tops_columns(column):
    values = [row[sort_key(column)] for row in sorted_rows(SCHEDD["probes"], sort_key(column))]
    known = sorted((value for value in values if value is not None), reverse=True)
    assert known and values[: len(known)] == known


@given(st.integers(40, 250), st.integers(4, 80), st.sampled_from(COLUMNS), st.sampled_from(["default", "all", "count"]))
def test_the_screen_fits_the_terminal(width, height, sort, columns):
    reports = [watch(SCHEDD).report, watch(ODD).report, down().report]
    lines = screen_lines(reports, Layout(sort_key(sort), columns, 0, width), height)
    assert len(lines) <= height
    assert all(len(line) <= width and line.isprintable() for line in lines)


def test_a_narrow_table_keeps_the_sorted_column():
    lines = report_lines(watch(SCHEDD).report, Layout("maximum", rows=1, width=50))
    assert lines[-3].split()[4:6] == ["Max", "ms"]
    assert lines[-1].split()[:2] == ["Timer_StartJobHandler", "23.75"]


def test_promtool_accepts_the_metrics():
    text = metrics_text([made.report for made in (watch(SCHEDD), watch(COLLECTOR), watch(ODD), down())])
    check = subprocess.run([need_program("promtool"), "check", "metrics"], input=text, text=True, capture_output=True)
    assert (check.returncode, check.stderr) == (0, "")
    assert 'hpc_daemon_up{host="gone",daemon="schedd",name=""} 0\n' in text
    assert 'name="head.example.org",probe="Command_QMGMT_WRITE_CMD"} 99\n' in text


def test_the_page_has_the_trend_and_keeps_names_as_text(open_page, tmp_path):
    rounds = [SCHEDD | {"duty_cycle": duty, "sampled_at": 1798172250 + n} for n, duty in enumerate([0.1, 0.5, 0.99])]
    reports = [watch(ODD).report, watch(*rounds).report, down().report]
    (tmp_path / "page.html").write_text(page_html(reports, "interval_runtime", "default"))
    page = open_page(tmp_path / "page.html")
    assert page.evaluate("document.querySelector('.js-plotly-plot').data[0].y") == [0.1, 0.5, 0.99]
    assert "It is down." in page.inner_text("main p")
    assert "<img src=x" in page.inner_text("main") and page.locator("img").count() == 0


def test_every_probe_of_every_daemon_can_be_found_on_a_phone(open_page, tmp_path):
    reports = [watch(SCHEDD, host="calm").report, watch(SCHEDD | {"duty_cycle": 0.97}).report]
    (tmp_path / "page.html").write_text(page_html(reports, "interval_runtime", "default"))
    page = open_page(tmp_path / "page.html")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.inner_text(".lead").startswith("Of 2 daemons, 1 is saturated, 1 is ok. schedd on head is saturated")
    assert page.get_by_text(f"1 to 15 of {len(SCHEDD['probes'])} rows").count() == 2
    assert re.match(
        r"Command_QMGMT_WRITE_CMD\s+0\.106\d$", page.locator("tr", has_text="QMGMT_WRITE").first.inner_text()
    )
    last = SCHEDD["probes"][-1]["name"]
    for count, name in enumerate([last, f"{last} of {reports[0]['label']}"], 1):
        page.evaluate("name => location.hash = `probe=${name}`", name)
        page.locator("tr.open", has_text=last).nth(count - 1).wait_for()
    assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_one_good_round_is_no_trend(tmp_path):
    made = down()
    made.add_result(SCHEDD)
    (tmp_path / "page.html").write_text(page_html([made.report], "interval_runtime", "default"))
    text = PageText(tmp_path / "page.html")
    assert "<figure>" not in text.markup and "Trend" not in text.markup
    assert (text.paragraphs[0], text.tiles["duty cycle"]) == (made.report["verdict"], "3.5%")


def test_the_page_opens_with_the_peak_and_not_only_a_calm_last_round(tmp_path):
    report = watch(SLURM | {"rpc_load": 2.5}, SLURM).report
    (tmp_path / "page.html").write_text(page_html([report], "interval_runtime", "default"))
    tiles = PageText(tmp_path / "page.html").tiles
    assert (tiles["peak RPC load"], tiles["RPC load"]) == ("2.500", "2.500")


def test_a_threshold_counts_in_any_round_and_never_passes_unmeasured():
    options = {"max_duty_cycle": 0.9, "max_rpc_load": None}
    watches = [watch(SCHEDD | {"duty_cycle": 0.93}, SCHEDD), watch(COLLECTOR), watch(SLURM)]
    assert breaches(watches, options) == ["The duty cycle of schedd on head reached 0.93, above max_duty_cycle (0.9)."]
    (warning,) = unchecked(watches, options)
    assert "could not be checked for slurmctld" in warning
    with pytest.raises(InsightError, match=r"write 0\.95"):
        check_limits({"max_duty_cycle": 95})


def test_entries_may_name_their_daemon():
    watches = watches_of("h", {"samples": None, "daemons": ["schedd:a@b", "Startd", "Startd"], "name": "c"})
    assert [(made.daemon, made.name) for made in watches] == [("schedd", "a@b"), ("startd", "c")]


def test_format_version_1_keeps_its_keys():
    (stored,), report = json.loads((SAVED / "daemon_top.v1.json").read_text())["daemons"], watch(SLURM).report
    for part in (lambda r: r, lambda r: r["latest"], lambda r: r["latest"]["probes"][0], lambda r: r["rounds"][0]):
        assert part(stored).keys() <= part(report).keys()
