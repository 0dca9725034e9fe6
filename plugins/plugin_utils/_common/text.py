"""The one way to open a user's text file: compressed or not, in any encoding."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from .errors import InsightError, require

_HEAD_BYTES = 4096
_PZSTD_MAGIC = b"\x50\x2a\x4d\x18"  # Parallel zstd starts with a frame that xopen does not know.
_STRAY_BYTES = "hpc.insight.stray_bytes"


def _as_windows_text(error: Any) -> tuple[str, int]:
    """A log holds whatever bytes each user typed, so one file can mix UTF-8 with Windows-1252."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_text)


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file for reading. With no `encoding`, it may be UTF-8, UTF-16 or Windows-1252."""
    require(f"Reading {path.name}", "charset_normalizer", "xopen")
    from xopen import xopen

    # Opened by its descriptor, the file has no name, so xopen goes by its content.
    with open(os.open(path, os.O_RDONLY), "rb") as raw:
        compression: Any = "zst" if raw.peek().startswith(_PZSTD_MAGIC) else None
        with _explaining_faults(path), xopen(raw, "rb", threads=0, format=compression) as stream:
            buffered = io.BufferedReader(stream)  # type: ignore[type-var]
            codec = _codec(encoding or _encoding_of(buffered.peek()[:_HEAD_BYTES]))
            yield io.TextIOWrapper(buffered, codec, _STRAY_BYTES, newline)


def _encoding_of(head: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(head, cp_isolation=["utf_8", "utf_16"], threshold=1).best()
    return match.encoding if match else "utf_8"


def _codec(encoding: str) -> str:
    try:
        b" ".decode(encoding, "ignore")
    except LookupError:
        raise InsightError(f"encoding: {encoding!r} is not known. Give one such as utf-8, cp1251 or gbk.") from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name  # That one also drops a byte order mark.


@contextmanager
def _explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise InsightError(f"{path}: the archive is cut off. Copy or export it again.") from None
    except UnicodeError as error:
        raise InsightError(f"{path}: it is not in that encoding ({error}). Correct the option encoding.") from None
    except Exception as error:
        # Each decompression library has a class of its own, and not all of them are installed.
        if isinstance(error, OSError) or type(error).__name__ in ("error", "IsalError", "LZMAError", "ZstdError"):
            raise InsightError(f"{path}: the file is damaged ({error}). Copy or export it again.") from None
        raise
