"""Real runs on a kernel with cgroup v2 alone."""

import json
import shlex

import pytest
import yaml

from tests.support.cgroup2_guest import run_in_guest
from tests.support.playbook import ANSIBLE_BIN
from tests.support.profiling import (
    KNOWN_LOADS,
    LOAD,
    PERF_RECAP,
    PROFILE_TASKS,
    check_known_loads,
    known_loads,
    play,
    raw,
    warnings_in,
)
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow
# Emulation makes a worker's own CPU time long and uneven.
SIZES = KNOWN_LOADS | {"burn": {"a": 2, "b": 14, "c": 8}}
SCRIPT = f"""
export ANSIBLE_COLLECTIONS_PATH={shlex.quote(str(ROOT / "playbooks" / "collections"))} LC_ALL=C.UTF-8
export ANSIBLE_CALLBACKS_ENABLED={PERF_RECAP},{PROFILE_TASKS} PYTHONDONTWRITEBYTECODE=1
ansible={shlex.quote(str(ANSIBLE_BIN / "ansible-playbook"))}
profile() {{
    name=$1; shift
    mkdir -pm 777 /run/home/$name
    HOME=/run/home/$name PROFILE_TASKS_OUTPUT_DIR=/run/home/$name/out "$@" </dev/null 2>&1 | cat >$name.txt
    cp /run/home/$name/out/profile.json $name.json
}}
inside() {{ sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$@"; }}
cp *.yml /run

profile root systemd-run --scope -p Delegate=yes "$ansible" -i a,b,c, /run/loads.yml

chmod o+x /root  # Python may be installed there.
useradd --uid 42000 --no-create-home --no-log-init someone
mkdir -p /run/systemd/system/user@.service.d
printf '[Service]\\nPAMName=\\nEnvironment=XDG_RUNTIME_DIR=/run/someone\\n' \\
    >/run/systemd/system/user@.service.d/no-login.conf
ln -s /dev/null /run/systemd/system/user-runtime-dir@.service
sed -i /user-runtime-dir/d /lib/systemd/system/user@.service
install -d -o someone -m 700 /run/someone
systemctl daemon-reload
systemctl start user@42000
# A desktop's terminal also starts below the user's service manager.
XDG_RUNTIME_DIR=/run/someone profile user inside /sys/fs/cgroup/user.slice/*/user@42000.service/init.scope \\
    setpriv --reuid someone --regid someone --clear-groups \\
    systemd-run --user --scope -p Delegate=yes "$ansible" -i a,b,c, /run/loads.yml

profile shared "$ansible" -i a, /run/short.yml

group=/sys/fs/cgroup/own
mkdir $group
echo 400M >$group/memory.max
inside $group {LOAD} spike 380
CGROUP_CONTROL_GROUP=own profile own inside $group "$ansible" -i a, /run/short.yml
kill $(cat $group/cgroup.procs)
profile greedy inside $group "$ansible" -i a, /run/greedy.yml
find $group -mindepth 1 -type d | cat - $group/cgroup.subtree_control >left.txt
wc -l <$group/cgroup.procs >survivors.txt

kill $(cat $group/cgroup.procs)
profile killed inside $group sh -c 'echo $$ >/run/controller.pid && exec "$@"' - "$ansible" -i a, /run/killed.yml
timeout 120 sh -c "while grep -q 'populated 1' $group/cgroup.events; do sleep 1; done"
cp /run/home/killed/out/profile.json killed.json
find $group -mindepth 1 -type d | cat - $group/cgroup.subtree_control >left-by-killed.txt
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    share = tmp_path_factory.mktemp("guest")
    daemon = raw("leave a daemon", "setsid sleep 900 </dev/null >/dev/null 2>&1 &")
    greedy = {"name": "greedy", "debug": {"msg": "{{ ('x' * (size | int)) | length }}"}, "vars": {"size": 10**9}}
    plays = {
        "loads": known_loads(LOAD, SIZES, modules=False),
        "short": play(raw("spike", f"{LOAD} spike 100"), daemon),
        "greedy": play(daemon, greedy),
        "killed": play(raw("done", "true"), raw("kill", "kill -9 $(cat /run/controller.pid)")),
    }
    for name, one_play in plays.items():
        (share / f"{name}.yml").write_text(yaml.safe_dump([one_play]))
    run_in_guest(share, SCRIPT)
    return share


@pytest.mark.parametrize("who", ["root", "user"])
def test_known_loads_in_a_delegated_scope(guest, who):
    check_known_loads(json.loads((guest / f"{who}.json").read_text()), "cgroup-v2", SIZES)
    assert not warnings_in((guest / f"{who}.txt").read_text())


def test_beside_a_shell_it_falls_back_and_names_the_command(guest):
    assert json.loads((guest / "shared.json").read_text())["meter"] == "process"
    assert "run: systemd-run --scope -p Delegate=yes ansible-playbook" in (guest / "shared.txt").read_text()


def test_control_group_gives_the_execution_maximum_from_this_run_only(guest):
    output = (guest / "own.txt").read_text()
    assert "Meter: cgroup v2" in output
    assert 130 < float(output.split("Memory Execution Maximum: ")[1].split("MB")[0]) < 350


def test_a_killed_worker_is_named_and_the_group_is_left_as_it_was(guest):
    warnings = warnings_in((guest / "greedy.txt").read_text())
    assert 'The worker for task "greedy" on host a was killed for lack of memory.' in warnings[0]
    assert (guest / "left.txt").read_text().strip() == ""
    assert (guest / "survivors.txt").read_text() == "1\n"


def test_after_sigkill_the_profile_is_written_and_the_group_is_left_as_it_was(guest):
    profile = json.loads((guest / "killed.json").read_text())
    assert (profile["meter"], profile["complete"], profile["results"][0]["task"]) == ("cgroup-v2", False, "done")
    assert (guest / "left-by-killed.txt").read_text().strip() == ""
