"""Host lists such as node[001-128], as Slurm, pdsh and ClusterShell write them.

This does not use ClusterShell, because the census must print them with ansible-core alone.

A name is taken apart into texts and the numbers between them: r1n07 has the texts "r", "n" and "",
and the numbers "1" and "07". Numbers stay text, since their padding is part of the name.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .errors import InsightError

MAX_HOSTS = 1_000_000
_NUMBER = re.compile(r"([0-9]{1,18})")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
# Everything up to a comma or a space that is outside brackets.
_PATTERN = re.compile(r"(?:[^\s,\[]|\[[^\[\]]*\]|\[)+")
_RANGE = re.compile(r"(?P<first>[0-9]{1,18})(?:-(?P<last>[0-9]{1,18})(?:/(?P<step>[1-9][0-9]{0,17}))?)?")

# The numbers that may stand at each position of a name.
_Numbers = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class _Range:
    numbers: range
    width: int  # that the numbers are padded to


def fold(hosts: Iterable[str]) -> str:
    """Write hosts as one short list, such as login1,node[01-03,07]."""
    names_by_texts: dict[tuple[str, ...], list[_Numbers]] = defaultdict(list)
    for host in set(hosts):
        texts, numbers = _split(_NUMBER, host)
        names_by_texts[texts].append(tuple((number,) for number in numbers))
    patterns = []
    for texts, names in sorted(names_by_texts.items()):
        for position in reversed(range(len(texts) - 1)):
            names = _merged(names, position)
        for positions in sorted(names, key=_first_numbers):
            patterns.append(_interleaved(texts, map(_as_ranges, positions)))
    return ",".join(patterns)


def expand(text: str) -> list[str]:
    """List the hosts of a host list in the order written, each once."""
    hosts: list[str] = []
    for pattern in _PATTERN.findall(text):
        hosts += _expand_pattern(pattern, room=MAX_HOSTS - len(hosts))
    return list(dict.fromkeys(hosts))


def stem(host: str) -> str:
    """Return what a host's name has in common with its namesakes: node# for node017."""
    return _NUMBER.sub("#", host)


def natural_order(host: str) -> list[str | int]:
    """Return a key for sorting that puts node9 before node10."""
    key: list[str | int] = list(_NUMBER.split(host))
    key[1::2] = map(int, key[1::2])
    return key


def in_natural_order(hosts: Iterable[str]) -> list[str]:
    """Sort hosts so that node9 comes before node10, and node01 before node1."""
    return sorted(hosts, key=lambda host: (natural_order(host), host))


def _split(separator: re.Pattern[str], name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the texts, and what the separator's group matches between them."""
    parts = separator.split(name)
    return tuple(parts[::2]), tuple(parts[1::2])


def _interleaved(texts: Sequence[str], numbers: Iterable[str]) -> str:
    name = texts[0]
    for number, text in zip(numbers, texts[1:], strict=True):
        name += number + text
    return name


def _merged(names: list[_Numbers], position: int) -> list[_Numbers]:
    """Join the names that differ only in the number at this position."""
    numbers_by_rest: dict[tuple[_Numbers, _Numbers], list[str]] = defaultdict(list)
    for positions in names:
        before, after = positions[:position], positions[position + 1 :]
        numbers_by_rest[before, after] += positions[position]
    merged = []
    for (before, after), numbers in numbers_by_rest.items():
        numbers.sort(key=_number_order)
        merged.append((*before, tuple(numbers), *after))
    return merged


def _number_order(number: str) -> tuple[int, str]:
    return len(number), number


def _first_numbers(positions: _Numbers) -> list[tuple[int, str]]:
    return [_number_order(numbers[0]) for numbers in positions]


def _as_ranges(numbers: tuple[str, ...]) -> str:
    """Write numbers as ranges, such as [01-03,07]. One number needs no brackets."""
    if len(numbers) == 1:
        return numbers[0]
    pieces = [run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in _consecutive_runs(numbers)]
    return f"[{','.join(pieces)}]"


def _consecutive_runs(numbers: tuple[str, ...]) -> Iterator[list[str]]:
    """Split numbers into runs of consecutive ones. Within a run, every number is padded as the first is."""
    run = [numbers[0]]
    for number in numbers[1:]:
        successor = str(int(run[-1]) + 1).zfill(len(run[0]))
        if number != successor:
            yield run
            run = []
        run.append(number)
    yield run


def _expand_pattern(pattern: str, room: int) -> Iterator[str]:
    texts, bracket_contents = _split(_BRACKETS, pattern)
    stray = re.search(r"[\[\]!&^*?]", "".join(texts))
    if stray:
        raise InsightError(f"{pattern!r} has a stray {stray[0]!r}. Write a host list such as node[01-04,07],login1.")
    positions = [_parse_ranges(content, pattern) for content in bracket_contents]
    if math.prod(sum(len(span.numbers) for span in ranges) for ranges in positions) > room:
        raise InsightError(f"{pattern!r} takes the list past {MAX_HOSTS:,} hosts. Check its ranges.")
    for numbers in itertools.product(*map(_padded_numbers, positions)):
        yield _interleaved(texts, numbers)


def _parse_ranges(content: str, pattern: str) -> list[_Range]:
    ranges = []
    for piece in content.split(","):
        numbers = range(0)
        match = _RANGE.fullmatch(piece.strip())
        if match:
            last = match["last"] or match["first"]
            numbers = range(int(match["first"]), int(last) + 1, int(match["step"] or 1))
        if not match or not numbers:
            raise InsightError(
                f"{pattern!r}: {piece!r} is not a number or a rising range. Write it as 7, 01-16 or 1-9/2."
            )
        ranges.append(_Range(numbers, width=len(match["first"])))
    return ranges


def _padded_numbers(ranges: list[_Range]) -> Iterator[str]:
    for span in ranges:
        for number in span.numbers:
            yield str(number).zfill(span.width)
