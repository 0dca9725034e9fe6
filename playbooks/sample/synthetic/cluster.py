"""The synthetic cluster that the jobs run on and that the census describes."""

from dataclasses import dataclass

FAILING_NODE = "cn17"  # It has bad memory, and kills many of its jobs.


@dataclass(frozen=True)
class Partition:
    """Identical nodes. The figures are for one of them."""

    name: str
    prefix: str
    node_count: int
    cpu_model: str
    cores: int
    memory_gib: int
    gpus: int = 0
    gpu_model: str = ""

    @property
    def nodes(self) -> list[str]:
        """Their names."""
        return [f"{self.prefix}{number:02}" for number in range(1, self.node_count + 1)]


COMPUTE = Partition("compute", "cn", 32, "AMD EPYC 7543 32-Core Processor", 64, 256)
HIMEM = Partition("himem", "hm", 4, "AMD EPYC 7543 32-Core Processor", 64, 1024)
GPU = Partition("gpu", "gpu", 6, "AMD EPYC 7313 16-Core Processor", 32, 256, gpus=4, gpu_model="a100")
VISUAL = Partition("visual", "vis", 4, "AMD EPYC 7302 16-Core Processor", 32, 128, gpus=2, gpu_model="t4")
PARTITIONS = [COMPUTE, HIMEM, GPU, VISUAL]


def slurm_conf() -> str:
    """The cluster as Slurm would be told of it."""
    lines = ["# A synthetic cluster, for hpc.insight's demo.", "ClusterName=synthetic", "SchedulerType=sched/backfill"]
    for partition in PARTITIONS:
        nodes = f"{partition.prefix}[01-{partition.node_count:02}]"
        node_line = f"NodeName={nodes} CPUs={partition.cores} RealMemory={partition.memory_gib * 1000}"
        if partition.gpus:
            node_line += f" Gres=gpu:{partition.gpu_model}:{partition.gpus}"
        lines += [node_line, f"PartitionName={partition.name} Nodes={nodes}"]
    return "\n".join(lines) + "\n"
