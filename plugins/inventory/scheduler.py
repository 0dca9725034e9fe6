# Ansible's base classes have no annotations.
# mypy: disable-error-code="no-untyped-call"

DOCUMENTATION = r"""
name: scheduler
short_description: The nodes of Slurm, Grid Engine, PBS or HTCondor
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Asks a scheduler for its nodes, here or through a prefix such as ssh, or reads its saved output.
  - The name of the inventory file must end in C(scheduler.yml) or C(scheduler.yaml).
  - Every node is in the group named after its scheduler, such as C(slurm). It is also in C(partition_NAME) (Slurm) or
    C(queue_NAME), C(state_NAME) and C(feature_NAME) for each that it has. Characters that a group name cannot hold
    become underscores.
  - The states are C(down), C(drained), C(powered_down), C(busy), C(idle) and C(unknown). A node may have several, and
    C(scheduler_state) is the first of them in that order.
  - The host variables are C(scheduler_type), C(scheduler_cores), C(scheduler_memory_bytes), C(scheduler_gpus),
    C(scheduler_slots), C(scheduler_state), C(scheduler_states), C(scheduler_native_state), C(scheduler_reason),
    C(scheduler_address), C(scheduler_partitions) and C(scheduler_features). What the scheduler does not tell is null.
  - Slurm also gives C(scheduler_sockets), C(scheduler_cores_per_socket), C(scheduler_threads_per_core),
    C(scheduler_gres) and C(scheduler_mig_slices). Slices do not tell how many GPUs they were cut from, so
    C(scheduler_gpus) is null on a node that has any.
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
  - hpc.insight.text
options:
  plugin:
    description: Marks the file as one for this plugin.
    type: str
    required: true
    choices: [hpc.insight.scheduler]
  scheduler:
    description:
      - V(auto) goes by the content of O(src), or else by the commands that this host has.
      - It must be named if there is a O(command_prefix).
    type: str
    choices: [auto, slurm, gridengine, pbs, htcondor]
    default: auto
  command_prefix:
    description:
      - Words to put before each of the scheduler's commands, as a list or as one text, such as C(ssh head).
      - The command has no terminal, so it cannot ask for a password.
    type: raw
  src:
    description:
      - A file of saved output to read instead, relative to the inventory file.
      - "Slurm: C(scontrol show nodes), C(sinfo) with any columns that name the nodes, or either with C(--json)."
      - "Grid Engine: C(qconf -sel) or C(qhost), also with C(-q) and C(-xml)."
      - "PBS: C(pbsnodes -a), also with C(-v) and C(-F json), C(pbsnodes -aSj -F json), or Torque's C(pbsnodes -x)."
      - "HTCondor: C(condor_status -long) or C(-json)."
    type: str
  group_prefix:
    description: Goes before the name of each group that the plugin makes by itself, to keep two clusters apart.
    type: str
    default: ""
  timeout:
    description: The seconds that each of the scheduler's commands may take.
    type: int
    default: 60
notes:
  - The plugin works with ansible-core alone. A compressed O(src) needs xopen.
  - PBS has not been tested against a live scheduler.
"""

EXAMPLES = r"""
# cluster.scheduler.yml
plugin: hpc.insight.scheduler
scheduler: slurm
command_prefix: ssh admin@head.example.org
compose:
  ansible_host: scheduler_address
groups:
  in_service: scheduler_state in ['idle', 'busy']
keyed_groups:
  - key: scheduler_cores | string
    prefix: cores
cache: true
cache_plugin: ansible.builtin.jsonfile
cache_connection: ~/.cache/hpc-insight
cache_timeout: 600
"""

import re
import shlex
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._scheduler.errors import SchedulerError
from ..module_utils._scheduler.nodes.listing import Listing, live_nodes, saved_nodes
from ..module_utils._scheduler.saved import MAX_BYTES
from ..module_utils._scheduler.shell import Shell
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.formatting import printable
from ..plugin_utils._common.hostnames import expand
from ..plugin_utils._common.text import read_text

_SOURCE_OPTIONS = ("scheduler", "command_prefix", "src", "encoding")


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    """Adds a scheduler's nodes to the inventory."""

    NAME = "hpc.insight.scheduler"
    inventory: Any

    def verify_file(self, path: str) -> bool:
        """Whether a file is meant for this plugin."""
        return bool(super().verify_file(path)) and path.endswith(("scheduler.yml", "scheduler.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        """Add the nodes of the scheduler that the file names. `cache` is false when the cache is being flushed."""
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        try:
            listing = self._cached_listing(path, may_read_cache=cache)
        except (InsightError, SchedulerError) as error:
            raise AnsibleParserError(printable(str(error))) from None
        if not listing["nodes"]:
            self.display.warning(f"{path}: {listing['scheduler']} has no nodes.")
        for node in listing["nodes"]:
            self._add_node(listing["scheduler"], node)

    def _cached_listing(self, path: str, may_read_cache: bool) -> dict[str, Any]:
        if not self.get_option("cache"):
            return self._fresh_listing(path)
        key = self.get_cache_key(path)
        # The key depends on the file's path alone, and the file may since name another cluster.
        source = repr([self.get_option(name) for name in _SOURCE_OPTIONS])
        if may_read_cache:
            cached: dict[str, Any] = self._cache.get(key) or {}
            if cached.get("source") == source:
                return cached
        listing = self._fresh_listing(path) | {"source": source}
        self._cache[key] = listing
        return listing

    def _fresh_listing(self, path: str) -> dict[str, Any]:
        """In plain values, which a cache can hold."""
        scheduler = self.get_option("scheduler")
        prefix = self.get_option("command_prefix")
        src = self.get_option("src")
        if src and prefix:
            raise SchedulerError("Give src or command_prefix, not both.")
        if src:
            saved_path = Path(path).parent / Path(src).expanduser()
            listing = read_node_list(scheduler, saved_path, self.get_option("encoding"))
        else:
            listing = live_nodes(scheduler, Shell(self.get_option("timeout"), _as_words(prefix)))
        return {"scheduler": str(listing.scheduler), "nodes": [node._asdict() for node in listing.nodes]}

    def _add_node(self, scheduler: str, node: dict[str, Any]) -> None:
        host = self.inventory.add_host(node["name"])
        variables = _host_variables(scheduler, node)
        for name, value in variables.items():
            # A drain reason is somebody's text, and must never run as a template.
            self.inventory.set_variable(host, f"scheduler_{name}", wrap_var(value))

        for group in _group_names(scheduler, variables):
            name = re.sub(r"[^A-Za-z0-9_]", "_", self.get_option("group_prefix") + group)
            self.inventory.add_child(self.inventory.add_group(name), host)

        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), self.inventory.get_host(host).get_vars(), host, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), {}, host, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), {}, host, strict)


def read_node_list(scheduler: str, path: Path, encoding: str | None = None) -> Listing:
    """Read a file of a scheduler's saved output."""
    try:
        text = read_text(path, encoding, MAX_BYTES)
    except OSError as error:
        raise SchedulerError(f"{path}: {error.strerror}. Check the path and its permissions.") from error
    try:
        return saved_nodes(scheduler, text, str(path), expand)
    except InsightError as error:
        raise SchedulerError(f"{path}: {error}") from error


def _as_words(prefix: object) -> list[str]:
    if isinstance(prefix, list):
        return list(map(str, prefix))
    return shlex.split(str(prefix or ""))


def _host_variables(scheduler: str, node: dict[str, Any]) -> dict[str, Any]:
    """By their names without scheduler_ in front."""
    states = list(node["states"]) or ["unknown"]
    variables = node | {
        "type": scheduler,
        "states": states,
        "state": states[0],
        "partitions": list(node["partitions"]),
        "features": list(node["features"]),
    }
    del variables["name"]
    return variables


def _group_names(scheduler: str, variables: dict[str, Any]) -> list[str]:
    partition_word = "partition" if scheduler == "slurm" else "queue"
    names = [scheduler]
    for word, variable in ((partition_word, "partitions"), ("feature", "features"), ("state", "states")):
        for value in variables[variable]:
            names.append(f"{word}_{value}")
    return names
