from typing import Any

from ..modules.job_cost import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._common.errors import require


class ActionModule(InsightAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        require("job_cost", "duckdb", "highspy", "numpy", "plotly", "xlsxwriter")
        from ..plugin_utils._cost.job_cost import job_cost

        result = job_cost(options, self.check_mode, self.show)
        for notice in result["notices"]:
            self.warn(notice)
        return result
