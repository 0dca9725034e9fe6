from typing import Any

from ..modules.job_store_info import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._common.errors import require


class ActionModule(InsightAction):
    """The action job_store_info."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Read the whole store, so that any damage shows."""
        require("job_store_info", "duckdb", "numpy")
        from ..plugin_utils._jobs.store import describe_store

        return describe_store(options["store"]) | {"changed": False}
