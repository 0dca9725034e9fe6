"""HTCondor's ads, as `-long` or `-json` prints them."""

import math
import re
from typing import Any, Dict, List, Optional

from .saved import json_in

_ATTRIBUTE = re.compile(r"\s*([A-Za-z_][\w.]*)\s*=\s*(.*)")
_NUMBER = re.compile(r"-?\d{1,30}(\.\d*)?([eE][-+]?\d{1,3})?")


class Ad:
    """Attribute names ignore case. An expression stays text."""

    def __init__(self, attributes: "Dict[str, Any]") -> None:
        self.names = list(attributes)
        self._values = {name.lower(): value for name, value in attributes.items()}

    def get(self, name: str) -> Any:
        return self._values.get(name.lower())

    def number(self, name: str) -> "Optional[float]":
        value = self.get(name)
        return value if type(value) in (int, float) and math.isfinite(value) else None


def parse_ads(text: str) -> "List[Ad]":
    document = json_in(text)
    if document is not None:
        return [Ad(ad) for ad in (document if isinstance(document, list) else [document]) if isinstance(ad, dict)]
    # An ad never repeats a name, so a repeat after a gap starts the next. A gap alone may be an editor's.
    ads: "List[Dict[str, Any]]" = []
    for block in re.split(r"\n[ \t]*\n", text):
        found = (_ATTRIBUTE.match(line) for line in block.split("\n"))
        attributes = {match.group(1): _value(match.group(2).strip()) for match in found if match}
        if ads and not any(name in ads[-1] for name in attributes):
            ads[-1].update(attributes)
        elif attributes:
            ads.append(attributes)
    return [Ad(ad) for ad in ads]


def quoted(text: str) -> str:
    """A string literal for a constraint."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _value(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("-").isdigit() else float(text)
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('\\"', '"')
    return {"true": True, "false": False, "undefined": None}.get(text.lower(), text)
