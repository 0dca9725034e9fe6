"""The nodes that are read from a slurm.conf are those that a live slurmctld makes of it."""

import re
from collections import Counter
from contextlib import closing

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.hostnames import expand
from ansible_collections.hpc.insight.plugins.plugin_utils._site.cluster import exactly
from ansible_collections.hpc.insight.plugins.plugin_utils._site.slurm_conf import read_slurm_conf

from tests.support.schedulers import skip_unless_possible
from tests.support.schedulers.head import Head

START = """\
ClusterName=Lab
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=/srv/state
SlurmctldPidFile=/run/slurmctld.pid
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu,mps,shard,bandwidth
NodeName=DEFAULT RealMemory=4096
"""
ALL = "\nPartitionName=all Nodes=ALL\n"
INCLUDED = {"lab.conf": "NodeName=lab[1-4] CPUs=6\n", "other.conf": "NodeName=other[1-300]\n"}
CONFS = {
    "defaults": """
        NodeName=DEFAULT Sockets=2 CoresPerSocket=8
        NodeName=a[1-3]
        NodeName=default ThreadsPerCore=2 RealMemory=64K
        nodename=b[1-2] sockets=1  # NodeName=ghost
        NodeName=c1 CPUs=16"""
    + ALL,
    "boards": """
        NodeName=a1 Boards=2 SocketsPerBoard=2 CoresPerSocket=6
        NodeName=b1 Boards=2 CoresPerSocket=5
        NodeName=c1 Boards=2 Sockets=4 CoresPerSocket=7
        NodeName=DEFAULT Sockets=2
        NodeName=d1 SocketsPerBoard=4 CoresPerSocket=9"""
    + ALL,
    "cpus": """
        NodeName=a1 CPUs=48 ThreadsPerCore=2
        NodeName=b1 Procs=12
        NodeName=c1 CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2
        NodeName=d1"""
    + ALL,
    "cpus that disagree": """
        NodeName=a1 CPUs=30 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2
        NodeName=b1 CPUs=64 Sockets=2
        NodeName=c1 CPUs=20 CoresPerSocket=8"""
    + ALL,
    "reserved cores": """
        NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=2
        NodeName=a1 CoreSpecCount=2
        NodeName=b1 CoreSpecCount=2 CPUs=16
        NodeName=c1 CoreSpecCount=16"""
    + ALL,
    "reserved cpus": """
        NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=2
        NodeName=a1 CpuSpecList=0,16
        NodeName=b1 CpuSpecList=0-4,31
        NodeName=c1 CpuSpecList=0-2 CPUs=16
        NodeName=d1 CpuSpecList=0,1 CoreSpecCount=4"""
    + ALL,
    "reserved memory": "NodeName=a1 MemSpecLimit=1024\nNodeName=b1 MemSpecLimit=9999" + ALL,
    "cloud and future": """
        SuspendProgram=/bin/true
        ResumeProgram=/bin/true
        NodeName=own[1-4] CPUs=4
        NodeName=rent[01-20] CPUs=8 State=CLOUD
        NodeName=later[1-9] State=future
        NodeName=sick[1-2] State=DOWN
        NodeName=planned[1-3] CPUs=3
        DownNodes=planned[2-3] State=FUTURE"""
    + ALL,
    "includes": "Include /etc/slurm/%c.conf\nNodeName=a1 \\\n CPUs=3" + ALL,
    "host lists": """
        NodeName=r[1-2]n[08-11],x[1,3,9-10],solo CPUs=2
        NodeName=login1
        PartitionName=DEFAULT Nodes=r[1-2]n[08-09],x[1,3]
        PartitionName=one
        PartitionName=two Nodes="r2n[09-11],solo,r2n10"
        PartitionName=none Nodes=""
        """,
    "node sets": """
        NodeName=a[1-3] Features=ib,rome
        NodeName=b[1-2] Feature=romeo CPUs=2
        NodeName=c1 CPUs=3
        NodeSet=fast Feature=rome Nodes=c1
        NodeSet=rest Nodes=b[1-2]
        PartitionName=one Nodes=fast
        PartitionName=two Nodes=rest,a1""",
    "gpus": """
        NodeName=a1 Gres=gpu:a100:2,gpu:t4:1,shard:24
        NodeName=b1 Gres=gpu:4,mps:1K,bandwidth:lustre:no_consume:4G
        NodeName=c1 Gres=gpu:no_consume:2"""
    + ALL,
}
# slurmctld ends with each file, so that the next starts afresh.
SHOW_NODES = """
rm -rf /srv/state; mkdir /srv/state
slurmctld -D -c >/srv/log 2>&1 &
for _ in $(seq 500); do grep -q 'Running as primary\\|fatal' /srv/log && break; sleep 0.02; done
timeout 20 scontrol --all --oneliner show nodes || { cat /srv/log; exit 1; }
kill -KILL $!; wait $! 2>/dev/null || true
"""


@pytest.fixture(scope="module")
def head():
    skip_unless_possible(["slurmctld", "munged"])
    with closing(Head()) as head:
        head.run("mkdir -p /etc/slurm /run/munge; mungekey --create --keyfile /srv/key")
        head.run("munged --force --key-file /srv/key --log-file /srv/munge.log --seed-file /srv/seed")
        for name, text in INCLUDED.items():
            head.run(f"cat >/etc/slurm/{name}", stdin=text)
        # slurmctld keeps trying to resolve a name that it cannot.
        names = re.findall(r"(?i)NodeName=(\S+)", "\n".join([*CONFS.values(), *INCLUDED.values()]))
        head.run("cat >>/etc/hosts", stdin="".join(f"127.0.0.2 {host}\n" for host in expand(",".join(names))))
        yield head


def usable_nodes(output):
    for line in re.findall(r"(?m)^NodeName=.*", output):
        node = dict(re.findall(r"(\w+)=(\S*)", line))
        if "Partitions" in node and not re.search("CLOUD|FUTURE", node["State"]):
            memory_gib = (int(node["RealMemory"]) - int(node.get("MemSpecLimit", 0))) / 1024
            gpus = sum(map(int, re.findall(r"gpu:(?:\w+:)*(\d+)", node["Gres"])))
            yield int(node["CPUEfctv"]), memory_gib, gpus, *exactly(node["Partitions"].split(","))


@pytest.mark.parametrize("name", CONFS)
def test_the_nodes_are_those_of_a_live_slurmctld(head, tmp_path, name):
    text = START + CONFS[name] + "\n"
    head.run("cat >/etc/slurm/slurm.conf; : >/srv/log", stdin=text)
    live = Counter(usable_nodes(head.run(SHOW_NODES)))
    for file, content in (INCLUDED | {"slurm.conf": text}).items():
        (tmp_path / file).write_text(content)
    read = Counter()
    for group in read_slurm_conf(tmp_path / "slurm.conf", None).groups:
        read[group.cores, group.memory_gib, group.gpus, *group.queues] += group.nodes
    assert live and read == live
