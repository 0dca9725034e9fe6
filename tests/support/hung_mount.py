"""A mount whose server has died: calls on it block, and not even SIGKILL ends them."""

import os
import select
import struct
import subprocess
import threading
from contextlib import contextmanager

import pytest

_FUSE_INIT = 26


@contextmanager
def hung_mounts(enter, *paths, source="nfs01:/export/home"):
    """Mounts each path in the namespace that the words `enter` lead to, so that nothing else on the machine hangs.

    This speaks FUSE itself. The kernel lets a signal end a call only until the server has read the
    request, so the server reads every request and answers only the first. It yields a growing
    list of the others, each as the index of its path and its FUSE operation.
    """
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("needs /dev/fuse")
    connections, requests = [], []
    stop = threading.Event()
    server = threading.Thread(target=_swallow_requests, args=(connections, requests, stop))
    try:
        for path in paths:
            os.makedirs(path, exist_ok=True)
            fuse = os.open("/dev/fuse", os.O_RDWR)
            connections.append(fuse)
            options = f"fd={fuse},rootmode=40000,user_id=0,group_id=0,allow_other"
            mount = ["mount", "--internal-only", "--no-mtab", "--no-canonicalize", "-t", "fuse", "-o", options]
            subprocess.run([*enter, *mount, source, path], pass_fds=[fuse], check=True)
        server.start()
        yield requests
    finally:
        stop.set()
        if server.is_alive():
            server.join()
        for fuse in connections:
            os.close(fuse)  # This ends the blocked calls. The mounts go with their namespace.


def _swallow_requests(connections, requests, stop):
    while not stop.is_set():
        for fuse in select.select(connections, [], [], 0.05)[0]:
            _, operation, request = struct.unpack_from("IIQ", os.read(fuse, 2**20))
            if operation == _FUSE_INIT:
                # A header, then protocol 7.22 with no features and writes of 4 KiB.
                os.write(fuse, struct.pack("IiQIIIIHHI", 40, 0, request, 7, 22, 0, 0, 0, 0, 4096))
            else:
                requests.append((connections.index(fuse), operation))
