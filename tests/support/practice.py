"""Faults and harmless events as administrators meet them, each made in the files of one synthetic GPU node.

They are model-written, from the forms that the kernel and its drivers print. None comes from the fleet's generator.
"""

from typing import NamedTuple

from tests.support.sysroots import CPUS, GIB, add_pci_device, synthetic_node, write

DAY = 86400
UPTIME = 200 * DAY
PCI = "sys/bus/pci/devices"
ROOT_PORT, UPLINK = f"{PCI}/0000:30:01.0", f"{PCI}/0000:31:00.0"
DOWNLINK, GPU = f"{PCI}/0000:32:00.0", f"{PCI}/0000:33:00.0"
HCA, NVME = f"{PCI}/0000:02:00.0", f"{PCI}/0000:04:00.0"
PORT = "sys/class/infiniband/mlx5_0/ports/1"
NUMA = "sys/devices/system/node"
CLOCK = "sys/devices/system/clocksource/clocksource0/current_clocksource"
MOUNTS = """\
/dev/md0 / xfs rw 0 0
/dev/nvme0n1 /local xfs rw 0 0
nfs1:/home /home nfs4 rw 0 0
10.0.0.1@o2ib:10.0.0.2@o2ib:/scratch /scratch lustre rw 0 0
"""
MDSTAT = "Personalities : [raid1]\nmd0 : active raid1 sdb1[1] sda1[0]\n      937 blocks super 1.2 [2/2] [UU]\n"
SLURM = {"type": "slurm", "state": "idle", "cores": 8, "sockets": 1, "cores_per_socket": 4, "threads_per_core": 2}
SLURM |= {"memory_bytes": 255_000 * 2**20, "gpus": 4, "gres": "gpu:a100:4"}


class Case(NamedTuple):
    """`severity` is that of the worst finding. For a harmless event it is None: at most `info`."""

    name: str
    severity: str | None
    files: dict
    scheduler: dict | None = None
    on: int = 1  # of four like nodes


def log(*lines, age=3600):
    since_boot = (UPTIME - age) * 10**6
    return {"dev/kmsg": "\n".join(f"3,{number},{since_boot},-;{line}" for number, line in enumerate(lines))}


def meminfo(total=256, available=250, more=""):
    return {"proc/meminfo": f"MemTotal: {int(total * 2**20)} kB\nMemAvailable: {available * 2**20} kB\n{more}"}


def mounts(old, new):
    assert old in MOUNTS
    return {"proc/mounts": MOUNTS.replace(old, new)}


def link(key, value, *ends):
    return {f"{end}/current_link_{key}": value for end in ends}


def xid(number, text, **when):
    return log(f"NVRM: Xid (PCI:0000:33:00): {number}, pid=4242, name=python, {text}", **when)


def gpu_node(root):
    """Four A100s, one of them behind a switch, with InfiniBand, NVMe, a mirrored system disk, NFS and Lustre."""
    synthetic_node(root, gpus=0)
    add_pci_device(root, ["0000:04:00.0"], "144d", "a824", "010802", 4)
    path = [place.rpartition("/")[2] for place in (ROOT_PORT, UPLINK, DOWNLINK, GPU)]
    for depth in (1, 2, 3):
        add_pci_device(root, path[:depth], "1000", "c010", "060400", 16)
    for gpu_path in (path, ["0000:41:00.0"], ["0000:42:00.0"], ["0000:43:00.0"]):
        add_pci_device(root, gpu_path, "10de", "20b0", "030200", 16)
        (root / PCI / gpu_path[-1] / "driver").symlink_to("../drivers/nvidia")
    (root / HCA / "driver").symlink_to("../drivers/mlx5_core")
    (root / NVME / "driver").symlink_to("../drivers/nvme")
    files = meminfo() | {"proc/mounts": MOUNTS, "proc/mdstat": MDSTAT, "proc/uptime": f"{UPTIME}.00 1.00", CLOCK: "tsc"}
    files |= {"proc/loadavg": "0.02 0.01 0.00 1/900 77", "proc/sys/kernel/tainted": 12289}
    versions = {"nvidia": "550.90.07", "nvidia_peermem": "550.90.07", "mlx5_core": "24.04-0.6.6", "lustre": "2.15.5"}
    files |= {f"sys/module/{name}/version": version for name, version in versions.items()}
    ipoib = {"type": 32, "operstate": "up", "flags": "0x1003", "mode": "datagram", "mtu": 4092}
    files |= {f"sys/class/net/ib0/{name}": value for name, value in ipoib.items()}
    files |= {"sys/class/nvme/nvme0/state": "live", "sys/class/net/eth0/duplex": "full"}
    files |= {f"{CPUS}/cpu{cpu}/thermal_throttle/package_throttle_count": 0 for cpu in range(8)}
    files[f"{CPUS}/present"] = "0-7"
    for number, cpus in enumerate(("0-1,4-5", "2-3,6-7")):
        files[f"{NUMA}/node{number}/cpulist"] = cpus
        files[f"{NUMA}/node{number}/meminfo"] = f"Node {number} MemTotal:  {128 * 2**20} kB"
    write(root, files)
    return root


NO_GPU_DRIVER = {f"{PCI}/0000:{bus}:00.0/driver": None for bus in (33, 41, 42, 43)}
APEI = "{1}[Hardware Error]: "
FAULTS = [
    # GPUs
    Case("double-bit error, then a program's Xid", "critical", log(
        "NVRM: Xid (PCI:0000:33:00): 48, pid=1, An uncorrectable double bit error (DBE) has been detected",
        "NVRM: Xid (PCI:0000:33:00): 45, pid=1, Ch 00000010")),
    Case("uncontained ECC error a month ago", "critical", xid(95, "Uncontained: FBHUB. RST: Yes", age=30 * DAY)),
    Case("contained ECC error", "warning", xid(94, "Contained: SM (0x1). RST: No, D-RST: No")),
    Case("GSP timeout", "critical", xid(119, "Timeout waiting for RPC from GSP0!")),
    Case("fatal NVSwitch error", "critical", log("nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): 20034, Fatal, Link 30")),
    Case("GPU does not start", "critical", log("NVRM: GPU 0000:33:00.0: RmInitAdapter failed! (0x26:0x56:1474)")),
    Case("GPU reads as all ones, log hidden", "critical", link("width", 63, GPU) | {"dev/kmsg": None}),
    Case("no GPU driver anywhere after an upgrade", "critical", NO_GPU_DRIVER, on=4),
    Case("three of four nodes lost a GPU", "critical", {GPU: None}, on=3),
    Case("switch uplink at x8 everywhere", "warning", link("width", 8, ROOT_PORT, UPLINK), on=4),
    Case("switch uplink at Gen1", "warning", link("speed", "2.5 GT/s PCIe", ROOT_PORT, UPLINK)),
    Case("nvidia_peermem not loaded", "warning", {"sys/module/nvidia_peermem": None}),
    Case("AMD GPU's memory", "critical", log("amdgpu 0000:33:00.0: amdgpu: 2 uncorrectable hardware errors detected")),
    # Memory and CPUs
    Case("three of four nodes lost a DIMM", "warning", meminfo(240, 235), {"memory_bytes": 230 * GIB}, on=3),
    Case("empty NUMA node everywhere", "warning", {f"{NUMA}/node1/meminfo": "Node 1 MemTotal:  0 kB"}, on=4),
    Case("DIMMs in the wrong slots", "warning", {
        f"{NUMA}/node0/meminfo": f"Node 0 MemTotal:  {192 * 2**20} kB",
        f"{NUMA}/node1/meminfo": f"Node 1 MemTotal:  {64 * 2**20} kB"}),
    Case("files left in /dev/shm", "warning", meminfo(256, 60)),
    Case("uncorrected error, then corrected ones", "critical", log(
        APEI + "event severity: recoverable", APEI + "event severity: corrected")),
    Case("corrected machine check", "warning", log(
        "mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 7: 8c00004000010090")),
    Case("poisoned pages, log hidden", "warning", meminfo(more="HardwareCorrupted: 2048 kB") | {"dev/kmsg": None}),
    Case("failed fan", "warning", {f"{CPUS}/cpu0/thermal_throttle/package_throttle_count": 48211}),
    Case("CPUs left offline, with no scheduler", "warning", {f"{CPUS}/online": "0-6"}, {}, on=3),
    Case("hpet everywhere", "warning", {CLOCK: "hpet"}, on=4),
    Case("powersave on half", "warning", {f"{CPUS}/cpu{cpu}/cpufreq/scaling_governor": "powersave" for cpu in range(8)},
         on=2),
    Case("oops", "critical", log("BUG: kernel NULL pointer dereference, address: 0000000000000008")),
    Case("oops, log hidden", "critical", {"proc/sys/kernel/tainted": 12417, "dev/kmsg": None}),
    Case("RCU stall", "warning", log("rcu: INFO: rcu_sched detected stalls on CPUs/tasks:")),
    Case("the whole node ran out of memory", "warning", log("Out of memory: Killed process 9 (slurmd) total-vm:1kB")),
    Case("stray processes on an idle node", "warning", {"proc/loadavg": "64.10 64.02 63.90 65/900 77"}),
    # Fabric
    Case("no subnet manager", "critical", {f"{PORT}/state": "2: INIT"}, on=4),
    Case("one lane everywhere", "warning", {f"{PORT}/rate": "50 Gb/sec (1X HDR)"}, on=4),
    Case("flapping cable", "warning", {f"{PORT}/counters/link_downed": 37}),
    Case("bad Ethernet cable", "warning", {"sys/class/net/eth0/statistics/rx_crc_errors": 91234}),
    Case("IPoIB down", "warning", {"sys/class/net/ib0/operstate": "down"}),
    Case("IPoIB in another mode", "warning", {"sys/class/net/ib0/mode": "connected"}),
    Case("older OFED", "warning", {"sys/module/mlx5_core/version": "5.8-3.0.7"}),
    Case("HCA without driver everywhere", "critical", {f"{HCA}/driver": None, "sys/class/infiniband": None}, on=4),
    Case("HCA firmware crash", "critical", log(
        "mlx5_core 0000:02:00.0: poll_health:971:(pid 0): device's health compromised - reached miss count")),
    Case("transmit queue hangs", "warning", log("NETDEV WATCHDOG: eth0 (ixgbe): transmit queue 3 timed out")),
    Case("bond has lost a leg everywhere", "warning", {"proc/net/bonding/bond0": (
        "Bonding Mode: IEEE 802.3ad\nMII Status: up\n\nSlave Interface: eth0\nMII Status: up\n\n"
        "Slave Interface: eth1\nMII Status: down\n")}, on=4),
    # Storage
    Case("degraded mirror", "warning", {"proc/mdstat": MDSTAT.replace("[2/2] [UU]", "[2/1] [U_]")}),
    Case("NVMe controller dead, log hidden", "critical", {"sys/class/nvme/nvme0/state": "dead", "dev/kmsg": None}),
    Case("NVMe at x1", "warning", link("width", 1, NVME), on=4),
    Case("scratch is a local folder", "critical", mounts(MOUNTS.splitlines()[3], "tmpfs /scratch tmpfs rw 0 0")),
    Case("home from the old server", "warning", mounts("nfs1:", "nfs0:")),
    Case("three of four lost their local disk", "warning", mounts("/dev/nvme0n1 /local xfs rw 0 0\n", ""), on=3),
    Case("root went read-only", "critical", mounts("/ xfs rw", "/ xfs ro")),
    Case("XFS shut down", "critical", log("XFS (nvme0n1): Filesystem has been shut down due to log error (0x2).")),
    Case("older Lustre client", "warning", {"sys/module/lustre/version": "2.12.9"}),
    Case("evicted by Lustre", "warning", log("LustreError: 167-0: fs-OST0001-osc: This client was evicted by fs-OST")),
    Case("GPFS daemon's mount is gone on half", "critical", mounts(MOUNTS.splitlines()[3] + "\n", ""), on=2),
    # The scheduler
    Case("RealMemory 1 MiB too high", "critical", {}, {"memory_bytes": 256 * GIB + 2**20}),
    Case("RealMemory left at 1", "warning", {}, {"memory_bytes": 2**20}),
    Case("SMT off under ThreadsPerCore=2", "critical", {f"{CPUS}/online": "0-3"}, {"cores": 4}, on=4),
    Case("only CPUs= given", "warning", {}, {"sockets": 8, "cores_per_socket": 1, "threads_per_core": 1}),
    Case("wrong GPU type", "warning", {}, {"gres": "gpu:v100:4"}),
    Case("a GPU under MIG is gone everywhere", "critical", {GPU: None}, {"gpus": None, "gres": "gpu:1g.5gb:28"}, on=4),
]  # fmt: skip

HARMLESS = [
    Case("a program's illegal address", None, xid(31, "Ch 00000008, intr 00000000. MMU Fault")),
    Case("a program's exception", None, xid(13, "Graphics SM Warp Exception on (GPC 0, TPC 0, SM 0)")),
    Case("a job at its memory limit", None, log("Memory cgroup out of memory: Killed process 7 (solver) total-vm:1kB")),
    Case("the same on an old kernel", None, log(
        "Memory cgroup out of memory: Kill process 7 (solver) score 999 or sacrifice child",
        "Killed process 7 (solver) total-vm:1kB")),
    Case("a program's crashes", None, log(
        "a.out[7]: segfault at 0 ip 1 sp 2 error 4 in a.out", "traps: a.out[8] general protection fault ip:1 sp:2",
        "traps: a.out[9] trap invalid opcode ip:1 sp:2")),
    Case("NFS came back", None, log("nfs: server nfs1 not responding, still trying", "nfs: server nfs1 OK")),
    Case("Lustre failed over", None, log(
        "Lustre: 3:0:(client.c:2295:ptlrpc_expire_one_request()) @@@ Request sent has timed out for slow reply",
        "Lustre: fs-OST0002-osc: Connection to fs-OST0002 (at 10.0.0.1@o2ib) was lost; in progress operations",
        "Lustre: fs-OST0002-osc: Connection restored to 10.0.0.2@o2ib (at 10.0.0.2@o2ib)")),
    Case("a user over quota on Lustre", None, log(
        "LustreError: 11-0: fs-OST0000-osc: operation ost_write to node 10.0.0.1@o2ib failed: rc = -122")),
    Case("a hung task months ago", None, log("INFO: task cp:7 blocked for more than 120 seconds.", age=90 * DAY)),
    Case("the link's own start at boot", None, log(
        "mlx5_core 0000:02:00.0 mlx5_0: Port: 1 Link DOWN", "mlx5_core 0000:02:00.0 mlx5_0: Port: 1 Link ACTIVE",
        age=UPTIME - 20) | {"proc/uptime": "3600.00 1.00"}),
    Case("a disk refuses a discard", None, log(
        "blk_update_request: critical target error, dev sda, sector 8 op 0x3:(DISCARD) flags 0x800 phys_seg 1")),
    Case("a container's image", None, log("I/O error, dev loop3, sector 0 op 0x0:(READ)")
         | {"proc/mounts": MOUNTS + "/dev/loop3 /mnt/image ext4 ro 0 0"}),
    Case("a chipset's probe fails", None, log("i801_smbus: probe of 0000:00:1f.4 failed with error -16")),
    Case("a brief thermal event", None, log("mce: CPU3: Core temperature above threshold, cpu clock throttled (total "
         "events = 1)", "mce: CPU3: Core temperature/speed normal")
         | {f"{CPUS}/cpu0/thermal_throttle/package_throttle_count": 1}),
    Case("idle GPU", None, link("speed", "2.5 GT/s PCIe", GPU, DOWNLINK)),
    Case("Gen5 GPU under a Gen4 switch", None, {f"{GPU}/max_link_speed": "32.0 GT/s PCIe"}, on=4),
    Case("MIG slices", None, {}, {"gpus": None, "gres": "gpu:a100:2,gpu:a100_3g.20gb:2,gpu:a100_1g.5gb:8"}),
    Case("MIG slices without types", None, {}, {"gpus": 28, "gres": "gpu:28"}),
    Case("a job fills the memory", None, meminfo(256, 3), {"state": "busy"}),
    Case("a job started since Slurm was asked", None, meminfo(256, 3) | {"proc/loadavg": "7.9 3.0 1.1 9/900 77"}),
    Case("whole cores are handed out", None, {}, {"cores": 4}),
    Case("a switch restarted", None, {f"{PORT}/counters/link_downed": 3, f"{PORT}/counters/symbol_error": 12}, on=2),
    Case("dropped multicast", None, {"sys/class/net/eth0/statistics/rx_dropped": 9_000_000}),
    Case("second port without a cable", None, {
        "sys/class/infiniband/mlx5_1/ports/1/state": "1: DOWN",
        "sys/class/infiniband/mlx5_1/ports/1/link_layer": "InfiniBand",
        "sys/class/net/ib1/type": 32, "sys/class/net/ib1/operstate": "down"}, on=4),
    Case("monthly check of a mirror", None, {"proc/mdstat": MDSTAT + "      [=>...]  check = 12.6% (1/9)"}),
    Case("a job's private /tmp", None, {"proc/mounts": MOUNTS + "/dev/nvme0n1 /local/slurm/48211 xfs rw 0 0"}),
    Case("Lustre's servers in another order", None, mounts("1@o2ib:10.0.0.2", "2@o2ib:10.0.0.1")),
    Case("a GPU's memory as a NUMA node", None, {f"{NUMA}/node2/meminfo": "Node 2 MemTotal:  0 kB"}, on=4),
    Case("drained for a person's reason", None, {}, {"state": "drained", "reason": "new rails"}),
]  # fmt: skip
