"""Slurm's verdict by the time of a call and by its queues, on synthetic rounds of ten seconds."""

from collections import Counter

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.sample import counter
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.slurm import from_text
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views import terminal
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.page import page_html
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.watch import Watch

from tests.support.shared import DATA

FIRST = from_text((DATA / "daemons/slurm/22.05/sdiag.1.txt").read_text())
SUBMIT, SQUEUE, SDIAG = "REQUEST_SUBMIT_BATCH_JOB", "REQUEST_JOB_INFO", "REQUEST_STATS_INFO"


def watch_of(*rounds, agent=None):
    """Each round is a list of (RPC, user, calls, seconds)."""
    watch, calls, seconds = Watch("head", None, None), Counter(), Counter()
    for number, round_ in enumerate([[], *rounds]):
        for rpc, user, count, runtime in [*round_, (SDIAG, "root", 1, 0.001)]:
            for key in (("probes", rpc), ("users", user)):
                calls[key] += count
                seconds[key] += runtime
        tables = {"probes": {}, "users": {}, "cycles": {}}
        for table, name in calls:
            tables[table][name] = counter(calls[table, name], seconds[table, name])
        gauges = {"threads": 3, "queues": {"agent": agent[number] if agent else 0, "database": 0}}
        watch.add_sample(FIRST | {"time": FIRST["time"] + 10 * number, "tables": tables, "gauges": gauges})
    return watch


@pytest.mark.parametrize(
    ("round_", "agent", "level", "words"),
    [
        ([(SUBMIT, "ann", 1, 6)], None, "busy", "took 6.0 s"),
        ([], (45_000, 44_990), "saturated", "stayed at 44,990"),
        ([(SUBMIT, "ann", 2, 12)], None, "saturated", f"each {SUBMIT} took 6.0 s on average"),
        ([(SUBMIT, "ann", 2, 3)], None, "busy", f"each {SUBMIT} took 1.5 s on average"),
        ([("REQUEST_RECONFIGURE", "ann", 1, 6)], None, "ok", "time to spare"),
        ([(SQUEUE, "ann", 4000, 2000)], None, "saturated", "RPCs took 200.0 s in each second"),
        ([], (20_000, 45_000), "saturated", "agent queue, of messages to nodes, grew from 20,000 to 45,000"),
        ([], (10, 1500), "busy", "grew from 10 to 1,500"),
        ([], (45_000, 2000), "ok", "time to spare"),
        (
            [(SQUEUE, "bob", 500, 1), (SUBMIT, "ann", 5, 0.05)],
            None,
            "ok",
            "bob, causes nearly all of the load, with 50 ",
        ),
    ],
)
def test_the_level_and_its_reason(round_, agent, level, words):
    summary = watch_of(round_, agent=agent).summary
    assert summary["level"] == level and words in summary["verdict"]


def test_its_own_sdiag_is_no_load_but_a_flood_of_them_is():
    idle = watch_of([])
    assert (idle.summary["top_probe"], idle.summary["top_user"]) == (None, None)
    assert SDIAG not in "".join(terminal.log_lines([idle.report], terminal.Layout()))
    assert watch_of([("MESSAGE_EPILOG_COMPLETE", "root", 900, 0.1)]).summary["dominant_user"] is None
    assert watch_of([(SDIAG, "eve", 900, 2)]).summary["dominant_user"] == "eve"
    assert watch_of([(SQUEUE, "bob", 500, 1), (SQUEUE, "ann", 400, 1)]).summary["dominant_user"] is None


def test_after_an_overload_the_tables_add_up_the_bad_rounds():
    report = watch_of([(SQUEUE, "bob", 100, 11)], [(SQUEUE, "bob", 300, 26)], [(SUBMIT, "ann", 1, 0.1)]).report
    worst = report["worst"]
    (row,) = worst["probes"]
    assert (row["interval_count"], row["interval_runtime"], row["interval_rate"]) == (400, 37, 20)
    assert worst["rpc_load"] == pytest.approx(1.85, abs=0.001)
    ending = "\n".join(terminal.answer_lines([report], terminal.Layout()))
    assert "worst rounds together, 20 s" in ending and "bob" in ending and "ann" not in ending
    assert "worst rounds together, which took 20" in page_html([report], "interval_runtime", "default")
