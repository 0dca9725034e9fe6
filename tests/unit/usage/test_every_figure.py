"""Every figure of job_usage's outputs, for a history that can be worked out on paper.

A core-hour costs $1, a GPU-hour $10 and a GiB-hour $0.10. Hours count from the start of March.

    job  user  project  hours     holds                   uses                       state      charge  wasted
    1    ann   bio      -2 to 8   8 cores, 40 GiB         2 cores, 10 GiB, of 40 h   COMPLETED  $120    $84
    2    ann   chem     8 to 10   4 cores, 10 GiB         2 cores                    FAILED     $10
    3    anna  bio      12 to 17  2 cores, 10 GiB, 1 GPU  1 core, 10 GiB, no GPU     TIMEOUT    $65     $54
    4    bob   new      20 to 23  8 cores, 10 GiB                                    NODE_FAIL  $0

Job 2 waits 4 h for job 1. Job 3 is held for 1 h, and then waits 2 h while cores are free.
"""

import email
import email.policy
import json
import re
import shutil
import subprocess

import openpyxl
import pytest

from tests.support.office import recalculated
from tests.support.page_text import PageText
from tests.support.shared import DATA, need_program
from tests.support.usage import HOUR, MARCH, by_name, sacct, usage

JOBS = [
    {"start": -2, "hours": 10, "cores": 8, "gib": 40, "busy_cores": 2, "peak_gib": 10, "limit": 40},
    {"project": "chem", "start": 8, "hours": 2, "cores": 4, "gib": 10, "busy_cores": 2, "state": "FAILED", "waited": 4},
    {"user": "anna", "start": 12, "hours": 5, "cores": 2, "gib": 10, "gpus": 1, "busy_cores": 1, "peak_gib": 10}
    | {"gpu_use": 0, "state": "TIMEOUT", "limit": 5, "waited": 3, "held": 1, "name": "train"},
    {"user": "bob", "project": "new", "start": 20, "hours": 3, "cores": 8, "gib": 10, "state": "NODE_FAIL"},
]
RATES = {"core_hour": 1, "gpu_hour": 10, "gib_hour": 0.1}


def run(folder, **options):
    (folder / "departments.csv").write_text("project,department\nbio,Life\nchem,Life\n")
    return usage(folder, sacct(folder, *JOBS), departments=[folder / "departments.csv"], rates=RATES, **options)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    shown = []
    run(folder, shown=shown)
    (folder / "out/shown").write_text("\n".join(shown))
    return folder / "out"


def test_the_summary(out):
    summary = json.loads((out / "summary.json").read_text())
    charges = summary["charges"]
    assert (charges["total"], charges["rates"]) == (195, RATES)
    assert {level: by_name(charges[level], "usd") for level in ("department", "project", "user", "month")} == {
        "department": {"Life": 195, "(unmapped)": 0},
        "project": {"bio": 185, "chem": 10, "new": 0},
        "user": {"ann": 130, "anna": 65, "bob": 0},
        "month": {"2026-02": 24, "2026-03": 171},
    }
    hours = {"core": 122, "gpu": 5, "gib": 500, "idle_core": 65, "idle_gib": 300, "idle_gpu": 5, "wait": 7}
    hours |= {"failed_core": 8, "failed_gpu": 0, "lost_core": 24}
    expected = {f"{name}_seconds": value * HOUR for name, value in hours.items()}
    expected |= {"jobs": 4, "failed_runs": 1, "timed_out_runs": 1, "lost_runs": 1, "wasted_usd": 138, "failed_usd": 10}
    expected |= {"cpu_efficiency": 29 / 98, "memory_efficiency": 150 / 450, "gpu_efficiency": 0, "waste_score": 138}
    assert {key: summary["usage"][key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert (summary["period"]["start"], summary["period"]["end"]) == (MARCH - 2 * HOUR, MARCH + 23 * HOUR)


PAGE_TABLES = """
By department: Department | Jobs | Core-hours | GPU-hours | CPU used | Memory used | GPU used | Charge
Life | 3 | 98 | 5.00 | 30% | 33% | 0% | $195.00
(unmapped) | 1 | 24 | 0 | - | - | - | $0.00
Total | 4 | 122 | 5.00 | 30% | 33% | 0% | $195.00

By project: Project | Department | Jobs | Core-hours | GPU-hours | CPU used | Memory used | GPU used | Charge
bio | Life | 2 | 90 | 5.00 | 28% | 33% | 0% | $185.00
chem | Life | 1 | 8.00 | 0 | 50% | - | - | $10.00
new | (unmapped) | 1 | 24 | 0 | - | - | - | $0.00
Total |  | 4 | 122 | 5.00 | 30% | 33% | 0% | $195.00

By user: User | Jobs | Core-hours | GPU-hours | CPU used | Memory used | GPU used | Charge
ann | 2 | 88 | 0 | 27% | 25% | - | $130.00
anna | 1 | 10 | 5.00 | 50% | 100% | 0% | $65.00
bob | 1 | 24 | 0 | - | - | - | $0.00
Total | 4 | 122 | 5.00 | 30% | 33% | 0% | $195.00

By queue: Queue | Jobs | Core-hours | GPU-hours | CPU used | Memory used | GPU used | Charge
main | 4 | 122 | 5.00 | 30% | 33% | 0% | $195.00

By month: Month | Jobs | Core-hours | GPU-hours | CPU used | Memory used | GPU used | Charge | Wasted
2026-02 | 1 | 16 | 0 | 25% | 25% | - | $24.00 | $16.80
2026-03 | 3 | 106 | 5.00 | 30% | 35% | 0% | $171.00 | $121.20
Total | 4 | 122 | 5.00 | 30% | 33% | 0% | $195.00 | $138.00

Waste by user, the most first: User | Idle core-hours | Idle GiB-hours | Idle GPU-hours | Wasted | Failed core-hours \
| In failed runs | Time limit used
ann | 60 | 300 | - | $84.00 | 8.00 | $10.00 | 25%
anna | 5.00 | 0 | 5.00 | $54.00 | 0 | $0.00 | -
Total | 65 | 300 | 5.00 | $138.00 | 8.00 | $10.00 | 25%

Waits by queue: Queue | Runs | Median wait | 95th percentile | Hours waited | Cluster full | Cores idle | Own hold \
| Load meanwhile
main | 4 | 0 s | 4.0 h | 7.00 | 57% | 29% | 14% | 67%

Waits by month: Month | Runs | Median wait | 95th percentile | Hours waited | Cluster full | Cores idle | Own hold \
| Load meanwhile | Load all month
2026-02 | 1 | 0 s | 0 s | 0 | - | - | - | - | 100%
2026-03 | 3 | 2.0 h | 4.0 h | 7.00 | 57% | 29% | 14% | 67% | 58%
Total | 4 | 0 s | 4.0 h | 7.00 | 57% | 29% | 14% | 67% | 61%
"""
ANSWER = "4 jobs held 122 core-hours and 5.00 GPU-hours, for a charge of $195.00. "
ANSWER += "They left 65 core-hours and 5.00 GPU-hours idle."


def test_the_page_and_the_terminal(out):
    page = PageText(out / "report.html")
    for text in PAGE_TABLES.strip().split("\n\n"):
        caption, _, rows = text.partition(": ")
        assert page.table(caption, leave_out=["Statement"]) == rows.split("\n")
    assert page.paragraphs[0] == ANSWER and "The 24 core-hours that were lost" in page.paragraphs[1]
    assert list(page.tiles.values()) == ["$195.00", "3", "122", "$138.00", "65", "300", "5.00", "8.00", "25%"]
    assert [(trace["name"], trace["y"]) for trace in page.chart("Each month")] == [
        ("Life", [24, 171]),
        ("(unmapped)", [0, 0]),
    ]
    assert [trace["y"] for trace in page.chart("Waits in each")] == [[0, 4], [0, 2], [0, 1], [1, round(106 / 184, 6)]]
    shown = (out / "shown").read_text()
    assert ANSWER in shown and re.search(r"Life +3 +98 +5.00 +\$195.00 +\$138.00", shown)
    assert "57% was for a full cluster, 29% was while cores stood idle and 14% was for a job's own hold" in shown


def test_a_statement_as_page_and_as_mail(out):
    page = PageText(out / "statements/user/ann.html")
    assert page.paragraphs[0] == "2 jobs held 88 core-hours, for a charge of $130.00."
    assert page.paragraphs[2:7] == [
        "The jobs left 60 core-hours and 300 GiB-hours idle. Beyond a safety margin of a fifth, "
        "that is $84.00 of the charge.",
        "Completed runs took 25% of their time limits: 0 took under a tenth of their limit, 1 took a tenth to half of "
        "it and 0 took half or more. A job with a closer limit often starts sooner.",
        "1 run failed, after 8.00 core-hours. That is $10.00 of the charge.",
        "Script solve ran once, as job 1, and wasted $84.00. You asked for 8 cores, 40.0 GiB and 40.0 h. "
        "The most that any run needed was 2.0 cores, 10.0 GiB and 10.0 h to complete.",
        "Ask for this, which fits its runs so far, and at the same run times would have saved $78.00:",
    ]
    assert next(iter(page.tiles.items())) == ("is billed", "$130.00")
    assert page.table("Job")[1:] == ["2 (solve) | 2026-03-01 | $10.00"]
    total = "Total | $130.00 | 88 | 420"
    assert page.table("By project")[1:] == ["bio | $120.00 | 80 | 400", "chem | $10.00 | 8.00 | 20", total]
    assert page.table("By month")[1:] == ["2026-02 | $24.00 | 16 | 80", "2026-03 | $106.00 | 72 | 340", total]
    lines = ["--nodes=1", "--ntasks=1", "--cpus-per-task=3", "--mem=12G", "--time=20:00:00"]
    assert re.findall(r"#SBATCH ([^\s<]+)", page.markup) == lines

    message = email.message_from_bytes((out / "statements/user/ann.eml").read_bytes(), policy=email.policy.strict)
    assert message["Subject"] == "Cluster use by user ann, 2026-02-28 to 2026-03-01"
    assert message.get_body(["html"]).get_content() == (out / "statements/user/ann.html").read_text()
    text = message.get_body(["plain"]).get_content()
    assert all(paragraph in text for paragraph in page.paragraphs) and re.findall(r"#SBATCH (\S+)", text) == lines


def test_a_statement_holds_nobody_elses_figures(out):
    def words(name):
        return set(re.findall(r"\$[\d.]+\d|\w+", PageText(out / f"statements/{name}.html").markup))

    assert not words("user/ann") & {"anna", "bob", "train", "$65.00", "$185.00", "$195.00"}
    assert not words("user/anna") & {"ann", "solve", "$120.00", "$130.00", "$185.00"}
    assert not words("project/bio") & {"chem", "bob", "$130.00", "$195.00"}
    assert words("project/bio") >= {"ann", "anna", "$120.00", "$65.00", "$185.00"}
    assert "It did not use its GPUs" in (out / "statements/user/anna.html").read_text()
    [life] = (out / "statements/department").glob("life*.html")
    assert [row.split(" | ")[1] for row in PageText(life).table("By project")[1:]] == ["$185.00", "$10.00", "$195.00"]


def test_the_workbook(out):
    sheets = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(out / "charges.xlsx", data_only=True)}
    assert [line[:8] for line in sheets["Lines"][1:]] == [
        ("2026-02", "Life", "bio", "ann", 24, 16, 0, 80),
        ("2026-03", "(unmapped)", "new", "bob", 0, 0, 0, 0),
        ("2026-03", "Life", "bio", "ann", 96, 64, 0, 320),
        ("2026-03", "Life", "bio", "anna", 65, 10, 5, 50),
        ("2026-03", "Life", "chem", "ann", 10, 8, 0, 20),
    ]
    bio = ("bio", 185, 2, 90, 5, 450, 25 / 90, 1 / 3, 0, 65, 300, 5, 138, 0, 0, "Life")
    assert sheets["Projects"][1] == pytest.approx(bio)
    assert [row[1] for row in sheets["Summary"] if row[1] is not None] == [*[195] * 4, 1, 10, 0.1, 4, 122, 5, 24]


@pytest.mark.slow
def test_libreoffice_finds_the_same_totals(out, tmp_path):
    summary = recalculated(out / "charges.xlsx", tmp_path)["Summary"]
    assert [row[1] for row in summary.values if str(row[0]).startswith("Total")] == [195] * 4


def test_the_metrics(out):
    samples = dict(re.findall(r"(?m)^hpc_usage_(.*) (\S+)$", (out / "usage.prom").read_text()))
    bio = {name.partition("{")[0]: float(value) for name, value in samples.items() if '"bio"' in name}
    hours = {"core": 90, "gpu": 5, "idle_core": 65, "idle_gpu": 5, "failed_core": 0, "lost_core": 0}
    seconds = {f"{name}_seconds": value * HOUR for name, value in hours.items()}
    assert bio == seconds | {"jobs": 2, "charge_usd": 185, "billed_usd": 185, "wasted_usd": 138}
    assert samples['wait_seconds{queue="main",cause="full"}'] == samples['wait_p95_seconds{queue="main"}'] == "14400"
    assert (samples["utilization_ratio"], samples["suspect_nodes"]) == (str(122 / 200), "0")


def test_changed_check_mode_and_pseudonyms_that_leave_no_name_behind(tmp_path):
    assert run(tmp_path, check_mode=True)["changed"] and not (tmp_path / "out").exists()
    assert [run(tmp_path)["changed"] for _ in range(2)] == [True, False]
    result = run(tmp_path, dest=tmp_path / "outside", pseudonymize=True, mail={"domain": "example.org"})
    assert by_name(result["charges"]["department"], "usd") == {"department-1": 195, "(unmapped)": 0}
    for path in (tmp_path / "outside").rglob("*.*"):
        text = path.name + path.read_text(errors="replace").rpartition("</head>")[2]
        if path.suffix == ".xlsx":
            text = str([list(sheet.values) for sheet in openpyxl.load_workbook(path)])
        assert not re.search(r"\b(anna?|bio|Life|solve|example)\b", text), path


def test_names_stay_text_and_each_has_its_own_file(tmp_path):
    names = ["Ann", "ann", "a.*", "../up", "<b>=1+1", 'q"\\', "é" * 300, "=?utf-8?q?x?=", "x@evil.example, y"]
    log = sacct(tmp_path, *({"user": name, "project": name, "cores": cores} for cores, name in enumerate(names, 1)))
    usage(tmp_path, log, mail={"domain": "example.org"})
    letters = {}
    for path in (tmp_path / "out/statements/user").glob("*.eml"):
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.strict)
        letters[path.name.casefold()] = message["To"]
        cores = int(re.search(r"1 job held (\d)", message.get_body(["plain"]).get_content())[1])
        assert names[cores - 1][:50] in message["Subject"] and "<b>=1" not in path.with_suffix(".html").read_text()
    assert len(letters) == len(names) and set(letters.values()) == {"Ann@example.org", "ann@example.org", None}
    metrics = (tmp_path / "out/usage.prom").read_bytes()
    subprocess.run([need_program("promtool"), "check", "metrics"], input=metrics, check=True)


def test_a_suspect_node_with_its_findings(tmp_path):
    shutil.copytree(DATA / "census/format-1", tmp_path / "census")
    finding = {"severity": "warning", "message": "Old BIOS", "hosts": ["node01"], "details": {"node01": "1.2"}}
    (tmp_path / "census/census.json").write_text(json.dumps({"findings": [finding]}))
    jobs = []
    for hour in range(160):
        state = "FAILED" if hour < 30 or hour % 40 < 2 else "COMPLETED"
        jobs.append({"start": hour, "user": f"u{hour % 2}", "on": f"node0{hour // 40 + 1}", "state": state})
    result = usage(tmp_path, sacct(tmp_path, *jobs), census=[tmp_path / "census"])
    assert by_name(result["suspect_nodes"], "findings") == {"node01": ["warning: Old BIOS (1.2)"]}
    page = PageText(tmp_path / "out/report.html")
    assert page.table("Suspect nodes")[1:] == ["node01 | 2026-03-02 06:00 | 40 | 30 | 2 | 2 | 30"]
    assert "30 runs failed on it, where about 2 would" in page.paragraphs[0] and "Old BIOS" in page.markup
    assert 'node="node01"} 28.0' in (tmp_path / "out/usage.prom").read_text()
    assert "18 runs failed, after 18 core-hours. 15 of them" in (tmp_path / "out/statements/user/u0.html").read_text()
