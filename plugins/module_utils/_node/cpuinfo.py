"""Reads the text of /proc/cpuinfo, which every architecture lays out in its own way."""

from collections import Counter
from typing import Dict, Hashable, List, Mapping, Optional

from .sysroot import Facts

CpuSets = List[List[int]]  # the CPUs of each core, or of each socket

# The vendor and the part numbers of each implementer, named as util-linux's lscpu names them.
_ARM_PARTS = {
    0x41: (
        "ARM",
        "c05=Cortex-A5 c07=Cortex-A7 c08=Cortex-A8 c09=Cortex-A9 c0d=Cortex-A17 c0e=Cortex-A17 c0f=Cortex-A15 "
        "d01=Cortex-A32 d02=Cortex-A34 d03=Cortex-A53 d04=Cortex-A35 d05=Cortex-A55 d06=Cortex-A65 d07=Cortex-A57 "
        "d08=Cortex-A72 d09=Cortex-A73 d0a=Cortex-A75 d0b=Cortex-A76 d0c=Neoverse-N1 d0d=Cortex-A77 "
        "d0e=Cortex-A76AE d40=Neoverse-V1 d41=Cortex-A78 d42=Cortex-A78AE d43=Cortex-A65AE d44=Cortex-X1 "
        "d46=Cortex-A510 d47=Cortex-A710 d48=Cortex-X2 d49=Neoverse-N2 d4a=Neoverse-E1 d4b=Cortex-A78C "
        "d4c=Cortex-X1C d4d=Cortex-A715 d4e=Cortex-X3 d4f=Neoverse-V2 d80=Cortex-A520 d81=Cortex-A720 "
        "d82=Cortex-X4 d83=Neoverse-V3AE d84=Neoverse-V3 d85=Cortex-X925 d87=Cortex-A725 d8e=Neoverse-N3",
    ),
    0x42: ("Broadcom", "516=ThunderX2"),
    0x43: ("Cavium", "0a0=ThunderX 0a1=ThunderX-88XX 0af=ThunderX2-99xx 0b0=OcteonTX2 0b8=ThunderX3-T110"),
    0x46: ("Fujitsu", "001=A64FX 003=MONAKA"),
    0x48: ("HiSilicon", "d01=TaiShan-v110 d02=TaiShan-v120"),
    0x4E: ("NVIDIA", "000=Denver 003=Denver-2 004=Carmel"),
    0x50: ("APM", "000=X-Gene"),
    0x51: ("Qualcomm", "c00=Falkor c01=Saphira 001=Oryon"),
    0x61: ("Apple", "022=Icestorm-M1 023=Firestorm-M1 032=Blizzard-M2 033=Avalanche-M2"),
    0x6D: ("Microsoft", "d49=Azure-Cobalt-100"),
    0x70: ("Phytium", ""),
    0xC0: ("Ampere", "ac3=Ampere-1 ac4=Ampere-1a"),
}
# What the other architectures are known by, in one of the keys isa, arch, vendor_id and type.
_ARCHITECTURE_SIGNS = {
    "rv64": "riscv64",
    "loongarch64": "loongarch64",
    "IA-64": "ia64",
    "S390": "s390x",
    "sun4": "sparc64",
}


class Cpuinfo:
    """`processors` has the fields of each CPU. `shared` has the first value of each key: some are given only once."""

    def __init__(self, text: str) -> None:
        self.processors: Dict[int, Dict[str, str]] = {}
        self.shared: Dict[str, str] = {}
        fields: Dict[str, str] = {}
        for line in text.splitlines():
            key, _, value = line.partition(":")
            key = key.strip().lower()
            value = value.strip()
            if key == "processor" and value.isdigit():
                fields = self.processors.setdefault(int(value), {})
            elif key.startswith("processor ") and key[10:].isdigit():  # s390 has "processor 0: version = ..."
                self.processors[int(key[10:])] = {}
            elif value == "online" and key[3:].isdigit():  # SPARC has "CPU0: online"
                self.processors[int(key[3:])] = {}
            elif value:
                fields[key] = value
                self.shared.setdefault(key, value)

    def model(self, cpu: int) -> Optional[str]:
        """The name of one CPU's model."""
        implementer = self._value(cpu, "cpu implementer")
        part = self._value(cpu, "cpu part")
        if implementer and part:
            return _arm_model(implementer, part)
        return self._value(cpu, "model name", "cpu model", "cpu", "uarch")

    def architecture(self) -> Optional[str]:
        """Infer what `uname -m` would say, for when the kernel cannot be asked."""
        if "cpu implementer" in self.shared:
            version = self.shared.get("cpu architecture", "8")[0]
            return f"armv{version}l" if version in "567" else "aarch64"
        if "flags" in self.shared:
            has_long_mode = "lm" in self.shared["flags"].split()
            return "x86_64" if has_long_mode else "i686"
        if "timebase" in self.shared:
            return _power_architecture(self.shared.get("cpu", ""))
        text = " ".join(self.shared.get(key, "") for key in ("isa", "arch", "vendor_id", "type"))
        for sign, name in _ARCHITECTURE_SIGNS.items():
            if sign in text:
                return name
        return None

    def cores(self) -> Optional[CpuSets]:
        """The CPUs of each core, where the text tells."""
        core_ids = {}
        for cpu, fields in self.processors.items():
            if "core id" not in fields:
                return None
            core_ids[cpu] = (fields.get("physical id"), fields["core id"])
        if not core_ids or self._socket_ids_repeat():
            return None
        return group_cpus(core_ids)

    def sockets(self) -> Optional[int]:
        """The number of sockets, where the text tells."""
        if self._socket_ids_repeat():
            return None
        return len(set(self._values_of_all("physical id"))) or None

    def describe(self, logical: int, cores: Optional[CpuSets], sockets: Optional[int]) -> Facts:
        """The facts that need only this text and the topology."""
        core_count = None
        threads_per_core = None
        if cores:
            core_count = len(cores)
            threads_per_core = max(map(len, cores))
        microcodes = set(self._values_of_all("microcode"))
        flags = _first_of(self.shared, "flags", "features", "cpucaps", "isa") or ""
        return {
            "logical": logical,
            "cores": core_count,
            "sockets": sockets,
            "threads_per_core": threads_per_core,
            "models": self._cores_by_model(cores),
            "vendor": self._vendor(),
            "architecture": self.architecture(),
            "microcode": ", ".join(sorted(microcodes)) or None,
            "flags": sorted(flags.replace(",", " ").split()) or None,
        }

    def _value(self, cpu: int, *keys: str) -> Optional[str]:
        return _first_of(self.processors.get(cpu, {}), *keys) or _first_of(self.shared, *keys)

    def _values_of_all(self, key: str) -> List[str]:
        return [fields[key] for fields in self.processors.values() if key in fields]

    def _socket_ids_repeat(self) -> bool:
        """Some machines give several sockets one id, which then has more CPUs than each says it has siblings."""
        cpus_by_socket = Counter(self._values_of_all("physical id"))
        for fields in self.processors.values():
            siblings = fields.get("siblings")
            if "physical id" in fields and siblings and cpus_by_socket[fields["physical id"]] > int(siblings):
                return True
        return False

    def _cores_by_model(self, cores: Optional[CpuSets]) -> Facts:
        """If the cores are not known, the models have None for their count."""
        counts: Dict[Optional[str], Optional[int]]
        if cores is None:
            counts = dict.fromkeys(map(self.model, self.processors))
        else:
            counts = dict(Counter(self.model(core[0]) for core in cores))
        return {model: count for model, count in counts.items() if model}

    def _vendor(self) -> Optional[str]:
        implementer = int(self.shared.get("cpu implementer", "0"), 16)
        if implementer in _ARM_PARTS:
            vendor, _ = _ARM_PARTS[implementer]
            return vendor
        return _first_of(self.shared, "vendor_id", "vendor")


def group_cpus(keys: Mapping[int, Hashable]) -> CpuSets:
    """Group the CPUs that have the same key."""
    groups: Dict[Hashable, List[int]] = {}
    for cpu, key in keys.items():
        groups.setdefault(key, []).append(cpu)
    return list(groups.values())


def _first_of(fields: Dict[str, str], *keys: str) -> Optional[str]:
    return next((fields[key] for key in keys if key in fields), None)


def _arm_model(implementer: str, part: str) -> str:
    vendor, parts = _ARM_PARTS.get(int(implementer, 16), (f"Implementer {implementer}", ""))
    _, _, from_name = parts.partition(f"{int(part, 16):03x}=")
    name, _, _ = from_name.partition(" ")
    return name or f"{vendor} part {part}"


def _power_architecture(model: str) -> str:
    if model.startswith(("POWER9", "POWER1", "Power1")):  # From POWER9 on, Linux is little-endian in practice.
        return "ppc64le"
    if "POWER" in model:
        return "ppc64"
    return "ppc"
