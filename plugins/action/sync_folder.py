from typing import Any

from ..modules.sync_folder import DOCUMENTATION
from ..plugin_utils._action import InsightAction
from ..plugin_utils._delivery.host import HostPlace
from ..plugin_utils._delivery.sync import sync
from ..plugin_utils._errors import require


class ActionModule(InsightAction):
    documentation = DOCUMENTATION
    _requires_connection = True

    def perform(self, options: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if options["place"].startswith("s3://"):
            require("Delivery to S3", "boto3")
            from ..plugin_utils._aws import Aws
            from ..plugin_utils._delivery.s3 import S3Place

            aws = Aws(options["profile"], options["region"], options["endpoint_url"])
            return sync(S3Place(options["place"], aws), options, self.check_mode)

        scratch = self._make_tmp_path()
        place = HostPlace(
            options["place"],
            f"{scratch}/files.tar",
            lambda arguments: self._execute_module("hpc.insight.host_folder", arguments, task_vars=task_vars),
            self._connection.put_file,
            self._connection.fetch_file,
        )
        try:
            return sync(place, options, self.check_mode)
        finally:
            self._remove_tmp_path(scratch)  # type: ignore[no-untyped-call]
