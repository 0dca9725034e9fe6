"""Real sshd hosts on loopback, for tests and benchmarks.

    with ssh_hosts(3, down=1) as cluster:
        inventory = cluster.write_inventory({"node001": {"role": "head"}})
        subprocess.run([*cluster.ssh_command("node001"), "id"])

As root, each sshd runs in a mount namespace of its own with private copies of the account
files, so the machine's accounts stay as they are. The login is then the ordinary user `hpcuser`,
who may sudo without a password (if sudo is installed), and su to root or `hpcother` with `cluster.become_password`.
(To become `hpcother` without pipelining, Ansible needs `setfacl`, or the variable
`ansible_shell_allow_world_readable_temp`.)
As any other user, the login is that user, and there is no become and no tty.
"""

import json
import os
import pwd
import secrets
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.shared import need_mount_namespace, need_program

SSHD = "/usr/sbin/sshd"
# A Python under the caller's home may be closed to the login user.
NODE_PYTHON = os.environ.get("HPC_INSIGHT_NODE_PYTHON") or "/usr/bin/python3"
LOGIN, OTHER_USER = "hpcuser", "hpcother"
USER_IDS = {LOGIN: 42422, OTHER_USER: 42423}

needs_sshd = pytest.mark.skipif(
    not (os.path.exists(SSHD) and shutil.which("ssh") and os.path.exists(NODE_PYTHON)),
    reason=f"needs OpenSSH's server and client, and {NODE_PYTHON}",
)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to mount and to switch users")


class Cluster:
    """The running hosts. `folder` is scratch space that the login user can read."""

    def __init__(self, folder, count, down):
        self.folder = folder
        self.as_root = os.geteuid() == 0
        self.user = LOGIN if self.as_root else pwd.getpwuid(os.geteuid()).pw_name
        self.become_password = secrets.token_hex(12)
        self.addresses = {f"node{n:03d}": f"127.0.0.{10 + n}" for n in range(1, count + down + 1)}
        self.hosts = list(self.addresses)[:count]
        self.down_hosts = list(self.addresses)[count:]
        self.port = _free_port(self.addresses["node001"])
        self.pids = {}

    def ssh_options(self):
        return [
            *("-F", "none", "-i", str(self.folder / "id")),
            *("-o", f"UserKnownHostsFile={self.folder / 'known_hosts'}"),
            *("-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none"),
        ]

    def ssh_command(self, host):
        """The words that run a command on a host."""
        return ["ssh", *self.ssh_options(), "-p", str(self.port), f"{self.user}@{self.addresses[host]}"]

    def enter(self, host):
        """The words that run a command as root in a host's mount namespace."""
        return ["nsenter", "--mount", "--target", str(self.pids[host])]

    def write_inventory(self, host_vars=None, **group_vars):
        """An inventory of the group `nodes` that holds every connection setting."""
        reuse = ["-o", "ControlMaster=auto", "-o", "ControlPersist=120s"]
        shared = {
            "ansible_user": self.user,
            "ansible_port": self.port,
            "ansible_python_interpreter": NODE_PYTHON,
            "ansible_ssh_args": shlex.join([*self.ssh_options(), *reuse]),
            "ansible_control_path_dir": str(self.folder / "control"),
            "ansible_ssh_use_tty": self.as_root,
            **group_vars,
        }
        hosts = {
            name: {"ansible_host": address, **(host_vars or {}).get(name, {})}
            for name, address in self.addresses.items()
        }
        path = self.folder / "inventory.json"
        path.write_text(json.dumps({"nodes": {"hosts": hosts, "vars": shared}}))
        return path


@contextmanager
def ssh_hosts(count, down=0):
    """Start `count` hosts, followed in the inventory by `down` hosts that refuse connections."""
    _skip_unless_a_login_can_work()
    with ExitStack() as stack:
        # Short, for the sake of the control sockets, and outside pytest's private folder.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ssh-hosts.", dir="/tmp")))
        folder.chmod(0o755)
        cluster = Cluster(folder, count, down)
        _write_keys(cluster)
        if cluster.as_root:
            _write_accounts(cluster)
        for host in cluster.down_hosts:
            # Bound but not listening: the port is ours, and refuses.
            stack.enter_context(socket.socket()).bind((cluster.addresses[host], cluster.port))
        servers = {host: stack.enter_context(_sshd(cluster, host)) for host in cluster.hosts}
        for host, server in servers.items():
            _wait_until_listening(server, folder / f"{host}.log")
            cluster.pids[host] = server.pid
        stack.callback(_close_shared_connections, folder / "control")
        yield cluster


def _skip_unless_a_login_can_work():
    need_program("ssh-keygen")
    if os.geteuid() == 0:
        need_mount_namespace()
        need_program("openssl")
        return
    try:
        shell = pwd.getpwuid(os.geteuid()).pw_shell
    except KeyError:
        pytest.skip("needs a user with an account")
    if os.path.basename(shell) in ("nologin", "false"):
        pytest.skip(f"needs a user who may log in, and this one's shell is {shell}")


def _free_port(address):
    with socket.socket() as probe:
        probe.bind((address, 0))
        return probe.getsockname()[1]


def _write_keys(cluster):
    for name in ("id", "host_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", cluster.folder / name], check=True)
    (cluster.folder / "id.pub").chmod(0o644)
    host_key = (cluster.folder / "host_key.pub").read_text()
    lines = [f"[{address}]:{cluster.port} {host_key}" for address in cluster.addresses.values()]
    (cluster.folder / "known_hosts").write_text("".join(lines))
    (cluster.folder / "control").mkdir()


def _write_accounts(cluster):
    """The files that replace their namesakes in /etc, inside the hosts' namespaces."""
    etc = cluster.folder / "etc"
    etc.mkdir()
    passwd, group = Path("/etc/passwd").read_text(), Path("/etc/group").read_text()
    for name, uid in USER_IDS.items():
        home = cluster.folder / name
        home.mkdir()
        os.chown(home, uid, uid)
        passwd += f"{name}:x:{uid}:{uid}::{home}:/bin/sh\n"
        group += f"{name}:x:{uid}:\n"
    hashed = subprocess.check_output(["openssl", "passwd", "-6", "-stdin"], input=cluster.become_password, text=True)
    files = {
        "passwd": (passwd, 0o644),
        "group": (group, 0o644),
        "shadow": ("".join(f"{name}:{hashed.strip()}:::::::\n" for name in ("root", *USER_IDS)), 0o600),
        "sudoers": (f"Defaults !fqdn\n{LOGIN} ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440),
    }
    for name, (text, mode) in files.items():
        if Path("/etc", name).exists():
            (etc / name).write_text(text)
            (etc / name).chmod(mode)


# /run and /var/log are replaced because logins and sudo leave records there.
_ENTER_PRIVATE_ACCOUNTS = """
for file in "$0"/*; do mount --bind "$file" "/etc/${file##*/}"; done
mount -t tmpfs -o mode=755 none /run; mkdir /run/sshd
mount -t tmpfs -o mode=755 none /var/log
exec "$@"
"""


@contextmanager
def _sshd(cluster, host):
    settings = {
        "ListenAddress": f"{cluster.addresses[host]}:{cluster.port}",
        "HostKey": cluster.folder / "host_key",
        "AuthorizedKeysFile": cluster.folder / "id.pub",
        "AllowUsers": cluster.user,
        "AuthenticationMethods": "publickey",
        "PidFile": "none",
        "StrictModes": "no",
        "UsePAM": "no",
        "Subsystem": "sftp internal-sftp",
    }
    config = cluster.folder / f"{host}.conf"
    config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    command = [SSHD, "-D", "-f", config, "-E", cluster.folder / f"{host}.log"]
    if cluster.as_root:
        private = ["unshare", "--mount", "--propagation", "private"]
        command = [*private, "sh", "-ec", _ENTER_PRIVATE_ACCOUNTS, cluster.folder / "etc", *command]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd="/") as server:
        try:
            yield server
        finally:
            server.terminate()


def _wait_until_listening(server, log):
    deadline = time.monotonic() + 60
    log.touch()
    while "Server listening" not in log.read_text():
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"sshd did not start: {log.read_text()}")
        time.sleep(0.02)


def _close_shared_connections(folder):
    for path in folder.iterdir():
        subprocess.run(["ssh", "-F", "none", "-S", path, "-O", "exit", "any"], capture_output=True, check=False)
