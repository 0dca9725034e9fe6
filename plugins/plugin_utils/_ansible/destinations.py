"""Opens a place that outlasts the controller: a prefix in S3, or a folder on the task's host."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from .._common.errors import InsightError, require
from .._delivery.destination import Destination, HostDestination
from .action import HostAction


@contextmanager
def destination_of(action: HostAction, place: str, mode: int | None, aws: Mapping[str, Any]) -> Iterator[Destination]:
    """Open s3://bucket/prefix with the `profile`, `region` and `endpoint_url` in `aws`, or else a folder."""
    if place.startswith("s3://"):
        require("Delivery to S3", "boto3")
        from .._common.aws import Aws
        from .._delivery.s3 import S3Destination

        yield S3Destination(place, Aws(aws.get("profile"), aws.get("region"), aws.get("endpoint_url")), mode)
        return
    with action.scratch_on_host() as scratch:
        host_folder = partial(action.run_module, "host_folder")
        transfers = action.put_file, action.fetch_file, action.run_script
        yield HostDestination(place, f"{scratch}/files.tar", mode, host_folder, *transfers)


def refuse_container(action: HostAction, place: str) -> None:
    """Fail if AWX would throw away what is sent to this place."""
    if action.is_in_awx and action.host_is_controller and not place.startswith("s3://"):
        raise InsightError(
            f"{place}: {action.host} is the job's own container, which AWX throws away with all that is in it. Give "
            "s3://bucket/prefix, or a folder on a host that Ansible reaches over SSH."
        )
