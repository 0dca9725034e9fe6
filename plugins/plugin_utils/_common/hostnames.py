"""Host lists such as node[001-128], as Slurm, pdsh and ClusterShell write them.

Written here because the census must print them beside ansible-core alone.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable

from .errors import InsightError

MAX_HOSTS = 1_000_000
_NUMBER = re.compile(r"([0-9]{1,18})")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_PATTERN = re.compile(r"(?:[^\s,\[]|\[[^\[\]]*\]|\[)+")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18})(?:/([1-9][0-9]{0,17}))?)?")

# The numbers that may stand in each place of a name.
_Places = tuple[tuple[str, ...], ...]


def fold(hosts: Iterable[str]) -> str:
    by_text: dict[tuple[str, ...], list[_Places]] = defaultdict(list)
    for host in set(hosts):
        parts = _NUMBER.split(host)
        by_text[tuple(parts[::2])].append(tuple((number,) for number in parts[1::2]))
    patterns = []
    for texts, names in sorted(by_text.items()):
        for place in reversed(range(len(texts) - 1)):
            names = _merged(names, place)
        for places in sorted(names, key=lambda places: [_in_order(numbers[0]) for numbers in places]):
            patterns.append("".join(map(str.__add__, texts, [*map(_ranges, places), ""])))
    return ",".join(patterns)


def expand(text: str) -> list[str]:
    """The hosts in the order written, each once."""
    hosts: list[str] = []
    for pattern in _PATTERN.findall(text):
        parts = _BRACKETS.split(pattern)
        if stray := re.search(r"[\[\]!&^*?]", "".join(parts[::2])):
            raise InsightError(
                f"{pattern!r} has a stray {stray[0]!r}. Write a host list such as node[01-04,07],login1."
            )
        places = [[_range(piece, pattern) for piece in numbers.split(",")] for numbers in parts[1::2]]
        if len(hosts) + math.prod(sum(len(span) for span, _ in place) for place in places) > MAX_HOSTS:
            raise InsightError(f"{pattern!r} takes the list past {MAX_HOSTS:,} hosts. Check its ranges.")
        choices = [[f"{number:0{width}}" for span, width in place for number in span] for place in places]
        hosts += ("".join(map(str.__add__, parts[::2], (*numbers, ""))) for numbers in itertools.product(*choices))
    return list(dict.fromkeys(hosts))


def stem(host: str) -> str:
    """What a host's name has in common with its namesakes: node# for node017."""
    return _NUMBER.sub("#", host)


def natural_order(host: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(host))]


def _merged(names: list[_Places], place: int) -> list[_Places]:
    """Joins the names that differ in this place alone."""
    numbers: dict[tuple[_Places, _Places], list[str]] = defaultdict(list)
    for places in names:
        numbers[places[:place], places[place + 1 :]] += places[place]
    return [(*before, tuple(sorted(found, key=_in_order)), *after) for (before, after), found in numbers.items()]


def _in_order(number: str) -> tuple[int, str]:
    return len(number), number


def _ranges(numbers: tuple[str, ...]) -> str:
    runs: list[list[str]] = []
    for number in numbers:
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    text = ",".join(first if first == last else f"{first}-{last}" for first, last in runs)
    return text if len(numbers) == 1 else f"[{text}]"


def _range(piece: str, pattern: str) -> tuple[range, int]:
    """The numbers, and the width that they are padded to."""
    match = _RANGE.fullmatch(piece.strip())
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise InsightError(f"{pattern!r}: {piece!r} is not a number or a rising range. Write it as 7, 01-16 or 1-9/2.")
    return range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1)), len(match[1])
