"""Reads and writes the small files in /proc and /sys."""

import os


def read_text(path: str) -> str:
    """Return a file's content. Names in it are decoded as file names are."""
    with open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())


def read_number(path: str, key: str = "") -> int | None:
    """Return the number after `key`, or with no key the first one. It is None if the kernel does not offer it."""
    try:
        words = read_text(path).split()
        if key:
            return int(words[words.index(key) + 1])
        return int(words[0])
    except (OSError, ValueError, IndexError):
        return None


def write_text(path: str, text: str) -> None:
    """Write to a file in one call, and never create it."""
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)
