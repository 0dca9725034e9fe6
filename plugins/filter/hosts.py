"""The filters fold_hosts and expand_hosts, which the YAML files beside this one document."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.hostnames import expand, fold

_ONE_HOST = re.compile(r"[^\s,\[\]!&^*?]+")


def fold_hosts(hosts: Any) -> str:
    """Write a list of host names, or a host list, as one short host list."""
    if isinstance(hosts, str):
        return fold(expand_hosts(hosts))
    names = _texts("fold_hosts", hosts)
    for name in names:
        if not _ONE_HOST.fullmatch(name):
            raise AnsibleFilterError(f"fold_hosts: {name!r} is not one host's name. Use expand_hosts on it first.")
    return fold(names)


def expand_hosts(host_list: Any) -> list[str]:
    """List the hosts of a host list, or of several."""
    try:
        return expand(",".join(_texts("expand_hosts", host_list)))
    except InsightError as error:
        raise AnsibleFilterError(f"expand_hosts: {error}") from None


def _texts(filter_name: str, value: Any) -> list[str]:
    is_sequence = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    items = list(value) if is_sequence else [value]
    for item in items:
        if not isinstance(item, str):
            raise AnsibleFilterError(f"{filter_name}: {item!r} is not text. Give a host list, or a list of host names.")
    return items


class FilterModule:
    """What Ansible loads from this file."""

    def filters(self) -> dict[str, Callable[[Any], object]]:
        """The filters, by name."""
        return {"fold_hosts": fold_hosts, "expand_hosts": expand_hosts}
