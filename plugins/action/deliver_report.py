"""The action behind the module deliver_report, which documents it."""

import textwrap
from contextlib import AbstractContextManager
from typing import Any

from ..modules.deliver_report import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._ansible.destinations import destination_of, refuse_container
from ..plugin_utils._common.files import mode_of
from ..plugin_utils._common.formatting import printable
from ..plugin_utils._delivery.destination import Destination
from ..plugin_utils._delivery.report import AwxJob, Delivery


class ActionModule(HostAction):
    """Delivers one report, and ends with its answer and its address."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Copy the files, and list the report in the index if there is one."""

        def open_place(place: str) -> AbstractContextManager[Destination]:
            path = place if place.startswith("s3://") else place.partition(":")[2]
            return destination_of(self, path, mode_of(options), options)

        refuse_container(self, options["place"])
        job = AwxJob(
            *(str(self.task_vars.get(f"awx_{name}", "")) for name in ("job_id", "job_template_name", "user_name"))
        )
        delivery = Delivery(options, open_place, self.check_mode, job)
        changed = delivery.send()
        for notice in delivery.list_in_index():
            self.warn(notice)
        lines = []
        for text in filter(None, [options["answer"], options["failure"]]):
            for line in text.splitlines():
                lines += textwrap.wrap(printable(line), 118, break_on_hyphens=False)
        lines.append(f"{'Would deliver' if self.check_mode else 'Delivered:'} {delivery.address}")
        if delivery.index_address:
            lines.append(f"All reports: {delivery.index_address}")
        self.show(lines)
        result = {"report_url": delivery.address}
        return result | {"changed": changed, "ansible_stats": {"data": result, "aggregate": False, "per_host": False}}
