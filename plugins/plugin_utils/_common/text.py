"""The one way from a user's file to text. Plain files need no library, so the census can use it too."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from .errors import InsightError, require

_HEAD_BYTES = 4096
# The last is how parallel zstd starts a file.
_COMPRESSIONS = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zst", b"P*M\x18": "zst"}
_STRAY_BYTES = "hpc.insight.stray_bytes"


def _as_windows_text(error: Any) -> tuple[str, int]:
    """Decode stray bytes as Windows-1252. A log holds whatever each user typed, so it may mix that with UTF-8."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_text)


@contextmanager
def open_text(path: str | Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file, which may be compressed. With no `encoding`, it may be UTF-8, UTF-16 or Windows-1252."""
    with open(path, "rb") as file:
        is_compressed = file.peek().startswith(tuple(_COMPRESSIONS))
        try:
            with _decompressed(path, file) if is_compressed else file as stream:
                codec = _known_codec(encoding) if encoding else _detected_codec(path, stream.peek()[:_HEAD_BYTES])
                yield io.TextIOWrapper(stream, codec, _STRAY_BYTES, newline)
        except EOFError:
            raise InsightError(f"{path}: the archive is cut off. Copy or export it again.") from None
        except UnicodeError as error:
            raise InsightError(f"{path}: it is not in that encoding ({error}). Correct the option encoding.") from None
        except Exception as error:
            # Each decompression library has a class of its own, and not all of them are installed.
            if isinstance(error, OSError) or type(error).__name__ in ("error", "IsalError", "LZMAError", "ZstdError"):
                raise InsightError(f"{path}: the file is damaged ({error}). Copy or export it again.") from None
            raise


def read_text(path: str | Path, encoding: str | None, max_bytes: int) -> str:
    """Return the whole text of a small file, with plain line ends."""
    with open_text(Path(path).expanduser(), encoding) as file:
        text = file.read(max_bytes + 1)
    if len(text) > max_bytes:
        raise InsightError(f"{path}: larger than the limit of {max_bytes >> 20} MiB. Check that it is the right file.")
    return text


def _decompressed(path: str | Path, file: io.BufferedReader) -> io.BufferedReader:
    """Decompress a file according to its first bytes, whatever its name."""
    require(f"Reading the compressed file {path}", "xopen")
    from xopen import xopen

    compression: Any = next(name for magic, name in _COMPRESSIONS.items() if file.peek().startswith(magic))
    return io.BufferedReader(xopen(file, "rb", threads=0, format=compression))  # type: ignore[arg-type]


def _detected_codec(path: str | Path, head: bytes) -> str:
    """Choose between UTF-8 and UTF-16. Only zero bytes without a byte order mark leave any doubt."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" not in head:
        return "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"  # The second is quicker.
    require(f"Finding the encoding of {path}", "charset_normalizer")
    from charset_normalizer import from_bytes

    match = from_bytes(head, cp_isolation=["utf_8", "utf_16_le", "utf_16_be"]).best()
    return _known_codec(match.encoding if match else "utf-8")


def _known_codec(encoding: str) -> str:
    try:
        b" ".decode(encoding, "ignore")
    except LookupError:
        raise InsightError(f"encoding: {encoding!r} is not known. Give one such as utf-8, cp1251 or gbk.") from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name  # That one also drops a byte order mark.
