"""Runs the commands of docs/walkthrough.md, with the files that it says to save."""

import re
import shlex
import subprocess
from itertools import islice

import pytest

from tests.support.playbook import ANSIBLE_BIN, ansible_environment
from tests.support.shared import ROOT

pytestmark = pytest.mark.end_to_end

PAGE = (ROOT / "docs/walkthrough.md").read_text()


def steps(folder):
    """Each command and the output that is shown. The files are as the page has them at that point."""
    name, text = re.search(r"saved as `(\S+)`:\s+```yaml\n(.*?)```", PAGE, re.DOTALL).groups()
    (folder / name).write_text(text)
    for kind, text in re.findall(r"```(\w+)\n(.*?)```", PAGE.partition("## With no cluster")[0], re.DOTALL):
        if kind == "yaml":
            with (folder / "site.yml").open("a") as file:
                file.write(text)
        if kind == "console":
            yield text.removeprefix("$ ").partition("\n")[::2]


def run(folder, command):
    environment = ansible_environment(folder)
    environment["PATH"] = f"{ANSIBLE_BIN}:{environment['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", command], cwd=folder, env=environment, stdin=subprocess.DEVNULL, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_commands_lead_from_a_real_head_node_to_the_three_answers(own_slurm, tmp_path):
    own_slurm.run("sbatch --wait --array 1-3 -c2 --wrap 'sleep 2'", "alice")
    own_slurm.wait_for("[ $(sacct -aXn -o state | grep -c COMPLETED) = 3 ]")
    variables = " ".join(f"{name}={shlex.quote(str(value))}" for name, value in own_slurm.host_vars().items())
    (tmp_path / "inventory.ini").write_text(f"head {variables}\n")
    ping, first, described, decision = (run(tmp_path, command) for command, _ in steps(tmp_path))
    assert "pong" in ping and "3 jobs held" in first and "this work would cost about" in first
    assert "for a charge of" in described
    assert "read from the slurm.conf" in (tmp_path / "hpc-insight-output/capacity_plan/report.html").read_text()
    assert "There is no verdict, since the log covers" in decision and "WARNING]: hpc_insight" not in decision


@pytest.mark.slow
def test_the_output_that_is_shown_is_that_of_the_synthetic_cluster(tmp_path):
    run(tmp_path, f"ansible-playbook {shlex.quote(f'{ROOT}/playbooks/demo.yml')}")
    for command, shown in islice(steps(tmp_path), 1, None):
        printed = run(tmp_path, f"{command} -e @synthetic.yml")
        for passage in shown.split("...\n"):
            assert " ".join(passage.split()) in " ".join(printed.replace(f"{tmp_path}/", "").split())
