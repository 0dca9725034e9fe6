#!/usr/bin/python
# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
module: node_facts
short_description: Gather a compute node's hardware, settings and faults
version_added: 1.0.0
description:
  - Reads sysfs and procfs in one task, as an ordinary user, with Python 3.6 or later and no other software.
  - What is refused or missing is V(null), with the reason under RV(ansible_facts.hpc_node.unreadable).
    It never fails the task.
  - A dead mount is named and never hangs the task. Automounts that are not mounted are not touched.
author: hpc.insight contributors
options:
  gather_subset:
    description:
      - The subsets to gather. A leading V(!) leaves one out.
      - A list that only leaves subsets out starts from all of them.
    type: list
    elements: str
    default: [all]
    choices: [all, cpu, memory, kernel, pci, gpus, fabric, mounts, kernel_log,
              "!all", "!cpu", "!memory", "!kernel", "!pci", "!gpus", "!fabric", "!mounts", "!kernel_log"]
  sysroot:
    description:
      - The folder that holds C(proc) and C(sys), such as a container's view of its host, or a copy of another machine.
      - A mount's space is given only if it is really mounted beneath this folder.
      - The kernel log is then read from C(dev/kmsg) in it or, if there is none, from C(var/log/dmesg).
    type: path
    default: /
  mount_timeout:
    description: Seconds to wait for the mounts, all at once. A mount that has not answered by then is dead.
    type: float
    default: 5
  raw:
    description:
      - Also return the plain output of C(cat /proc/cpuinfo), C(lscpu), C(lspci), C(free), C(uname -a), C(dmesg),
        C(mount) and C(df), and the cpufreq values.
      - Of these, only C(cpuinfo), C(lscpu) and the cpufreq values follow O(sysroot).
    type: bool
    default: false
  compare:
    description:
      - More things that should be the same on like nodes. Each has one of C(file), C(sysctl) and C(command).
      - All are read at once, and one that has not answered in 20 seconds has the value V(no answer).
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: What the report calls it. The default is the file, sysctl or command itself.
        type: str
      file:
        description: An absolute path. Outside C(/sys) and C(/proc/sys), only a digest of the content is returned.
        type: str
      sysctl:
        description: A name such as V(vm.zone_reclaim_mode).
        type: str
      command:
        description: A command whose output and exit status are compared. It runs without a shell, also in check
          mode, so it must change nothing. Its output is shown in the report.
        type: str
      expect:
        description:
          - What the item must give on every node, which is then not compared with its peers.
          - A number is a command's exit code, or the whole value of a file or sysctl. Other text is a regular
            expression that the output or content must hold.
        type: raw
      severity:
        description: How bad a miss is, which is V(warning) if not set. With only this, a command must exit with 0.
        type: str
        choices: [critical, warning, info]
  log_patterns:
    description: More faults to find in the kernel log. A line that one of them matches is judged by that alone.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The class of the fault, as the report calls it.
        type: str
        required: true
      pattern:
        description: A regular expression that the line's message holds.
        type: str
        required: true
      severity:
        description: How bad it is.
        type: str
        default: warning
        choices: [critical, warning, info, harmless]
  controller_time:
    description: The controller's clock as the task starts, in epoch seconds. The census needs it to judge the node's.
    type: float
attributes:
  check_mode:
    description: Changes nothing, so it runs the same in check mode.
    support: full
seealso:
  - module: hpc.insight.census_report
"""

EXAMPLES = r"""
- name: Gather everything
  hpc.insight.node_facts:

- name: Gather the mounts alone, and wait longer for them
  hpc.insight.node_facts:
    gather_subset: [mounts]
    mount_timeout: 20

- name: Gather what this site also wants to be the same everywhere
  hpc.insight.node_facts:
    compare:
      - file: /etc/slurm/slurm.conf
      - sysctl: vm.zone_reclaim_mode
      - {name: Architecture, command: uname -m}

- name: Stop at a node that has a dead mount
  ansible.builtin.assert:
    that: ansible_facts.hpc_node.mounts | selectattr('responding', 'false') | list == []
"""

RETURN = r"""
ansible_facts:
  description: The facts to add.
  returned: always
  type: dict
  contains:
    hpc_node:
      description: One key for each subset that was asked for. It is V(null) if the subset is unreadable.
      type: dict
      contains:
        cpu:
          description:
            - The online CPUs, as C(logical), C(cores), C(sockets), C(threads_per_core) (the most of any core),
              C(numa_nodes), C(models) (cores by model name), C(vendor), C(architecture), C(microcode) and C(flags).
            - C(core_types) lists each type of core, with C(model), C(type) (on Intel's hybrid CPUs), C(cores),
              C(threads_per_core) and C(caches) (for each level, C(size_bytes) and the CPUs it is C(shared_by)).
            - C(frequency) has C(driver), C(governors) (CPUs by governor), C(boost), the limits C(min_mhz), C(max_mhz)
              and C(lowest_max_mhz), and C(hardware_min_mhz) and C(hardware_max_mhz).
            - C(numa) lists each NUMA C(node) with its C(cpus) and C(memory_bytes). On Intel's CPUs, C(throttling)
              counts how often the hottest C(core) and C(package) were slowed since boot.
          type: dict
        memory:
          description: C(total_bytes), C(available_bytes), C(corrupted_bytes), C(swap_total_bytes), C(swap_free_bytes),
            C(huge_pages), C(transparent_huge_pages), and C(edac) with its counts of
            C(corrected) and C(uncorrected) errors.
          type: dict
        kernel:
          description:
            - C(release), C(hostname), C(command_line), C(os), C(bios), C(product), C(uptime_seconds), C(load)
              (over 1, 5 and 15 minutes), C(tainted) and C(clocksource).
            - C(modules) gives the version, if any, of the loaded modules of Lustre, OFED and GPUDirect.
            - C(raid) lists each software array's C(name), C(state), C(missing_disks) and C(rebuilding).
            - C(nvme) gives each controller's state, and C(bonds) each bonded C(device) with its ports that are C(down).
            - C(ipoib) lists each IPoIB interface's C(device), C(state), C(enabled), C(mode) and C(mtu).
          type: dict
        pci:
          description:
            - Each device's C(address), C(vendor_id), C(device_id), C(class), C(name), C(driver), C(virtual_function)
              and C(link).
            - A link has C(width), C(max_width), C(speed_gts), C(max_speed_gts), and C(path_width), the narrowest
              width on the way to the CPU. C(parent) is the address of the bridge above, and C(responding) is V(false)
              for a device that no longer answers.
          type: list
          elements: dict
        gpus:
          description: The PCI devices that are GPUs, each with C(driver_version) too. Console adapters are left out.
          type: list
          elements: dict
        gpu_health:
          description:
            - What C(nvidia-smi) or C(amd-smi) says, or V(null) without either. C(fault) is how the C(tool) failed.
            - Each of its C(gpus) has C(uncorrected) errors and C(slowdowns). NVIDIA's also have C(needs_reset),
              C(beyond_repair), C(remapped_rows), C(fabric_fault), active C(links) and C(power_limit_watts).
          returned: with the subset V(gpus)
          type: dict
        fabric:
          description:
            - Each port's C(device), C(port), C(rdma), C(link_layer), C(state), C(physical_state), C(rate_gbps),
              C(lanes), C(mtu), C(firmware), C(virtual_function) and C(errors).
            - A RoCE port is listed twice, as an RDMA port and as an Ethernet port.
          type: list
          elements: dict
        mounts:
          description:
            - Each mount's C(mount), C(source), C(fstype), C(read_only), C(automounted), C(size_bytes), C(used_bytes),
              C(available_bytes), C(inodes), C(inodes_available), C(responding) and C(error).
            - C(responding) is V(false) for a dead mount, and V(null) for one that could not be asked.
          type: list
          elements: dict
        kernel_log:
          description:
            - C(source), the number of C(lines), and C(faults), which gives each class that occurs the C(count) of its
              lines and the worst as a C(sample).
            - C(by_severity) has a C(count), the latest C(sample) and its C(age_seconds) for each of C(critical),
              C(warning), C(info) and C(harmless) that occurs in the class.
            - The classes are C(machine_check), C(edac), C(oom_kill), C(xid), C(gpu_lost), C(pcie_aer), C(infiniband),
              C(nfs), C(lustre), C(disk_io), C(hung_task), C(lockup), C(read_only_remount), C(amd_gpu), C(oops),
              C(driver_start), C(network), C(thermal), C(nvlink), C(nvidia), C(iommu), C(slingshot), C(beegfs), C(ceph)
              and C(gpfs), and those of O(log_patterns).
          type: dict
        site:
          description: The value of each item of O(compare), by its name.
          returned: when O(compare) has items
          type: dict
        site_checks:
          description: For each of those that has an expectation, whether it C(passed), and its C(severity).
          returned: when O(compare) has items
          type: dict
        raw:
          description: The texts C(cpuinfo), C(lscpu), C(lspci), C(free), C(uname_a), C(dmesg), C(mount), C(df) and
            C(cpufreq).
          returned: when O(raw=true)
          type: dict
        unreadable:
          description: The reason for each subset, or part of one, that is refused or missing.
          type: dict
          sample: {"kernel_log": "/dev/kmsg: Operation not permitted", "memory.edac": "no EDAC driver is loaded"}
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._node.gather import SUBSET_CHOICES, gather
from ..module_utils._node.kernel_log import fault_in_patterns
from ..module_utils._node.site import fault_in_items

ARGUMENT_SPEC = {
    "gather_subset": {"type": "list", "elements": "str", "default": ["all"], "choices": SUBSET_CHOICES},
    "sysroot": {"type": "path", "default": "/"},
    "mount_timeout": {"type": "float", "default": 5},
    "raw": {"type": "bool", "default": False},
    "compare": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            **{name: {"type": "str"} for name in ("name", "file", "sysctl", "command")},
            "expect": {"type": "raw"},
            "severity": {"type": "str", "choices": ["critical", "warning", "info"]},
        },
    },
    "log_patterns": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "name": {"type": "str", "required": True},
            "pattern": {"type": "str", "required": True},
            "severity": {"type": "str", "default": "warning", "choices": ["critical", "warning", "info", "harmless"]},
        },
    },
    "controller_time": {"type": "float"},
}


def main() -> None:
    """Check the options and gather the facts."""
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    options = {name: module.params[name] for name in ARGUMENT_SPEC}
    if not 0 < options["mount_timeout"] <= 3600:
        module.fail_json(msg=f"mount_timeout is {options['mount_timeout']:g}. Give seconds above 0, and at most 3600.")
    if not os.path.isdir(options["sysroot"]):
        module.fail_json(msg=f"sysroot {options['sysroot']} is not a folder. Name the folder that holds proc and sys.")
    fault = fault_in_items(options["compare"]) or fault_in_patterns(options["log_patterns"])
    if fault:
        module.fail_json(msg=fault)
    module.exit_json(changed=False, ansible_facts={"hpc_node": gather(**options)})


if __name__ == "__main__":
    main()
