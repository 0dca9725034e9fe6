import json
import shlex
import shutil

import pytest
import yaml
from ansible_collections.hpc.insight.plugins.inventory.scheduler import EXAMPLES

from tests.support.playbook import run_ansible, run_playbook
from tests.support.shared import DATA

MIB = 2**20
STRICT = {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1", "ANSIBLE_INVENTORY_ENABLED": "auto"}


def write_source(folder, **options):
    path = folder / "cluster.scheduler.yml"
    path.write_text(json.dumps({"plugin": "hpc.insight.scheduler", "strict": True, **options}))
    return path


def inventory(folder, *arguments, **options):
    """The groups, and each host's variables without their prefix, as a play sees them."""
    variables = "dict(hostvars[item] | dictsort | selectattr('0', 'match', 'scheduler_|ansible_host'))"
    content = f"{{{{ [groups, {variables}] | to_json }}}}"
    task = {"copy": {"content": content, "dest": f"{folder}/{{{{ item }}}}.json"}, "loop": "{{ groups.all }}"}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [task]}
    for old in folder.glob("*.json"):
        old.unlink()
    run_playbook(folder, [play], "-i", write_source(folder, **options), *arguments, env=STRICT)
    found = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
    hosts = {host: {k.removeprefix("scheduler_"): v for k, v in pair[1].items()} for host, pair in found.items()}
    return next(iter(found.values()))[0], hosts


def failure(folder, **options):
    source = write_source(folder, **options)
    return " ".join(
        run_ansible(folder, "ansible-inventory", "-i", source, "--list", env=STRICT, succeeds=False).stdout.split()
    )


@pytest.mark.end_to_end
def test_the_documented_example_on_live_slurm_over_ssh(slurm, tmp_path):
    own = {"command_prefix": shlex.join(slurm.ssh("alice")), "cache_connection": str(tmp_path / "cache")}
    groups, hosts = inventory(tmp_path, **yaml.safe_load(EXAMPLES) | own)
    assert groups["in_service"] == ["node01", "node02"]
    assert groups["slurm"] == groups["partition_batch"] == ["node01", "node02", "node03"]
    assert groups["partition_debug"] == ["node01"]
    assert groups["feature_bigmem"] == groups["cores_8"] == ["node02"]
    assert groups["state_drained"] == ["node03"]
    node = hosts["node02"]
    assert (node["cores"], node["memory_bytes"], node["gpus"]) == (8, 8000 * MIB, 2)
    assert (node["ansible_host"], node["state"] in ("idle", "busy")) == ("192.0.2.12", True)
    assert hosts["node03"]["reason"] == "bad DIMM | {{ 6 * 7 }}"


@pytest.mark.end_to_end
def test_live_gridengine_counts_a_gpu_that_is_in_use(gridengine, tmp_path):
    job = gridengine.run("qsub -terse -b y -N holds_gpu -l gpu=1 sleep 600", "carol").strip()
    try:
        gridengine.wait_for("qstat -u carol -s r | grep -q holds_gpu")
        groups, hosts = inventory(tmp_path, scheduler="gridengine", command_prefix=gridengine.ssh(), group_prefix="a-")
    finally:
        gridengine.run(f"qdel {job}")
        gridengine.wait_for('[ -z "$(qstat -u carol)" ]')
    assert groups["a_gridengine"] == groups["a_queue_all_q"] == ["node01", "node02", "node03"]
    assert groups["a_feature_bigmem"] == groups["a_state_busy"] == ["node02"]
    assert [host["state"] for host in hosts.values()] == ["idle", "busy", "down"]
    assert [host["gpus"] for host in hosts.values()] == [None, 2, None]
    cpus, kib = gridengine.run("grep -c ^processor /proc/cpuinfo; awk '/MemTotal/ {print $2}' /proc/meminfo").split()
    assert (hosts["node01"]["cores"], hosts["node01"]["slots"]) == (int(cpus), 4)
    assert hosts["node01"]["memory_bytes"] == pytest.approx(int(kib) * 1024, abs=MIB)
    assert hosts["node03"]["cores"] is hosts["node03"]["memory_bytes"] is None


def test_a_silent_scheduler_fails_within_the_timeout(slurm, tmp_path):
    with slurm.frozen("slurmctld"):
        message = failure(tmp_path, scheduler="slurm", command_prefix=slurm.ssh(), timeout=1)
    assert "scontrol did not finish in 1 s. Check that slurmctld is running" in message


@pytest.mark.end_to_end
def test_the_cache_serves_until_it_is_flushed_or_the_source_changes(tmp_path):
    def hosts(*arguments, src="nodes.txt"):
        cache = {"cache": True, "cache_plugin": "jsonfile", "cache_connection": str(tmp_path / "cache")}
        return inventory(tmp_path, *arguments, src=src, **cache)[1]

    saved = (DATA / "scheduler/slurm/22.05/sinfo-N-format.txt").read_text()
    (tmp_path / "nodes.txt").write_text(saved.replace("ticket", "{{ 6 * 7 }}"))
    first = hosts()
    assert first["node03"]["reason"] == "bad DIMM | {{ 6 * 7 }} 42"
    shutil.copy(DATA / "scheduler/pbs/torque.txt", tmp_path / "nodes.txt")
    assert hosts() == first
    assert list(hosts("--flush-cache")) == ["n1"]
    assert list(hosts(src=str(DATA / "scheduler/htcondor/slots.json"))) == ["head.example.org"]


def test_commands_run_here_and_the_scheduler_is_found(tmp_path):
    """PBS cannot run here, so a script stands in for pbsnodes."""
    program = tmp_path / "bin/pbsnodes"
    program.parent.mkdir()
    saved = shlex.quote((DATA / "scheduler/pbs/openpbs.txt").read_text())
    program.write_text(f'#!/bin/sh\n[ "$*" = -a ] && printf %s {saved}\n')
    program.chmod(0o755)
    arguments = ["-i", write_source(tmp_path), "--graph", "queue_gpu"]
    assert "gpu01" in run_ansible(tmp_path, "ansible-inventory", *arguments, env={"PATH": str(program.parent)}).stdout


@pytest.mark.slow
def test_live_htcondor(htcondor, tmp_path):
    groups, hosts = inventory(tmp_path, scheduler="htcondor", command_prefix=htcondor.ssh())
    assert groups["htcondor"] == groups["feature_linux"] == ["head.example.org"]
    assert [hosts["head.example.org"][key] for key in ("cores", "memory_bytes", "gpus")] == [6, 6000 * MIB, 0]
