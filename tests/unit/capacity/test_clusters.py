"""Where the node groups come from."""

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._site.slurm_conf import read_slurm_conf
from hypothesis import given
from hypothesis import strategies as st

from tests.support.capacity import HOUR, flat_load, group, job, log, plan
from tests.support.shared import DATA

CONF = """\
ClusterName=x  # NodeName=ghost
NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=65536
NodeName=cn[01-10] Feature=fast,ib
nodename=gpu[1-2] CPUs=16 CoreSpecCount=1 MemSpecLimit=1024 \\
    Gres=gpu:a100:2(S:0,1),gpu:t4,shard:8
NodeName=later[1-9] State=FUTURE
NodeName=login1
NodeSet=quick Feature=fast
PartitionName=DEFAULT Nodes=quick
PartitionName=main
PartitionName=gpu.q Nodes="gpu[1-2]"
PartitionName=debug Nodes=cn[09-10]
"""
GROUPS = [
    ("cn", 8, 32, 64, 0, ["main$"]),
    ("cn-2", 2, 32, 64, 0, ["debug$", "main$"]),
    ("gpu", 2, 15, 63, 3, [r"gpu\.q$"]),
]


def groups_in(folder, text, encoding="utf-8"):
    (folder / "slurm.conf").write_bytes(text.encode(encoding))
    groups = read_slurm_conf(folder / "slurm.conf", None).groups
    return [(group.name, group.nodes, group.cores, group.memory_gib, group.gpus, group.queues) for group in groups]


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n\r\n", "utf-16")])
def test_a_slurm_conf_gives_the_nodes_that_jobs_can_use(tmp_path, newline, encoding):
    text = CONF.replace("\\\n", "").replace("\n", newline) if len(newline) > 2 else CONF.replace("\n", newline)
    assert groups_in(tmp_path, text, encoding) == GROUPS


def test_an_included_file_is_found_beside_the_copy_and_read_once(tmp_path):
    (tmp_path / "nodes.conf").write_text(CONF + "include slurm.conf\n")
    assert groups_in(tmp_path, "Include /no/such/folder/nodes.conf\n") == GROUPS


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 4), st.integers(1, 64)), min_size=1, max_size=8))
def test_no_node_or_core_is_lost(tmp_path_factory, lines):
    text = ""
    for number, (nodes, sockets, cores) in enumerate(lines):
        text += f"NodeName=r{number}n[1-{nodes}] Sockets={sockets} CoresPerSocket={cores}\n"
    groups = groups_in(tmp_path_factory.mktemp("conf"), text + "PartitionName=all Nodes=ALL")
    assert sum(group[1] * group[2] for group in groups) == sum(
        nodes * sockets * cores for nodes, sockets, cores in lines
    )
    assert {group[3] for group in groups} == {None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ClusterName=x", "no NodeName line"),
        ("\nNodeName=a CPUs=many", "line 2: cpus is 'many'"),
        ("NodeName=a[9-1]", "line 1: .*rising range"),
        ("include gone.conf", "line 1: the included file gone.conf is not here"),
        ("NodeName=a\nPartitionName=p Nodes=b", "no partition has a node"),
        ("NodeName=a\nPartitionName=p Nodes=a,switch{s1}", r"line 2: only the topology tells .* switch\{s1\}"),
        ("NodeName=a\nInclude /no/such/folder/slurm.conf", "line 2: the included file .* is not here"),
    ],
)
def test_a_faulty_slurm_conf_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InsightError, match=message):
        groups_in(tmp_path, text)


def test_the_copy_of_an_included_file_comes_before_this_machines_own(tmp_path):
    for folder, nodes in (("etc/conf.d", 9), ("copy/conf.d", 2), ("copy", 5)):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "nodes.conf").write_text(f"NodeName=n[1-{nodes}]")
    assert groups_in(tmp_path / "copy", f"Include {tmp_path}/etc/conf.d/nodes.conf")[0][1] == 2


def test_an_include_by_the_clusters_name_takes_no_other_clusters_nodes(tmp_path):
    (tmp_path / "lab.conf").write_text("NodeName=lab[1-4]")
    (tmp_path / "big.conf").write_text("NodeName=big[1-300]")
    assert groups_in(tmp_path, "ClusterName=Lab\nInclude /etc/slurm/%c.conf") == [("lab", 4, 1, None, 0, [])]
    with pytest.raises(InsightError, match="Set ClusterName"):
        groups_in(tmp_path, "Include %c.conf")


def test_a_feature_names_the_nodes_that_have_it(tmp_path):
    text = "NodeName=a[1-8] Features=ib,rome\nNodeName=b1 Features=romeo\nNodeName=c1\n"
    groups = groups_in(tmp_path, text + "PartitionName=p Nodes=feature{rome},c1")
    assert [group[:2] for group in groups] == [("a+c", 9)]


def test_a_node_set_may_be_all_nodes(tmp_path):
    groups = groups_in(tmp_path, "NodeName=a[1-3]\nNodeSet=every Nodes=ALL\nPartitionName=p Nodes=every,a1")
    assert groups == [("a", 3, 1, None, 0, ["p$"])]


@pytest.mark.parametrize(
    ("settings", "gpus", "threads", "shares"),
    [
        ("CPUs=8 ThreadsPerCore=2 Gres=gpu:2,shard:16", 2, 2, {"shard": 8}),
        (
            "CPUs=4 CoresPerSocket=4 Sockets=1 ThreadsPerCore=2 Gres=gpu:t4:no_consume:4,mps:1K",
            4,
            1,
            {"mps": 256, "mps:t4": 256},
        ),
        ("Gres=shard:8,bandwidth:no_consume:4G", 0, 1, {}),
    ],
)
def test_threads_and_shares_of_a_gpu(tmp_path, settings, gpus, threads, shares):
    (tmp_path / "slurm.conf").write_text(f"NodeName=a {settings}")
    (found,) = read_slurm_conf(tmp_path / "slurm.conf", None).groups
    assert (found.gpus, found.threads_per_core, found.shares_per_gpu) == (gpus, threads, shares)


@pytest.mark.parametrize(
    ("cluster", "partition", "memory_gib"),
    [
        ("", "", 8),
        ("SelectTypeParameters=CR_Core", "", None),
        ("SelectTypeParameters=CR_LLN,CR_CPU_Memory", "SelectTypeParameters=CR_Core", 8),
        ("SelectTypeParameters=CR_Core_Memory", "SelectTypeParameters=CR_Socket", None),
        ("SelectTypeParameters=CR_Core", "SelectTypeParameters=CR_Core_Memory", 8),
        ("SelectType=select/linear", "", None),
        ("SelectType=select/linear SelectTypeParameters=CR_Memory", "", 8),
    ],
)
def test_memory_is_a_limit_only_where_it_is_scheduled(tmp_path, cluster, partition, memory_gib):
    text = f"{cluster}\nNodeName=a RealMemory=8192\nPartitionName=p Nodes=a {partition}"
    assert groups_in(tmp_path, text)[0][3] == memory_gib


def plan_on(folder, conf, jobs, **options):
    (folder / "slurm.conf").write_text(conf)
    return plan(folder, log(folder, jobs), search=False, slurm_conf=folder / "slurm.conf", **options)


def test_nodes_that_the_site_does_not_own_are_left_out_with_a_notice(tmp_path):
    conf = "NodeName=DEFAULT CPUs=4 State=CLOUD\nNodeName=rent[1-200]\n"
    own = "NodeName=own[1-5] State=DRAIN\nDownNodes=own5 State=FUTURE\nPartitionName=batch Nodes=ALL"
    result = plan_on(tmp_path, conf + own, flat_load(1, 2))
    assert ([group["nodes"] for group in result["node_groups"]], result["cluster_cores"]) == ([4], 16)
    assert "200 nodes with State=CLOUD" in str(result) and "1 node with State=FUTURE" in str(result)
    assert plan_on(tmp_path, conf, flat_load(1, 2))["node_groups_from"] == "log"


@pytest.mark.parametrize(
    ("sharing", "days_waited"),
    [("OverSubscribe=FORCE:4", 0), ("Shared=force", 0), ("Shared=YES:4", 0), ("OverSubscribe=FORCE:2", 0.5), ("", 1.5)],
)
def test_jobs_share_cores_in_the_replay_and_the_nodes_stay_physical(tmp_path, sharing, days_waited):
    result = plan_on(tmp_path, f"NodeName=a CPUs=4\nPartitionName=batch Nodes=a {sharing}", flat_load(4, 1))
    assert result["replay"]["wait_seconds"]["mean"] == days_waited * 24 * HOUR
    assert [(group["nodes"], group["cores"]) for group in result["node_groups"]] == [(1, 4)]
    assert result["cluster_cores"] == (16 if days_waited else 4)


def test_only_the_queue_that_shares_cores_does_and_also_on_the_nodes_to_buy(tmp_path):
    conf = "NodeName=a CPUs=4\nPartitionName=batch Nodes=a\nPartitionName=shared Nodes=a OverSubscribe=FORCE:3"
    for queue, mean in (("batch", HOUR), ("shared", 0)):
        result = plan_on(tmp_path, conf, [job(0, queue=queue)] * 3, node_groups=[group(1)])
        assert result["replay"]["wait_seconds"]["mean"] == mean


def test_a_job_does_not_share_cores_with_itself_to_fit_a_small_node(tmp_path):
    conf = "NodeName=small CPUs=4\nNodeName=large CPUs=8\nPartitionName=batch Nodes=ALL OverSubscribe=FORCE:2"
    assert plan_on(tmp_path, conf, [job(0, cores=8)] * 3)["replay"]["wait_seconds"]["mean"] == HOUR / 3


def test_the_inferred_cluster_holds_the_peak_but_not_a_moment_of_overlap(tmp_path):
    jobs = [*flat_load(3, days=10), job(HOUR, 5), job(0, gpus=2, queue="gpu"), job(0, gpus=1, cores=2, queue="gpu")]
    result = plan(tmp_path, log(tmp_path, jobs), search=False)
    shapes = [[group[key] for key in ("name", "nodes", "cores", "gpus", "queues")] for group in result["node_groups"]]
    assert (result["node_groups_from"], shapes) == ("log", [["cpu", 3, 4, 0, []], ["gpu", 2, 4, 2, ["gpu$"]]])
    again = plan(tmp_path, tmp_path / "sacct.txt", search=False, node_groups=result["node_groups"])
    assert again["replay"] == result["replay"]


def test_a_census_gives_the_groups(tmp_path):
    result = plan(tmp_path, log(tmp_path, flat_load(1, 2)), search=False, census=[DATA / "census/format-1"])
    assert result["node_groups_from"] == "census"
    shapes = [[group[key] for key in ("nodes", "cores", "memory_gib", "gpus")] for group in result["node_groups"]]
    assert shapes == [[3, 8, 256, 2], [1, 8, 240, 2]]  # One of the three was down.


@pytest.mark.parametrize(("nodes", "fitted_on"), [(4, 4), (5, 5), (3, 4), (7, 4)])
def test_the_fit_uses_the_given_cluster_only_if_it_could_have_run_the_log(tmp_path, nodes, fitted_on):
    result = plan(tmp_path, log(tmp_path, flat_load(4, 10)), search=False, node_groups=[group(nodes)])
    assert [group["nodes"] for group in result["fit"]["node_groups"]] == [fitted_on]


def test_new_nodes_get_their_speed_from_their_cpu(tmp_path):
    options = {"node_groups": [group(2, cpu_model="AMD EPYC 9654")], "search": False}
    src = log(tmp_path, flat_load(1, 2))
    result = plan(tmp_path, src, workloads=[{"cpu_model": "Xeon E5-2670"}], **options)
    assert result["node_groups"][0]["speedup"] == pytest.approx(26.5 / 12.6, rel=0.05)
    with pytest.raises(InsightError, match="needs the CPU that ran the log"):
        plan(tmp_path, src, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"node_groups": [group(1, cores=0)]}, "node_groups, entry 1: cores is 0"),
        ({"node_groups": [group(1), group(1)]}, "two groups are called 'cpu'"),
        ({"node_groups": [group(1, queues=["("])]}, "not a regular expression"),
        ({"node_groups": [group(1, usd=float("nan"))]}, "usd is nan"),
        ({"discount_rate": 5}, "discount_rate is 5"),
        ({"site": {"usd_per_kwh": 14}}, "usd_per_kwh is 14"),
        ({"max_wait_seconds": -1}, "max_wait_seconds is -1"),
    ],
)
def test_a_wrong_option_fails_before_any_log_is_read(tmp_path, options, message):
    (tmp_path / "junk.txt").write_text("This is no log.")
    with pytest.raises(InsightError, match=message):
        plan(tmp_path, tmp_path / "junk.txt", **options)
