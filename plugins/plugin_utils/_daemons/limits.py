"""The thresholds past which the task fails."""

from dataclasses import dataclass
from typing import Any

from .._common.errors import InsightError
from .watch import Watch


@dataclass(frozen=True)
class _Limit:
    option: str
    figure: str
    figure_in_words: str


_LIMITS = (_Limit("max_duty_cycle", "duty_cycle", "duty cycle"), _Limit("max_rpc_load", "rpc_load", "RPC load"))


def check_limits(options: dict[str, Any]) -> None:
    """Refuse a threshold that could never be passed."""
    if not 0 <= (options["max_duty_cycle"] or 0) < 1:
        raise InsightError("max_duty_cycle is a share below 1, which no duty cycle could exceed. For 95%, write 0.95.")


def breaches(watches: list[Watch], options: dict[str, Any]) -> list[str]:
    """Say which daemons passed a threshold in any round."""
    messages = []
    for watch in watches:
        for limit in _limits_given(options):
            peak = watch.peak(limit.figure)
            threshold = options[limit.option]
            if peak is not None and peak > threshold:
                messages.append(
                    f"The {limit.figure_in_words} of {watch.label} reached {peak:.3g}, "
                    f"above {limit.option} ({threshold:g})."
                )
    return messages


def unchecked(watches: list[Watch], options: dict[str, Any]) -> list[str]:
    """Say which daemons gave no figure for any threshold, since they must not pass in silence."""
    limits = _limits_given(options)
    names = " and ".join(limit.option for limit in limits)
    messages = []
    for watch in watches:
        if limits and watch.latest and all(watch.peak(limit.figure) is None for limit in limits):
            messages.append(
                f"{names} could not be checked for {watch.label}, which gave no such figure. "
                "max_duty_cycle is for HTCondor, and max_rpc_load for Slurm."
            )
    return messages


def _limits_given(options: dict[str, Any]) -> list[_Limit]:
    return [limit for limit in _LIMITS if options[limit.option] is not None]
