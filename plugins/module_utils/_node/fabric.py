"""RDMA ports (InfiniBand, Omni-Path, RoCE) and physical Ethernet ports."""

from typing import Dict, List, Optional, Sequence

from .pci import leading_number
from .sysroot import Facts, Sysroot, Unreadable, numbered

_RDMA, _NET = "/sys/class/infiniband", "/sys/class/net"
_RDMA_ERRORS = (
    "symbol_error",
    "link_downed",
    "link_error_recovery",
    "local_link_integrity_errors",
    "excessive_buffer_overrun_errors",
    "port_rcv_errors",
    "port_rcv_remote_physical_errors",
    "port_xmit_discards",
)
_NET_ERRORS = ("rx_errors", "tx_errors", "rx_crc_errors", "rx_dropped", "tx_dropped")
_ARPHRD_ETHER, _SIOCETHTOOL, _ETHTOOL_GDRVINFO = 1, 0x8946, 3


def read_fabric(root: Sysroot) -> List[Facts]:
    if not (root.exists(_RDMA) or root.exists(_NET)):
        raise Unreadable(f"neither {_NET} nor {_RDMA} exists")
    rdma = [
        _rdma_port(root, device, port)
        for device in root.names(_RDMA)
        for port in numbered(root.names(f"{_RDMA}/{device}/ports"), "")
    ]
    return rdma + [_ethernet_port(root, name) for name in root.names(_NET) if _is_physical_ethernet(root, name)]


def _rdma_port(root: Sysroot, device: str, port: int) -> Facts:
    folder = f"{_RDMA}/{device}/ports/{port}"
    state, physical_state = (root.text(f"{folder}/{name}") for name in ("state", "phys_state"))
    return {
        "device": device,
        "port": port,
        "rdma": True,
        "link_layer": root.text(f"{folder}/link_layer"),
        "state": state and state.rpartition(" ")[2].lower(),
        "physical_state": physical_state and physical_state.partition(": ")[2],
        "rate_gbps": leading_number(root.text(f"{folder}/rate")),
        "mtu": None,
        "firmware": root.text(f"{_RDMA}/{device}/fw_ver"),
        "virtual_function": root.exists(f"{_RDMA}/{device}/device/physfn"),
        "errors": _counters(root, f"{folder}/counters", _RDMA_ERRORS),
    }


def _is_physical_ethernet(root: Sysroot, name: str) -> bool:
    return "/virtual/" not in root.link(f"{_NET}/{name}") and root.integer(f"{_NET}/{name}/type") == _ARPHRD_ETHER


def _ethernet_port(root: Sysroot, name: str) -> Facts:
    folder = f"{_NET}/{name}"
    megabits = root.integer(f"{folder}/speed") or 0
    return {
        "device": name,
        "port": None,
        "rdma": False,
        "link_layer": "Ethernet",
        "state": root.text(f"{folder}/operstate"),
        "physical_state": None,
        # An unknown speed is -1, which old kernels print unsigned.
        "rate_gbps": megabits / 1000 if 0 < megabits < 2**32 - 1 and megabits != 2**16 - 1 else None,
        "mtu": root.integer(f"{folder}/mtu"),
        "firmware": _ethernet_firmware(name) if root.is_live else None,
        "virtual_function": root.exists(f"{folder}/device/physfn"),
        "errors": _counters(root, f"{folder}/statistics", _NET_ERRORS),
    }


def _counters(root: Sysroot, folder: str, names: Sequence[str]) -> Dict[str, Optional[int]]:
    return {name: root.integer(f"{folder}/{name}") for name in names}


def _ethernet_firmware(name: str) -> Optional[str]:
    """What `ethtool -i` shows. It is not in sysfs, but any user may ask the driver."""
    import _socket  # The module socket takes longer to import than all of this takes to run.
    import array
    import fcntl
    import struct

    answer = array.array("B", struct.pack("I192x", _ETHTOOL_GDRVINFO))
    try:
        handle = _socket.socket()
        try:
            fcntl.ioctl(handle.fileno(), _SIOCETHTOOL, struct.pack("16sP16x", name.encode(), answer.buffer_info()[0]))
        finally:
            handle.close()
    except OSError:
        return None
    return answer.tobytes()[68:100].partition(b"\0")[0].decode(errors="replace").strip() or None
