"""Reads Ansible's objects and settings for the callbacks, whatever its version and however private the names.

Features are found by trying. If a name has gone, the profile loses figures and the play goes on.
"""

import contextlib
import os
import re
import sys
from typing import Any

from ansible import constants, context
from ansible.template import Templar
from ansible.utils.display import Display

from .._profile.record.pending import WorkerKey


def uuid_of(play_or_task: Any) -> str:
    """Return the id that Ansible gave a play or a task when it loaded it."""
    return str(play_or_task._uuid)


def worker_key(host: Any, task: Any) -> WorkerKey:
    """Name the worker that runs a task on a host."""
    return WorkerKey(str(host.name), uuid_of(task))


def worker_key_of_result(result: Any) -> WorkerKey:
    """Name the worker that a result came from."""
    return worker_key(_result_attribute(result, "host"), _result_attribute(result, "task"))


def delegate_of(result: Any) -> str | None:
    """Return the host that a task was delegated to, unless that is still a template."""
    delegate = _result_attribute(result, "task").delegate_to
    if not delegate or "{{" in str(delegate):
        return None
    return str(delegate)


def item_label(result: Any) -> object:
    """Return what Ansible shows for a loop item, or None under `no_log`."""
    if is_censored(result):
        return None
    values = values_of(result)
    loop_variable = values.get("ansible_loop_var", "item")
    return values.get("_ansible_item_label", values.get(loop_variable))


def is_censored(result: Any) -> bool:
    """Tell whether `no_log` hides a result."""
    values = values_of(result)
    return bool(values.get("_ansible_no_log")) or "censored" in values


def command_seconds(result: Any) -> float | None:
    """Return the time that the module command or shell reports for its command."""
    delta = re.fullmatch(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)", str(values_of(result).get("delta")))
    if delta is None:
        return None
    return 3600 * int(delta[1]) + 60 * int(delta[2]) + float(delta[3])


def false_condition(result: Any) -> str | None:
    """Return the `when` for which a task was skipped."""
    condition = values_of(result).get("false_condition")
    if condition is None:
        return None
    return str(condition)


def values_of(result: Any) -> Any:
    """Return the dictionary that a task returned."""
    return _result_attribute(result, "result")


def _result_attribute(result: Any, name: str) -> Any:
    """Read a result. Core 2.16 has only the private names, and 2.23 deprecates them."""
    if hasattr(type(result), name):
        return getattr(result, name)
    return getattr(result, f"_{name}")


def throttle_of(worker: Any) -> int | None:
    """Return the most hosts that may run a worker's task at once, if it has a throttle."""
    throttle = worker._task.throttle
    if isinstance(throttle, str):
        throttle = Templar(loader=worker._loader, variables=worker._task_vars).template(throttle)
    return max(0, int(throttle or 0)) or None


def play_variable(play: Any, name: str) -> str:
    """Return one of a play's variables, or the extra variable that overrides it."""
    variables = play.get_variable_manager().get_vars(play=play)
    return str(Templar(loader=play.get_loader(), variables=variables).template(variables[name]))


def forks() -> int | None:
    """Return the most workers that Ansible runs at once. A program that embeds it may not say."""
    return int(context.CLIARGS.get("forks") or 0) or None


def gathering() -> str:
    """Return the setting that says when plays gather facts."""
    return str(vars(constants)["DEFAULT_GATHERING"])


def is_command_line() -> bool:
    """Tell whether this process is one of Ansible's own commands."""
    return "ansible" in sys.argv[0] and bool(context.CLIARGS)


def imported_at() -> float:
    """Return the epoch time at which this process imported Ansible, which then made its temporary folder."""
    return os.stat(vars(constants)["DEFAULT_LOCAL_TMP"]).st_mtime


def playbook_count() -> int:
    """Count the playbooks on the command line."""
    arguments = context.CLIARGS.get("args")
    if isinstance(arguments, list | tuple):
        return len(arguments)
    return 1


def hidden_statuses() -> set[str]:
    """Return the statuses whose results the stdout callback does not show."""
    hidden = set()
    for status in ("ok", "skipped"):
        with contextlib.suppress(Exception):  # Not every stdout callback has these options.
            if not _stdout_callback_option(f"display_{status}_hosts"):
                hidden.add(status)
    return hidden


def _stdout_callback_option(option: str) -> Any:
    config = vars(constants)["config"]
    name = vars(constants)["DEFAULT_STDOUT_CALLBACK"]
    if not config.get_configuration_definitions("callback", name):
        name = name.removeprefix("ansible.builtin.")
    return config.get_config_value(option, plugin_type="callback", plugin_name=name)


def display_lock() -> Any:
    """Return the lock that Ansible holds while it forks. A thread that holds it hands no other lock to a worker."""
    return Display()._lock
