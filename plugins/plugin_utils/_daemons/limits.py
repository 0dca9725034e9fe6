"""The thresholds past which the task fails."""

from typing import Any

from .._common.errors import InsightError
from .watch import Watch

# The option, the figure that it bounds, and the figure in words.
_LIMITS = (("max_duty_cycle", "duty_cycle", "duty cycle"), ("max_rpc_load", "rpc_load", "RPC load"))


def check_limits(options: dict[str, Any]) -> None:
    if not 0 <= (options["max_duty_cycle"] or 0) < 1:
        raise InsightError("max_duty_cycle is a share below 1, which no duty cycle could exceed. For 95%, write 0.95.")


def breaches(watches: list[Watch], options: dict[str, Any]) -> list[str]:
    return [
        f"The {words} of {watch.label} reached {peak:.3g}, above {option} ({options[option]:g})."
        for watch in watches
        for option, figure, words in _LIMITS
        if options[option] is not None and (peak := watch.peak(figure)) is not None and peak > options[option]
    ]


def unchecked(watches: list[Watch], options: dict[str, Any]) -> list[str]:
    """A threshold that nothing was measured for must not pass in silence."""
    given = [(option, figure) for option, figure, _ in _LIMITS if options[option] is not None]
    return [
        f"{' and '.join(option for option, _ in given)} could not be checked for {watch.label}, which gave no such "
        "figure. max_duty_cycle is for HTCondor, and max_rpc_load for Slurm."
        for watch in watches
        if given and watch.latest and all(watch.peak(figure) is None for _, figure in given)
    ]
