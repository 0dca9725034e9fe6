"""The action behind the module sync_folder, which documents it."""

from functools import partial
from typing import Any

from ..modules.sync_folder import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._common.errors import require
from ..plugin_utils._common.files import mode_of
from ..plugin_utils._delivery.destination import HostDestination
from ..plugin_utils._delivery.sync import sync


class ActionModule(HostAction):
    """Copies a folder to or from S3 or the task's host."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Choose the destination, and copy the files that differ."""
        if options["place"].startswith("s3://"):
            require("Delivery to S3", "boto3")
            from ..plugin_utils._common.aws import Aws
            from ..plugin_utils._delivery.s3 import S3Destination

            aws = Aws(options["profile"], options["region"], options["endpoint_url"])
            return sync(S3Destination(options["place"], aws, mode_of(options)), options, self.check_mode)

        with self.scratch_on_host() as scratch:
            host_folder = partial(self.run_module, "host_folder")
            archive = f"{scratch}/files.tar"
            destination = HostDestination(
                options["place"], archive, mode_of(options), host_folder, self.put_file, self.fetch_file
            )
            return sync(destination, options, self.check_mode)
