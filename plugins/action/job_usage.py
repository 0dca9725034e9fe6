from ..modules.job_usage import DOCUMENTATION
from ..plugin_utils._ansible.job_action import JobAction


class ActionModule(JobAction):
    """The action job_usage, which the module of that name documents."""

    documentation = DOCUMENTATION
    report = "job_usage"
