"""Reads the text of /proc/cpuinfo, which every architecture lays out in its own way."""

from collections import Counter
from typing import Dict, Hashable, List, Optional

from .sysroot import Facts

# Part numbers by implementer, named as util-linux's lscpu names them.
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


class Cpuinfo:
    def __init__(self, text: str) -> None:
        self.processors: Dict[int, Dict[str, str]] = {}
        # The first value of each key. Some kernels give a value once, for all CPUs.
        self.shared: Dict[str, str] = {}
        current: Dict[str, str] = {}
        for line in text.splitlines():
            key, _, value = line.partition(":")
            key, value = key.strip().lower(), value.strip()
            if key == "processor" and value.isdigit():
                current = self.processors.setdefault(int(value), {})
            elif key.startswith("processor ") and key[10:].isdigit():  # s390
                self.processors[int(key[10:])] = {}
            elif value == "online" and key[3:].isdigit():  # SPARC
                self.processors[int(key[3:])] = {}
            elif value:
                current[key] = value
                self.shared.setdefault(key, value)

    def value(self, cpu: Optional[int], *keys: str) -> Optional[str]:
        own = self.processors.get(-1 if cpu is None else cpu, {})
        return next((source[key] for source in (own, self.shared) for key in keys if key in source), None)

    def model(self, cpu: int) -> Optional[str]:
        implementer, part = self.value(cpu, "cpu implementer"), self.value(cpu, "cpu part")
        if not (implementer and part):
            return self.value(cpu, "model name", "cpu model", "cpu", "uarch")
        vendor, parts = _ARM_PARTS.get(int(implementer, 16), (f"Implementer {implementer}", ""))
        name = parts.partition(f"{int(part, 16):03x}=")[2].partition(" ")[0]
        return name or f"{vendor} part {part}"

    def architecture(self) -> Optional[str]:
        """Inferred, for when the kernel cannot be asked."""
        shared = self.shared
        if "cpu implementer" in shared:
            version = shared.get("cpu architecture", "8")
            return f"armv{version[0]}l" if version[0] in "567" else "aarch64"
        if "flags" in shared:
            return "x86_64" if "lm" in shared["flags"].split() else "i686"
        if "timebase" in shared:
            cpu = shared.get("cpu", "")
            return "ppc64le" if cpu.startswith(("POWER9", "POWER1", "Power1")) else "ppc64" if "POWER" in cpu else "ppc"
        signs = {"rv64": "riscv64", "loongarch64": "loongarch64", "IA-64": "ia64", "S390": "s390x", "sun4": "sparc64"}
        text = " ".join(shared.get(key, "") for key in ("isa", "arch", "vendor_id", "type"))
        return next((name for sign, name in signs.items() if sign in text), None)

    def cores(self) -> Optional[List[List[int]]]:
        """The CPUs of each core, where the text tells."""
        if not self.processors or not all("core id" in fields for fields in self.processors.values()):
            return None
        if self._ids_repeat():
            return None
        return group({cpu: (fields.get("physical id"), fields["core id"]) for cpu, fields in self.processors.items()})

    def sockets(self) -> Optional[int]:
        if self._ids_repeat():
            return None
        return len({fields["physical id"] for fields in self.processors.values() if "physical id" in fields}) or None

    def _ids_repeat(self) -> bool:
        """Some machines give several sockets one id, which then has more CPUs than each says it has siblings."""
        cpus = [fields for fields in self.processors.values() if "physical id" in fields]
        counts = Counter(fields["physical id"] for fields in cpus)
        return any(counts[fields["physical id"]] > int(fields.get("siblings", len(cpus))) for fields in cpus)

    def describe(self, logical: int, cores: Optional[List[List[int]]], sockets: Optional[int]) -> Facts:
        """The facts that need only this text and the topology."""
        models = Counter(self.model(core[0]) for core in cores or [])
        if cores is None:
            counts: Facts = {name: None for name in map(self.model, self.processors) if name}
        else:
            counts = {name: count for name, count in models.items() if name}
        implementer = _ARM_PARTS.get(int(self.shared.get("cpu implementer", "0"), 16))
        microcodes = {fields["microcode"] for fields in self.processors.values() if "microcode" in fields}
        flags = self.value(None, "flags", "features", "cpucaps", "isa") or ""
        return {
            "logical": logical,
            "cores": len(cores) if cores else None,
            "sockets": sockets,
            "threads_per_core": max(map(len, cores)) if cores else None,
            "models": counts,
            "vendor": implementer[0] if implementer else self.value(None, "vendor_id", "vendor"),
            "architecture": self.architecture(),
            "microcode": ", ".join(sorted(microcodes)) or None,
            "flags": sorted(flags.replace(",", " ").split()) or None,
        }


def group(keys: Dict[int, Hashable]) -> List[List[int]]:
    """The CPUs that share each key."""
    groups: Dict[Hashable, List[int]] = {}
    for cpu, key in keys.items():
        groups.setdefault(key, []).append(cpu)
    return list(groups.values())
