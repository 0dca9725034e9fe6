"""Reads all that a playbook could run, also what this run passes by, so that advice is safe on other days too."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml
from ansible import context
from ansible.errors import AnsibleError
from ansible.playbook.role.include import RoleInclude

from .._profile.templates import is_template
from . import written
from .compat import uuid_of

_LARGEST_FILE = 1 << 20
_FOLDERS_OF_A_ROLE = ("tasks", "handlers", "templates", "vars", "defaults", "meta")
_BESIDE_A_PLAYBOOK = ("*.j2", "templates/**/*", "vars/**/*")
# What does something else, or fails, when hosts do not wait for each other.
_LOCKSTEP = re.compile(
    r"""\b(run_once|any_errors_fatal)["']?: +(?!["']?(false|no)\b)|\b(pause|add_host|group_by)["']?:"""
    r"""|\b(end_play|end_batch|refresh_inventory|clear_host_errors|hostvars|ansible_play_hosts|ansible_play_batch)\b""",
    re.IGNORECASE,
)
_INCLUDE = re.compile(r"(include|import)_(tasks|role)\b|dependencies")


@dataclass
class PlaySources:
    """The texts of one play and of all that it brings in, without comments."""

    texts: dict[Path, str] = field(default_factory=dict)
    has_unread_includes: bool = False  # A template names them, they are missing, or they are vaults.
    _roles: set[Path] = field(default_factory=set)

    @cached_property
    def needs_lockstep(self) -> bool:
        """Whether some task or handler counts on the other hosts' having come as far."""
        return any(map(_LOCKSTEP.search, self.texts.values()))

    def add_play(self, play: Any) -> None:
        """Read the play's own text, and follow its roles and includes."""
        path = Path(str(play.get_path()).rpartition(":")[0])
        self.texts[path] = "\n".join(f"{key}: {value}" for key, value in _pairs(written.mapping_of(play)))
        for role in play.get_roles():
            self._add_role(play, Path(role._role_path))
        self._follow(play, written.mapping_of(play), [path.parent, path.parent / "tasks"])
        inventories = map(Path, context.CLIARGS.get("inventory") or ())
        for folder in {
            path.parent,
            *(each if os.path.isdir(each) else each.parent for each in inventories if os.path.exists(each)),
        }:
            self.texts.update(_variable_files(folder))

    def _add_role(self, play: Any, role: Path) -> None:
        if role not in self._roles:
            self._roles.add(role)
            for folder in _FOLDERS_OF_A_ROLE:
                for path in filter(Path.is_file, (role / folder).rglob("*")):
                    self._add_file(play, path, role)

    def _add_file(self, play: Any, path: Path, role: Path | None) -> None:
        if path in self.texts:
            return
        text = self.texts[path] = _text_of(path)
        if text.startswith("$ANSIBLE_VAULT"):
            self.has_unread_includes |= path.parent.name not in ("vars", "defaults", "templates")
        elif path.suffix in (".yml", ".yaml") and (role is None or _INCLUDE.search(text)):
            with contextlib.suppress(yaml.YAMLError):  # Ansible reports it, if the file is ever used.
                document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
                self._follow(play, document, [path.parent, Path(play.get_loader().get_basedir())], role)

    def _follow(self, play: Any, document: Any, folders: list[Path], role: Path | None = None) -> None:
        for key, value in _entries(document):
            if key.endswith(("include_tasks", "import_tasks")):
                self._follow_file(play, _argument(value, "file"), folders, role)
            elif key.endswith(("vars_files", "include_vars")):
                for entry in value if isinstance(value, list) else [value]:
                    self._follow_file(play, _argument(entry, "file"), [*folders, folders[0] / "vars"], role)
            elif key.rpartition(".")[2] == "template":
                self._follow_file(play, _argument(value, "src"), [*folders, *(f / "templates" for f in folders)], role)
            elif key.endswith(("include_role", "import_role")):
                self._follow_role(play, _argument(value, "name", "role"), role)
            elif key == "dependencies" and role and isinstance(value, list):
                for entry in value:
                    self._follow_role(play, _argument(entry, "role", "name"), role)

    def _follow_file(self, play: Any, name: str, folders: list[Path], role: Path | None) -> None:
        if found := next(filter(os.path.isfile, (folder / name for folder in folders)), None):
            self._add_file(play, found.resolve(), role)
        else:  # A role's own files have all been read.
            self.has_unread_includes |= role is None

    def _follow_role(self, play: Any, name: str, beside: Path | None) -> None:
        with contextlib.suppress(AnsibleError):
            if not is_template(name):
                found = RoleInclude.load(
                    name,
                    play,
                    current_role_path=beside and str(beside.parent),
                    variable_manager=play.get_variable_manager(),
                    loader=play.get_loader(),
                    collection_list=play.collections,
                )
                self._add_role(play, Path(found.get_role_path()))
                return
        self.has_unread_includes = True


class Sources:
    """The texts of all plays of one Ansible command."""

    def __init__(self) -> None:
        self._by_play: dict[str, PlaySources] = {}
        self._playbooks: set[Path] = set()

    def add_playbook(self, playbook: Any) -> None:
        """Read every play before the first one runs, since a later one may use what an earlier one registers."""
        for play in playbook.get_plays():
            self.of_play(play)

    def of_play(self, play: Any) -> PlaySources:
        """Return a play's texts."""
        if uuid_of(play) not in self._by_play:
            self._by_play[uuid_of(play)] = sources = PlaySources()
            sources.add_play(play)
            self._playbooks.update(filter(Path.is_file, [Path(str(play.get_path()).rpartition(":")[0])]))
            vars(self).pop("_files_by_word", None)
        return self._by_play[uuid_of(play)]

    def texts_with(self, word: str) -> dict[Path, str]:
        """Return the files that have a word, such as the name of a variable."""
        return dict(self._files_by_word.get(word, ()))

    @cached_property
    def _files_by_word(self) -> dict[str, list[tuple[Path, str]]]:
        texts = {path: text for sources in self._by_play.values() for path, text in sources.texts.items()}
        beside = (path for each in self._playbooks for glob in _BESIDE_A_PLAYBOOK for path in each.parent.glob(glob))
        for path in {*self._playbooks, *filter(Path.is_file, beside)}:
            texts[path] = _text_of(path)
        index: dict[str, list[tuple[Path, str]]] = {}
        for path, text in texts.items():
            for word in set(re.findall(r"\w+", text)):
                index.setdefault(word, []).append((path, text))
        return index


@cache
def _variable_files(folder: Path) -> dict[Path, str]:
    paths = (path for name in ("group_vars", "host_vars") for path in (folder / name).rglob("*"))
    return {path: _text_of(path) for path in paths if path.is_file()}


def _text_of(path: Path) -> str:
    with contextlib.suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return re.sub(r"(?m)^[ \t]*#.*", "", file.read(_LARGEST_FILE))
    return ""


def _entries(document: Any) -> Iterator[tuple[str, Any]]:
    """Yield the keys and values of all mappings, at any depth."""
    if isinstance(document, dict):
        for key, value in document.items():
            yield str(key), value
            yield from _entries(value)
    elif isinstance(document, list):
        for each in document:
            yield from _entries(each)


def _pairs(document: Any) -> Iterator[tuple[str, str]]:
    """Yield each key with its plain values. No vault is opened."""
    for key, value in _entries(document):
        yield key, " ".join(filter(None, map(written.text_of, value if isinstance(value, list) else [value])))


def _argument(value: Any, *names: str) -> str:
    if isinstance(value, dict):
        value = next((value[name] for name in names if name in value), "")
    text = written.text_of(value) or "{{ unknown }}"
    given = re.search(rf"\b(?:{'|'.join(names)})=(\S+)", text)
    return given[1] if given else text


def mentions(value: Any, name: str) -> bool:
    """Say whether a written value uses a variable, at any depth."""
    return any(re.search(rf"(?<![\w.]){re.escape(name)}\b", text) for _, text in _pairs({"": value}))
