"""Copies the head node's slurm.conf as one text, with the files that it includes."""

import errno
import glob
import os
import re
from typing import Iterator, List

from .request import Request

_USUAL_PATHS = ("/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf")
_INCLUDE = re.compile(rb'\s*include\s+"?([^#"]*[^#"\s])', re.IGNORECASE)
_COMMENT = re.compile(rb"(?<!\\)#.*")
_SECRET = re.compile(rb"\b\w*(?:pass|password|host|loc|params|parameters)\s*=", re.IGNORECASE)
_DESCRIBES_NODES = re.compile(rb"\s*(?:nodename|nodeset|partitionname|select\w+)\s*=", re.IGNORECASE)
_DEEPEST = 20


def lines_of(request: Request) -> List[bytes]:
    """Return the settings, or warn and return none, since the jobs are of use without them."""
    config = request.shell.text_if_any(["scontrol", "show", "config"])
    running = dict(re.findall(r"(?m)^(SLURM_CONF|ClusterName)\s*=\s*(.*\S)", config))
    paths = [os.environ.get("SLURM_CONF", ""), running.get("SLURM_CONF", ""), *_USUAL_PATHS]
    path = next(filter(os.path.isfile, paths), _USUAL_PATHS[0])
    try:
        return list(_with_includes(path, os.path.dirname(path), [running.get("ClusterName", "")], 0))
    except OSError as error:
        request.warnings.append(
            f"{error.filename}: {error.strerror}, so the nodes are not taken from Slurm's settings. Export as a user "
            "who can read it, or give a copy in slurm_conf."
        )
        return []


def _with_includes(path: str, folder: str, cluster_names: List[str], depth: int) -> Iterator[bytes]:
    """Comments, and settings that may hold a password, stay on the head node."""
    if depth > _DEEPEST:
        raise OSError(errno.ELOOP, "The file includes itself", path)
    with open(path, "rb") as file:
        lines = [_COMMENT.sub(b"", line).rstrip() for line in file]
    for line in b"\n".join(lines).replace(b"\\\n", b"").split(b"\n"):
        cluster_names += map(os.fsdecode, re.findall(rb'(?i)^\s*ClusterName\s*=\s*"?([^"\s]+)', line))
        included = _INCLUDE.match(line)
        if included:
            name = os.path.join(folder, os.fsdecode(included.group(1)).replace("%c", cluster_names[-1].lower()))
            for other in sorted(glob.glob(name)) or [name]:
                yield from _with_includes(other, folder, cluster_names, depth + 1)
        elif _DESCRIBES_NODES.match(line) or (line and not _SECRET.search(line)):
            yield line + b"\n"
