class ModuleDocFragment:
    """The option that both callbacks have. Each adds its own environment variable and ini key."""

    DOCUMENTATION = r"""
options:
  meter:
    description:
      - V(auto) takes a cgroup where one can be made, and process accounting elsewhere.
      - V(cgroup) does the same, and warns if none can be made. V(process) makes no cgroup.
    type: str
    default: auto
    choices: [auto, cgroup, process]
"""
