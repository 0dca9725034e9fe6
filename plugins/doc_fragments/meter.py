class ModuleDocFragment:
    """The options that both callbacks have. Each adds its own environment variables and ini keys."""

    DOCUMENTATION = r"""
options:
  meter:
    description:
      - How to measure CPU time and memory. A cgroup is a group of processes whose use the Linux kernel counts exactly.
      - V(auto) uses a cgroup where one can be made, and otherwise adds up the figures of each process.
      - V(cgroup) does the same, and warns if none can be made. V(process) never makes a cgroup.
    type: str
    default: auto
    choices: [auto, cgroup, process]
  quiet:
    description:
      - Write the files, and print nothing. Use it when another program reads Ansible's output, such as JSON.
      - Warnings still go to standard error.
    type: bool
    default: false
  mode:
    description:
      - The permissions of the files that are written, such as V(0640) or V(g+r). New folders get the same, with C(x).
      - By default only their owner can read them, and in a folder with the setgid bit also that folder's group.
    type: str
    version_added: 2.0.0
"""
