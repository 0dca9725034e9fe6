"""Runs real playbooks as subprocesses, apart from the user's own Ansible settings."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.shared import ROOT

# Set this to another environment's bin folder to test with its ansible-core.
ANSIBLE_BIN = Path(os.environ.get("HPC_INSIGHT_ANSIBLE_BIN") or Path(sys.executable).parent)


def ansible_environment(folder, **variables):
    config = folder / "empty.cfg"
    config.touch()
    if os.geteuid() != 0:  # The account may have no home. Root's test hosts log in as a user who has one.
        variables.setdefault("ANSIBLE_REMOTE_TMP", str(folder / ".ansible" / "tmp"))
    return {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")} | {
        "ANSIBLE_CONFIG": str(config),
        "ANSIBLE_HOME": str(folder / ".ansible"),
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "playbooks" / "collections"),
        "ANSIBLE_PYTHON_INTERPRETER": str(ANSIBLE_BIN / "python"),
        "ANSIBLE_NOCOLOR": "1",
        "LC_ALL": "C.UTF-8",
        **variables,
    }


def run_ansible(folder, program, *arguments, env=None, succeeds=True, timeout=300):
    """Returns the finished process, with stderr in its stdout. `succeeds=None` takes any exit status."""
    process = subprocess.run(
        [ANSIBLE_BIN / program, *map(str, arguments)],
        cwd=folder,
        env=ansible_environment(folder, **(env or {})),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    assert succeeds in (None, process.returncode == 0), process.stdout
    return process


def run_playbook(folder, playbook, *arguments, **options):
    """`playbook` is a path, a name such as hpc.insight.demo, or a list of plays."""
    if isinstance(playbook, list):
        (folder / "playbook.yml").write_text(yaml.safe_dump(playbook, sort_keys=False))
        playbook = folder / "playbook.yml"
    return run_ansible(folder, "ansible-playbook", playbook, *arguments, **options)


def run_tasks(folder, tasks, *arguments, **options):
    return run_playbook(folder, [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], *arguments, **options)


def example_tasks(module):
    """Those in a module's documentation."""
    return yaml.safe_load(importlib.import_module(f"ansible_collections.hpc.insight.plugins.modules.{module}").EXAMPLES)
