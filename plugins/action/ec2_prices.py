from typing import Any

from ..modules.ec2_prices import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._common.errors import require


class ActionModule(InsightAction):
    """The action ec2_prices."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Bring the catalog up to date."""
        require("ec2_prices", "boto3")
        from ..plugin_utils._prices.live import refresh_catalog

        return refresh_catalog(options, self.check_mode, self.show)
