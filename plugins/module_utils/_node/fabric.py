"""RDMA ports (InfiniBand, Omni-Path, RoCE) and physical Ethernet ports."""

import array
import fcntl
import re
import socket
import struct
from typing import Dict, List, Optional, Sequence

from .sysroot import Facts, Sysroot, Unreadable, leading_number, numbered

_RDMA = "/sys/class/infiniband"
_NET = "/sys/class/net"
_BONDS = "/proc/net/bonding"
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
_ROCE_ERRORS = ("local_ack_timeout_err", "out_of_sequence", "packet_seq_err", "req_transport_retries_exceeded")
_MOST_KEYS = 16  # The table has 128 places, and fills from its start.
_NET_ERRORS = ("rx_errors", "tx_errors", "rx_crc_errors", "rx_dropped", "tx_dropped")

# From the kernel's headers if.h, if_arp.h, sockios.h and ethtool.h.
_ARPHRD_ETHER = 1
_ARPHRD_INFINIBAND = 32
_IFF_UP = 1
_SIOCETHTOOL = 0x8946
_ETHTOOL_GDRVINFO = 3
_DRVINFO_LAYOUT = "I192x"  # the command, and room for the answer
_DRVINFO_FIRMWARE = slice(68, 100)
_IFREQ_LAYOUT = "16sP16x"  # the interface's name, and the address of the drvinfo


def read_fabric(root: Sysroot) -> List[Facts]:
    """Read the subset fabric."""
    if not (root.exists(_RDMA) or root.exists(_NET)):
        raise Unreadable(f"neither {_NET} nor {_RDMA} exists")
    ports = []
    for device in root.names(_RDMA):
        for port in numbered(root.names(f"{_RDMA}/{device}/ports"), ""):
            ports.append(_rdma_port(root, device, port))
    for name in root.names(_NET):
        if _is_physical_ethernet(root, name):
            ports.append(_ethernet_port(root, name))
    return ports


def read_ipoib(root: Sysroot) -> Optional[List[Facts]]:
    """List the interfaces that carry IP over InfiniBand."""
    if not root.exists(_NET):
        return None
    interfaces = []
    for name in root.names(_NET):
        folder = f"{_NET}/{name}"
        if root.integer(f"{folder}/type") == _ARPHRD_INFINIBAND:
            flags = root.text(f"{folder}/flags")
            interfaces.append(
                {
                    "device": name,
                    "state": root.text(f"{folder}/operstate"),
                    "enabled": bool(int(flags, 16) & _IFF_UP) if flags else None,
                    "mode": root.text(f"{folder}/mode"),
                    "mtu": root.integer(f"{folder}/mtu"),
                }
            )
    return interfaces


def read_bonds(root: Sysroot) -> Optional[List[Facts]]:
    """List the bonded interfaces, each with those of its ports that are down."""
    bonds = []
    for name in root.names(_BONDS):
        states = re.findall(r"Slave Interface: (\S+)\nMII Status: (\w+)", root.text(f"{_BONDS}/{name}") or "")
        bonds.append({"device": name, "down": [port for port, state in states if state != "up"]})
    return bonds or None


def _rdma_port(root: Sysroot, device: str, port: int) -> Facts:
    folder = f"{_RDMA}/{device}/ports/{port}"
    state = root.text(f"{folder}/state")  # such as "4: ACTIVE"
    physical_state = root.text(f"{folder}/phys_state")  # such as "5: LinkUp"
    rate = root.text(f"{folder}/rate")  # such as "200 Gb/sec (4X HDR)"
    link_layer = root.text(f"{folder}/link_layer")
    errors = _counters(root, f"{folder}/counters", _RDMA_ERRORS)
    keys = []
    if link_layer == "Ethernet":
        errors.update(_counters(root, f"{folder}/hw_counters", _ROCE_ERRORS))
    elif root.exists(f"{folder}/pkeys"):
        keys = [root.text(f"{folder}/pkeys/{index}") for index in range(_MOST_KEYS)]
    return {
        "device": device,
        "port": port,
        "rdma": True,
        "link_layer": link_layer,
        "partition_keys": sorted({key for key in keys if key and int(key, 16) & 0x7FFF}),
        "state": state and state.rpartition(" ")[2].lower(),
        "physical_state": physical_state and physical_state.partition(": ")[2],
        "rate_gbps": leading_number(rate),
        "lanes": _lanes(rate or ""),
        "mtu": None,
        "firmware": root.text(f"{_RDMA}/{device}/fw_ver"),
        "virtual_function": root.exists(f"{_RDMA}/{device}/device/physfn"),
        "errors": errors,
    }


def _lanes(rate: str) -> Optional[int]:
    lanes = rate.partition("(")[2].partition("X")[0]
    return int(lanes) if lanes.isdigit() else None


def _is_physical_ethernet(root: Sysroot, name: str) -> bool:
    """A port on USB leads to the node's own BMC."""
    return (
        not re.search(r"/virtual/|/usb\d", root.link(f"{_NET}/{name}"))
        and root.integer(f"{_NET}/{name}/type") == _ARPHRD_ETHER
    )


def _ethernet_port(root: Sysroot, name: str) -> Facts:
    folder = f"{_NET}/{name}"
    return {
        "device": name,
        "port": None,
        "rdma": False,
        "link_layer": "Ethernet",
        "state": root.text(f"{folder}/operstate"),
        "physical_state": None,
        "rate_gbps": _gigabits(root.integer(f"{folder}/speed")),
        "lanes": None,
        "mtu": root.integer(f"{folder}/mtu"),
        "firmware": _ethernet_firmware(name) if root.is_live else None,
        "virtual_function": root.exists(f"{folder}/device/physfn"),
        "errors": _counters(root, f"{folder}/statistics", _NET_ERRORS),
    }


def _gigabits(megabits: Optional[int]) -> Optional[float]:
    # An unknown speed is -1, which old kernels print unsigned, in 16 or 32 bits.
    if megabits is None or megabits <= 0 or megabits == 2**16 - 1 or megabits >= 2**32 - 1:
        return None
    return megabits / 1000


def _counters(root: Sysroot, folder: str, names: Sequence[str]) -> Dict[str, Optional[int]]:
    return {name: root.integer(f"{folder}/{name}") for name in names}


def _ethernet_firmware(name: str) -> Optional[str]:
    """What `ethtool -i` shows. It is not in sysfs, but any user may ask the driver."""
    drvinfo = array.array("B", struct.pack(_DRVINFO_LAYOUT, _ETHTOOL_GDRVINFO))
    address, _ = drvinfo.buffer_info()
    try:
        with socket.socket() as handle:
            fcntl.ioctl(handle.fileno(), _SIOCETHTOOL, struct.pack(_IFREQ_LAYOUT, name.encode(), address))
    except OSError:
        return None
    version, _, _ = drvinfo.tobytes()[_DRVINFO_FIRMWARE].partition(b"\0")
    return version.decode(errors="replace").strip() or None
