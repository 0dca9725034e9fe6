import re

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.classads import Ad, parse_ads
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.errors import SchedulerError
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.compare import compare
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.htcondor import from_ads
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.run import compare_saved
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.tables import sort_key
from hypothesis import given
from hypothesis import strategies as st

from tests.support.shared import DATA

SAVED = DATA / "daemons/htcondor"
PERCENTAGES = ("RtPctAvg", "RtPctMax", "CtPctAvg")
# condor_top has these only if the ad has StatsLifetime or the probe's own average, and no rate_ratio of 0.
ALSO_WORKED_OUT = {"TotAvg", "RtPctAvg", "AvgRate", "CtPctAvg"}


def saved(*names, attrs=()):
    return compare_saved([str(SAVED / name) for name in names], attrs)


def pair(daemon, form="long", **options):
    return saved(f"{daemon}.1.{form}", f"{daemon}.2.{form}", **options)


def probes(result):
    return {probe["name"]: probe for probe in result["probes"]}


def to_its_last_digit(printed):
    return pytest.approx(float(printed), abs=0.5001 * 10 ** -len(printed.partition(".")[2]))


def schedd(moment, **attributes):
    loop = {"DCCommands": moment, "DCPumpCycleCount": moment, "DCPumpCycleSum": moment, "DCSelectWaittime": moment / 2}
    ad = {"MyType": "Scheduler", "Name": "head", "MyCurrentTime": moment, "DaemonStartTime": 100}
    return from_ads([Ad(ad | loop | attributes)], [])


@pytest.mark.parametrize("path", sorted((SAVED / "condor_top").iterdir()), ids=lambda path: path.name)
def test_every_column_agrees_with_condor_top(path):
    result, lines = pair(path.name.split(".")[0]), path.read_text().splitlines()
    duty, operations = re.findall(r"\d+\.\d+", lines[1])
    assert 100 * result["duty_cycle"] == to_its_last_digit(duty)
    assert result["ops_per_second"] == to_its_last_digit(operations)
    rows = [dict(zip(lines[4].split(), line.split(), strict=True)) for line in lines[5:]]
    rows = [row for row in rows if not row["Item"].startswith("Recent")]  # It takes these windows for counters.
    assert len(rows) > 70
    for row in rows:
        probe = probes(result)[row.pop("Item")]
        for column, printed in row.items():
            value = probe[sort_key(column)]
            if printed != "n/a":
                assert value * (100 if column in PERCENTAGES else 1) == to_its_last_digit(printed), (probe, column)
            elif column not in ALSO_WORKED_OUT:
                assert value is None, (probe, column)


@pytest.mark.parametrize("source", ["collector", "collector-stored"])
def test_the_collectors_frozen_clock_is_no_obstacle(source):
    result = pair(source)
    assert (result["daemon"], result["interval_seconds"], result["restarted"]) == ("collector", 19, False)
    assert (result["memory_bytes"], result["rss_bytes"]) == (24596 * 1024, 18092 * 1024)
    assert (result["cpu_user_seconds"], result["cpu_system_seconds"]) == (0, 0)


@pytest.mark.parametrize("daemon", ["schedd", "startd"])
def test_json_gives_the_same_probes(daemon):
    from_json, from_long = pair(daemon, "json"), pair(daemon)
    for key in ("runtime", "count", "interval_runtime", "maximum"):
        assert from_json["probes"][0][key] == pytest.approx(from_long["probes"][0][key], rel=0.1)  # a moment apart
    assert probes(from_json).keys() == probes(from_long).keys()
    assert from_json["notes"] == []


def test_the_order_of_the_files_does_not_matter():
    assert saved("schedd.2.long", "schedd.1.long") == pair("schedd")


def test_windows_and_sums_are_not_probes():
    names = probes(pair("startd"))
    assert "ResMgrSendUpdates" in names
    assert not [name for name in names if re.match("Recent|Socket|Pipe|Timer$|Signal$", name)]


def test_a_restart_gives_the_figures_since():
    result = saved("schedd.2.long", "schedd.3-restarted.long")
    assert result["restarted"] and "restarted" in result["notes"][0]
    assert result["interval_seconds"] == result["uptime_seconds"] > 0
    assert all(probe["interval_count"] == probe["count"] for probe in result["probes"])


def test_an_unchanged_ad_has_no_rates():
    result = saved("master.2.long", "master.2.long")
    assert (result["unchanged"], result["duty_cycle"], result["ops_per_second"]) == (True, None, None)
    assert {probe["interval_rate"] for probe in result["probes"]} == {None}
    assert "UPDATE_INTERVAL" in result["notes"][0]


def test_unpublished_statistics_get_the_cure_and_what_there_is():
    result = pair("master-unpublished")
    assert (result["probes"], result["duty_cycle"]) == ([], None)
    assert result["rss_bytes"] > 0 and result["recent_duty_cycle"] > 0
    assert "MASTER.STATISTICS_TO_PUBLISH = ALL:2" in result["notes"][0]


def test_new_and_countless_probes():
    found = probes(compare(schedd(200, BRuntime=1.0), schedd(210, DCA=4, DCARuntime=2.0, BRuntime=1.5)))
    assert (found["A"]["interval_count"], found["A"]["interval_average"]) == (4, 0.5)
    assert (found["B"]["interval_count"], found["B"]["interval_runtime"]) == (None, 0.5)


def test_extra_attributes():
    result = pair("schedd", attrs=["jobssubmitted", "RecentJobsSubmitted", "Machine", "Nothing"])
    assert result["attrs"]["Machine"] == "head.example.org"
    assert probes(result)["jobssubmitted"]["interval_count"] == 18
    assert probes(result)["RecentJobsSubmitted"]["interval_rate"] is None
    assert result["notes"] == ["The schedd has no attribute Nothing: check attrs."]


def test_old_versions_give_their_sliding_rate():
    old = {"DCCommands": None, "DCCommandsPerSecond_4h": 1.0, "DCCommandsPerSecond_4m": 3.0}
    result = compare(schedd(200, **old), schedd(210, **old))
    assert (result["ops_per_second"], result["recent_ops_per_second"]) == (None, 3.0)


COUNTERS = st.fixed_dictionaries(
    {"DaemonStartTime": st.sampled_from([100, 205, 900])},
    optional=dict.fromkeys(["A", "DCCommands", "DCPumpCycleCount"], st.integers(0, 9))
    | dict.fromkeys(["ARuntime", "DCPumpCycleSum", "DCSelectWaittime"], st.integers(0, 900).map(lambda n: n / 100)),
)


@given(COUNTERS, COUNTERS, st.integers(0, 20))
def test_no_pair_of_samples_gives_a_negative_figure(old, new, gap):
    result = compare(schedd(200, **old), schedd(200 + gap, **new))
    figures = [value for probe in result["probes"] for key, value in probe.items() if key != "name"]
    assert all((figure or 0) >= 0 for figure in [*figures, result["ops_per_second"], result["interval_seconds"]])
    assert 0 <= (result["duty_cycle"] or 0) <= 1


@given(st.dictionaries(st.from_regex(r"[a-z]{1,8}", fullmatch=True), st.integers(-(2**63), 2**63), min_size=1))
def test_ads_are_read_back(values):
    text = "".join(f"{name.title()} = {value}\n" for name, value in values.items())
    assert [{name: ad.number(name) for name in values} for ad in parse_ads(f"{text}\n{text}")] == [values, values]


def test_bad_samples_name_the_cause(tmp_path):
    (tmp_path / "words").write_text("Error: communication error\n")
    (tmp_path / "cut").write_text((SAVED / "schedd.1.long").read_text()[:5000])
    for names, message in [
        (["schedd.1.long"], "two files, not 1"),
        (["schedd.1.long", "master.2.long"], "two daemons"),
        (["schedd.1.long", "absent"], "absent: No such file"),
        (["schedd.1.long", tmp_path / "words"], "words: not a daemon's statistics"),
        (["schedd.1.long", tmp_path / "cut"], "cut: not the whole ad"),
    ]:
        with pytest.raises(SchedulerError, match=message):
            saved(*names)
