"""A prefix in an S3 bucket, as a destination."""

import mimetypes
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import TypeVar

from ...module_utils import _folders
from .._common.aws import Aws, failing_to
from .destination import Listing

_THREADS = 8
_Result = TypeVar("_Result")


class S3Destination:
    """Works on the objects under a prefix, several at a time."""

    def __init__(self, url: str, aws: Aws, mode: int | None = None) -> None:
        self._mode = mode  # of the files that are fetched
        self._url = url
        self._s3 = aws.client("s3")
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")

    def listing(self, patterns: list[str]) -> Listing:
        """Read each SHA-256 from the metadata. An ETag is no digest of an object that is encrypted or came in parts."""
        names = []
        with failing_to(f"list {self._url}", "docs/awx.md"):
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix)
            for page in pages:
                for entry in page.get("Contents", ()):
                    name = entry["Key"].removeprefix(self._prefix)
                    if _folders.is_included(name, patterns):
                        names.append(name)
        heads = self._for_all("read", names, lambda name: self._s3.head_object(**self._object(name)))
        return Listing({name: head["Metadata"].get("sha256", "") for name, head in zip(names, heads, strict=True)}, [])

    def send(self, folder: str, names: list[str]) -> None:
        """Upload these files. Those at one depth have all arrived before the next depth begins."""

        def upload(name: str) -> None:
            path = os.path.join(folder, name)
            content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
            details = {"ContentType": content_type, "Metadata": {"sha256": _folders.digest(path)}}
            self._s3.upload_file(path, **self._object(name), ExtraArgs=details)

        for _, names_at_one_depth in groupby(names, lambda name: name.count("/")):
            self._for_all("write to", names_at_one_depth, upload)

    def fetch(self, folder: str, names: list[str]) -> None:
        """Download these files."""

        def download(name: str) -> None:
            _folders.write(os.path.join(folder, name), self._s3.get_object(**self._object(name))["Body"], self._mode)

        _folders.make_top(folder, names, self._mode)
        _folders.make_subfolders(folder, names, self._mode)
        self._for_all("read", names, download)
        _folders.set_subfolder_modes(folder, names, self._mode)

    def remove(self, names: list[str]) -> None:
        """Delete these objects."""
        self._for_all("remove from", names, lambda name: self._s3.delete_object(**self._object(name)))

    def append(self, folder: str, name: str, text: str) -> None:
        """Upload the file again, since an object cannot grow."""
        self.send(folder, [name])

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    def _for_all(self, verb: str, names: Iterable[str], call: Callable[[str], _Result]) -> list[_Result]:
        with failing_to(f"{verb} {self._url}", "docs/awx.md"), ThreadPoolExecutor(_THREADS) as pool:
            return list(pool.map(call, names))
