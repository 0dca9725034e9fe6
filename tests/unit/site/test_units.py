"""Threads of a core, parts of a GPU and suspended time, as all job reports count them."""

import pytest

from tests.support.jobs import cost, costed_runs, report
from tests.support.usage import by_name, sacct, usage

DAY = 86400
MARCH = 1772323200
HEADER = "JobID|Partition|Account|User|Submit|Start|End|ElapsedRaw|State|NNodes|NCPUS|AllocTRES|TimelimitRaw"
CONF = """\
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
NodeName=n[1-4] Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=256000
NodeName=g1 Sockets=1 CoresPerSocket=32 RealMemory=256000 Gres=gpu:a100:2,shard:a100:32
NodeName=g2 CPUs=32 RealMemory=256000 Gres=gpu:v100:2,gpu:t4:2,shard:t4:4
NodeName=m1 CPUs=64 RealMemory=256000 Gres=gpu:1g.10gb:14
PartitionName=mig Nodes=m1
PartitionName=main Nodes=n[1-4]
PartitionName=gpu Nodes=g[1-2]
"""


def conf(folder):
    (folder / "slurm.conf").write_text(CONF)
    return {"slurm_conf": str(folder / "slurm.conf")}


def gpu_log(folder, tres, jobs=1, cores=2, gib=8, start=MARCH, span=36000, seconds=36000, project="bio", queue="gpu"):
    times = f"{start}|{start}|{start + span}|{seconds}"
    row = f"{queue}|{project}|ann|{times}|COMPLETED|1|{cores}|cpu={cores},mem={gib}G,{tres}|6000"
    (folder / "sacct.txt").write_text("\n".join([HEADER, *(f"{job + 1}|{row}" for job in range(jobs))]) + "\n")
    return folder / "sacct.txt"


def has_notice(result, words):
    return any(words in notice for notice in result["notices"])


@pytest.mark.parametrize(
    ("tres", "share"),
    [
        ("gres/gpu:nvidia_a100_1g.10gb=1,gres/gpu=1", 1 / 7),
        ("gres/gpu:3g.40gb=2,gres/gpu=2", 6 / 7),
        ("gres/gpu:a30_2g.12gb=1,gres/gpu=1", 1 / 2),
        ("gres/gpu:1g.6gb=1,gres/gpu=1", 1 / 4),
        ("gres/shard:a100=4,gres/shard=4", 1 / 4),
        ("gres/shard:t4=2,gres/shard=2", 1),
        ("gres/gpu:1g.10gb=1,gres/gpu:3g.40gb=1,gres/gpu=2", 4 / 7),
        ("gres/gpu:1g.10gb=1,gres/gpu:a100=1,gres/gpu=2", 8 / 7),
        ("gres/gpu=1", 1),
        ("gres/mps=30", 0.3),
        ("gres/gpu:a100=2,gres/gpu=2", 2),
    ],
)
def test_a_part_of_a_gpu_is_charged_as_its_fraction(tres, share, tmp_path):
    result = usage(tmp_path, gpu_log(tmp_path, tres), rates={"gpu_hour": 7}, **conf(tmp_path))
    assert result["usage"]["gpu_seconds"] == pytest.approx(36000 * share)
    assert result["charges"]["total"] == pytest.approx(70 * share) and not has_notice(result, "shard")


@pytest.mark.parametrize("name", ["job_usage", "job_cost", "capacity_plan"])
def test_shards_of_unknown_size_are_named(name, tmp_path):
    assert has_notice(report(name, tmp_path, gpu_log(tmp_path, "gres/shard=4")), "1 run with gres/shard")


@pytest.mark.parametrize("options", [{}, {"model": "packed"}, {"rules": "simulator"}], ids=str)
@pytest.mark.parametrize(("tres", "parts"), [("gres/gpu:a100_1g.5gb=1,gres/gpu=1", 7), ("gres/shard:a100=4", 4)])
def test_the_parts_of_a_gpu_cost_what_the_whole_does(tres, parts, options, tmp_path):
    options = {"instance_prefixes": ["g", "p"], **options, **conf(tmp_path)}
    cost(tmp_path, gpu_log(tmp_path, "gres/gpu:a100=1,gres/gpu=1", cores=parts, gib=parts), **options)
    (whole,) = costed_runs(tmp_path)
    cost(tmp_path, gpu_log(tmp_path, tres, jobs=parts, cores=1, gib=1), **options)
    expected = pytest.approx(whole["cost"], rel=0.01)
    if options.get("rules"):  # Each part is matched by its own cores and memory.
        expected = pytest.approx(costed_runs(tmp_path)[0]["usd_per_hour"] * 10)
    assert whole["cost"] > 0 and sum(run["cost"] for run in costed_runs(tmp_path)) == expected


def test_a_slice_pays_for_the_memory_that_it_takes(tmp_path):
    shares = []
    for gib in (1, 200):
        cost(tmp_path, gpu_log(tmp_path, "gres/gpu:a100_1g.5gb=1,gres/gpu=1", gib=gib), instance_prefixes=["p4d."])
        shares.append(costed_runs(tmp_path)[0]["instances"])
    assert shares == pytest.approx([1 / 7, 200 / 1152], rel=0.01)


def test_the_advice_for_a_slice_asks_for_a_slice(tmp_path):
    log = sacct(tmp_path, {"gpus": 1, "gpu_model": "1g.10gb", "gib": 200, "peak_gib": 1, "limit": 99})
    usage(tmp_path, log)
    assert "--gres=gpu:1g.10gb:1" in (tmp_path / "out/statements/user/ann.html").read_text()


BUSY = [{"cores": 2, "busy_cores": 0.998, "hours": 10}, {"cores": 64, "busy_cores": 31.9, "hours": 10}]


@pytest.mark.parametrize("source", ["slurm_conf", "hyperthreading"])
def test_jobs_are_judged_by_cores(source, tmp_path):
    options = conf(tmp_path) if source == "slurm_conf" else {"hyperthreading": True}
    idle = {"cores": 64, "busy_cores": 4, "hours": 10, "user": "bob"}
    result = usage(tmp_path, sacct(tmp_path, *BUSY, idle), rates={"core_hour": 1}, **options)
    users = by_name(result["breakdowns"]["user"])
    assert (users["ann"]["wasted_usd"], users["bob"]["wasted_usd"]) == (0, 640 * (1 - 1.2 * 4 / 32))
    assert users["ann"]["cpu_efficiency"] == pytest.approx(2 * 32.898 / 66, abs=1e-4)
    assert result["charges"]["total"] == 1300 and not has_notice(result, "thread")
    statements = tmp_path / "out/statements/user"
    assert "--ntasks" not in (statements / "ann.html").read_text()
    advice = (statements / "bob.html").read_text()
    assert "You asked for 32 cores" in advice and "--ntasks=1\n#SBATCH --cpus-per-task=10" in advice


def test_each_queue_has_its_own_threads_and_the_option_wins(tmp_path):
    src = sacct(tmp_path, BUSY[0], BUSY[0] | {"queue": "gpu", "user": "bob"})
    for options, expected in (({}, [0.998, 0.499]), ({"hyperthreading": False}, [0.499, 0.499])):
        users = by_name(usage(tmp_path, src, **options, **conf(tmp_path))["breakdowns"]["user"])
        assert [users[name]["cpu_efficiency"] for name in ("ann", "bob")] == pytest.approx(expected, abs=1e-4)


def test_the_cloud_cost_takes_the_threads_from_the_slurm_conf(tmp_path):
    src = sacct(tmp_path, *BUSY)
    totals = []
    for options in (conf(tmp_path), {"hyperthreading": True}, {}):
        result = cost(tmp_path, src, instance_prefixes=["c6i"], **options)
        totals.append(sum(run["cost"] for run in costed_runs(tmp_path)))
        assert (result["usage"]["cpu_efficiency"] > 0.99) == bool(options)
    assert totals[0] == totals[1] == pytest.approx(totals[2] / 2, rel=0.05)


@pytest.mark.parametrize(
    ("jobs", "options", "is_said"),
    [
        (BUSY, {}, True),
        (BUSY, {"hyperthreading": False}, False),
        ([*BUSY, {"cores": 1}], {}, False),
        ([{"cores": 2, "busy_cores": 1.9}], {}, False),
    ],
)
def test_a_log_that_looks_like_threads_is_named(jobs, options, is_said, tmp_path):
    assert has_notice(usage(tmp_path, sacct(tmp_path, *jobs), **options), "two threads") == is_said


def test_a_suspended_run_is_spread_over_its_months(tmp_path):
    src = gpu_log(tmp_path, "node=1", cores=1, start=MARCH - DAY, span=4 * DAY, seconds=DAY)
    months = usage(tmp_path, src, rates={"core_hour": 1})["breakdowns"]["month"]
    assert [month["usd"] for month in months] == [6, 18]
    alone = [usage(tmp_path, src, rates={"core_hour": 1}, month=month) for month in ("2026-02", "2026-03")]
    assert [(result["charges"]["total"], result["usage"]["jobs"]) for result in alone] == [(6, 1), (18, 0)]
    february, march = (month["cost"] for month in cost(tmp_path / "cost", src)["breakdowns"]["month"])
    assert march == pytest.approx(3 * february, rel=1e-3)


@pytest.mark.parametrize(("billing", "project"), [(2, "bio"), (125, "")])
def test_billing_weights_and_a_charge_with_no_project_are_named(billing, project, tmp_path):
    result = usage(tmp_path, gpu_log(tmp_path, f"billing={billing}", project=project), rates={"core_hour": 1})
    assert has_notice(result, "TRESBillingWeights") == (billing != 2)
    assert has_notice(result, "$20.00 of $20.00 is for jobs with no project") == (not project)


def test_no_purchase_is_advised_until_a_log_of_nodes_has_their_size(tmp_path):
    rows = [f"{day + 1} {day * DAY} 0 {DAY} 64 -1 -1 64 {DAY} -1 1 1 1 -1 1 -1 -1 -1" for day in range(120)]
    src = tmp_path / "log.swf"
    src.write_text(
        "\n".join(["; Version: 2.2", f"; UnixStartTime: {MARCH}", "; MaxNodes: 64", "; MaxProcs: 64", *rows, ""])
    )
    store = tmp_path / "store"
    unsized = report("site_report", tmp_path, src, store=store, reports=["job_cost", "capacity_plan"])
    assert "Buy nothing on this figure" in unsized["job_cost"]["answer"]
    assert unsized["job_cost"]["recommendation"]["upfront"] == 0 and not unsized["capacity_plan"]["choices"]
    assert "Buy nothing on this figure" in cost(tmp_path / "stored", store=store)["answer"]
    assert "Buy Savings Plans" in cost(tmp_path / "sized", src, cores_per_processor=4, store=store)["answer"]


def test_a_size_that_differs_from_the_slurm_conf_is_named(tmp_path):
    result = usage(tmp_path, sacct(tmp_path, {}), cluster_cores=500, **conf(tmp_path))
    assert has_notice(result, "cluster_cores is 500, but the slurm.conf has 384")


def test_a_gpu_of_no_stated_model_is_a_slice_where_the_queue_has_only_slices(tmp_path):
    result = usage(tmp_path, gpu_log(tmp_path, "gres/gpu=1", jobs=7, queue="mig"), **conf(tmp_path))
    assert result["usage"]["gpu_seconds"] == pytest.approx(36000)


@pytest.mark.parametrize(("tres", "jobs"), [("gres/gpu:1g.10gb=1,gres/gpu=1", 14), ("gres/shard:a100=2", 16)])
def test_a_replay_fits_as_many_parts_as_the_gpus_have(tres, jobs, tmp_path):
    src = gpu_log(tmp_path, tres, jobs=jobs)
    answers = []
    for gpus in (0, 1, 2):
        nodes = [{"nodes": 1, "cores": 64, "gpus": gpus}]
        result = report("capacity_plan", tmp_path, src, search=False, node_groups=nodes, **conf(tmp_path))
        answers.append(result["answer"])
    assert answers[0].startswith("None of the jobs fits")
    assert "mean wait is 5.0 h" in answers[1] and "mean wait is 0" in answers[2]


STEPS = (
    "JobID|User|Start|End|ElapsedRaw|State|NNodes|NCPUS|NTasks|ReqMem|AllocTRES|TimelimitRaw|TotalCPU|TRESUsageInTot"
)


def with_steps(folder, tres, tasks=1, cpu="", use="", users=("ann",)):
    times = f"{MARCH}|{MARCH + 36000}|36000|COMPLETED|1|64"
    rows = [STEPS]
    for job, user in enumerate(users, start=1):
        rows += [f"{job}|{user}|{times}||500G|{tres}|6000|{cpu}|", f"{job}.0||{times}|{tasks}||{tres}||{cpu}|{use}"]
    (folder / "steps.txt").write_text("\n".join(rows) + "\n")
    return folder / "steps.txt"


@pytest.mark.parametrize(("tasks", "lines"), [(32, None), (16, "--ntasks=16\n#SBATCH --cpus-per-task=3")])
def test_an_mpi_job_keeps_its_tasks(tasks, lines, tmp_path):
    usage(tmp_path, with_steps(tmp_path, "cpu=64,mem=8G", tasks, cpu="320:00:00"))
    statement = (tmp_path / "out/statements/user/ann.html").read_text()
    assert lines in statement if lines else "--ntasks" not in statement


@pytest.mark.parametrize(("memory", "users", "idle"), [("0", ["ann"], None), ("500M", ["ann", "bob", "cy"], 108000)])
def test_a_store_judges_gpus_as_the_log_does(memory, users, idle, tmp_path):
    src = with_steps(tmp_path, "cpu=64,gres/gpu=1", use=f"gres/gpumem={memory},gres/gpuutil=0", users=users)
    for logs in ([src], []):
        assert usage(tmp_path, *logs, store=tmp_path / "store")["usage"]["idle_gpu_seconds"] == idle


def test_a_stored_request_gives_way_to_a_log_that_shows_memory_to_be_unscheduled(tmp_path):
    options = {"store": tmp_path / "store", "rates": {"gib_hour": 1}}
    assert usage(tmp_path, with_steps(tmp_path, ""), **options)["charges"]["total"] == 5000
    assert usage(tmp_path, with_steps(tmp_path, "billing=64,cpu=64,node=1"), **options)["charges"]["total"] == 0
