"""How CPUs and GPUs compare. docs/prices.md gives the sources."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

SMT_GAIN = 1.17  # what a core does with two threads over what it does with one: the median in HEPScore23's table
_FAST_FP64_TFLOPS = 2.5  # A GPU under this was not bought for double precision.
_MIG_SLICES = 7
_GPU_BRANDS = re.compile(r"nvidia|tesla|geforce|quadro|amd|instinct|gpu|[_\-:()\[\]]")


@cache
def table(name: str) -> list[dict[str, str]]:
    """Read the rows of one of the bundled tables."""
    with (Path(__file__).parent / "data" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cpu_key(name: str) -> str | None:
    """Return the model in a CPU's name, such as "xeon 6148", however much else the name holds."""
    text = re.sub(r"\(r\)|\(tm\)|[_\-]", " ", name.lower())
    old_xeon = re.search(r"\b(e[357]) *(\d{4}[a-uw-z]?) *(v\d)?", text)
    if old_xeon:
        return " ".join(filter(None, old_xeon.groups()))
    arm = re.search(r"neoverse *([nv]\d)", text.replace("grace", "neoverse v2").replace("altra", "neoverse n1"))
    if arm:
        return f"neoverse {arm[1]}"
    # A P marks the same chip for one socket, and a C one made for a cloud.
    epyc = re.search(r"(?:epyc|amd) *(\d[0-9a-z]\d[0-9][a-oq-z]?)", text)
    if epyc:
        return f"epyc {epyc[1]}"
    xeon = re.search(r"(?:xeon|intel|gold|platinum|silver|bronze)\D*(\d{4}(?:[abd-z]\b)?)", text)
    if xeon:
        return f"xeon {xeon[1]}"
    return None


@cache
def _cpu_scores() -> dict[str | None, float]:
    return {row["model"]: float(row["core_score"]) for row in table("cpus.csv")}


def core_score(cpu_name: str) -> float | None:
    """Return HEPScore23 for one physical core of that CPU with one thread, or None if it is not known."""
    return _cpu_scores().get(cpu_key(cpu_name))


class Gpu(NamedTuple):
    """What one GPU offers, or what work needs of one."""

    memory_gb: float
    fp16_tflops: float
    fp64_tflops: float

    def can_replace(self, other: "Gpu") -> bool:
        """Say whether it is no weaker in anything that work on the other could rely on."""
        has_fp64 = other.fp64_tflops < _FAST_FP64_TFLOPS or self.fp64_tflops >= other.fp64_tflops
        return self.memory_gb >= other.memory_gb and self.fp16_tflops >= other.fp16_tflops and has_fp64


@cache
def gpu_named(name: str) -> Gpu | None:
    """Find the GPU in a name such as nvidia_a100-sxm4-80gb or a PCI id. Of several, take the best of each figure."""
    text = _GPU_BRANDS.sub(" ", name.lower())
    found = []
    for row in table("gpus.csv"):
        # LSF leaves out the blanks, as in NVIDIAA10080GBPCIe.
        spelled = re.search(rf"(?<![a-z0-9.])(?:{row['spellings']})(?:(?![0-9.])|(?=[1-9]\dgb))", text)
        if spelled or set(row["pci_ids"].split()) & set(name.lower().split()):
            found.append(Gpu(*(float(row[field]) for field in Gpu._fields)))
    if not found:
        return None
    gpu = Gpu(*map(max, zip(*found, strict=True)))
    mig = re.search(r"([1-7])g\.(\d+)gb", text)
    if mig:  # A slice's memory shows that of its GPU.
        whole_gb = int(mig[2]) * (_MIG_SLICES // int(mig[1]))
        return gpu._replace(memory_gb=min(max(gpu.memory_gb, whole_gb), 2 * gpu.memory_gb))
    # Some models come with more memory too.
    size = re.search(r"(?<!\d)(\d{2,3}) ?g|(\d\d)gb|(?<=[a-z]100) (32|80|94)\b", text)
    if size:
        stated = int("".join(size.groups("")))
        if gpu.memory_gb < stated <= 2 * gpu.memory_gb:
            return gpu._replace(memory_gb=stated)
    return gpu
