"""Slurm's logs under settings that change what they mean. Records are synthetic, but for those of `CAPTURED`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import JOBS, read, read_text
from tests.support.sacct_rows import GIB, START, jobs, pairs, sacct

CAPTURED = JOBS / "slurm-22.05-cr-core"
MIB = 2**20
HOUR = 3600


def by_name(history, *columns):
    return dict(zip(history.column("name"), pairs(history, *columns), strict=True))


def job(job_id, start=0, end=10 * HOUR, **row):
    return {"JobID": job_id, "Start": START + start, "End": START + end, "NNodes": 1, "NCPUS": 4, "NTasks": 1} | row


@pytest.mark.parametrize("name", ["sacct.txt", "sacct.json.gz", "jobcomp.log"])
def test_billing_shards_and_mps_of_a_real_slurm(name, tmp_path):
    runs = by_name(read(tmp_path, CAPTURED / name), "billing", "gpus", "gpu_shards", "gpu_mps", "gpu_model")
    assert runs["weighted"] == (20, 0, None, None, None)
    assert runs["shard"] == (1, 0, 3, None, "a100")
    assert runs["mps"] == (1, 0, None, 50, None)


@pytest.mark.parametrize("name", ["sacct.txt", "sacct.json.gz"])
def test_memory_of_a_real_slurm_that_does_not_schedule_it(name, tmp_path):
    history = read(tmp_path, CAPTURED / name)
    runs = by_name(history, "requested_memory_bytes", "peak_memory_bytes")
    assert runs["no-memory"][0] is runs["on-two-nodes"][0] is None
    # These are the steps' MaxRSS in KiB. The batch scripts only start them.
    assert runs["side-by-side"][1] == 1024 * (110548 + 110576 + 110612)
    assert runs["in-turn"][1] == 1024 * 110592
    assert runs["on-two-nodes"][1] == 1024 * 110648 * 2
    assert name != "sacct.txt" or "Slurm does not schedule it" in history.warnings[0]


def test_a_request_stays_if_slurm_granted_it_or_it_is_for_each_core(tmp_path):
    rows = [("515000M", "cpu=4,node=1"), ("8G", "cpu=4,mem=8G,node=1"), ("1Gc", "cpu=4,node=1"), ("8G", "")]
    history = jobs(tmp_path, *({"ReqMem": asked, "AllocTRES": held} for asked, held in rows))
    assert history.column("requested_memory_bytes") == [None, 8 * GIB, 4 * GIB, 8 * GIB]


@pytest.mark.parametrize(
    ("asked", "gap", "kept", "warning"),
    [("515000M", 0, None, "is left out"), ("515000M", HOUR, 515000 * MIB, "looks like"), ("64G", 0, 64 * GIB, None)],
)
def test_with_no_alloctres_a_nodes_memory_shows_in_requests_that_no_node_could_hold(
    asked, gap, kept, warning, tmp_path
):
    rows = [job(n, n * gap, n * gap + HOUR, ReqTRES=f"cpu=4,mem={asked},node=1", NodeList="n1") for n in range(1, 11)]
    history = read_text(tmp_path, sacct(*rows))
    assert set(history.column("requested_memory_bytes")) == {kept}
    assert warning in history.warnings[0] if warning else not history.warnings


def test_steps_add_up_only_where_they_share_a_time_and_a_node(tmp_path):
    def step(step_id, gib, hosts, nodes=1, **row):
        return job(step_id, NodeList=hosts, NNodes=nodes, NTasks=nodes, MaxRSS=f"{gib}G", **row)

    rows = [job(1, NNodes=4), step("1.0", 3, "n[08-09]", 2), step("1.1", 2, "n[10-11]", 2)]
    rows += [job(2, NNodes=4), step("2.0", 3, "n[09-10]", 2), step("2.1", 2, "m1,n10", 2), step("2.2", 1, "", 4)]
    rows += [job(3), step("3.0", 3, "a", end=HOUR + 1), step("3.1", 2, "a", start=HOUR)]
    rows += [job(4), step("4.0", 3, "a"), step("4.0", 3, "a"), step("4.1", 2, "a"), step("4.1", 2, "a")]
    rows += [job(5, ReqMem="4G"), step("5.batch", 3, "a"), step("5.0", 3, "a")]
    rows += [job(6, ReqMem="4G"), step("6.batch", 1, "a"), step("6.0", 5, "a")]
    rows += [job(7, NNodes=2), *(step(f"7.{n}", 3, "") for n in range(4))]
    peaks = read_text(tmp_path, sacct(*rows)).column("peak_memory_bytes")
    assert [peak / GIB for peak in peaks] == [3 * 4, 6 * 4, 3, 5, 4, 5, 12]


def test_steps_with_no_start_add_up_if_they_are_too_long_to_have_taken_turns(tmp_path):
    def row(job_id, hours, peak=""):
        return {"JobID": job_id, "Submit": START, "Elapsed": f"{hours}:00:00", "NCPUS": 1, "NTasks": 1, "MaxRSS": peak}

    rows = [row(1, 10), row("1.0", 9, "1G"), row("1.1", 9, "1G"), row(2, 10), row("2.0", 5, "1G"), row("2.1", 5, "1G")]
    assert read_text(tmp_path, sacct(*rows)).column("peak_memory_bytes") == [2 * GIB, GIB]


STEP = st.tuples(st.integers(0, 5), st.integers(1, 4), st.sets(st.integers(8, 11), min_size=1), st.integers(1, 9))


@settings(max_examples=5, deadline=None)
@given(st.lists(st.lists(STEP, min_size=1, max_size=6), min_size=20, max_size=20))
def test_the_peak_is_that_of_the_busiest_node_and_hour(tmp_path_factory, steps_of_jobs):
    rows, expected = [], []
    for number, steps in enumerate(steps_of_jobs, start=1):
        rows.append(job(number, NNodes=4))
        held = {}
        for index, (start, hours, nodes, gib) in enumerate(steps):
            hosts = f"n[{','.join(f'{node:02}' for node in nodes)}]"
            size = {"NodeList": hosts, "NNodes": len(nodes), "NTasks": len(nodes), "MaxRSS": f"{gib}G"}
            rows.append(job(f"{number}.{index}", start * HOUR, (start + hours) * HOUR, **size))
            for place in ((node, hour) for node in nodes for hour in range(start, start + hours)):
                held[place] = held.get(place, 0) + gib
        expected.append(max(held.values()) * 4 * GIB)
    assert read_text(tmp_path_factory.mktemp("log"), sacct(*rows)).column("peak_memory_bytes") == expected


def gpu_job(number, model, percent, memory, user="ann", node="g1"):
    usage = f"gres/gpuutil={percent}" + ("" if memory is None else f",gres/gpumem={memory}")
    held = {"AllocTRES": f"gres/gpu:{model}=1,mem=1G", "User": user, "NodeList": node}
    return [job(number, **held), job(f"{number}.batch", TRESUsageInTot=usage)]


def test_a_gpu_that_never_shows_use_is_unknown_and_an_idle_one_that_can_is_idle(tmp_path):
    rows = [*gpu_job(1, "mi100", 0, 0), *gpu_job(2, "a100", 0, 0), *gpu_job(3, "a100", 100, "9G")]
    rows += gpu_job(4, "h100", 0, "500M")
    for number in (5, 6, 7):
        rows += gpu_job(number, "k80", 0, None, user=f"u{number}")
    for number in range(10, 20):
        rows += gpu_job(number, "a100", 0, 0, user=f"u{number}", node="g2")
    history = read_text(tmp_path, sacct(*rows))
    assert history.column("gpu_utilization") == [None, 0, 1, 0, *[None] * 13]
    (warning,) = history.warnings
    assert "14 runs" in warning and "gpuutil" in warning


def test_a_stored_zero_is_idle_once_a_later_run_shows_that_the_gpu_is_measured(tmp_path):
    store = tmp_path / "store"
    assert read_text(tmp_path, sacct(*gpu_job(1, "a100", 0, 0)), store=store).column("gpu_utilization") == [None]
    assert read_text(tmp_path, sacct(*gpu_job(2, "a100", 50, "1G")), store=store).column("gpu_utilization") == [0, 0.5]


def test_energy_from_each_column_that_has_it(tmp_path):
    cases = [
        ({"ConsumedEnergyRaw": 1234567, "ConsumedEnergy": "1.23M"}, 1234567),
        ({"ConsumedEnergy": "1.23M"}, 1230000),
        ({"ConsumedEnergy": "4.50K"}, 4500),
        ({"AllocTRES": "cpu=4,energy=900,mem=1G"}, 900),
        ({"ConsumedEnergyRaw": 0}, None),
        ({"ConsumedEnergyRaw": 2**64 - 2}, None),
        ({"ConsumedEnergyRaw": 2**64 - 70000}, None),
        ({"ConsumedEnergy": "281.47T"}, None),
    ]
    history = jobs(tmp_path, *(row for row, _ in cases))
    assert history.column("energy_joules") == [joules for _, joules in cases]
    (warning,) = history.warnings
    assert "(2 records" in warning and "the energy is more than" in warning


def test_json_gives_energy_and_gpu_memory(tmp_path):
    document = json.loads((JOBS / "slurm-24.11/sacct.json").read_text())
    first = document["jobs"][0]
    held = [tres for tres in first["tres"]["allocated"] if tres["type"] != "energy"]
    first["tres"]["allocated"] = [
        *held,
        {"type": "energy", "count": 900},
        {"type": "gres", "name": "gpu:x", "count": 1},
    ]
    used = first["steps"][0]["tres"]["requested"]["total"]
    used += [{"type": "gres", "name": name, "count": 0} for name in ("gpuutil", "gpumem")]
    history = read_text(tmp_path, json.dumps(document))
    assert pairs(history, "energy_joules", "gpu_utilization")[0] == (900, None) and "gpuutil" in history.warnings[0]


def test_the_new_columns_come_back_from_a_store_and_from_a_table_of_runs(tmp_path):
    text = sacct(job(1, AllocTRES="billing=7,energy=900,gres/shard:a100=3,gres/mps=50,mem=1G"))
    read_text(tmp_path, text, store=tmp_path / "store")
    (part,) = tmp_path.glob("store/runs/*.parquet")
    for history in (read(tmp_path, store=tmp_path / "store"), read(tmp_path, part)):
        assert pairs(history, "billing", "energy_joules", "gpu_shards", "gpu_mps", "gpu_model") == [
            (7, 900, 3, 50, "a100")
        ]


def test_a_job_with_no_account_belongs_to_its_group(tmp_path):
    history = jobs(tmp_path, *({"Account": account, "Group": "chem"} for account in ("grant", "", "(null)")))
    assert history.column("project") == ["grant", "chem", "chem"]
    log = (CAPTURED / "jobcomp.log").read_text().replace("Account=physics", "Account=")
    assert set(read_text(tmp_path, log).column("project")) == {"alice"}


@pytest.mark.parametrize("comma", [", ", " , ", ";", "\t"])
def test_a_job_completion_log_whose_commas_were_changed(comma, tmp_path):
    log = (CAPTURED / "jobcomp.log").read_text()
    changed = log.replace(",", comma).replace(" Account=", "\xa0Account=")
    assert read_text(tmp_path, changed).runs == read_text(tmp_path, log).runs


def test_a_list_of_tres_with_blanks(tmp_path):
    history = jobs(tmp_path, {"AllocTRES": "cpu=4, gres/gpu=2, mem=8G, node=1"})
    assert pairs(history, "gpus", "requested_memory_bytes") == [(2, 8 * GIB)]
