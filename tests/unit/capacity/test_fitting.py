"""The fit, its error on what it did not see, and the warnings."""

import pytest

from tests.support.capacity import DAY, HOUR, flat_load, group, job, log, plan
from tests.support.shared import public_data


def replayed(folder, jobs, nodes=2, **options):
    return plan(folder, log(folder, jobs), search=False, **{"node_groups": [group(nodes)]} | options)


def daily_rush(holds):
    """Each day four jobs arrive for two nodes, so two wait an hour. All are also held for that day's seconds."""
    return [job(day * DAY, wait=hold + turn * HOUR) for day, hold in enumerate(holds) for turn in (0, 0, 1, 1)]


def test_a_steady_hold_is_learned_and_the_textbook_replay_stays_as_it_is(tmp_path):
    result = replayed(tmp_path, daily_rush([600] * 20))
    assert result["logged"]["wait_seconds"] == {"mean": 2400, "median": 600, "p95": 4200}
    assert result["logged"]["bounded_slowdown"] == pytest.approx(1 + 2400 / 3600)
    assert result["replay"]["wait_seconds"] == {"mean": 1800, "median": 0, "p95": 3600}
    assert result["replay"]["utilization"] == pytest.approx(40 * HOUR / (19 * DAY + 2 * HOUR))
    assert result["fitted"]["wait_seconds"] == result["logged"]["wait_seconds"]
    assert result["fitted"]["holdout_error"] == 0
    assert not [notice for notice in result["notices"] if "replay" in notice]


def test_the_error_is_of_the_half_that_the_fit_did_not_see(tmp_path):
    result = replayed(tmp_path, daily_rush([600] * 10 + [7800] * 10))
    assert result["fitted"]["holdout_error"] == pytest.approx(1 - (1800 + 600) / (1800 + 7800))


def test_the_extra_wait_shrinks_with_the_queue_and_makes_jobs_burst(tmp_path):
    jobs = daily_rush([600] * 20)
    (tmp_path / "slurm.conf").write_text("NodeName=n[1-2] CPUs=4")
    options = {"slurm_conf": tmp_path / "slurm.conf"}
    assert replayed(tmp_path, jobs, 3, **options)["fitted"]["wait_seconds"]["mean"] == 900 + 300
    assert replayed(tmp_path, jobs, 4, **options)["fitted"]["wait_seconds"]["mean"] == 0
    bursting = replayed(tmp_path, jobs, burst_after_seconds=4000, **options)
    assert (bursting["replay"]["burst_share"], bursting["fitted"]["burst_share"]) == (0, 0.5)
    assert bursting["fitted"]["wait_seconds"]["p95"] == 4000


def test_waits_with_no_queue_behind_them_do_not_rule_out_every_purchase(tmp_path):
    src = log(tmp_path, [job(day * DAY, wait=900) for day in range(40)])
    result = plan(tmp_path, src, node_groups=[group(1)], max_wait_seconds=0)
    assert (result["fitted"]["wait_seconds"]["mean"], result["choices"]["buy"]["nodes"]) == (900, {"cpu": 2})


def test_a_replay_that_waits_longer_than_the_log_is_warned_of(tmp_path):
    result = replayed(
        tmp_path, flat_load(2, 20), node_groups=[group(2, memory_gib=4), group(0, name="b")], policy="fcfs"
    )
    assert not any("disagree" in notice for notice in result["notices"])
    result = replayed(tmp_path, flat_load(4, 20, cores=2), node_groups=[group(2, memory_gib=4)])
    assert any("The log and the fitted replay disagree" in notice for notice in result["notices"])


def test_jobs_that_are_not_selected_still_take_their_nodes(tmp_path):
    jobs = [job(0, user="other"), job(0, user="other"), job(1, wait=HOUR - 1)]
    assert replayed(tmp_path, jobs, users=["u1"])["replay"]["wait_seconds"]["mean"] == HOUR - 1


@pytest.mark.parametrize(
    ("name", "groups", "error"),
    [
        ("theta-2022.swf.gz", [group(4360, cores=1)], 0.27),
        ("ANL-Intrepid-2009-1.swf.gz", [group(40_960)], 0.52),
        (
            "cerit-2013.swf.gz",
            [group(20, cores=80, memory_gib=505), group(48, name="b", cores=12, memory_gib=90)],
            0.19,
        ),
        ("micro-cluster.sacct.txt", None, 0.25),
    ],
)
def test_the_fit_matches_real_logs(tmp_path, name, groups, error):
    cluster = {"node_groups": groups} if groups else {"slurm_conf": public_data("replay/micro-cluster.slurm.conf")}
    result = plan(tmp_path, public_data(f"replay/{name}"), search=False, **cluster)
    assert result["fitted"]["holdout_error"] == pytest.approx(error, abs=0.01)
    for figure in ("mean", "p95"):
        assert result["fitted"]["wait_seconds"][figure] == pytest.approx(result["logged"]["wait_seconds"][figure], 0.03)
