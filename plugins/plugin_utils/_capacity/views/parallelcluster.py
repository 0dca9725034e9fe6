"""parallelcluster.yaml: the EC2 side of a choice, for AWS ParallelCluster 3."""

from collections import defaultdict
from typing import Any

import yaml

from ..._common.files import OutputFolder
from ..._common.formatting import percent
from ..._cost.views.wording import bought
from ..analysis import Analysis
from ..ec2_needs import TypeNeed

FILE = "parallelcluster.yaml"
_NEW_FILE = "parallelcluster.new.yaml"  # People are told to edit the other.
_MOST_COMPUTE_RESOURCES = 50  # ParallelCluster's limit for a cluster
_NOTICEABLE_SHARE = 0.005  # of the cost. Types with less are named only in the file.
_SUBNET = "subnet-00000000000000000"
_HEAD_NODES = {"x86_64": "m6i.2xlarge", "arm64": "m6g.2xlarge"}
_FIRST_LINE = "# Made by hpc.insight, for AWS ParallelCluster 3.\n"
_ADVICE = f"""\
# Put a subnet of your own in place of each {_SUBNET}, in a zone that has these instance types.
# Each MaxCount is the most instances that the log would have needed at once. A cluster takes 50 types at most.
# While a Savings Plan is not used up, send jobs to an on-demand queue and not to a spot one.
"""


def write(analysis: Analysis, output: OutputFolder) -> list[str]:
    """Write the file, or remove one from an earlier plan if this one does not use EC2. Return any notices."""
    output.draft.outdated += [FILE, _NEW_FILE]
    if not analysis.ec2_needs:
        return []
    needs = analysis.ec2_needs.types
    architecture = needs[0].instance_type.architecture  # A cluster has only one.
    kept = [need for need in needs if need.instance_type.architecture == architecture][:_MOST_COMPUTE_RESOURCES]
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
    notices = []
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
