"""A census of the synthetic cluster, with five faulty nodes, as the role node_census would have saved it."""

import json
from pathlib import Path
from typing import Any

from cluster import FAILING_NODE, PARTITIONS, Partition

Facts = dict[str, Any]
_GIB = 2**30
_COLLECTED_AT = 1767268800  # The day after the history ends.
_GPU_DEVICES = {"a100": ("20f1", "NVIDIA A100 PCIe 40GB"), "t4": ("1eb8", "NVIDIA Tesla T4")}


def write_census(folder: Path) -> None:
    """Write one file for each node."""
    records = {}
    for partition in PARTITIONS:
        for host in partition.nodes:
            records[host] = {"format_version": 2, "host": host, "status": "reachable", "collected_at": _COLLECTED_AT}
            records[host] |= {"scheduler": _in_slurm(partition), "facts": _healthy_facts(partition)}
    _add_faults({host: record["facts"] for host, record in records.items()})
    records["cn23"]["scheduler"] |= {"state": "drained", "reason": "slow MPI jobs"}
    records["cn30"]["scheduler"]["memory_bytes"] //= 2
    (folder / "nodes").mkdir(parents=True)
    for host, record in records.items():
        (folder / "nodes" / f"{host}.json").write_text(json.dumps(record))


def _in_slurm(partition: Partition) -> Facts:
    return {
        "type": "slurm",
        "state": "busy",
        "cores": partition.cores,
        "memory_bytes": partition.memory_gib * 1000 * 2**20,
        "gpus": partition.gpus,
    }


def _add_faults(facts_by_host: dict[str, Facts]) -> None:
    facts_by_host[FAILING_NODE]["memory"]["edac"] = {"corrected": 48211, "uncorrected": 37}
    facts_by_host["cn05"]["memory"]["total_bytes"] -= 16 * _GIB
    facts_by_host["cn23"]["fabric"][0]["rate_gbps"] = 50.0
    facts_by_host["cn30"]["kernel"]["release"] = "5.14.0-362.el9.x86_64"
    facts_by_host["gpu03"]["gpus"][2]["link"] |= {"width": 4, "path_width": 4}


def _healthy_facts(partition: Partition) -> Facts:
    gpus = [_gpu(partition, index) for index in range(partition.gpus)]
    return {
        "cpu": {
            "models": {partition.cpu_model: partition.cores},
            "architecture": "x86_64",
            "sockets": 2,
            "cores": partition.cores,
            "logical": partition.cores,
            "threads_per_core": 1,
            "numa_nodes": 2,
        },
        "memory": {
            "total_bytes": int(partition.memory_gib * _GIB * 0.983),  # The kernel keeps the rest.
            "edac": {"corrected": 0, "uncorrected": 0},
        },
        "kernel": {
            "release": "5.14.0-427.el9.x86_64",
            "os": {"id": "rocky", "version": "9.4", "name": "Rocky Linux 9.4"},
            "bios": {"version": "2.1"},
            "product": {"name": "Synthetic Server"},
        },
        "pci": gpus,
        "gpus": gpus,
        "fabric": [_infiniband_port()],
        "mounts": [_scratch_mount()],
        "kernel_log": {"source": "/dev/kmsg", "lines": 1800, "faults": {}},
        "unreadable": {},
    }


def _gpu(partition: Partition, index: int) -> Facts:
    device_id, name = _GPU_DEVICES[partition.gpu_model]
    return {
        "address": f"0000:{index + 1}1:00.0",
        "vendor_id": "10de",
        "device_id": device_id,
        "class": "030200",
        "name": name,
        "driver": "nvidia",
        "driver_version": "550.90.07",
        "virtual_function": False,
        "link": {"responding": True, "parent": None, "speed_gts": 8.0, "max_speed_gts": 8.0}
        | {"width": 16, "max_width": 16, "path_width": 16},
    }


def _infiniband_port() -> Facts:
    return {
        "device": "mlx5_0",
        "port": 1,
        "rdma": True,
        "link_layer": "InfiniBand",
        "state": "active",
        "physical_state": "LinkUp",
        "rate_gbps": 200.0,
        "mtu": None,
        "firmware": "20.39.1002",
        "virtual_function": False,
        "errors": {},
    }


def _scratch_mount() -> Facts:
    return {
        "mount": "/scratch",
        "source": "storage:/scratch",
        "fstype": "nfs4",
        "read_only": False,
        "automounted": False,
        "size_bytes": 500_000 * _GIB,
        "used_bytes": 310_000 * _GIB,
        "available_bytes": 190_000 * _GIB,
        "inodes": None,
        "inodes_available": None,
        "responding": True,
        "error": None,
    }
