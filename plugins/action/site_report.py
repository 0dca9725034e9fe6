from ..modules.site_report import DOCUMENTATION
from ..plugin_utils._ansible.job_action import JobAction


class ActionModule(JobAction):
    """The action site_report, which the module of that name documents."""

    documentation = DOCUMENTATION
    report = "site_report"
