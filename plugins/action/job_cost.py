from ..modules.job_cost import DOCUMENTATION
from ..plugin_utils._ansible.job_action import JobAction


class ActionModule(JobAction):
    """The action job_cost, which the module of that name documents."""

    documentation = DOCUMENTATION
    report = "job_cost"
