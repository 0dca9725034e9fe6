"""Where things are, and skips for what a machine may lack."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"


def public_data(relative=""):
    """Other projects' data, which is read in place and never committed."""
    path = ROOT.parent / "shared" / "data" / "public" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/data/public/{relative}")
    return path


def need_program(name):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"]))
    return path or pytest.skip(f"needs the program {name}")


def need_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


def need_mount_namespace():
    """Root in a container often may not make one."""
    need_root()
    need_program("mount")
    if subprocess.run([need_program("unshare"), "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a mount namespace")
