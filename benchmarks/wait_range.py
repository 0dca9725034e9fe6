"""How often the range of waits from one period of a log holds the logged wait of the next.

./run python -m benchmarks.wait_range LOG...
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.wait_range import wait_range

from tests.support.capacity import DAY, logged_demand


def trials(log: Path) -> Iterator[tuple[bool, float]]:
    """Yield for each pair of periods, of 30 to 180 days, whether the range held, and its high end over its low one."""
    with tempfile.TemporaryDirectory() as folder:
        demand = logged_demand(Path(folder), log)
    moments = demand.logged_start
    for length in (DAY * days for days in (30, 45, 60, 90, 120, 180)):
        for start in np.arange(np.percentile(moments, 0.5), moments.max() - 2 * length, length / 4):
            first, second = (demand.only((moments - start) // length == number) for number in (0, 1))
            low, high = wait_range(first, first.logged_wait)
            yield low <= np.percentile(second.logged_wait, 95) <= high, high / max(low, 1)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        held, widths = zip(*trials(Path(name)), strict=True)
        print(f"{Path(name).name}: {sum(held)} of {len(held)} held, median width {np.median(widths):.1f} times")
