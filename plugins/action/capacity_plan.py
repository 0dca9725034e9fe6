from ..modules.capacity_plan import DOCUMENTATION
from ..plugin_utils._ansible.job_action import JobAction


class ActionModule(JobAction):
    """The action capacity_plan, which the module of that name documents."""

    documentation = DOCUMENTATION
    report = "capacity_plan"
