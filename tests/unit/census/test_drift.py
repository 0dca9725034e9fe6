import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.memory_sizes import typical_sizes
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.views.terminal import terminal_lines
from ansible_collections.hpc.insight.plugins.plugin_utils._common.hostnames import expand
from hypothesis import given
from hypothesis import strategies as st

from tests.support.fleet import build_fleet
from tests.support.sysroots import CPUS, GIB, MOUNTS

PCI, PORT = "sys/bus/pci/devices", "sys/class/infiniband/mlx5_0/ports/1"
OLD_KERNEL = {"proc/sys/kernel/osrelease": "5.14.0-1"}
NEW_BOARD = {"sys/class/dmi/id/product_name": "Default string", "sys/class/dmi/id/bios_version": "7"}


def alike(hosts, facts):
    return dict.fromkeys(expand(hosts), facts)


@pytest.mark.end_to_end
def test_fifty_faults_among_five_thousand_nodes_are_found_and_nothing_else(tmp_path, prices):
    folder, seeded = build_fleet(tmp_path)
    summary = census_report([str(folder)], prices)
    assert (summary["totals"]["nodes"], len(seeded)) == (5000, 50)
    found = [(host, finding["check"]) for finding in summary["findings"] for host in finding["hosts"]]
    assert sorted(found) == sorted(seeded.items())
    lines = list(terminal_lines(summary))
    assert len(lines) < 130 and max(map(len, lines)) <= 120
    assert all(finding["folded"] in "\n".join(lines) for finding in summary["findings"])


@pytest.mark.parametrize(
    ("check", "files"),
    [
        ("smt", {f"{CPUS}/online": "0-3"}),
        ("cores", {f"{CPUS}/online": "0-2,4-6"}),
        ("logical_cpus", {f"{CPUS}/online": "0-6"}),
        ("cpu_model", {"proc/cpuinfo": "processor: 0\nmodel name: Another CPU"}),
        ("product", NEW_BOARD),
        ("gpus", {f"{PCI}/0000:23:00.0": None}),
        ("pci_devices", {f"{PCI}/0000:02:00.0": None}),
        ("pcie_width", {f"{PCI}/0000:23:00.0/current_link_width": 8}),
        ("pcie_width", {f"{PCI}/0000:13:00.0/current_link_width": 8}),
        ("pcie_speed", {f"{PCI}/0000:02:00.0/current_link_speed": "8.0 GT/s PCIe"}),
        ("pcie_speed", {f"{PCI}/0000:02:00.0/current_link_speed": "2.5 GT/s PCIe"}),
        ("port_speed", {f"{PORT}/rate": "100 Gb/sec (2X HDR)"}),
        ("port_speed", {"sys/class/net/eth0/speed": 1000}),
        ("active_ports", {f"{PORT}/state": "2: INIT"}),
        ("active_ports", {"sys/class/infiniband": None}),
        ("port_firmware", {"sys/class/infiniband/mlx5_0/fw_ver": "28.39.1"}),
        ("port_mtu", {"sys/class/net/eth0/mtu": 1500}),
        ("mount", {"proc/mounts": MOUNTS.replace("gpfs01 /gpfs gpfs rw 0 0\n", "")}),
        ("mount_access", {"proc/mounts": MOUNTS.replace("lustre rw", "lustre ro")}),
        ("governor", {f"{CPUS}/cpu5/cpufreq/scaling_governor": "powersave"}),
        ("frequency_limit", {f"{CPUS}/cpu5/cpufreq/scaling_max_freq": 1200000}),
        ("cpufreq_driver", {f"{CPUS}/cpu{cpu}/cpufreq": None for cpu in range(8)}),
        ("kernel", OLD_KERNEL),
        ("os", {"etc/os-release": 'PRETTY_NAME="Rocky Linux 9.3"'}),
        ("bios", {"sys/class/dmi/id/bios_version": "1.9"}),
        ("boot_parameter", {"proc/cmdline": "root=UUID=1 iommu=pt mitigations=off"}),
        ("boot_parameter", {"proc/cmdline": "root=UUID=1"}),
    ],
)
def test_one_fault_gives_one_finding(check, files, node, findings):
    found = findings(alike("n[1-2]", node()) | {"n3": node(files)})
    assert [(hosts, name) for hosts, name, _ in found] == [("n3", check)]


@pytest.mark.parametrize(
    "files",
    [
        {f"{PCI}/0000:23:00.0/current_link_speed": "2.5 GT/s PCIe"},
        {"proc/cmdline": "BOOT_IMAGE=/other root=UUID=2 ip=10.0.0.3 iommu=pt"},
        {
            "proc/mounts": MOUNTS
            + "tmpfs /run/user/7 tmpfs rw 0 0\nnfs:/a /home/alice nfs rw 0 0\n/dev/b /usb vfat rw 0 0"
        },
        {"proc/mounts": MOUNTS + "/dev/sdb /local/slurm/48211 xfs rw 0 0\nbeegfs_ondemand /mnt/beeond beegfs rw 0 0"},
        {"sys/bus/pci": None, "proc/mounts": None, "sys/class/dmi": None},
    ],
    ids=["idle GPU", "own root", "passing mounts", "a job's mounts", "unreadable"],
)
def test_harmless_differences_are_not_drift(files, node, findings):
    assert findings(alike("n[1-4]", node()) | {"n5": node(files, gib=255.2)}) == set()
    if "proc/mounts" not in files:
        assert findings(alike("n[1-4]", node(files)) | {"n5": node()}) == set()


def test_an_idle_automount_is_not_a_missing_mount(node, findings):
    in_use = node({"proc/mounts": MOUNTS + "nfs:/a /home/alice nfs rw 0 0"})
    assert findings(alike("n[1-4]", in_use) | {"n5": node()}) == set()


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"n21": {"gib": 240}}, {("n21", "memory")}),
        ({"n21": {"gib": 250.6}}, {("n21", "memory")}),  # one DIMM of 48
        ({"n[21-35]": {"gib": 240}}, {("n[21-35]", "memory")}),
        ({"n21": {"gib": 128}}, {("n21", "memory")}),
        ({"n21": {"gpus": 0}}, {("n21", "gpus")}),
        ({"n21": {"gib": 240, "gpus": 7}}, {("n21", "memory"), ("n21", "gpus")}),
        ({"n[21-23]": {"gib": 240}, "n24": {"gib": 224}}, {("n[21-23]", "memory"), ("n24", "memory")}),
        ({"n[21-28]": {"gib": 128}}, set()),
        ({"login[1-2]": {"gib": 64, "gpus": 0}}, set()),
        ({"n21": {"gib": 2048}}, set()),
        ({"n[21-23]": {"gib": 2048}, "n24": {"gib": 1984}}, {("n24", "memory")}),
        ({"cpu[1-30]": {"gpus": 0}, "n21": {"gpus": 0}}, {("n21", "gpus")}),
        ({"n21": {"gib": 2048, "files": OLD_KERNEL}}, {("n21", "kernel")}),
        ({"big[1-3]": {"gib": 2048, "files": OLD_KERNEL}}, set()),
        ({"n21": {"gib": 240, "files": NEW_BOARD}}, {("n21", "product"), ("n21", "memory")}),
        ({"n21": {"gib": 2048, "files": NEW_BOARD}}, set()),
        ({"login1": {"gib": 240, "files": NEW_BOARD}}, set()),
    ],
)
def test_a_damaged_node_stays_with_its_peers_and_a_kind_bought_on_purpose_does_not(others, expected, node, findings):
    fleet = alike("n[1-20]", node())
    for hosts, changes in others.items():
        fleet |= alike(hosts, node(**changes))
    assert {(hosts, check) for hosts, check, severity in findings(fleet) if severity != "info"} == expected


def test_peer_groups_keep_nodes_apart(node, findings):
    fleet = alike("n[1-5]", node()) | {"head": node(OLD_KERNEL, gib=64)}
    assert len(findings(fleet)) == 2
    assert findings(fleet, peer_groups={"head": "head"}) == set()


def test_a_split_without_a_majority_is_only_information(node, findings):
    assert findings(alike("n[1-2]", node()) | alike("n[3-4]", node(OLD_KERNEL))) == {("n[3-4]", "kernel", "info")}


@given(st.lists(st.tuples(st.sampled_from([64, 240, 256, 512]), st.integers(0, 400 * 2**20)), min_size=1))
def test_memory_sizes_group_by_what_is_installed(nodes):
    typical = typical_sizes(gib * GIB - reserved for gib, reserved in nodes)
    pairs = {(gib, typical[gib * GIB - reserved]) for gib, reserved in nodes}
    assert len(pairs) == len({gib for gib, _ in pairs}) == len({size for _, size in pairs})
