"""The index of site_report, its site.yml, and what it does when one report cannot be made."""

import re
import shutil

import pytest
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.capacity import flat_load, job, log
from tests.support.jobs import report
from tests.support.shared import DATA

REPORTS = ("job_usage", "job_cost", "capacity_plan")


def site(folder, **options):
    return report("site_report", folder, log(folder, flat_load()), **options)


def links(folder):
    return re.findall(r'<p><a href="([^"]*)"', (folder / "out/index.html").read_text())


def test_following_the_suggestions_gives_a_bill_and_a_decision(tmp_path):
    first = site(tmp_path, timezone="Asia/Tokyo", smtp_password="S3CRET")
    assert (first["job_usage"]["charges"]["total"], first["capacity_plan"]["best"]) == (None, None)
    names = [suggestion["name"] for suggestion in first["suggestions"]]
    assert names[:4] == ["rates", "node_groups", "site", "storage_tb"] and len(names) == 6
    page = (tmp_path / "out/index.html").read_text()
    assert all(first[name]["answer"].replace("'", "&#39;") in page for name in REPORTS)
    assert "400 jobs and 38,400 core-hours" in page and links(tmp_path) == [f"{name}/report.html" for name in REPORTS]

    text = (tmp_path / "out/site.yml").read_text()
    assert yaml.safe_load(text)["hpc_insight_timezone"] == "Asia/Tokyo" and "S3CRET" not in text + page
    edited = re.sub(r"(?m)^# (hpc_insight_|- |  )", r"\1", text)
    (tmp_path / "out/site.yml").write_text(edited)
    options = {name.removeprefix("hpc_insight_"): value for name, value in yaml.safe_load(edited).items()}
    options.pop("prices", None)  # It names a file that is still to be fetched.
    second = report("site_report", tmp_path, *options.pop("src"), **options)
    assert second["job_usage"]["charges"]["total"] == 38_400 * 0.02 and second["capacity_plan"]["best"]
    assert second["job_cost"]["recommendation"]["parts"]["storage"] == pytest.approx(100_000 * 0.14 * 12)
    assert not {suggestion["name"] for suggestion in second["suggestions"]} & options.keys()
    assert (tmp_path / "out/site.yml").read_text() == edited


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        ({"departments": ["absent.csv"]}, ["job_usage"]),
        ({"recover_usd": 5, "rates": {"gpu_hour": 1}}, ["job_usage"]),
        ({"slurm_conf": "absent.conf"}, ["capacity_plan"]),
        ({"region": "atlantis-1"}, ["job_cost", "capacity_plan"]),
    ],
    ids=str,
)
def test_one_report_that_cannot_be_made_stops_no_other(options, failing, tmp_path):
    result = site(tmp_path, search=False, **options)
    made = [name for name in REPORTS if name not in failing]
    assert result["failed"] and result["msg"].startswith(f"{failing[0]} failed: ") and list(result["answers"]) == made
    assert links(tmp_path) == [f"{name}/report.html" for name in made]
    assert all((tmp_path / "out" / link).is_file() for link in links(tmp_path))
    assert (tmp_path / "out/index.html").read_text().count("This report could not be made.") == len(failing)


def test_check_mode_changed_and_the_census(tmp_path):
    census = shutil.copytree(DATA / "census/format-1", tmp_path / "the census")
    (census / "report.html").touch()
    options = {"reports": ["job_usage"], "census": [census]}
    assert site(tmp_path, check_mode=True, **options)["changed"] and not (tmp_path / "out").exists()
    assert [site(tmp_path, **options)["changed"] for _ in range(2)] == [True, False]
    assert links(tmp_path) == ["job_usage/report.html", "../the%20census/report.html"]
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["index.html", "job_usage", "site.yml"]


def test_pseudonyms_need_a_folder_with_no_real_names_and_write_no_settings(tmp_path):
    for _ in range(2):
        site(tmp_path, reports=["job_usage"], pseudonymize=True)
        (tmp_path / "out/job_usage/.draft-killed").touch()
    assert not (tmp_path / "out/site.yml").exists()
    report("job_cost", tmp_path, tmp_path / "sacct.txt", dest=tmp_path / "out/job_cost")
    with pytest.raises(InsightError, match=r"job_cost/.*may hold real names"):
        site(tmp_path, reports=["job_usage"], pseudonymize=True)


def test_what_the_workloads_still_lack_is_suggested(tmp_path):
    src = log(tmp_path, [job(day * 86400, 86400, gpus=1) for day in range(20)])
    result = report("site_report", tmp_path, src, reports=["job_cost"], workloads=[{"cpu_model": "EPYC 7543"}])
    (text,) = (suggestion["text"] for suggestion in result["suggestions"] if suggestion["name"] == "workloads")
    assert text.startswith("Name the GPU") and "cpu_model: EPYC 7543" in (tmp_path / "out/site.yml").read_text()


def test_the_answer_of_a_plan_says_how_much_work_it_leaves_out(tmp_path):
    src = log(tmp_path, [job(0, cores=4), job(0, cores=12)])
    result = report("capacity_plan", tmp_path, src, search=False, node_groups=[{"nodes": 1, "cores": 4}])
    assert result["answer"].endswith("which cannot run there, with 75% of the core time.")


def test_no_page_shows_the_folder_of_a_file_that_it_warns_of(tmp_path):
    folder = tmp_path / "the logs"
    folder.mkdir()
    (folder / "empty.txt").write_text("")
    result = report("site_report", tmp_path, log(tmp_path, flat_load()), folder / "empty.txt")
    assert any(f"{folder}/empty.txt" in notice for notice in result["notices"])
    for page in [tmp_path / "out/index.html", *tmp_path.glob("out/*/report.html")]:
        assert "</span> empty.txt" in page.read_text() and str(tmp_path) not in page.read_text()
