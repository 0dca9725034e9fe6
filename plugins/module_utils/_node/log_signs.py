"""Which lines of the kernel's log are faults, and how severe each is.

The severities follow the kernel's guides to RAS and PCIe AER, and the actions in NVIDIA's Xid catalog:
https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html
"""

from typing import NamedTuple

CRITICAL = "critical"
WARNING = "warning"
INFO = "info"
HARMLESS = "harmless"  # It is counted, and is no fault of the node.
SEVERITIES = (CRITICAL, WARNING, INFO, HARMLESS)

# NVIDIA's cure for these is to reset the GPU, restart the machine or check its cables.
_FATAL_XIDS = "46|48|54|62|64|74|79|95|109|110|119|120|136|140|143|151|155|156|158|171|172"
# A program's own bug or its being killed causes these.
_APPLICATION_XIDS = "8|11|13|25|31|32|39|40|41|45|68|69|70|71|72|75|76|77"
_IGNORED_XIDS = "14|37|38|43|44|63|66|67|92|93|106|107|108|121|137|141|152|153|157|160|161"  # They need no action.
_XID = r"NVRM: Xid \([^)]*\): "
# Loop, floppy, optical and RAM devices raise errors on healthy machines.
_DISK = r"(?!loop|nbd|fd\d|sr\d|z?ram)"
_DRIVERS = r"\b(nvidia|nvidia-nvswitch|amdgpu|mlx[45]_core|hfi1|efa|cxi_\w+|nvme|megaraid_sas|mpt3sas|bnxt_en|ice|i40e)"

# A class, a severity, a text that the line must hold, and a pattern that it must match. In each class the first
# sign that fits decides. A healthy boot mentions EDAC, AER and errors, so no word is enough alone; but the text
# spares most logs every pattern. A user may name a process anything up to 15 letters, so a critical sign is longer.
SIGNS = (
    ("machine_check", CRITICAL, "[Hardware Error]", r"severity: (fatal|recoverable)|Fatal error|Uncorrected|--ascii"),
    # The third bit of a bank's status says that the error was not corrected.
    ("machine_check", CRITICAL, "Machine Check", r"Exception:? +[0-9a-f]+ Bank|Bank \d+: [abef][0-9a-f]{15}"),
    ("machine_check", CRITICAL, "Memory failure: 0x", ""),
    ("machine_check", CRITICAL, "Uncorrected hardware memory error", ""),
    ("machine_check", WARNING, "[Hardware Error]", ""),
    ("machine_check", WARNING, "Machine check events logged", ""),
    ("edac", CRITICAL, "EDAC ", r"EDAC.* MC\d+: (\d+ )?UE\b."),
    ("edac", WARNING, "EDAC ", r"MC\d+: (\d+ )?CE\b"),
    ("oom_kill", HARMLESS, "Memory cgroup out of memory: Killed process ", ""),
    ("oom_kill", WARNING, "Killed process ", r"process \d"),
    ("xid", CRITICAL, "Xid (", _XID + rf"({_FATAL_XIDS})\b"),
    ("xid", CRITICAL, "Xid (", _XID + r"((14[4-9]|150),.* Fatal |154,.* to 0x[1-9])"),
    ("xid", CRITICAL, "SXid (", r"SXid \([^)]*\): \d+, Fatal"),
    ("xid", INFO, "Xid (", _XID + rf"({_APPLICATION_XIDS}|{_IGNORED_XIDS})\b"),
    ("xid", WARNING, "Xid (", r"NVRM: Xid|SXid \("),
    ("gpu_lost", CRITICAL, "fallen off the bus", r"NVRM: "),
    ("nvlink", CRITICAL, "NVRM: knvlink", r"Failed to update Rx Detect Link mask|postRxDetLinkMask failed"),
    ("nvlink", WARNING, "NVRM: ", r"(?i)NVRM: (?!Xid).*nvlink.*(fail|error)"),
    ("nvidia", CRITICAL, "nvidia-uvm: ", r"[Gg]lobal fatal error"),
    ("nvidia", CRITICAL, "uvm encountered global fatal error", ""),
    ("nvidia", WARNING, "detected invalid context", r"nvidia.peermem"),
    ("nvidia", WARNING, "NVRM: ", r"NVRM: (?!Xid).*GSP.*(crash|[Hh]alt)"),
    ("amd_gpu", CRITICAL, "amdgpu", r"uncorrectable hardware error ?\(|device lost from bus|ASIC reset failed"),
    ("amd_gpu", CRITICAL, "amdgpu", r"(records|bad pages).* (exceeds?|reaches) threshold|GPU Recovery Failed"),
    ("amd_gpu", CRITICAL, "amdgpu", r"\b[1-9]\d* (new )?uncorrectable hardware errors|GPU reset\(\d+\) failed"),
    ("amd_gpu", WARNING, "amdgpu", r"\b[1-9]\d* (new )?correctable hardware errors|GPU reset begin"),
    # A job's own bug can hang a GPU, which a reset then cures.
    ("amd_gpu", WARNING, "amdgpu", r"ring \S+ timeout|MES .*failed to respond|SMU: I'm not done|unrecoverable state"),
    (
        "amd_gpu",
        WARNING,
        "amdgpu",
        r"qcm fence wait loop timeout|[Ff]ailed to evict|SMU.* no response|XGMI.*(fail|error)",
    ),
    ("amd_gpu", WARNING, "amdgpu", r"over temperature range|thermal throttling|poison is consumed"),
    ("amd_gpu", INFO, "amdgpu", r"page fault \("),
    ("iommu", CRITICAL, "AMD-Vi: Completion-Wait loop timed out", ""),
    ("iommu", WARNING, "DMAR: ", r"\[(DMA (Read|Write)|INTR-REMAP)|DRHD: handling fault|Invalidation Time-out"),
    ("iommu", WARNING, "AMD-Vi: ", r"Event logged"),
    ("iommu", WARNING, "IO_PAGE_FAULT", ""),
    ("iommu", WARNING, "arm-smmu", r"event 0x\w+ received|Unhandled context fault|CMD_SYNC timeout"),
    ("pcie_aer", CRITICAL, "PCIe Bus Error: severity=", r"severity=Uncorrect\w+ \(Fatal\)"),
    ("pcie_aer", CRITICAL, "AER: ", r"Uncorrect\w+ \(Fatal\) error|device recovery failed"),
    ("pcie_aer", WARNING, "PCIe Bus Error: severity=", ""),
    ("pcie_aer", WARNING, "AER: ", r"error (message )?received|aer_status: "),
    ("infiniband", CRITICAL, "device's health compromised", ""),
    ("infiniband", CRITICAL, "mlx", r"mlx[45]_core .*([Ff]atal error \d+ detected|Internal error detected)"),
    ("infiniband", CRITICAL, "timeout. Will cause a leak of a command resource", r"mlx5_core"),
    ("infiniband", CRITICAL, "mlx5", r"health recovery (flow aborted|failed)|PCI slot is unavailable|unrecoverable"),
    (
        "infiniband",
        WARNING,
        "mlx5",
        r"High Temperature|temp_warn|No done completion|TX timeout|synd 0x|ACCESS_REG.*failed",
    ),
    (
        "infiniband",
        WARNING,
        "hfi1",
        r"[Ll]ink down|8051.*(error|timeout)|Entering freeze|Freeze mode|[Hh]ardware error|QSFP.* too ",
    ),
    ("slingshot", WARNING, "cxi", r"cxi\w* .*([Ll]ink (is )?down|LINK_DOWN|degrade|uncor|[Ff]atal|C_EC_(CRIT|UNCOR))"),
    ("slingshot", WARNING, "sbl ", r"\bsbl .*(link (is )?down|failed|[Ff]ault)"),
    ("network", CRITICAL, "any completion for admin cmd", r"\befa "),
    ("network", WARNING, "efa ", r"\befa .*(Wait for completion|[Tt]imeout|keep.alive)"),
    ("beegfs", WARNING, "beegfs: ", r"Communication error|Connect failed|[Uu]nable to connect|[Tt]imed out|is offline"),
    ("beegfs", WARNING, "Mount sanity check failed", r"beegfs: "),
    ("ceph", CRITICAL, "ceph: ", r"\bceph: .*(block|black)listed"),
    (
        "ceph",
        WARNING,
        "ceph: ",
        r"mds\d+ (hung|caps stale|rejected|reconnect denied)|socket error|session lost|osd\d+ down",
    ),
    ("gpfs", CRITICAL, "GPFS Deadman Switch timer has expired", ""),
    ("gpfs", WARNING, "mmfs", r"Error=MMFS_|forced? unmount"),
    ("infiniband", WARNING, " Link DOWN", r"Port: \d+ Link DOWN"),
    ("infiniband", WARNING, "ib", r"\bib[\w.]{1,14}(:| \(\w+\):) ([Ll]ink ([Ii]s )?[Dd]own|transmit (timeout|queue))"),
    ("infiniband", WARNING, "Port module event[error]", ""),
    ("infiniband", WARNING, "insufficient power on the PCIe slot", ""),
    ("network", WARNING, "NETDEV WATCHDOG: ", r"WATCHDOG: (?!ib).*timed out"),
    ("network", WARNING, "Detected Hardware Unit Hang", ""),
    ("nfs", WARNING, " not responding", r"(nfs|lockd): server \S+ not responding"),
    ("nfs", WARNING, "Lock reclaim failed", ""),
    ("nfs", WARNING, "NFS: ", r"lost \d+ locks"),
    ("disk_io", WARNING, "error count since last fsck", rf"fs \({_DISK}"),
    # The server refused a user: no permission, no such file, no space or no quota.
    ("lustre", INFO, "LustreError: ", r"rc ?[=:]? ?-(1|2|13|17|28|122)\b"),
    ("lustre", INFO, "Lustre: ", r"Request sent has timed out for slow reply"),  # It is sent again.
    ("lustre", WARNING, "LustreError: ", r"Error: (?!(\d+:\d+:\S+ )?Skipped \d)"),
    ("lustre", WARNING, "LNetError: ", r"Error: (?!(\d+:\d+:\S+ )?Skipped \d)"),
    ("lustre", WARNING, "Lustre: ", r"was lost; in progress|was evicted by|Request sent has (timed out|failed)"),
    ("disk_io", WARNING, "transport error, dev ", ""),  # One path failed, and another may serve.
    (
        "disk_io",
        CRITICAL,
        " error, dev ",
        rf"error, dev {_DISK}\S+, sector(?!.*:\((DISCARD|WRITE_ZEROES|WRITE_SAME)\))",
    ),
    ("disk_io", CRITICAL, "Buffer I/O error on dev", rf"on dev(ice)? {_DISK}"),
    ("disk_io", CRITICAL, "Sense Key", r"Key ?: (Medium|Hardware) Error"),
    ("disk_io", CRITICAL, "md/raid", r"failing array|Cannot continue operation"),
    ("disk_io", WARNING, "Disk failure on ", ""),
    ("disk_io", WARNING, "multipath: ", r"Failing path"),
    ("disk_io", CRITICAL, "rejecting I/O to offline device", ""),
    ("disk_io", CRITICAL, "Aborting journal on device ", rf"on device {_DISK}"),
    ("disk_io", CRITICAL, "megaraid_sas", r"[Kk]illing adapter|FW in FAULT state.*kill"),
    ("disk_io", CRITICAL, "no available path - failing I/O", ""),
    (
        "disk_io",
        CRITICAL,
        "nvme",
        r"controller is down|Disabling device after reset|Removing after probe|not ready; abort",
    ),
    ("disk_io", CRITICAL, "-fs error (device ", rf"\(device {_DISK}"),
    (
        "disk_io",
        CRITICAL,
        "XFS (",
        r"XFS \((?!loop|nbd).*(metadata I/O error|Corruption|[Ss]hutting down|been shut down)",
    ),
    ("disk_io", WARNING, "nvme", r"timeout, (reset controller|aborting|disable controller)|no usable path"),
    ("hung_task", WARNING, "blocked for more than", r"than \d+ seconds"),
    ("lockup", CRITICAL, "hard LOCKUP on cpu", ""),
    ("lockup", WARNING, "soft lockup - CPU", ""),  # The CPU still takes interrupts, and mostly comes back.
    ("lockup", WARNING, "INFO: rcu_", r"detected (expedited )?stall"),
    ("read_only_remount", CRITICAL, "Remounting filesystem read-only", r"^(?!.*\((loop|nbd))"),
    ("read_only_remount", CRITICAL, "forced readonly", r"BTRFS(?!.*device (loop|nbd))"),
    ("oops", CRITICAL, " [#", r"(Oops|general protection fault|invalid opcode|Internal error).*: [0-9a-f]+ \[#\d+\]"),
    ("oops", CRITICAL, "BUG", r"BUG: (unable to handle|kernel NULL pointer|Bad page state)|kernel BUG at \S+:\d"),
    ("oops", CRITICAL, "LBUG", r"LustreError: .*\) LBUG"),
    ("driver_start", CRITICAL, "RmInitAdapter failed", ""),
    ("driver_start", CRITICAL, "The NVIDIA probe routine failed", ""),
    ("driver_start", CRITICAL, "Fatal error during GPU init", ""),
    ("driver_start", CRITICAL, "failed with error -", _DRIVERS + r"(: probe of | \S+ probe with driver )"),
    ("driver_start", WARNING, "NVRM: API mismatch", ""),  # A container's own library causes it too.
    ("driver_start", WARNING, "disagrees about version of symbol", ""),
    ("driver_start", WARNING, ": Unknown symbol ", ""),
    ("thermal", INFO, "cpu clock throttled", r"total events = \d\d?\)"),
    ("thermal", WARNING, "cpu clock throttled", ""),
)


class Recovery(NamedTuple):
    """A fault that a later line ends. The group of each pattern names the server or the port."""

    fault: str
    end: str
    until_seconds: float = float("inf")  # after boot


RECOVERIES = {
    "nfs": Recovery(r"server (\S+) not responding", r"server (\S+) OK"),
    "lustre": Recovery(r"Lustre: (\S+): Connection to .* was lost", r"Lustre: (\S+): Connection restored"),
    # A link goes down and up as its driver starts. Later on, that is a bad cable.
    "infiniband": Recovery(r"(\w+: (Port: \d+ )?)Link (?i:down)", r"(\w+: (Port: \d+ )?)Link (ACTIVE|[Uu]p)", 120),
}
# Older kernels say in the line before a kill that it was a job's own limit, and all do so for a job's NUMA binding.
OWN_LIMIT = r"Memory cgroup out of memory|constraint=CONSTRAINT_(MEMCG|CPUSET|MEMORY_POLICY)"
# These lines hold text that any user can choose, such as the name of a file, and so are no sign of anything.
USERS_TEXT = (
    r"\]: segfault at |\btraps: |audit(\(|: )|apparmor=|avc: |executable stack|process [`']|Core dump to |coredump: "
    r"|overlayfs: |SQUASHFS error|fuse: |\bIN=\S* OUT=|potentially unexpected fatal signal|unhandled (signal|exception)"
)
# The name of a job's program, inside a line that is a sign.
PROGRAM_NAME = r"(?<=name=).{0,15}?(?=, )|(?<=comm ).{0,15}?(?=: )"
PREVIOUS_BOOT = "Error records from previous boot"
