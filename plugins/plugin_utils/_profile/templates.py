"""Stands in for what a template made, which may be a secret, with the template as written and a number."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from glob import escape

_EXPRESSIONS = re.compile(r"\{\{.*?\}\}|\{%.*%\}|\{#.*?#\}", re.DOTALL)
_NUMBER = re.compile(r" \(\w+ \d+\)$")


class StandIns:
    """Numbers the values of each template in the order in which they first appear."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)

    def name(self, template: str, noun: str, value: str) -> str:
        """Return a name for the value, such as `{{ item }} (role 2)`, or `role 2` if the template is not known."""
        numbers = self._numbers[template, noun]
        number = numbers.setdefault(value, len(numbers) + 1)
        if template:
            return f"{template} ({noun} {number})"
        return f"{noun} {number}"


def is_template(text: str) -> bool:
    """Tell whether Ansible would fill something in."""
    return bool(_EXPRESSIONS.search(text)) or text.startswith("#jinja2:")


def could_make(template: str, text: str) -> bool:
    """Tell whether a template, or a stand-in that quotes it, could have given the text."""
    if not is_template(template):
        return template == text
    fixed_parts = _EXPRESSIONS.split(_NUMBER.sub("", template))
    return fnmatchcase(text, "*".join(map(escape, fixed_parts)))
