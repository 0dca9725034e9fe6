"""The lists of names and patterns that choose users, projects and queues."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._common.errors import InsightError

# A comma inside brackets belongs to a regular expression, as in u\d{1,3}.
_BETWEEN_COMMAS = re.compile(r"(?:\\.|\{[^{}]*\}|\[[^\[\]]*\]|\([^()]*\)|[^,])+")
# The dot in j.smith is a dot, and the star in gpu* is the shell's.
_NAME_OR_GLOB = re.compile(r"(?:[\w@* -]|\.(?=\w))+")


@dataclass(frozen=True)
class _Rule:
    text: str
    includes: bool
    pattern: re.Pattern[str] | None = None

    def matches(self, name: str) -> bool:
        if name == self.text or self.pattern is None:
            return name == self.text
        if self.text.startswith("^"):
            return bool(self.pattern.match(name))
        return bool(self.pattern.fullmatch(name))


class Filter:
    """Entries match whole names. The first that matches decides, and a leading minus excludes."""

    def __init__(self, entries: Sequence[str], option: str) -> None:
        self._rules = []
        for entry in map(_bare, entries):
            parts = [_bare(part) for part in _BETWEEN_COMMAS.findall(entry) if part.strip()]
            if len(parts) > 1:  # A name may hold a comma, too.
                self._rules.append(_Rule(entry.removeprefix("-"), not entry.startswith("-")))
            for part in parts:
                text = part.removeprefix("-")
                self._rules.append(_Rule(text, not part.startswith("-"), _compiled(text, option)))

    @classmethod
    def by_start(cls, expressions: Sequence[str], option: str) -> "Filter":
        """Make a filter whose regular expressions need to match only the start of a name."""
        return cls(list(map(matching_from_the_start, expressions)), option)

    def keeps(self, name: str) -> bool:
        """Say whether a name passes. One that matches nothing does so only if every entry is an exclusion."""
        for rule in self._rules:
            if rule.matches(name):
                return rule.includes
        return not any(rule.includes for rule in self._rules)

    def unwanted(self, names: Sequence[str]) -> list[str]:
        """List the names that do not pass. An entry that is one of them, such as c++, is no pattern."""
        literal = Filter([], "")
        literal._rules = [replace(rule, pattern=None) if rule.text in names else rule for rule in self._rules]
        return [name for name in names if not literal.keeps(name)]

    def unmatched(self, names: Sequence[str]) -> list[str]:
        """List the entries that match none of the names."""
        return [rule.text for rule in self._rules if rule.pattern and not any(map(rule.matches, names))]


def matching_from_the_start(expression: str) -> str:
    """Turn a regular expression into an entry that needs to match only the start of a name."""
    bare = _bare(expression)
    sign = "-" if bare.startswith("-") else ""
    return sign + "^" + r"\,".join(_BETWEEN_COMMAS.findall(bare.removeprefix("-")))


def _bare(entry: str) -> str:
    return entry.strip().strip("'\"")


def _compiled(text: str, option: str) -> re.Pattern[str]:
    if _NAME_OR_GLOB.fullmatch(text):
        return re.compile(fnmatch.translate(text))
    try:
        return re.compile(text.removeprefix("^"))
    except (re.error, RecursionError, OverflowError) as error:
        raise InsightError(f"{option}: {text!r} is not a regular expression: {error}. Correct it.") from None
