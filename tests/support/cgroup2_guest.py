"""Runs a script as root in a guest with systemd and cgroup v2 alone, under QEMU's emulation and with no network.

The guest sees this machine's files, read-only below an overlay in its own memory, and can write to one folder.
It needs Debian's qemu-system-x86, busybox-static, cpio and systemd, and a kernel package, unpacked:

    apt-get download linux-image-6.12.122+deb12-amd64-unsigned && dpkg-deb -x linux-image-*.deb kernel
    HPC_INSIGHT_GUEST_KERNEL=$PWD/kernel ./run pytest -m slow tests/integration/profile
"""

import lzma
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.shared import need_program, need_root

SHARE = "/mnt"
_MODULES = ("netfs", "9pnet", "9pnet_virtio", "9p", "overlay")
_INIT = f"""#!/busybox sh
set -e
/busybox mkdir -p /bin /host /memory /guest
/busybox --install -s /bin
for module in {" ".join(_MODULES)}; do insmod /$module.ko; done
mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
mount -t tmpfs none /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work none /guest
mount -t 9p -o trans=virtio,version=9p2000.L share /guest{SHARE}
rm -f /guest/.dockerenv
: >/guest/etc/fstab

# None of this machine's services starts in the guest.
units=/guest/etc/systemd/system
mount -t tmpfs none $units
for target in sysinit basic; do
    printf '[Unit]\\nDefaultDependencies=no\\n' >$units/$target.target
    mkdir $units/$target.target.wants
    for unit in /guest/lib/systemd/system/$target.target.wants/*; do
        ln -s /dev/null "$units/$target.target.wants/${{unit##*/}}"
    done
done
cat >$units/job.service <<END
[Unit]
DefaultDependencies=no
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'cd {SHARE} && bash -x job.sh >job.log 2>&1; sync'
END
exec switch_root /guest /lib/systemd/systemd --unit=job.service
"""


def run_in_guest(share, script, timeout=1500):
    """The script starts in `share`, which the guest calls SHARE."""
    need_root()
    kernel = Path(os.environ.get("HPC_INSIGHT_GUEST_KERNEL") or pytest.skip("needs HPC_INSIGHT_GUEST_KERNEL"))
    need_program("systemd-run")
    qemu = need_program("qemu-system-x86_64")
    (share / "job.sh").write_text(script)
    subprocess.run(
        [
            *(qemu, "-accel", "tcg", "-cpu", "max", "-m", "2048", "-nographic", "-no-reboot"),
            *("-nic", "none", "-monitor", "none"),
            *("-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", _make_initrd(share / "initrd", kernel)),
            *("-append", "console=ttyS0 quiet panic=-1 cgroup_no_v1=all mitigations=off"),
            *("-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"),
            *("-virtfs", f"local,path={share},mount_tag=share,security_model=none"),
        ],
        stdin=subprocess.DEVNULL,
        timeout=timeout,
        check=True,
    )


def _make_initrd(folder, kernel):
    folder.mkdir()
    shutil.copy(need_program("busybox"), folder)
    for module in _MODULES:
        (folder / f"{module}.ko").write_bytes(lzma.decompress(next(kernel.rglob(f"{module}.ko.xz")).read_bytes()))
    (folder / "init").write_text(_INIT)
    (folder / "init").chmod(0o755)
    archive = folder.with_suffix(".cpio")
    names = "\n".join(os.listdir(folder))
    command = [need_program("cpio"), "--create", "--format=newc", "--quiet", f"--file={archive}"]
    subprocess.run(command, input=names, text=True, cwd=folder, check=True)
    return archive
