"""Jobs as AWX runs them: under ansible-runner, in a folder that is thrown away, and never as root."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.awx import as_awx_writes
from tests.support.playbook import ANSIBLE_BIN, ansible_environment
from tests.support.shared import DATA, ROOT, need_program
from tests.support.sysroots import write

NOBODY = 65534
AWX_EVENT_BYTES = 1024  # Its event list cuts longer output.
IMAGE = os.environ.get("HPC_INSIGHT_AWX_IMAGE")  # made by .ci/image.sh
_JOB_IDS = itertools.count(1)


class Job:
    """Runs a copy of this repository as its project, with the project's own ansible.cfg and collection links."""

    def __init__(self, playbook, variables=None, inventory=None, env=None, files=None, as_nobody=True):
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name)
        self.project = folder / "project"
        for name in (".collections", "awx", "playbooks", "plugins", "roles", "meta"):
            shutil.copytree(ROOT / name, self.project / name, symlinks=True)
        for name in ("ansible.cfg", "galaxy.yml"):
            shutil.copy(ROOT / name, self.project)
        write(self.project, files or {})
        write(folder, {"env/extravars": as_awx_writes({"awx_job_id": next(_JOB_IDS)} | (variables or {}))})
        write(folder, {"inventory/hosts.json": json.dumps(inventory)} if inventory else {})
        environment = ansible_environment(folder, HOME=str(folder), ANSIBLE_REMOTE_TMP=str(folder), **(env or {}))
        environment["PATH"] = f"{ANSIBLE_BIN}{os.pathsep}{environment['PATH']}"
        del environment["ANSIBLE_CONFIG"], environment["ANSIBLE_COLLECTIONS_PATH"]
        command = [sys.executable, "-m", "ansible_runner", "run", folder, "-p", playbook, "--ident", "job", "--quiet"]
        prefix = _as_nobody(folder) if as_nobody and os.geteuid() == 0 else []
        if prefix and IMAGE:
            command[:1], command[4] = ["python3"], "/runner"
            prefix, environment = [*in_image(folder), *prefix], image_environment() | (env or {})
        self._process = subprocess.Popen([*prefix, *command], cwd=folder, env=environment, stdin=subprocess.DEVNULL)

    def finish(self, succeeds=True):
        status, artifacts = self._process.wait(300), self.project.parent / "artifacts/job"
        self.log = (artifacts / "stdout").read_text().replace("/runner/project", str(self.project))
        assert (status == 0) == succeeds, self.log
        events = [json.loads(path.read_text()) for path in artifacts.glob("job_events/*.json")]
        self.events = sorted(events, key=lambda event: event["counter"])
        [stats] = [event for event in events if event["event"] == "playbook_on_stats"]
        self.stats = stats["event_data"].get("artifact_data")
        self.failed_hosts = sorted(stats["event_data"]["failures"])
        return self


def in_image(folder):
    """Of this machine, only the job's folder and the tests' inputs can be seen."""
    inputs = [str(path) for path in (DATA, *Path(tempfile.gettempdir()).glob("pytest-of-*"))]
    mounts = ["--bind", IMAGE, "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys"]
    mounts += [
        "--perms",
        "1777",
        "--tmpfs",
        "/tmp",
        "--perms",
        "1777",
        "--tmpfs",
        "/dev/shm",
        "--bind",
        folder,
        "/runner",
    ]
    mounts += [part for path in inputs for part in ("--ro-bind", path, path)]
    return [need_program("bwrap"), *mounts, "--chdir", "/runner"]


def image_environment():
    own = dict(word.split("=") for word in Path(IMAGE, "etc/image-environment").read_text().split())
    aws = {name: value for name, value in os.environ.items() if name.startswith(("AWS_EC2", "AWS_ACC", "AWS_SEC"))}
    usual = {"PATH": "/usr/local/bin:/usr/bin", "HOME": "/runner", "ANSIBLE_REMOTE_TMP": "/runner", "LC_ALL": "C.UTF-8"}
    return usual | own | aws


def _as_nobody(folder):
    """It may still read everything, since Python and the checkout may be in root's home."""
    prefix = [
        *(need_program("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
        *("--securebits=+no_setuid_fixup", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
    ]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("as root, needs the capability dac_read_search")
    subprocess.run(["chown", "-Rh", f"{NOBODY}:{NOBODY}", folder], check=True)
    return prefix
