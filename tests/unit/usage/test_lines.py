"""The lines, the rates and the rounding, worked out by hand."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.filters import Filter
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.selection import Selection
from ansible_collections.hpc.insight.plugins.plugin_utils._site.model import Site
from ansible_collections.hpc.insight.plugins.plugin_utils._totals.model import Totals
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.charges.lines import (
    LIMIT_BANDS,
    lines_of,
    rates_to_charge,
    weights_of,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.charges.rounding import apportion
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.charges.tariffs import (
    Rates,
    Schedule,
    Tariff,
    schedule_from,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.energy import Power

from tests.support.jobs import NEW_YEAR, selected_runs
from tests.support.usage import sacct, usage

HOUR, GIB = 3600, 2**30
FEBRUARY = 31 * 24  # in hours since New Year


def rates(core=0, gpu=0, gib=0):
    return {"core": core, "gpu": gpu, "gib": gib}


def schedule(given, recovers):
    return Schedule([Tariff(Rates(*given.values()))], recovers)


@pytest.mark.parametrize(
    ("given", "recover_usd", "expected"),
    [
        (None, None, None),
        ({"core_hour": None}, None, None),
        ({"core_hour": 0}, None, schedule(rates(), None)),
        ({"core_hour": None, "gpu_hour": 1e12}, None, schedule(rates(gpu=1e12), None)),
        (None, 0, schedule(rates(core=1), 0)),
        ({"gib_hour": 2}, 500, schedule(rates(gib=2), 500)),
    ],
)
def test_what_the_options_charge_for(given, recover_usd, expected):
    assert schedule_from({"tariffs": None, "rates": given, "recover_usd": recover_usd}) == expected


@pytest.mark.parametrize("usd", [-0.01, 1e12 + 1, float("nan")])
def test_an_impossible_sum_is_refused(usd, tmp_path):
    with pytest.raises(InsightError, match=r"^recover_usd is "):
        usage(tmp_path, sacct(tmp_path, {}), recover_usd=usd)
    with pytest.raises(InsightError, match=r"^rates\.gib_hour is "):
        usage(tmp_path, sacct(tmp_path, {}), rates={"gib_hour": usd})


@pytest.mark.parametrize(
    ("charged", "weights"),
    [
        (rates(gpu=3), rates(1, 16, 1 / 32)),
        (rates(core=2), rates(1, 16, 1e-5)),
        (rates(2, 10, 1), rates(1, 5, 0.5)),
    ],
)
def test_the_weights_by_which_waste_is_ranked(charged, weights):
    assert weights_of(Rates(*charged.values())) == weights


def test_the_largest_remainders_get_the_odd_cents():
    assert apportion(112, [100.2, 0.7, 5.5, 4.6, 1.0]) == [100, 1, 5, 5, 1]


def run(user, start=0, hours=1, **more):
    """Make a run of one core that starts so many hours after New Year."""
    times = {"started": NEW_YEAR + round(start * HOUR), "run_seconds": hours * HOUR}
    return {"user": user, "project": "bio", "queue": "main", "state": "COMPLETED", "cores": 1} | times | more


@contextmanager
def ledger_for(runs, tariff, selection=None):
    with selected_runs(runs, selection) as selected:
        totals = Totals(Site(), SimpleNamespace(runs=selected))
        yield lines_of(totals, tariff and rates_to_charge(totals, tariff), Power(), {"bio": "Life"})


WIDE = {"cores": 2, "gpus": 1, "requested_memory_bytes": 4 * GIB, "requested_seconds": 8 * HOUR}  # $14 an hour
RUNS = [
    run("crosses", FEBRUARY - 2, 5, submitted=NEW_YEAR + (FEBRUARY - 3) * HOUR, **WIDE),
    run("until_midnight", FEBRUARY - 1),
    run("instant", FEBRUARY, 0),
    run("failed", hours=2, state="FAILED", **WIDE),
    run("lost", hours=3, state="NODE_FAIL", **WIDE),
    run("timed_out", state="TIMEOUT", requested_seconds=HOUR),
    run("requeued", id="7", state="REQUEUED", project=None),
    run("requeued", 2, id="7", project=None),
    *(run("limits", requested_seconds=limit) for limit in (36_001, 36_000, 7201, 7200, 1800, None)),
    run("no_state", state=None, requested_seconds=4 * HOUR),
    run("idle", cores=4, cpu_seconds=HOUR, requested_memory_bytes=4 * GIB, peak_memory_bytes=2 * GIB),
]


@pytest.fixture(scope="module")
def ledger():
    with ledger_for(RUNS, schedule(rates(1, 10, 0.5), None)) as made:
        yield made


@pytest.fixture(scope="module")
def lines(ledger):
    return {(row["user"], row["month"]): row for row in ledger.figures_by("user", "month")}


def held(hours):
    return {"core_seconds": 2 * hours * HOUR, "gpu_seconds": hours * HOUR, "gib_seconds": 4 * hours * HOUR}


def bands(*counts):
    return dict(zip(LIMIT_BANDS, counts, strict=True))


LINES = {
    ("crosses", "2024-01"): held(2) | {"usd": 28, "runs": 1, "wait_seconds": HOUR, "share_of_limit_used": 5 / 8},
    ("crosses", "2024-02"): held(3) | {"usd": 42, "runs": 0, "wait_seconds": None, "share_of_limit_used": None},
    ("failed", "2024-01"): bands(0, 0, 0) | {"usd": 28, "failed_usd": 28, "failed_runs": 1, "lost_core_seconds": 0},
    ("idle", "2024-01"): {"usd": 6, "wasted_usd": (4 - 1.2) + (4 - 2.4) / 2, "waste_score": 3.6, "failed_usd": 0},
    ("instant", "2024-02"): {"usd": 0, "runs": 1, "core_seconds": 0},
    ("limits", "2024-01"): bands(1, 2, 2) | {"share_of_limit_used": (4 * 3600 + 1800) / 88_202},
    ("lost", "2024-01"): held(3) | {"usd": 0, "lost_runs": 1, "lost_core_seconds": 6 * HOUR, "failed_runs": 0},
    ("no_state", "2024-01"): bands(0, 1, 0) | {"usd": 1, "gib_seconds": None, "wasted_usd": None},
    ("requeued", "2024-01"): {"usd": 2, "jobs": 1, "runs": 2, "timed_out_runs": 0},
    ("timed_out", "2024-01"): {"usd": 1, "timed_out_runs": 1, "failed_runs": 0, "share_of_limit_used": None},
    ("until_midnight", "2024-01"): {"usd": 1, "runs": 1},
}


def test_each_line(lines):
    assert list(lines) == list(LINES)
    for key, expected in LINES.items():
        assert {name: lines[key][name] for name in expected} == pytest.approx(expected), key


def test_the_dearest_come_first_and_then_the_largest_and_a_lost_run_is_not_charged(ledger):
    rows = {row["user"]: row for row in ledger.charges_by("user")}
    assert " ".join(rows) == "crosses failed limits idle requeued no_state timed_out until_midnight lost instant"
    charged = [[rows[user][f"charged_{name}_seconds"] / HOUR for name in rates()] for user in ("crosses", "lost")]
    assert charged == [[10, 5, 20], [0, 0, 0]]
    assert [(row["department"], row["usd"]) for row in ledger.charges_by("department")] == [
        ("Life", 113),
        ("(unmapped)", 2),
    ]


def test_with_no_rates_there_are_no_dollars():
    with ledger_for(RUNS, None) as ledger:
        (total,) = ledger.figures_by()
    assert [total[name] for name in ("usd", "wasted_usd", "failed_usd")] == [None] * 3
    assert total["waste_score"] == pytest.approx(2.8 + 1.6 / 32)


def cents_by_line(runs, tariff, selection=None):
    with ledger_for(runs, tariff, selection) as ledger:
        return [round(100 * row["usd"]) for row in ledger.charges_by("month", "project", "user")]


def test_each_month_is_rounded_on_its_own_and_then_each_project_and_each_user():
    # January's 2.5 cents become 3. Project a has 1.6 of them, and so gets 2, although b has the largest remainder.
    shares = {"ann": 0.45, "bob": 0.4, "cat": 0.375, "dan": 0.375}
    runs = [run(user, hours=hours, project="a") for user, hours in shares.items()]
    runs += [run("eve", hours=0.9, project="b"), run("ann", FEBRUARY, 1.45), run("ann", 2 * FEBRUARY, 0.5)]
    assert cents_by_line(runs, schedule(rates(0.01), None)) == [1, 1, 0, 0, 1, 1, 1]
    assert cents_by_line(runs[-2:-1], schedule(rates(0.01), None)) == [1]


def test_a_recovered_cost_is_met_to_the_cent_over_several_months():
    assert cents_by_line([run("ann", month * FEBRUARY) for month in range(3)], schedule(rates(1), 1)) == [34, 33, 33]


def test_a_recovered_cost_is_shared_out_over_all_runs_that_are_charged_whatever_the_filter():
    runs = [run("ann", cores=2), run("bob", queue="gpu"), run("bob", FEBRUARY), run("bob", cores=3)]
    runs.append(run("cat", state="NODE_FAIL"))
    tariff = schedule(rates(1), 100.01)  # A core hour costs 1428 5/7 cents.
    assert cents_by_line(runs, tariff) == [2857, 5715, 0, 1429]
    assert cents_by_line(runs, tariff, Selection(filters={"queue": Filter(["gpu"], "queues")})) == [1429]
