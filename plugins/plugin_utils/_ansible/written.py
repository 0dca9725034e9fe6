"""Reads plays and tasks as they are written, before Ansible fills in their templates or opens their vaults.

Only this text may enter a profile. A value from the run is kept where it equals it, and gets a stand-in elsewhere.
"""

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any

from ansible.parsing.dataloader import DataLoader
from ansible.parsing.mod_args import ModuleArgsParser
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task_include import TaskInclude

from .._profile.templates import StandIns, could_make, is_template

_FILE_ARGUMENTS = ("_raw_params", "_variable_params", "file", "tasks_from", "handlers_from")


class WrittenNames:
    """Names the files, roles, delegates and hosts of one Ansible command."""

    def __init__(self) -> None:
        self.stand_ins = StandIns()
        self._playbooks: set[str] = set()  # Those that the command line names, or an import with no template.
        self._playbook_templates: list[str] = []
        self._added_hosts: set[str | None] = set()
        self._inventory_hosts: set[str] | None = None

    def read_playbook(self, path: str) -> None:
        """Follow a playbook's imports, of which Ansible keeps no trace."""
        if not os.path.isfile(path) or os.path.realpath(path) in self._playbooks:  # An ad hoc command has no file.
            return
        self._playbooks.add(os.path.realpath(path))
        if _is_encrypted(path):
            self._playbook_templates.append("")
            return
        # Ansible's own loader would keep this copy, and might run it in place of its own.
        for entry in DataLoader().load_from_file(path):
            for key in entry:
                if not key.endswith("import_playbook"):
                    continue
                target = text_of(entry[key]) or ""
                if not target or is_template(target):
                    self._playbook_templates.append(target)
                else:
                    self.read_playbook(os.path.join(os.path.dirname(path), target))

    def path(self, node: Any) -> str | None:
        """Return the file and line of a play, block or task, with a stand-in for a file that a template chose."""
        file, _, line = str(node.get_path()).rpartition(":")
        if not file:
            return None
        template = self.template_that_chose(node)
        if template is not None:
            file = self.stand_ins.name(template, "file", file)
        return f"{file}:{line}"

    def template_that_chose(self, node: Any) -> str | None:
        """Return the nearest template that had a say in the path of a node's file. It is empty if it is secret."""
        for include in _includes_around(node):
            arguments = arguments_of(include)
            for key in _FILE_ARGUMENTS:
                target = text_of(arguments.get(key)) or ""
                if key in arguments and (not target or is_template(target)):
                    return target
            if isinstance(include, IncludeRole):  # A role is not looked for beside the file that includes it.
                break
        for role in _roles_around(node):
            template = _template_of_role(role, node)
            if template is not None:
                return template
        playbook = _file_of(_play_of(node))
        if self._playbook_templates and os.path.realpath(playbook) not in self._playbooks:
            fitting = (text for text in self._playbook_templates if could_make("{{}}" + text, playbook))
            return next(fitting, "")
        return None

    def roles(self, task: Any) -> tuple[str, ...]:
        """Return the roles around a task, outermost first."""
        names = []
        for role in _roles_around(task):
            name = str(role.get_name())
            template = _template_of_role(role, task)
            names.append(name if template is None else self.stand_ins.name(template, "role", name))
        return tuple(reversed(dict.fromkeys(names)))

    def delegate(self, delegate: str, written: tuple[str, ...]) -> str:
        """Name the host that a task was delegated to."""
        if delegate in written:
            return delegate
        return self.stand_ins.name(next(filter(is_template, written), ""), "delegate", delegate)

    def note_added_hosts(self, task: Any) -> None:
        """Remember the names that an `add_host` task has written out."""
        arguments = arguments_of(task)
        self._added_hosts.update(text_of(arguments.get(key)) for key in ("name", "host", "hostname"))
        self._added_hosts.update(items_of(task))

    def note_inventory(self, play: Any) -> None:
        """Remember the hosts that are there before any task can have added one."""
        if self._inventory_hosts is None:
            self._inventory_hosts = set(map(str, play.get_variable_manager()._inventory.hosts))

    def host(self, host: Any) -> str:
        """Name a host. Those of the inventory keep their names."""
        name = str(host.name)
        if host.implicit or name in (self._inventory_hosts or ()) or name in self._added_hosts:
            return name
        return self.stand_ins.name("", "added host", name)


def text_of(value: object) -> str | None:
    """Return a written scalar as text. Lists and mappings, which may well hold a password, and `!vault` give None."""
    if isinstance(value, str | int | float):
        return str(value)
    return None


def mapping_of(node: Any) -> dict[str, Any]:
    """Return the mapping in the playbook. A task that Ansible adds by itself has none."""
    mapping = getattr(node, "_ds", None)
    if isinstance(mapping, dict):
        return mapping
    return {}


def open_mapping_of(node: Any) -> dict[str, Any]:
    """Return the mapping in the playbook, unless its whole file is a vault."""
    if _is_encrypted(_file_of(node)):
        return {}
    return mapping_of(node)


def action_of(task: Any) -> str:
    """Return a task's action, or the template that chooses it."""
    if mapping_of(task).keys().isdisjoint(("action", "local_action")):
        return str(task.action)
    return text_of(_parse(task)[0]) or "action"


def arguments_of(task: Any) -> dict[str, Any]:
    """Return a task's arguments, in whichever style they are written. In a file that is a vault, each is None."""
    arguments = dict(_parse(task)[1] or {})
    if _is_encrypted(_file_of(task)):
        return dict.fromkeys(arguments)
    return arguments


def items_of(task: Any) -> tuple[str | None, ...]:
    """Return the text of each item, if the loop is written as a list."""
    for key, value in open_mapping_of(task).items():
        if (key == "loop" or key.startswith("with_")) and isinstance(value, list):
            return tuple(map(text_of, value))
    return ()


def delegates_of(task: Any) -> tuple[str, ...]:
    """Return each `delegate_to` that a task has or could inherit, the nearest first."""
    mappings: list[Any] = []
    for node in _lineage(task):
        mapping = open_mapping_of(node)
        if "local_action" in mapping:
            mappings.append({"delegate_to": "localhost"})
        if isinstance(node, TaskInclude):
            mappings.append(arguments_of(node).get("apply"))
        if mapping.get("block") != []:  # Ansible makes an empty block of `apply`, with its templates filled in.
            mappings.append(mapping)
    mappings += _role_entries(task)
    texts = (text_of(mapping.get("delegate_to")) for mapping in mappings if isinstance(mapping, dict))
    return tuple(filter(None, texts))


def _parse(task: Any) -> Any:
    return ModuleArgsParser(mapping_of(task)).parse(skip_action_validation=True)


def _file_of(node: Any) -> str:
    return str(node.get_path()).rpartition(":")[0]


@functools.cache
def _is_encrypted(path: str) -> bool:
    with contextlib.suppress(OSError):  # Plays that a program made have no file.
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.readline(64).startswith(b"$ANSIBLE_VAULT")
    return False


def _lineage(node: Any) -> Iterator[Any]:
    """Yield a node, and then the blocks and includes around it."""
    while node is not None:
        yield node
        node = getattr(node, "_parent", None)


def _includes_around(node: Any) -> list[Any]:
    return [parent for parent in _lineage(getattr(node, "_parent", None)) if isinstance(parent, TaskInclude)]


def _play_of(node: Any) -> Any:
    plays = (getattr(parent, "_play", None) for parent in _lineage(node))
    return next(filter(None, plays), node)


def _roles_around(node: Any) -> list[Any]:
    """List the roles around a node, innermost first. They nest by include, by import and by dependency."""
    roles = []
    for parent in _lineage(node):
        if getattr(parent, "_role", None):
            roles += [parent._role, *reversed(parent.get_dep_chain() or [])]
    return list({id(role): role for role in roles}.values())


def _role_entries(node: Any) -> list[Any]:
    """List the entries that could have brought in the roles around a node: names, and mappings that hold one."""
    entries: list[Any] = []
    for include in _includes_around(node):
        if isinstance(include, IncludeRole):
            entries += [arguments_of(include), *items_of(include)]
    for role in _roles_around(node):
        entries += open_mapping_of(role._metadata).get("dependencies") or ()
    return entries + list(open_mapping_of(_play_of(node)).get("roles") or ())


def _template_of_role(role: Any, node: Any) -> str | None:
    """Return the template that named a role, which is empty if it is secret, or None if the name is written out."""
    names = (str(role.get_name()), str(role.get_name(include_role_fqcn=False)))
    templates = []
    for entry in _role_entries(node):
        written = text_of(entry.get("role", entry.get("name")) if isinstance(entry, dict) else entry) or ""
        if is_template(written):
            templates.append(written)
        elif written in names or os.path.basename(written) in names:
            return None
    return next((text for text in templates if could_make(os.path.basename(text), names[0])), "")
