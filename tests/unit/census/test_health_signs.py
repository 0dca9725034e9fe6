"""What the GPUs' tools, counters, the clock and a site's own checks show. The tools here are stand-ins."""

import json
import os

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._node import gpu_tools
from ansible_collections.hpc.insight.plugins.module_utils._node.gather import gather
from ansible_collections.hpc.insight.plugins.module_utils._node.kernel_log import classify
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import SiteRules, census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record

from tests.support.sysroots import CPUS, synthetic_node, write

HEALTHY_GPU = """<gpu id="0:{0}"><uuid>GPU-{0}</uuid><gpu_recovery_action>None</gpu_recovery_action>
<fabric><state>Completed</state><status>Success</status></fabric>
<clocks_event_reasons><clocks_event_reason_sw_power_cap>Active</clocks_event_reason_sw_power_cap>
<clocks_event_reason_hw_slowdown>Not Active</clocks_event_reason_hw_slowdown></clocks_event_reasons>
<ecc_errors><volatile><dram_uncorrectable>0</dram_uncorrectable></volatile>
<aggregate><dram_uncorrectable>4</dram_uncorrectable></aggregate></ecc_errors>
<remapped_rows><remapped_row_unc>1</remapped_row_unc><remapped_row_pending>No</remapped_row_pending>
<remapped_row_failure>No</remapped_row_failure></remapped_rows>
<gpu_power_readings><current_power_limit>700.00 W</current_power_limit></gpu_power_readings></gpu>"""
LINKS = "".join(
    f"GPU {gpu}: H100 (UUID: GPU-{gpu})\n" + "".join(f"\t Link {link}: 26.562 GB/s\n" for link in range(18))
    for gpu in range(2)
)
XML = f"<?xml version='1.0' ?>\n<nvidia_smi_log>{HEALTHY_GPU.format(0)}{HEALTHY_GPU.format(1)}</nvidia_smi_log>"


@pytest.fixture
def with_tool(tmp_path, monkeypatch, node):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def facts(script, name="nvidia-smi", files=None):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        return node(files or {"etc/motd": "read again"})

    return facts


def nvidia_smi(old="", new=""):
    links, xml = (text.replace(old, new, 1) for text in (LINKS, XML))
    return f"[ $1 = nvlink ] && exec cat <<END\n{links}END\ncat <<END\n{xml}\nEND"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", set()),
        ("uncorrectable>0", "uncorrectable>2", {("gpu_errors", "critical")}),
        ("failure>No", "failure>Yes", {("gpu_errors", "critical")}),
        ("pending>No", "pending>Yes", {("gpu_errors", "critical")}),
        ("action>None", "action>Drain and Reset", {("gpu_errors", "critical")}),
        ("unc>1", "unc>9", {("gpu_errors", "warning")}),
        ("Completed", "In Progress", {("gpu_state", "critical")}),
        ("Not Active", "Active", {("gpu_state", "warning")}),
        ("Link 3: 26.562 GB/s", "Link 3: <inactive>", {("gpu_state", "critical"), ("nvlinks", "warning")}),
        ("700.00", "300.00", {("gpu_power_limit", "warning")}),
    ],
)
def test_what_nvidia_smi_says(with_tool, findings, old, new, expected):
    healthy = with_tool(nvidia_smi())
    found = findings({"n1": with_tool(nvidia_smi(old, new)), "n2": healthy, "n3": healthy})
    assert found == {("n1", *each) for each in expected}


def test_a_tool_that_hangs_or_has_lost_a_gpu_is_a_fault_and_one_that_is_kept_from_them_is_not(
    with_tool, findings, monkeypatch
):
    lost = with_tool("echo 'Unable to determine the device handle for GPU0: Unknown Error'; exit 255")
    confined = with_tool("echo No devices were found; exit 6")
    monkeypatch.setattr(gpu_tools, "TIMEOUT_SECONDS", 0.2)
    for facts in (lost, with_tool("sleep 30")):
        assert findings({"n1": facts}) == {("n1", "gpu_state", "critical")}
    assert findings({"n1": confined}) == set() and "No devices" in confined["unreadable"]["gpus.health"]


@pytest.mark.parametrize("script", ["echo No devices were found; exit 6", "kill -SEGV $$", nvidia_smi()])
def test_a_tool_that_may_open_all_eight_gpus_must_list_them(with_tool, findings, script):
    assert findings({"n1": with_tool(script, files={"dev/nvidia0": ""})}) == {("n1", "gpu_state", "critical")}


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_what_amd_smi_says(with_tool, findings, is_wrapped):
    gpus = [{"gpu": 0, "ecc": {"total_uncorrectable_count": 3}, "power": "N/A", "xgmi_err": "N/A"}]
    facts = with_tool(
        f"echo WARNING: no group; echo '{json.dumps({'gpu_data': gpus} if is_wrapped else gpus)}'", "amd-smi"
    )
    assert findings({"n1": facts}) == {("n1", "gpu_errors", "critical")}


def test_counters_in_sysfs(node, findings):
    gpu = f"sys/bus/pci/devices/{node()['gpus'][0]['address']}"
    rapl = {"name": "package-0", "constraint_0_power_limit_uw": 90 * 10**6, "constraint_0_max_power_uw": 250 * 10**6}
    cases = {
        ("pcie_errors", "critical"): {f"{gpu}/aer_dev_fatal": "DLP 1\nTOTAL_ERR_FATAL 1"},
        ("cpu_speed", "warning"): {f"sys/class/powercap/intel-rapl:0/{key}": value for key, value in rapl.items()},
        ("module", "warning"): {"sys/module/nvidia/initstate": "live"},
    }
    for expected, files in cases.items():
        assert findings({"n1": node(files)}) == {("n1", *expected)}


def test_cpus_that_stay_slow_and_an_amd_gpus_own_counters(node, findings):
    files = {"scaling_governor": "performance", "cpuinfo_min_freq": 800_000, "cpuinfo_max_freq": 3_000_000}
    files |= {"scaling_max_freq": 3_000_000, "scaling_cur_freq": 799_000}
    facts = node({f"{CPUS}/cpu{cpu}/cpufreq/{key}": value for cpu in range(8) for key, value in files.items()})
    facts["gpus"][0]["ras"] = {"uncorrected": 1, "corrected": 0}
    assert findings({"n1": facts}) == {("n1", "cpu_speed", "warning"), ("n1", "gpu_errors", "critical")}


@pytest.mark.parametrize(
    ("asked", "told", "expected"), [(-90, -40, None), (-10, -30, "warning"), (-10, 400, "critical")]
)
def test_a_clock_is_wrong_only_outside_the_time_that_asking_took(node, findings, asked, told, expected):
    facts = node() | {"clock": {"asked_at": 1_790_000_000 + asked, "time": 1_790_000_000 + told}}
    assert findings({"n1": facts}) == ({("n1", "clock", expected)} if expected else set())


def test_a_sites_own_checks_patterns_and_severities(tmp_path, census, prices):
    root = synthetic_node(tmp_path / "node")
    write(root, {"dev/kmsg": "3,1,9,-;acme: pump stopped\n3,2,9,-;EDAC MC0: 1 UE test\n", "proc/sys/vm/x": "10"})
    compare = [
        {"name": "exit", "command": "false", "expect": 1, "severity": "critical"},
        {"name": "text", "command": "echo inactive", "expect": "^active", "severity": "critical"},
        {"name": "value", "sysctl": "vm.x", "expect": 0},
    ]
    patterns = [
        {"name": "pump", "pattern": "^acme: pump", "severity": "critical"},
        {"name": "injected", "pattern": "UE test", "severity": "harmless"},
    ]
    folder = census({"n1": gather(["all"], str(root), 5, False, compare, patterns)})
    summary = census_report([folder], prices)
    assert {each["subject"]: each["severity"] for each in summary["findings"]} == {
        "text": "critical",
        "pump": "critical",
        "value": "warning",
    }
    assert summary["verdicts"]["sick"]["n1"]["checks"] == ["kernel_log/pump", "site/text"]
    assert census_report([folder], prices, rules=SiteRules(severity_of={"site": "info"}))["severities"]["info"] == 2


def worst(*lines):
    faults = classify("\n".join(f"3,{n},900000000,-;{line}" for n, line in enumerate(lines)))["faults"]
    found = {severity for fault in faults.values() for severity in fault["by_severity"]}
    return next((severity for severity in ("critical", "warning") if severity in found), None)


DISK_ERROR = "blk_update_request: I/O error, dev {}, sector 8 op 0x0:(READ) flags 0x0"
FAILOVER = "device-mapper: multipath: 253:0: Failing path 8:32."


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a[1]: segfault at 0 ip 1 sp 2 error 6 in NVRM: GPU has fallen off the bus[55+1000]"], None),
        (['audit: type=1400 apparmor="DENIED" name="/tmp/Remounting filesystem read-only"'], None),
        (["NVRM: Xid (PCI:0000:01:00): 149, pid=7, name=a Fatal b, NETIR Nonfatal XC0"], "warning"),
        (["EXT4-fs (loop3): Remounting filesystem read-only"], None),
        (["NVRM: Xid (PCI:0000:01:00): 92, High single-bit ECC error rate"], None),
        (["sd 9:0:0:0: [sdc] Attached SCSI removable disk", DISK_ERROR.format("sdc")], None),
        (["sd 9:0:0:0: [sdc] Attached SCSI removable disk", DISK_ERROR.format("sda")], "critical"),
        ([DISK_ERROR.format("sdc"), FAILOVER], "warning"),
        ([DISK_ERROR.format("sdc"), FAILOVER, DISK_ERROR.format("dm-0")], "critical"),
        (["BERT: Error records from previous boot:", "[Hardware Error]: event severity: fatal"], "warning"),
        (["[Hardware Error]: event severity: fatal"], "critical"),
        (["NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!"], "critical"),
        (
            ["mlx5_core 0000:02:00.0: wait_func:1: QUERY(0x1) timeout. Will cause a leak of a command resource"],
            "critical",
        ),
        (["cxi_ss1 0000:41:00.0: cxi0[hsn0] CXI_EVENT_LINK_DOWN"], "warning"),
        (["amdgpu 0000:33:00.0: amdgpu: MES failed to respond to msg=REMOVE_QUEUE"], "warning"),
        (["beegfs: a(1): NodeConn (acquire stream): Connect failed on all available routes: s1"], "warning"),
        (["ceph: mds0 hung"], "warning"),
        (["nvme nvme0: I/O 8 (I/O Cmd) QID 5 timeout, aborting"], "warning"),
        (["DMAR: [DMA Read NO_PASID] Request device [3b:00.0] fault addr 0x0"], "warning"),
    ],
)
def test_the_worst_of_some_log_lines(lines, expected):
    assert worst(*lines) == expected


@pytest.mark.parametrize(
    ("mount", "state", "expected"),
    [
        ({"mount": "/dev/shm", "fstype": "tmpfs"}, "idle", "warning"),
        ({"mount": "/local"}, "busy", "warning"),
        ({"mount": "/local"}, "idle", "critical"),
        ({"mount": "/home", "fstype": "nfs4"}, "idle", "warning"),
        ({"mount": "/home/a/image", "source": "/dev/loop1"}, "idle", None),
        ({"mount": "/home/a/far", "fstype": "fuse.x", "mounted_by_user": True, "responding": False}, "idle", "info"),
    ],
)
def test_what_users_fill_or_mount_drains_no_node(node, findings, mount, state, expected):
    facts = node()
    full = {"fstype": "xfs", "size_bytes": 10**9, "used_bytes": 10**9, "available_bytes": 0, "responding": True}
    facts["mounts"].append(facts["mounts"][0] | full | mount)
    assert [severity for *_, severity in findings({"n1": facts}, scheduler={"state": state})] == [expected] * bool(
        expected
    )


def test_the_reason_of_an_unreachable_node_is_the_real_one():
    noise = "Warning: Permanently added 'n1' (ED25519) to the list of known hosts.\r\nAuthorised use only\r\n"
    result = {
        "unreachable": True,
        "msg": f"Failed to connect to the host via ssh: {noise}a@n1: Permission denied (publickey).",
    }
    assert make_record("n1", result, 1, {})["reason"].endswith("via ssh: a@n1: Permission denied (publickey).")
