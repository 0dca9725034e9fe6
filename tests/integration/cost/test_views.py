"""The page in Chromium, and the workbook in LibreOffice."""

import json

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import about_money

from tests.support.jobs import cost, job_csv, make_sacct
from tests.support.office import recalculated

pytestmark = pytest.mark.end_to_end

MARKUP = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
FORMULA = '=HYPERLINK("http://example.com")'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    make_sacct(folder / "sacct", 3000, "--days", 8)
    odd = {"num_cores": 64, "run_time": 86400, "ru_utime": 1, "start": 367 * 86400}
    odd_names = job_csv(folder, *({**odd, "user": text, "name": text, "queue": text} for text in (MARKUP, FORMULA)))
    cost(folder, folder / "sacct", odd_names, job_csv=True)
    return folder / "out"


def summary_of(out):
    return json.loads((out / "summary.json").read_text())


def labelled(book):
    return {row[0].value: row[1] for row in book["CostSummary"].iter_rows(max_col=2)}


def test_the_page_opens_with_the_answer_and_draws_its_charts_offline(out, open_page):
    page, summary = open_page(out / "report.html"), summary_of(out)
    lead = page.inner_text(".lead")
    assert lead == summary["recommendation"]["text"] and about_money(summary["recommendation"]["per_year"]) in lead
    headings = page.locator("h2").all_inner_texts()
    assert (
        headings[:3] == ["What to buy", "What is not known", "Other regions and clouds"]
        and "Account of records" in headings
    )
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot .main-svg').length >= 4")
    assert "spot (estimated)" in page.inner_html(".js-plotly-plot .legend")
    assert MARKUP in page.inner_text("body") and not page.locator("img").count()


def test_the_workbook_shows_its_figures_without_recalculation_and_text_stays_text(out):
    book = openpyxl.load_workbook(out / "cost.xlsx", data_only=True)
    assert labelled(book)["Total"].value == pytest.approx(summary_of(out)["plan"]["total"])
    known = {"CostSummary", "JobStats", "JobCounts", "JobDurations", "JobWaitTimes", "InstanceFamilySummary", "Config"}
    assert known | {"InstanceFamilyRates", "Hourly", "Core Hours Chart"} <= set(book.sheetnames)
    assert book["JobCounts"]._charts and book["Core Hours Chart"]._charts
    assert {cell.value: cell.data_type for cell in book["ByUser"]["A"]}[FORMULA] == "s"
    assert "'=HYPERLINK" in (out / "jobs.csv").read_text()


def test_libreoffice_agrees_with_the_summary(out, tmp_path):
    cells, summary = labelled(recalculated(out / "cost.xlsx", tmp_path)), summary_of(out)
    assert summary["plan"]["compute_plan_per_hour"] and summary["plan"]["instance_plans_per_hour"]
    assert cells["Total"].value == pytest.approx(summary["plan"]["total"], abs=0.005)
    stored = labelled(openpyxl.load_workbook(out / "cost.xlsx", data_only=True))["Total Spot"].value
    # The plans take over some of the work that would be on spot.
    assert cells["Total Spot"].value == pytest.approx(stored, abs=0.005) and stored < summary["cost"]["spot"]


@pytest.mark.parametrize("factor", [0, 1 / 1.25])
def test_changed_commitments_drive_the_formulas(factor, out, tmp_path):
    def scale_commitments(book):
        for cell in labelled(book).values():
            if cell.number_format == "$0.0000" and cell.data_type == "n":
                cell.value *= factor

    total = labelled(recalculated(out / "cost.xlsx", tmp_path, scale_commitments))["Total"].value
    summary = summary_of(out)
    plan = summary["plan"]
    scaled = {family: factor * usd for family, usd in plan["instance_plans_per_hour"].items()}
    commitment = {"instance_plans_per_hour": scaled, "compute_plan_per_hour": factor * plan["compute_plan_per_hour"]}
    expected = cost(tmp_path, out.parent / "sacct", out.parent / "jobs.csv", commitment=commitment)["plan"]["total"]
    assert total == pytest.approx(expected, abs=0.005) and total > summary["plan"]["total"]
