"""The filters fold_hosts and expand_hosts, which the YAML files beside this one document."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.hostnames import expand, fold


def fold_hosts(hosts: Any) -> str:
    if isinstance(hosts, str):
        return fold(expand_hosts(hosts))
    names = _texts("fold_hosts", hosts)
    for name in names:
        if not re.fullmatch(r"[^\s,\[\]!&^*?]+", name):
            raise AnsibleFilterError(f"fold_hosts: {name!r} is not one host's name. Use expand_hosts on it first.")
    return fold(names)


def expand_hosts(host_list: Any) -> list[str]:
    try:
        return expand(host_list if isinstance(host_list, str) else ",".join(_texts("expand_hosts", host_list)))
    except InsightError as error:
        raise AnsibleFilterError(f"expand_hosts: {error}") from None


def _texts(name: str, value: Any) -> list[str]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes) else [value]
    for item in items:
        if not isinstance(item, str):
            raise AnsibleFilterError(f"{name}: {item!r} is not text. Give a host list, or a list of host names.")
    return items


class FilterModule:
    def filters(self) -> dict[str, Callable[[Any], object]]:
        return {"fold_hosts": fold_hosts, "expand_hosts": expand_hosts}
