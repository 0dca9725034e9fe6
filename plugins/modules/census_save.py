# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
module: census_save
short_description: Save a node's facts in a census folder
version_added: 1.0.0
description:
  - Writes C(nodes/<host>.json) on the controller and, if the facts hold C(raw) output, the text files in
    C(cluster-info/<host>/). It does not connect to the host.
  - The JSON file that it replaces is kept in C(previous/), for the report of what changed.
  - The role C(hpc.insight.node_census) calls it for each host.
author: hpc.insight contributors
extends_documentation_fragment: [hpc.insight.mode]
options:
  dest:
    description: The census folder, on the controller.
    type: path
    required: true
  result:
    description: The registered result of M(hpc.insight.node_facts). That of an unreachable or failed host is saved too.
    type: dict
  host:
    description: The name to save it under. The default is C(inventory_hostname).
    type: str
  peer_group:
    description: Nodes in different peer groups are never compared.
    type: str
  scheduler:
    description: What the scheduler is configured for on this node.
    type: dict
    suboptions:
      type:
        description: The scheduler, such as V(slurm), which allows a node not one MiB less than it is configured for.
        type: str
      sockets:
        description: How many CPU sockets the scheduler takes the node to have.
        type: int
      cores_per_socket:
        description: Cores in a socket.
        type: int
      threads_per_core:
        description: Threads in a core.
        type: int
      gres:
        description: Slurm's generic resources, such as V(gpu:a100:4), which tell the GPUs' type and any MIG slices.
        type: str
      reason:
        description: Why the node is drained or down.
        type: str
      cores:
        description: CPUs as the scheduler counts them, which may be hardware threads.
        type: int
      memory_bytes:
        description: The memory that the scheduler hands out on the node.
        type: int
      gpus:
        description: How many GPUs the scheduler hands out on the node.
        type: int
      state:
        description: The node's state. An unreachable node that is V(powered_down) is only of severity C(info).
        type: str
  merge:
    description:
      - Census folders to copy into O(dest), such as those of a job's slices. Globs are allowed.
      - Each host's latest files are used. A folder that is not there gives a warning, or a failure if none is.
    type: list
    elements: path
  retire_all_but:
    description: Move the files of all hosts but these to C(retired/) in O(dest), where no report counts them.
      Files that the census did not write stay where they are.
    type: list
    elements: str
attributes:
  check_mode:
    description: Leaves O(dest) alone, and saves to a temporary RV(folder) that lasts until Ansible ends.
    support: full
seealso:
  - module: hpc.insight.census_report
"""

EXAMPLES = r"""
- name: Gather the facts
  hpc.insight.node_facts:
  register: gathered
  ignore_unreachable: true

- name: Save them
  hpc.insight.census_save:
    dest: census/monday
    result: "{{ gathered }}"

- name: Put the slices of a census together
  hpc.insight.census_save:
    dest: census/monday
    merge: [slices/*]
  run_once: true
"""

RETURN = r"""
files:
  description: The files written.
  returned: success
  type: list
  elements: str
folder:
  description: The folder to give M(hpc.insight.census_report). It is O(dest), except in check mode.
  returned: success
  type: str
retired:
  description: The hosts whose files were moved to C(retired/).
  returned: success
  type: list
  elements: str
"""
