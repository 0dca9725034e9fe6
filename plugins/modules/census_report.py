# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
module: census_report
short_description: Report what a cluster has, which nodes differ and which are sick
version_added: 1.0.0
description:
  - A census is a record of each node's hardware and health. This reads its folders on the controller, and connects to
    no host.
  - Prints the kinds of node, the sick ones, those that differ from their peers, their expected state or their
    scheduler's configuration, what changed since an earlier census, and the price of the same fleet on EC2.
  - A node's peers are the nodes that should be just like it. A finding is one thing that is wrong with a node.
  - It fails if no node gave its facts.
  - It works beside ansible-core alone, except that C(census.xlsx) needs XlsxWriter.
  - O(encoding) is that of the text files in a C(cluster-info) folder.
author: hpc.insight contributors
extends_documentation_fragment:
  - hpc.insight.mode
  - hpc.insight.text
options:
  src:
    description:
      - Folders written by the role C(hpc.insight.node_census), or C(cluster-info) folders that have only text files.
      - For a host that is in several, the latest file is used.
    type: list
    elements: path
    required: true
  dest:
    description: The folder for C(report.html), C(census.xlsx), C(census.json) and C(census.prom).
      Without it, no file is written.
    type: path
  previous:
    description:
      - The folders of an earlier census, to list what has changed since.
      - The default is the run before the last, which a census folder keeps in C(previous/).
    type: list
    elements: path
  hosts:
    description:
      - Report on these hosts alone. The default is all that O(src) holds.
      - The other hosts in O(src) still serve as their peers. If O(dest) holds the report on the whole fleet, that
        stays, and this one goes to the subfolder C(limited).
      - One that has no file is missing, which is a critical finding.
    type: list
    elements: str
  max_age:
    description: A host whose file is older than this many seconds is missing too. With V(0), any age will do.
    type: int
    default: 0
  expected:
    description: A YAML file of the state that nodes should be in, which catches a fault that all of them share.
      It may hold acknowledgements too.
    type: path
  write_expected:
    description:
      - Where to draft such a file from the healthy nodes. An earlier draft there is replaced, but for its
        acknowledgements.
      - A file with any other edit stays, and the draft goes beside it, with C(.new) before the suffix.
    type: path
  acknowledged:
    description:
      - Findings that are known. They are still listed, but are not counted in RV(severities), fail no run and drain
        no node. A finding counts again when it gets worse, which O(dest) remembers, or else O(previous) tells.
      - Each has C(hosts), such as V(node[01-04]) or V(gpu*), and the C(check) of the finding. It may have its
        C(subject), a C(note), and C(until), which is a date, a date and time, or epoch seconds, in UTC.
    type: list
    elements: dict
  event_age:
    description: The seconds after which an event in the kernel log is old, and counts one severity less. Faults that
      only a restart fixes stay critical. With V(0), no event is old.
    type: int
    default: 604800
  severity_of:
    description: Another severity for the findings of a check, or of a class of the kernel log, by its name.
    type: dict
  fail_on:
    description:
      - Fail, after writing the files, if there is a finding of this severity or a higher one.
      - The result then holds only RV(totals), RV(severities), RV(price), RV(limited) and RV(files).
    type: str
    choices: [never, critical, warning, info]
    default: never
  region:
    description: The AWS region whose prices are used.
    type: str
    default: us-east-1
  prices:
    description: A catalog from M(hpc.insight.ec2_prices), or the HPC Cost Simulator's C(instance_type_info.json).
      The default is the bundled catalog.
    type: path
attributes:
  check_mode:
    description: Prints the report, and writes no file.
    support: full
seealso:
  - module: hpc.insight.node_facts
  - module: hpc.insight.census_save
  - module: hpc.insight.census_drain
"""

EXAMPLES = r"""
- name: Compare two censuses, and fail on anything critical
  hpc.insight.census_report:
    src: census/tuesday
    previous: census/monday
    dest: census/tuesday
    fail_on: critical

- name: Draft the expected state from the healthy nodes
  hpc.insight.census_report:
    src: census/tuesday
    write_expected: expected.yml

- name: Hold the nodes against it, and let one known fault pass
  hpc.insight.census_report:
    src: census/tuesday
    expected: expected.yml
    acknowledged:
      - {hosts: node04, check: unreachable, until: 2030-01-31, note: Its board is on order.}
    fail_on: warning

- name: Show the CPU composition from an old folder of text files
  hpc.insight.census_report:
    src: cluster-info
"""

RETURN = r"""
answer:
  description: What was found, in a few sentences.
  returned: success
  type: str
format_version:
  description: The version of this result, which is also the content of C(census.json).
  returned: success
  type: int
collected:
  description: When the C(first) and the C(last) node were saved, in UTC epoch seconds.
  returned: success
  type: dict
status:
  description:
    - The hosts that were C(reachable), C(unreachable), C(failed) (reached, but gave no facts) or C(missing).
    - Here and below, a set of hosts is given as its C(count), its C(hosts) and their C(folded) names.
  returned: success
  type: dict
totals:
  description:
    - C(nodes), C(sockets), C(cores), C(logical), C(memory_bytes) and C(gpus), over the reachable nodes.
    - C(unknown) counts the nodes that each sum lacks, and C(hosts_without_facts) all other hosts.
  returned: success
  type: dict
kinds:
  description: Each kind's hosts, one node's C(cpu), C(architecture), C(sockets), C(cores), C(logical),
    C(memory_bytes), C(gpus) and C(gpu), and the nearest instance type as C(ec2).
  returned: success
  type: list
  elements: dict
findings:
  description: Each finding's C(severity), C(category) (C(drift) or C(health)), C(check), C(subject), C(message)
    and hosts. C(details) maps each host that has a detail to its own, and C(detail) is the first host's.
    C(acknowledged) is V(null), or has C(until) and C(note). The most severe come first, and the acknowledged last.
  returned: success
  type: list
  elements: dict
severities:
  description: The number of findings that are C(critical), C(warning) and C(info), without the acknowledged.
  returned: success
  type: dict
not_checked:
  description: Each C(subset) that was unreadable, its hosts, and the first host's C(reason).
  returned: success
  type: list
  elements: dict
without_peers:
  description: The hosts that have no peer with which their hardware could be compared.
  returned: success
  type: dict
changes:
  description: Each change's C(check), C(subject), C(message) and hosts. It is V(null) with no earlier census.
  returned: success
  type: list
  elements: dict
price:
  description: The fleet's on-demand C(usd_per_hour) and C(usd_per_month), its C(undersized_nodes) and
    C(unpriced_nodes), the C(region) and C(prices_as_of).
  returned: success
  type: dict
limited:
  description: Whether O(hosts) left out some hosts of the census.
  returned: success
  type: bool
slurm_lines:
  description: Corrected C(NodeName=) lines, for the undamaged nodes that Slurm is wrongly configured for.
  returned: success
  type: list
  elements: str
verdicts:
  description:
    - What M(hpc.insight.census_drain) acts on. C(sick) gives each host that has a critical finding of its own its
      C(checks) and one C(message). C(shared) has the hosts whose fault many others have too.
    - C(clean) lists sets of the other C(hosts), with the checks left C(unchecked) on them and what is C(still) found.
  returned: success
  type: dict
failing:
  description: The hosts on which the role is to fail for O(fail_on), each with its worst finding.
  returned: success
  type: dict
notes:
  description: What in the folders was left out, and why.
  returned: success
  type: list
  elements: str
files:
  description: The files written.
  returned: success
  type: list
  elements: str
"""
