"""Copies what a profile keeps of Ansible's plays, tasks and inventory."""

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.playbook.handler import Handler

from .._profile.model import WHOLE_SCOPE, Keywords, Play, Task, WrittenText, name_with_role
from . import written
from .compat import uuid_of
from .sources import Sources, mentions
from .written import WrittenNames

_ACTIONS_FOR_ALL_HOSTS = ("pause", "add_host")  # Ansible runs these once, whatever the task says.
_PROMPT_OPTIONS = ("ask_pass", "become_ask_pass", "ask_vault_pass")
_KEYWORDS_OF_AN_ITEM = ("when", "vars", "environment", "become_user", "notify", "changed_when", "failed_when")
_KNOWN_PARTS = ("command", "name", "pkg", "state", "path", "dest", "when", "vars", "pace")
_PLUGIN_FILE_BYTES = 1 << 16
_VALIDATION = "Validating arguments against arg spec"
_KNOWN_STRATEGY = re.compile(r"[\w.]*(linear|debug|free|host_pinned)")


def describe_play(play: Any, names: WrittenNames, sources: Sources) -> Play:
    """Describe a play. The recorder adds its number."""
    mapping = written.open_mapping_of(play)
    strategy = str(play.strategy)
    if "strategy" in written.mapping_of(play) and not _KNOWN_STRATEGY.fullmatch(strategy):
        strategy = written.text_of(mapping.get("strategy")) or ""
    return Play(
        name=written.text_of(mapping.get("name")) or _written_hosts(mapping) or "play",
        path=names.path(play),
        strategy=strategy,
        stops_all_hosts=bool(play.any_errors_fatal) or play.max_fail_percentage is not None,
        serial_steps=len(play.serial or ()),
        needs_lockstep=sources.of_play(play).needs_lockstep,
        has_unread_includes=sources.of_play(play).has_unread_includes,
    )


def _written_hosts(play: dict[str, Any]) -> str:
    hosts = play.get("hosts")
    patterns = hosts if isinstance(hosts, list) else [hosts]
    return ",".join(filter(None, map(written.text_of, patterns)))


def describe_task(task: Any, names: WrittenNames, sources: Sources) -> Task:
    """Describe a task. The recorder adds its number."""
    action = written.action_of(task)
    name = _written_name(task, names)
    described = Task(
        name=name or action,
        label="",
        path=names.path(task),
        action=action,
        roles=names.roles(task),
        uuid=uuid_of(task),
        keywords=_keywords(task, names, sources),
    )
    described.label = name_with_role(described.role, described.name)
    if described.short_action == "include_role" and not name:
        arguments = written.arguments_of(task)
        described.label = f"{action} : {written.text_of(arguments.get('name', arguments.get('role'))) or 'role'}"
    if not task.no_log:  # A template counts as true.
        described.written = _written_text(task)
        if described.short_action == "add_host":
            names.note_added_hosts(task)
    return described


def _written_name(task: Any, names: WrittenNames) -> str | None:
    if not written.mapping_of(task):
        return str(task.name)
    name = written.text_of(written.open_mapping_of(task).get("name"))
    # Ansible writes this task itself, and names it after a play or a role's `tasks_from`, with templates filled in.
    if name and name.startswith(_VALIDATION) and (not task._role or names.template_that_chose(task) is not None):
        return _VALIDATION
    return name


def _written_text(task: Any) -> WrittenText:
    text = WrittenText(written.items_of(task))
    loop_control = written.open_mapping_of(task).get("loop_control")
    if isinstance(loop_control, dict):
        text.item_label = written.text_of(loop_control.get("label"))
    if task.delegate_to:
        text.delegates = written.delegates_of(task)
    return text


def _keywords(task: Any, names: WrittenNames, sources: Sources) -> Keywords:
    keywords = Keywords(
        run_once=bool(task.run_once) or str(task.action).rpartition(".")[2] in _ACTIONS_FOR_ALL_HOSTS,
        any_errors_fatal=bool(task.any_errors_fatal),
        delegates=bool(task.delegate_to),
        is_handler=isinstance(task, Handler),
    )
    if task.tags:
        keywords.tags = names.stand_ins.name("", "tags", str(sorted(map(str, task.tags))))
    if task.register:
        keywords.read, keywords.items_are_read = _readers_of_result(task, sources)
    if task.loop or task.loop_with:
        keywords.by_item = _what_the_item_sets(task)
    if task.throttle:
        keywords.throttle_path = names.path(_where_written("throttle", task))
    if task.action == "gather_facts" and not written.mapping_of(task):
        subset = task.args.get("gather_subset") or ["all"]
        facts = f"{subset} {task.args.get('fact_path')} {bool(task.become)}"
        keywords.gathers = names.stand_ins.name("", "facts", facts)
    return keywords


def _readers_of_result(task: Any, sources: Sources) -> tuple[str | None, bool]:
    """Say where a registered result is read, and whether any reader looks at more than its state as a whole."""
    variable = task.register
    if isinstance(variable, dict):  # Newer versions keep a mapping, in which a task may also name parts of its result.
        if list(variable.values()) != ["_task.polymorphic_result"]:
            return "elsewhere", True
        [variable] = variable
    name = re.escape(str(variable))
    own_file = Path(str(task.get_path()).rpartition(":")[0]).resolve()
    use = rf"\b(?<!register: )(?<!register\": \"){name}\b"
    texts = {path: text for path, text in sources.texts_with(str(variable)).items() if re.search(use, text)}
    as_a_whole = r"\.(changed|failed|skipped|rc|stdout|stderr)| +is +(not +)?(changed|failed|skipped|succe|defined)"
    items_are_read = any(re.search(rf"{use}(?!{as_a_whole})", text) for text in texts.values())
    if not texts:
        return None, False
    return "in its file" if {path.resolve() for path in texts} == {own_file} else "elsewhere", items_are_read


def _what_the_item_sets(task: Any) -> tuple[str, ...]:
    """List the parts of a task that differ from item to item. Arguments that no advice knows are "other"."""
    variable = str((task.loop_control and task.loop_control.loop_var) or "item")
    keywords = {key: value for key, value in written.mapping_of(task).items() if key in _KEYWORDS_OF_AN_ITEM}
    arguments = {"command" if key in ("_raw_params", "cmd", "argv") else key: value for key, value in task.args.items()}
    varying = {key for key, value in (keywords | arguments).items() if mentions(value, variable)}
    control = task.loop_control
    is_paced = control and (control.pause or getattr(control, "break_when", None))
    if is_paced or task.until or task.args.keys() & {"creates", "removes"}:
        varying.add("pace")
    return tuple(sorted({key if key in _KNOWN_PARTS else "other" for key in varying}))


def _where_written(keyword: str, task: Any) -> Any:
    """Return the task, or the block, import or play from which it inherits a keyword."""
    node = task
    while node is not None and keyword not in written.mapping_of(node):
        node = getattr(node, "_parent", None)
    if node is None:
        node = task._parent._play
    if keyword not in written.mapping_of(node):  # A role's entry has it.
        return task
    return node


def scope_of_command() -> str:
    """Return a digest of the options that choose what is run."""
    tags = [sorted(set(context.CLIARGS.get(option) or ()) - {"all"}) for option in ("tags", "skip_tags")]
    choices = [bool(context.CLIARGS.get("check")), *tags]
    return sha256(str(choices).encode()).hexdigest()[:8] if any(choices) else WHOLE_SCOPE


def dynamic_inventory() -> str | None:
    """Name the inventory's scripts and plugin files, unless a password could equally explain a slow start."""
    if _waits_for_a_password():
        return None
    paths = [str(path) for path in _inventory_files() if _is_dynamic(path)]
    return ", ".join(paths) or None


def _waits_for_a_password() -> bool:
    if any(context.CLIARGS.get(option) for option in _PROMPT_OPTIONS):
        return True
    sources = [*context.CLIARGS.get("vault_ids", ()), *context.CLIARGS.get("vault_password_files", ())]
    sources += vars(constants)["DEFAULT_VAULT_IDENTITY_LIST"]
    sources.append(vars(constants)["DEFAULT_VAULT_PASSWORD_FILE"] or "")
    for source in sources:
        name = source.rpartition("@")[2]
        if name.startswith("prompt") or os.access(os.path.expanduser(name), os.X_OK):
            return True
    return False


def _inventory_files() -> Iterator[Path]:
    for source in context.CLIARGS.get("inventory") or ():
        if os.path.isdir(source):
            yield from filter(Path.is_file, sorted(Path(source).iterdir()))
        elif os.path.isfile(source):
            yield Path(source).absolute()


def _is_dynamic(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        head = file.read(_PLUGIN_FILE_BYTES)
    if head.startswith((b"#!", b"\x7fELF")):
        return os.access(path, os.X_OK)
    return path.suffix in (".yml", ".yaml") and bool(re.search(rb"^plugin\s*:", head, re.MULTILINE))
