"""Reads Ansible's objects and settings for the callbacks, whatever its version and however private the names.

Features are found by trying. If a name has gone, the profile loses figures and the play goes on.
"""

import contextlib
from typing import Any

from ansible import constants, context
from ansible.template import Templar
from ansible.utils.display import Display

from .._profile.model import Task
from .._profile.record.pending import WorkerKey

_LOCKSTEP_STRATEGIES = ("linear", "debug")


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
    values = values_of(result)
    if values.get("_ansible_no_log") or "censored" in values:
        return None
    loop_variable = values.get("ansible_loop_var", "item")
    return values.get("_ansible_item_label", values.get(loop_variable))


def values_of(result: Any) -> Any:
    """Return the dictionary that a task returned."""
    return _result_attribute(result, "result")


def _result_attribute(result: Any, name: str) -> Any:
    """Core 2.16 has only the private names, and 2.23 deprecates them."""
    if hasattr(type(result), name):
        return getattr(result, name)
    return getattr(result, f"_{name}")


def describe_task(task: Any) -> Task:
    """Copy what a profile keeps of one of Ansible's tasks. The recorder adds the label and the number."""
    name = task.name
    as_written = getattr(task, "_ds", None)
    if isinstance(as_written, dict):
        name = as_written.get("name")
    return Task(
        name=str(name or task.action),
        label="",
        path=str(task.get_path()) or None,
        action=str(task.action),
        roles=_role_names(task),
        uuid=uuid_of(task),
        no_log=bool(task.no_log),  # A template counts as true.
    )


def _role_names(task: Any) -> tuple[str, ...]:
    """Return the roles around a task, outermost first. They nest by include, by import and by dependency."""
    innermost_first: list[Any] = []
    while task is not None:
        if task._role:
            innermost_first.append(task._role)
            innermost_first += reversed(task.get_dep_chain() or [])
        task = task._parent
    unique_names = dict.fromkeys(str(role.get_name()) for role in innermost_first)
    return tuple(reversed(unique_names))


def is_lockstep(play: Any) -> bool:
    """Tell whether each task of a play waits for all hosts."""
    return str(play.strategy).endswith(_LOCKSTEP_STRATEGIES)


def play_variable(play: Any, name: str) -> str:
    """Return one of a play's variables, or the extra variable that overrides it."""
    variables = play.get_variable_manager().get_vars(play=play)
    return str(Templar(loader=play.get_loader(), variables=variables).template(variables[name]))


def forks() -> int | None:
    """Return the most workers that Ansible runs at once. A program that embeds it may not say."""
    return int(context.CLIARGS.get("forks") or 0) or None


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
