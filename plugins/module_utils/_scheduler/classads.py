"""HTCondor's ads, as `-long` or `-json` prints them."""

import math
import re
from typing import Any, Dict, List, Optional

from .saved import json_in

_ATTRIBUTE = re.compile(r"\s*([A-Za-z_][\w.]*)\s*=\s*(.*)")
_NUMBER = re.compile(r"-?\d{1,30}(\.\d*)?([eE][-+]?\d{1,3})?")
_KEYWORDS = {"true": True, "false": False, "undefined": None}


class Ad:
    """One ad. Attribute names ignore case. An expression stays text."""

    def __init__(self, attributes: Dict[str, Any]) -> None:
        self.names = list(attributes)
        self._values = {name.lower(): value for name, value in attributes.items()}

    def get(self, name: str) -> Any:
        """Return an attribute's value, or None."""
        return self._values.get(name.lower())

    def number(self, name: str) -> Optional[float]:
        """Return an attribute's value if it is a finite number, and otherwise None."""
        value = self.get(name)
        if type(value) not in (int, float) or not math.isfinite(value):
            return None
        number: float = value
        return number


def parse_ads(text: str) -> List[Ad]:
    """Read the ads in either form."""
    document = json_in(text)
    if document is None:
        document = _parse_long_form(text)
    if not isinstance(document, list):
        document = [document]
    return [Ad(attributes) for attributes in document if isinstance(attributes, dict)]


def quoted(text: str) -> str:
    """Make a string literal for a constraint."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _parse_long_form(text: str) -> List[Dict[str, Any]]:
    """An ad never repeats a name, so a repeat after a blank line starts the next. A blank alone may be an editor's."""
    ads: List[Dict[str, Any]] = []
    for block in re.split(r"\n[ \t]*\n", text):
        attributes = _attributes(block)
        if ads and ads[-1].keys().isdisjoint(attributes):
            ads[-1].update(attributes)
        elif attributes:
            ads.append(attributes)
    return ads


def _attributes(block: str) -> Dict[str, Any]:
    attributes = {}
    for line in block.split("\n"):
        match = _ATTRIBUTE.match(line)
        if match:
            name, value = match.groups()
            attributes[name] = _value(value.strip())
    return attributes


def _value(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("-").isdigit() else float(text)
    if len(text) > 1 and text.startswith('"') and text.endswith('"'):
        return text[1:-1].replace('\\"', '"')
    return _KEYWORDS.get(text.lower(), text)
