"""A report replaces only what it wrote, and one with pseudonyms lies beside no real name."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._common.unrecorded import authorship_by_content

from tests.support.capacity import plan
from tests.support.folders import contents, open_to_others, released_dest
from tests.support.jobs import cost
from tests.support.shared import DATA
from tests.support.sysroots import write
from tests.support.usage import sacct, usage

NODES = [{"name": "cpu", "nodes": 1, "cores": 4, "usd": 10000}]
RELEASED = [("1.0.0", name) for name in ("job_cost", "node_census", "daemon_top", "pilot_profile")]
RELEASED += [("1.1.0", name) for name in (*(name for _, name in RELEASED), "job_usage", "capacity_plan")]


def capacity(folder, *src, **options):
    return plan(folder, *src, node_groups=NODES, **options)


def refused(message, report, folder, *src, **options):
    """The run fails, in check mode too, and dest is as it was."""
    before = contents(folder / "out")
    for check_mode in (True, False):
        with pytest.raises(InsightError, match=message):
            report(folder, *src, check_mode=check_mode, **options)
    assert contents(folder / "out") == before


@pytest.fixture
def log(tmp_path):
    return sacct(tmp_path, {}, {"user": "bob", "start": 2})


@pytest.mark.parametrize("name", ["report.html", "summary.json", "jobs.csv", "malformed.csv", "cost.xlsx"])
def test_a_users_own_file_is_not_replaced(name, log, tmp_path):
    write(tmp_path / "out", {name: "mine"})
    refused(f"{name}: job_cost did not write this", cost, tmp_path, log, job_csv=True)


def test_a_report_does_not_replace_another(log, tmp_path):
    usage(tmp_path, log)
    refused("report.html and 1 other file: job_cost did not write", cost, tmp_path, log)
    shutil.rmtree(tmp_path / "out")
    released_dest("1.1.0", "node_census", tmp_path / "out")
    refused("report.html: job_usage did not write", usage, tmp_path, log)


def test_only_its_own_unedited_statements_are_replaced_or_removed(log, tmp_path):
    folder = tmp_path / "out/statements/user"
    usage(tmp_path, log)
    shutil.copy(folder / "ann.html", folder / "ann-march.html")
    write(folder, {"bob.html": (folder / "bob.html").read_text() + "Waived.", "letter.eml": "mine"})
    refused("bob.html: job_usage did not write this, or it has been edited", usage, tmp_path, log)
    usage(tmp_path, sacct(tmp_path, {"user": "cat"}))
    assert contents(folder).keys() == {"ann-march.html", "bob.html", "letter.eml", "cat.html", "cat.eml"}


@pytest.mark.parametrize("report", [usage, cost])
def test_a_period_with_no_jobs_replaces_no_report(report, log, tmp_path):
    no_jobs = {"start": "2025-03-01", "end": "2025-04-01"}
    assert [report(tmp_path, log, **no_jobs)["changed"] for _ in range(2)] == [True, False]
    report(tmp_path, log)
    refused("this run has no jobs", report, tmp_path, log, **no_jobs)


def test_a_run_that_fails_leaves_the_earlier_report_whole(log, tmp_path):
    bad = tmp_path / "bad.txt"
    bad.write_text(log.read_text() + "3|junk\n")
    with pytest.raises(InsightError, match=r"out/malformed\.csv lists"):
        usage(tmp_path, bad, max_malformed_share=0)
    assert "junk" in (tmp_path / "out/malformed.csv").read_text()
    usage(tmp_path, log)
    before = contents(tmp_path / "out")
    refused("fixed period", usage, tmp_path, bad, mail={"send": True, "sender": "hpc@example.org"})
    with pytest.raises(InsightError, match=r"failed-run-malformed\.csv lists"):
        usage(tmp_path, bad, max_malformed_share=0)
    changed = {name for name, content in contents(tmp_path / "out").items() if content != before.get(name)}
    assert changed == {"failed-run-malformed.csv", ".written-by-job_usage.json"}
    assert usage(tmp_path, log)["changed"] and contents(tmp_path / "out").keys() == before.keys()


@pytest.mark.parametrize("is_released", [False, True])
def test_an_edited_cluster_stays_and_the_new_one_goes_beside_it(is_released, log, tmp_path):
    if is_released:
        released_dest("1.1.0", "capacity_plan", tmp_path / "out")
    else:
        capacity(tmp_path, log)
    path = tmp_path / "out/parallelcluster.yaml"
    edited = path.read_text().replace("SubnetId: subnet-00000000000000000", "SubnetId: subnet-0a1b")
    path.write_text(edited)
    result = capacity(tmp_path, log)
    assert path.read_text() == edited and "is in parallelcluster.new.yaml" in " ".join(result["notices"])
    path.unlink()
    capacity(tmp_path, log)
    assert [path.name for path in path.parent.glob("*.yaml")] == ["parallelcluster.yaml"]


@pytest.mark.parametrize(("version", "report"), RELEASED)
def test_each_file_of_a_release_is_known_as_its_reports_alone(version, report, tmp_path):
    released_dest(version, report, tmp_path)
    assert authorship_by_content(tmp_path, report).digests.keys() == contents(tmp_path).keys()
    for other in {name for _, name in RELEASED} - {report}:
        assert authorship_by_content(tmp_path, other).digests.keys() <= {"malformed.csv"}


@pytest.mark.parametrize("version", ["1.0.0", "1.1.0"])
def test_a_released_cost_report_is_replaced_and_closed(version, tmp_path):
    dest = released_dest(version, "job_cost", tmp_path / "out")
    cost(tmp_path, sacct(tmp_path, {"start": 24}), hourly_files=True)
    assert [path.name for path in dest.glob("hourly-files/*")] == ["hourly-492336.csv"]
    assert (dest / "jobs.csv").exists() and open_to_others(dest) == set()


def test_released_statements_are_replaced_and_a_users_own_files_stay(log, tmp_path):
    dest = released_dest("1.1.0", "job_usage", tmp_path / "out")
    refused("this run has no jobs", usage, tmp_path, log, month="2025-03")
    folder = dest / "statements/user"
    shutil.copy(folder / "bob.html", folder / "bob-march.html")
    write(folder, {"notes.html": "mine"})
    usage(tmp_path, sacct(tmp_path, {}))
    assert contents(folder).keys() == {"ann.html", "ann.eml", "bob-march.html", "notes.html"}
    own = {"statements/user/bob-march.html", "statements/user/notes.html", "statements/user", "statements"}
    assert open_to_others(dest) <= {"usage.prom", *own}


@pytest.mark.parametrize("report", [usage, cost, capacity])
def test_pseudonyms_refuse_a_plain_report_and_replace_their_own(report, log, tmp_path):
    report(tmp_path, log, pseudonymize=True)
    assert report(tmp_path, sacct(tmp_path, {"hours": 2}, name="other.txt"), pseudonymize=True)["changed"]
    report(tmp_path, log)
    refused("may hold real names.*a folder of its own", report, tmp_path, log, pseudonymize=True, store=tmp_path / "s")
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize("name", ["mailed", "work/exports", "store", ".hidden"])
def test_pseudonyms_refuse_any_other_file(name, log, tmp_path):
    usage(tmp_path, log, pseudonymize=True)
    shutil.copytree(DATA / "usage/mailed-1", tmp_path / "out" / name)
    refused(f"out/{name}/.*may hold real names", usage, tmp_path, log, pseudonymize=True)


def test_pseudonyms_refuse_a_store_that_would_be_made_in_dest(log, tmp_path):
    refused("the store holds real names", cost, tmp_path, log, pseudonymize=True, store=tmp_path / "out/store")


def test_pseudonyms_tell_a_released_plain_report_from_one_with_pseudonyms(log, tmp_path):
    for name, report in (("job_usage", usage), ("job_cost", cost), ("capacity_plan", capacity)):
        released_dest("1.1.0", name, tmp_path / name / "out")
        refused("may hold real names", report, tmp_path / name, log, pseudonymize=True)
    released_dest("1.1.0", "job_usage-pseudonymized", tmp_path / "out")
    usage(tmp_path, log, pseudonymize=True)
    assert not (tmp_path / "out/statements/user/user-3.html").exists()


def test_no_file_with_an_earlier_runs_pseudonyms_stays(log, tmp_path):
    cost(tmp_path, log, pseudonymize=True, job_csv=True)
    cost(tmp_path, log, pseudonymize=True)
    assert not (tmp_path / "out/jobs.csv").exists()


@pytest.mark.parametrize("text", ["{", "[]", '{"format_version": 1, "report": "", "digests": {"../sacct.txt": []}}'])
def test_a_damaged_record_is_named_and_can_be_removed(text, log, tmp_path):
    usage(tmp_path, log)
    record = tmp_path / "out/.written-by-job_usage.json"
    record.write_text(text)
    refused("is damaged. Remove it", usage, tmp_path, log)
    record.unlink()
    assert usage(tmp_path, log, rates={"core_hour": 1})["changed"]


def test_runs_at_once_leave_the_files_of_one(tmp_path):
    def run(number):
        folder = OutputFolder(tmp_path)
        with folder.report("job_usage"):
            folder.write_subfolder("statements", [(f"{name}.html", str(number)) for name in ("all", "both", number)])

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(run, range(1, 25)))
    texts = list(contents(tmp_path / "statements").values())
    assert len(texts) == 3 and len(set(texts)) == 1
