"""parallelcluster.yaml: the EC2 side of a choice, for AWS ParallelCluster 3."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from ..._common.files import OutputFolder
from ..._common.formatting import percent
from ..._cost.views.wording import bought
from ..analysis import Analysis
from ..ec2_needs import Ec2Needs, TypeNeed

FILE = "parallelcluster.yaml"
_NEW_FILE = "parallelcluster.new.yaml"  # People are told to edit the other.
_MOST_COMPUTE_RESOURCES = 50  # ParallelCluster's limit for a cluster
_NOTICEABLE_SHARE = 0.005  # of the cost. Types with less are named only in the file.
_NOTICEABLE_EXTRA = 0.02
_SUBNET = "subnet-00000000000000000"
_HEAD_NODES = {"x86_64": "m6i.2xlarge", "arm64": "m6g.2xlarge"}
_FIRST_LINE = "# Made by hpc.insight, for AWS ParallelCluster 3.\n"
_ADVICE = f"""\
# Put a subnet of your own in place of each {_SUBNET}, in a zone that has these instance types.
# Each MaxCount is the most instances that the log would have needed at once, or the nodes of its widest job.
# A cluster takes 50 types at most.
# While a Savings Plan is not used up, send jobs to an on-demand queue and not to a spot one.
"""


def write(analysis: Analysis, output: OutputFolder) -> list[str]:
    """Write the file, or remove one from an earlier plan if this one does not use EC2. Return any notices."""
    output.draft.outdated += [FILE, _NEW_FILE]
    if not analysis.ec2_needs:
        return []
    needs = analysis.ec2_needs.types
    architecture = needs[0].instance_type.architecture  # A cluster has only one.
    kept = [need for need in needs if need.instance_type.architecture == architecture]
    while len(kept) > _MOST_COMPUTE_RESOURCES:  # The cheapest type goes whose jobs another can take.
        replaceable = (need for need in reversed(kept) if any(_replaces(other, need) for other in kept))
        kept.remove(next(replaceable, kept[-1]))
    scenario = analysis.settings.cost.scenario
    config = {
        "Region": scenario.prices.region,
        "Image": {"Os": "alinux2023"},
        "HeadNode": {"InstanceType": _HEAD_NODES[architecture], "Networking": {"SubnetId": _SUBNET}},
        "Scheduling": {
            "Scheduler": "slurm",
            "SlurmSettings": {
                "ScaledownIdletime": max(round(scenario.idle_seconds / 60), 1),
                "EnableMemoryBasedScheduling": True,
            },
            "SlurmQueues": _queues(kept, scenario.rules.hyperthreading),
        },
    }
    left_out = [need for need in needs if need not in kept]
    remarks = [f"# Left out: {need.instance_type.name}, {bought(need.spot)}.\n" for need in left_out]
    notices = list(_differences(analysis.ec2_needs))
    name = FILE
    if output.draft.foreign(FILE):
        name = _NEW_FILE
        notices.append(f"{FILE} has your own edits, so it stays. This plan's cluster is in {name}.")
    output.write_text(name, "".join([_FIRST_LINE, _ADVICE, *remarks, yaml.safe_dump(config, sort_keys=False)]))
    share = sum(need.cost for need in left_out) / sum(need.cost for need in needs)
    if share >= _NOTICEABLE_SHARE:
        notices.append(
            f"{name} leaves out instance types with {percent(share, 1)} of the cost, since a cluster has one "
            f"architecture and at most {_MOST_COMPUTE_RESOURCES} compute resources. Allow fewer types in "
            "instance_prefixes."
        )
    return notices


def _differences(needs: Ec2Needs) -> Iterator[str]:
    if needs.extra_cost >= _NOTICEABLE_EXTRA:
        yield (
            f"{FILE} has larger types than were priced, which cost {percent(needs.extra_cost)} more, so that jobs fit "
            "as they were submitted. To get the price, have jobs ask for 5% less than an instance's memory, for tasks "
            "and not nodes, and for only as many cores as come with their GPUs."
        )
    if needs.unfit_share > 1e-9:
        yield (
            f"No type in {FILE} holds the jobs with {percent(needs.unfit_share, 1)} of the cost as they were "
            "submitted. "
            "They must ask for less on each node."
        )


def _replaces(other: TypeNeed, need: TypeNeed) -> bool:
    own, larger = need.instance_type, other.instance_type
    sizes = ("cores", "vcpus", "memory_bytes", "gpus")
    is_as_large = all(getattr(larger, size) >= getattr(own, size) for size in sizes)
    return other is not need and is_as_large and larger.gpu_model == own.gpu_model and other.instances >= need.instances


def _queues(needs: list[TypeNeed], hyperthreading: bool) -> list[dict[str, Any]]:
    """Make a queue for each kind of hardware and each way to pay."""
    by_queue = defaultdict(list)
    for need in needs:
        uses_efa = need.spans_instances and need.instance_type.fast_network
        hardware = "gpu" if need.instance_type.gpus else "cpu"
        by_queue[hardware + "-efa" * uses_efa + "-spot" * need.spot, need.spot, uses_efa].append(need)
    queues = []
    for (name, spot, uses_efa), members in sorted(by_queue.items()):
        networking: dict[str, Any] = {"SubnetIds": [_SUBNET]}
        if uses_efa:
            networking["PlacementGroup"] = {"Enabled": True}
        queues.append(
            {
                "Name": name,
                "CapacityType": "SPOT" if spot else "ONDEMAND",
                "Networking": networking,
                "ComputeResources": [_compute_resource(need, uses_efa, hyperthreading) for need in members],
            }
        )
    return queues


def _compute_resource(need: TypeNeed, uses_efa: bool, hyperthreading: bool) -> dict[str, Any]:
    instance_type = need.instance_type
    resource: dict[str, Any] = {
        "Name": instance_type.name.replace(".", "-")[:25],
        "InstanceType": instance_type.name,
        "MinCount": 0,
        "MaxCount": need.instances,
    }
    if instance_type.vcpus > instance_type.cores and not hyperthreading:
        resource["DisableSimultaneousMultithreading"] = True
    if uses_efa:
        resource["Efa"] = {"Enabled": True}
    return resource
