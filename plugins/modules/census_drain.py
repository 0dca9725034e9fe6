# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
module: census_drain
short_description: Drain a census's sick nodes in Slurm, and resume them when they are well
version_added: 1.1.0
description:
  - Runs C(scontrol) on the task's host, whose user must be root or an administrator of Slurm.
  - It drains the nodes that have a critical finding which nobody has acknowledged, and which few others share. Their
    running jobs go on.
  - A node that has a reason from a person or from Slurm, or is being rebooted, is left alone. So is one that somebody
    resumed, until something new happens on it. The census's folder remembers those in C(drains.json).
  - It resumes a node only if the reason is its own and unedited, and the fault was checked for and is gone. After a
    fault of the hardware, the node must also have restarted.
  - The inventory must call the nodes by the names that Slurm has for them.
author: hpc.insight contributors
options:
  verdicts:
    description: The RV(hpc.insight.census_report#module:verdicts) of a census that was just taken.
    type: dict
    required: true
  max_nodes:
    description: The most nodes to drain in one run. The worst go first, and a warning names the rest.
    type: int
    default: 5
  max_share:
    description:
      - The share of each partition that may be out on the census's word, counting earlier runs.
      - If not set, it is a tenth or two nodes, whichever is more.
    type: float
    aliases: [drain_max_share]
  checks:
    description: The checks that may drain a node. If not set, all may.
    type: list
    elements: str
    aliases: [drain_checks]
  scontrol:
    description: The program, if it is not on the PATH of a login without a terminal.
    type: str
    default: scontrol
attributes:
  check_mode:
    description: Asks Slurm for its nodes, and says what it would do.
    support: full
seealso:
  - module: hpc.insight.census_report
"""

EXAMPLES = r"""
- name: Judge the census
  hpc.insight.census_report:
    src: census/today
    max_age: 3600
  register: census

- name: Drain up to two sick nodes, and resume those that are well again
  hpc.insight.census_drain:
    verdicts: "{{ census.verdicts }}"
    max_nodes: 2
  become: true
"""

RETURN = r"""
drained:
  description: The nodes that it drained.
  returned: success
  type: list
  elements: str
resumed:
  description: The nodes that it resumed.
  returned: success
  type: list
  elements: str
over_cap:
  description: The sick nodes that O(max_nodes) or O(max_share) kept it from draining.
  returned: success
  type: list
  elements: str
left_alone:
  description: By host, why a sick node was not drained, or one of its own drains was not resumed.
  returned: success
  type: dict
"""
