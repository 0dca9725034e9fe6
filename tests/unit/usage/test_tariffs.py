"""Which rates a run gets, and what they make of it."""

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.page_text import PageText
from tests.support.usage import HOUR, by_name, sacct, usage

JOBS = [
    {"user": "plain", "cores": 4},
    {"user": "himem", "queue": "himem", "cores": 4, "gib": 100},
    {"user": "urgent", "queue": "himem", "qos": "high", "cores": 4},
    {"user": "a100", "queue": "gpu", "gpus": 2, "gpu_model": "nvidia_a100"},
    {"user": "a1000", "queue": "gpu", "gpus": 2, "gpu_model": "a1000"},
    {"user": "firm", "project": "acme", "cores": 4, "billing": 30},
    {"user": "class", "project": "teach-1", "cores": 4},
]
TARIFFS = [
    {"projects": "ACME, rival", "rates": {"billing_hour": 0.5}},
    {"projects": ["teach-*"], "rates": {"core_hour": 0}},
    {"queues": ["himem"], "qos": ["high"], "rates": {"core_hour": 3}},
    {"queues": ["himem"], "rates": {"core_hour": 1, "gib_hour": 0.125, "combine": "max"}},
    {"gpu_model": "A100", "rates": {"gpu_hour": 20}},
]
OPTIONS = {"rates": {"core_hour": 1, "gpu_hour": 5}, "tariffs": TARIFFS}
OWED = {"plain": 4, "himem": 12.5, "urgent": 12, "a100": 40, "a1000": 11, "firm": 15, "class": 0}


def test_the_first_tariff_that_matches_applies_and_a_statement_shows_only_its_own(tmp_path):
    result = usage(tmp_path, sacct(tmp_path, *JOBS), **OPTIONS)
    assert by_name(result["charges"]["user"], "usd") == OWED
    assert by_name(result["breakdowns"]["queue"], "usd") == {"gpu": 51, "himem": 24.5, "main": 19}
    assert by_name(result["breakdowns"]["project"], "billing_seconds")["acme"] == 30 * HOUR
    table = PageText(tmp_path / "out/report.html").table("By tariff, of which the first that matches applies")
    assert table[4] == "Queue himem | the dearest of $1.00 for each core-hour and $0.125 for each GiB-hour | $12.50"
    assert table[-2:] == [
        "All other jobs | $1.00 for each core-hour and $5.00 for each GPU-hour | $15.00",
        "Total |  | $94.50",
    ]
    firm, bio = (PageText(tmp_path / f"out/statements/project/{name}.html") for name in ("acme", "bio"))
    assert "Jobs are charged $0.50 for each billing-hour that" in firm.paragraphs[1] and "rival" not in firm.markup
    assert bio.table("By tariff")[1].startswith("GPU A100: $20.00 for each GPU-hour | $40.00")
    assert "billing" not in bio.markup


def test_a_recovered_cost_scales_all_tariffs_and_pseudonyms_change_no_charge(tmp_path):
    log = sacct(tmp_path, *JOBS)
    doubled = usage(tmp_path, log, recover_usd=189, **OPTIONS)["charges"]
    assert by_name(doubled["user"], "usd") == {name: 2 * usd for name, usd in OWED.items()}
    usage(tmp_path, log, recover_usd=100, **OPTIONS)
    assert "about $1.058 for each core-hour" in (tmp_path / "out/statements/user/plain.html").read_text()
    hidden = usage(tmp_path / "outside", log, pseudonymize=True, **OPTIONS)
    assert sorted(row["usd"] for row in hidden["charges"]["user"]) == sorted(OWED.values())
    for name in ("summary.json", "report.html"):
        text = (tmp_path / "outside/out" / name).read_text().rpartition("</head>")[2].lower()
        assert not [word for word in ("acme", "rival", "himem", "teach") if word in text]


def test_under_the_dearest_only_what_sets_the_charge_is_wasted(tmp_path):
    job = {"cores": 10, "busy_cores": 1, "gib": 60, "peak_gib": 50}
    rates = {"core_hour": 1, "gib_hour": 0.1, "combine": "max"}
    result = usage(tmp_path, sacct(tmp_path, job), rates=rates)
    assert (result["charges"]["total"], result["usage"]["wasted_usd"]) == (10, 4)


def test_jobs_with_no_user_or_project_are_on_statements(tmp_path):
    usage(tmp_path, sacct(tmp_path, {"user": "", "project": "", "cores": 7}, {}), rates={"core_hour": 1})
    for level in ("user", "project"):
        tiles = [PageText(path).tiles["is billed"] for path in (tmp_path / "out/statements" / level).glob("*.html")]
        assert sorted(tiles) == ["$1.00", "$7.00"]


def test_notices_name_what_a_tariff_misses(tmp_path):
    tariffs = [{"queues": ["gpus"], "rates": {"gpu_hour": 1}}, {"gpu_model": "t4", "rates": {"gpu_hour": 1}}]
    tariffs.append({"qos": "normal", "projects": "bio", "rates": {"billing_hour": 1}})
    notices = " ".join(usage(tmp_path, sacct(tmp_path, {"gpus": 1}, {"project": "x"}), tariffs=tariffs)["notices"])
    for words in (
        "entry 1: no job in the logs matches 'gpus'",
        "no GPU model for 1 run",
        "No tariff matches 1 run",
        "no billing units for 1 run",
    ):
        assert words in notices


@pytest.mark.parametrize(
    ("tariffs", "message"),
    [
        ([{"queues": ["gpu"]}], "entry 1: it has no rates"),
        ([{"queues": [], "rates": {"core_hour": 1}}], "entry 1: queues is empty"),
        ([{"queues": ["("], "rates": {"core_hour": 1}}], "entry 1, queues: '\\(' is not a regular"),
        ([TARIFFS[3], TARIFFS[2]], "entry 2: it can never apply, since entry 1"),
        ([TARIFFS[3], {"qos": "a", "rates": {"core_hour": -1}}], r"tariffs, entry 2: rates.core_hour is -1"),
        ([{"queue": ["gpu"], "rates": {"core_hour": 1}}], "Did you mean queues"),
    ],
)
def test_a_bad_tariff_issues_nothing(tariffs, message, tmp_path):
    with pytest.raises(InsightError, match=message):
        usage(tmp_path, sacct(tmp_path, {"start": -2000}), tariffs=tariffs, issue=True, month="2025-12")
    assert not (tmp_path / "out").exists()
