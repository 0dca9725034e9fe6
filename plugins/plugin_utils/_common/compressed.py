"""Opens files that may be compressed, whatever their names."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import InsightError


@contextmanager
def open_decompressed(path: Path) -> Iterator[Any]:
    """A binary file with `peek`. A fault in reading it becomes a message."""
    with path.open("rb") as raw, _decompressed(path, raw) as stream:
        try:
            yield stream
        except EOFError:
            raise InsightError(f"{path}: the archive is cut off. Copy or export it again.") from None
        except Exception as error:
            if isinstance(error, OSError | zlib.error | lzma.LZMAError) or type(error).__name__ == "ZstdError":
                raise InsightError(f"{path}: the file is damaged ({error}). Copy or export it again.") from None
            raise


def _decompressed(path: Path, raw: Any) -> Any:
    magic = raw.peek(6)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(raw)
    if magic.startswith(b"BZh"):
        return bz2.open(raw)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(raw)
    if magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":  # the second is from pzstd
        return _zstd(path).open(raw)
    return raw


def _zstd(path: Path) -> Any:
    try:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
    except ImportError:
        raise InsightError(f"{path}: zstd needs a library. Install it with: pip install backports.zstd") from None
    return zstd
