"""A head node in namespaces of its own, which tests reach by nsenter and Ansible by real ssh."""

import json
import shlex
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

SCRIPTS = Path(__file__).parent
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
NAMESPACES = ["--net", "--uts", "--mount", "--pid", "--ipc"]
TIMEZONE = "America/Chicago"


class Head:
    """Its users are alice and bob, who run jobs, and carol, who administers and may use sudo."""

    def __init__(self, root=""):
        self._folder = tempfile.TemporaryDirectory(prefix="head-")
        self._holder = subprocess.Popen(
            ["unshare", *NAMESPACES, "--kill-child", "--mount-proc", "bash", SCRIPTS / "head.sh", root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ENVIRONMENT,
            cwd="/",
        )
        assert self._holder.stdout.readline() == b"ready\n", "head.sh failed"
        (init,) = psutil.Process(self._holder.pid).children()
        self._enter = ["nsenter", f"--target={init.pid}", *NAMESPACES, "--root", "--wd"]
        self.ssh_config = self._set_up_ssh(Path(self._folder.name))

    def close(self):
        self._holder.communicate()
        self._folder.cleanup()

    def command(self, script, user="root"):
        """The command line that runs a shell script on the host."""
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        home = "/srv" if user == "root" else f"/home/{user}"
        variables = [f"{name}={value}" for name, value in {**ENVIRONMENT, "HOME": home, "USER": user}.items()]
        return [*self._enter, *become, "env", "-i", f"--chdir={home}", *variables, "bash", "-ec", script]

    def run(self, script, user="root", stdin=""):
        # Output goes to a file, because a daemon that the script starts would hold a pipe open.
        with tempfile.TemporaryFile("w+") as output:
            done = subprocess.run(
                self.command(script, user), input=stdin, text=True, stdout=output, stderr=output, timeout=300
            )
            output.seek(0)
            text = output.read()
        assert done.returncode == 0, text
        return text

    def start(self, scheduler):
        self.run((SCRIPTS / "common.sh").read_text() + (SCRIPTS / f"{scheduler}.sh").read_text())

    def wait_for(self, script):
        """Wait until a shell script succeeds."""
        deadline = time.monotonic() + 120
        while subprocess.run(self.command(script), capture_output=True).returncode:
            assert time.monotonic() < deadline, f"gave up waiting for: {script}"
            time.sleep(0.3)

    @contextmanager
    def frozen(self, daemon):
        """The daemon still takes connections, but answers nothing."""
        # Inside the namespaces, pidof sees only what this host started.
        pid = self.run(f"pidof {daemon}").strip()
        self.run(f"kill -STOP {pid}")
        try:
            yield
        finally:
            self.run(f"kill -CONT {pid}")

    def ssh(self, user="carol"):
        """The prefix that runs a command on the host over ssh."""
        return ["ssh", "-F", str(self.ssh_config), f"{user}@head"]

    def host_vars(self, user="carol", **more):
        """The variables of an inventory host that is this head node."""
        return {
            "ansible_host": "head",
            "ansible_user": user,
            "ansible_ssh_args": shlex.join(["-F", str(self.ssh_config)]),
            "ansible_pipelining": True,
            "ansible_python_interpreter": "/usr/bin/python3",
            **more,
        }

    def _set_up_ssh(self, folder):
        """Each connection starts its own `sshd -i` inside the namespaces, so no port is opened."""
        key = folder / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        public = key.with_suffix(".pub").read_text()
        self.run("install -m 600 /dev/stdin /etc/ssh/test_key", stdin=key.read_text())
        self.run("install -m 644 /dev/stdin /etc/ssh/test_key.pub", stdin=public)
        self.run(
            "cat >/etc/ssh/sshd_config",
            stdin="HostKey /etc/ssh/test_key\nAuthorizedKeysFile /etc/ssh/test_key.pub\n"
            "StrictModes no\nSubsystem sftp internal-sftp\n",
        )
        (folder / "known_hosts").write_text(f"head {public}")
        config = folder / "config"
        config.write_text(
            f"ProxyCommand {shlex.join(self._enter)} /usr/sbin/sshd -i\n"
            f'IdentityFile "{key}"\nIdentitiesOnly yes\nUserKnownHostsFile "{folder}/known_hosts"\n'
            "KexAlgorithms curve25519-sha256\n"
            f'ControlMaster auto\nControlPersist 60\nControlPath "{folder}/%r"\n'
        )
        return config


def write_inventory(folder, **hosts):
    """Each keyword is a host, with its variables."""
    path = folder / "heads.json"
    path.write_text(json.dumps({"all": {"hosts": hosts}}))
    return path
