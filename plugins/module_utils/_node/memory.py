"""Memory, swap, huge pages and the counters of memory errors."""

from typing import List

from .sysroot import Facts, Sysroot, Unreadable, numbered

_HUGE_PAGES = "/sys/kernel/mm/hugepages"
_EDAC = "/sys/devices/system/edac/mc"


def read_memory(root: Sysroot) -> Facts:
    rows = [line.split() for line in root.need("/proc/meminfo").splitlines()]
    sizes = {row[0].rstrip(":"): int(row[1]) * 1024 for row in rows if row[2:] == ["kB"]}
    if "MemTotal" not in sizes:
        raise Unreadable("/proc/meminfo has no MemTotal")
    transparent = root.text("/sys/kernel/mm/transparent_hugepage/enabled") or ""
    return {
        "total_bytes": sizes["MemTotal"],
        "available_bytes": sizes.get("MemAvailable"),
        "swap_total_bytes": sizes.get("SwapTotal"),
        "swap_free_bytes": sizes.get("SwapFree"),
        "huge_pages": _huge_pages(root) or None,
        "transparent_huge_pages": transparent.partition("[")[2].partition("]")[0] or None,
        "edac": root.attempt("memory.edac", _edac),
    }


def _huge_pages(root: Sysroot) -> List[Facts]:
    return [
        {
            "size_bytes": kib * 1024,
            "total": root.integer(f"{_HUGE_PAGES}/hugepages-{kib}kB/nr_hugepages"),
            "free": root.integer(f"{_HUGE_PAGES}/hugepages-{kib}kB/free_hugepages"),
        }
        for kib in numbered([name[:-2] for name in root.names(_HUGE_PAGES)], "hugepages-")
    ]


def _edac(root: Sysroot) -> Facts:
    controllers = [
        {
            "controller": number,
            "corrected": int(root.need(f"{_EDAC}/mc{number}/ce_count")),
            "uncorrected": int(root.need(f"{_EDAC}/mc{number}/ue_count")),
        }
        for number in numbered(root.names(_EDAC), "mc")
    ]
    if not controllers:
        raise Unreadable("no EDAC driver is loaded")
    return {
        "corrected": sum(each["corrected"] for each in controllers),
        "uncorrected": sum(each["uncorrected"] for each in controllers),
        "controllers": controllers,
    }
