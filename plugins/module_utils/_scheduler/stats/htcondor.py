"""Samples of an HTCondor daemon, from its ad."""

import re
import time
from typing import Dict, List, Optional, Sequence, Tuple

from ..classads import Ad, parse_ads, quoted
from ..errors import SchedulerError
from ..shell import Shell
from .sample import Counter, Sample, counter

# In the order in which a host's main daemon is chosen.
DAEMONS = ("schedd", "startd", "collector", "negotiator", "master")
_AD_TYPES = {
    "scheduler": "schedd",
    "machine": "startd",
    "slot": "startd",
    "startd": "startd",
    "collector": "collector",
    "negotiator": "negotiator",
    "daemonmaster": "master",
}
# Sliding windows; sums of other probes, or handlers that only wrap them; and a count of hits posing as a time.
_NOT_PROBES = re.compile(r"Recent.*|DC(Socket|Pipe).*|DCTimer|DCSignal|SCGetAutoCluster_cchit")
_DEFAULT_QUANTUM = 240
_NAMES_LISTED = 10
SAVE_COMMAND = "condor_status -schedd -statistics ALL:2 -long"
_COLLECTOR_CURE = "Check that the collector is running and reachable, and pool or COLLECTOR_HOST."


def default_interval(shell: Shell) -> float:
    """The seconds after which the daemons have new statistics."""
    value = _setting(shell, "STATISTICS_WINDOW_QUANTUM")
    if value.isdigit():
        return int(value)
    return _DEFAULT_QUANTUM


def take_sample(
    shell: Shell,
    daemon: "Optional[str]",
    pool: "Optional[str]",
    name: "Optional[str]",
    attrs: "Sequence[str]",
    direct: bool,
) -> Sample:
    """Ask a running daemon for its ad, or with `direct` false ask the collector for it."""
    daemon = daemon or _default_daemon(shell, pool)
    status = ["condor_status"]
    if daemon != "startd":  # With no type, every version lists slots, and only those can be had from a startd directly.
        status.append(f"-{daemon}")
    if pool:
        status += ["-pool", pool]
    found, notes = _locate(shell, status, daemon, name, local=not pool)

    query = [*status, "-statistics", "ALL:2", "-long"]
    if direct and daemon != "master":  # The master answers no query.
        cure = (
            f"The {daemon} on {found.get('Machine')} is down, stuck or unreachable: see its log. "
            "If only the collector may be asked, set direct to false."
        )
        ads = parse_ads(shell.text([*query, "-direct", found.get("MyAddress")], cure))
        clock = time.monotonic()
    else:
        ads = parse_ads(shell.text([*query, "-constraint", f"Name == {quoted(found.get('Name'))}"], _COLLECTOR_CURE))
        clock = None
    if not ads:
        raise SchedulerError(f"The {daemon} {found.get('Name')} sent no ad. It may be restarting: try again.")
    sample = from_ads(ads, attrs)
    return {**sample, "clock": clock, "notes": notes + sample["notes"]}


def _setting(shell: Shell, name: str) -> str:
    return shell.text(["condor_config_val", name], "Check HTCondor's configuration, or set CONDOR_CONFIG.").strip()


def _default_daemon(shell: Shell, pool: "Optional[str]") -> str:
    if pool:
        return "collector"
    listed = re.findall(r"\w+", _setting(shell, "DAEMON_LIST").lower())
    for daemon in DAEMONS:
        if daemon in listed:
            return daemon
    return "master"


def _locate(
    shell: Shell, status: "List[str]", daemon: str, name: "Optional[str]", local: bool
) -> "Tuple[Ad, List[str]]":
    """Ask the collector where the daemon is. Returns its short ad, and notes on how it was chosen."""
    ads, notes = [], []
    if name:
        ads = _matching(shell, status, f"Name == {quoted(name)}")
        ads = ads or _matching(shell, status, f"Machine == {quoted(name)}")
    elif local:
        ads = _matching(shell, status, f"Machine == {quoted(_setting(shell, 'FULL_HOSTNAME'))}")
    if not ads:
        ads = _matching(shell, status, "true")
        if not ads:
            raise SchedulerError(f"The collector knows no {daemon}. Check that one is running: see the MasterLog.")
        if name:
            raise SchedulerError(f"The collector knows no {daemon} named {name}. Set name to one of: {_names(ads)}.")
        if local and daemon in ("schedd", "startd", "master"):
            notes.append(f"The collector knows no {daemon} on this host, so this is {ads[0].get('Name')}.")
    if len(ads) > 1:
        notes.append(f"{len(ads)} ads match, and the first is used. Set name to one of: {_names(ads)}.")
    return ads[0], notes


def _matching(shell: Shell, status: "List[str]", constraint: str) -> "List[Ad]":
    """One ad for each daemon that meets the constraint, in the order of their names."""
    command = [*status, "-long", "-attributes", "Name,Machine,MyAddress", "-constraint", constraint]
    ads = parse_ads(shell.text(command, _COLLECTOR_CURE))
    ad_at_address: "Dict[str, Ad]" = {}
    for ad in sorted(ads, key=lambda ad: str(ad.get("Name"))):
        ad_at_address.setdefault(ad.get("MyAddress"), ad)  # The slots of one startd share its address.
    return list(ad_at_address.values())


def _names(ads: "List[Ad]") -> str:
    names = ", ".join(str(ad.get("Name")) for ad in ads[:_NAMES_LISTED])
    if len(ads) > _NAMES_LISTED:
        names += " and others"
    return names


def from_ads(ads: "List[Ad]", attrs: "Sequence[str]") -> Sample:
    """Make a sample of the first ad, with these extra attributes."""
    ad = ads[0]
    daemon = _AD_TYPES.get(str(ad.get("MyType")).lower())
    # The collector's MyCurrentTime stands still.
    sampled_at = max(ad.number("MyCurrentTime") or 0, ad.number("StatsLastUpdateTime") or 0)
    if not daemon or not sampled_at:
        raise SchedulerError(f"not the whole ad of a daemon. Save it with: {SAVE_COMMAND}")
    name = str(ad.get("Name"))
    if daemon == "startd":  # Its ads are named for their slots.
        name = str(ad.get("Machine"))
    return {
        "scheduler": "htcondor",
        "daemon": daemon,
        "name": name,
        "time": sampled_at,
        "clock": None,
        "started": _started(ad, sampled_at),
        "tables": {"probes": _probes(ad)},
        "loop": {
            "commands": ad.number("DCCommands"),
            "cycles": ad.number("DCPumpCycleCount"),
            "seconds": ad.number("DCPumpCycleSum"),
            "waiting_seconds": ad.number("DCSelectWaittime"),
        },
        "attrs": {attr: ad.get(attr) for attr in attrs},
        "gauges": _gauges(ad),
        "notes": _notes(ads, daemon, name, attrs),
    }


def _notes(ads: "List[Ad]", daemon: str, name: str, attrs: "Sequence[str]") -> "List[str]":
    notes = []
    if len({ad.get("MyAddress") for ad in ads}) > 1:
        notes.append(f"There are ads of several daemons, and the first, {name}, is used.")
    if ads[0].number("DCPumpCycleSum") is None:
        cure = f"Set {daemon.upper()}.STATISTICS_TO_PUBLISH = ALL:2 and run condor_reconfig"
        if daemon != "master":
            cure += ", or query the daemon directly"
        notes.append(f"The ad of the {daemon} has no runtime statistics. {cure}.")
    for attr in attrs:
        if ads[0].get(attr) is None:
            notes.append(f"The {daemon} has no attribute {attr}: check attrs.")
    return notes


def _started(ad: Ad, sampled_at: float) -> "Optional[float]":
    """Daemons differ in which of these attributes they publish."""
    if ad.number("DaemonStartTime"):
        return ad.number("DaemonStartTime")
    lifetime = ad.number("StatsLifetime")
    if lifetime is not None:
        return sampled_at - lifetime
    monitored_at = ad.number("MonitorSelfTime")
    age = ad.number("MonitorSelfAge")
    if monitored_at and age is not None:
        return monitored_at - age
    return None


def _probes(ad: Ad) -> "Dict[str, Counter]":
    """A probe X has its count in the attribute X, and its time in XRuntime."""
    probes = {}
    for attribute in ad.names:
        if not attribute.endswith("Runtime") or ad.number(attribute) is None:
            continue
        name = attribute[: -len("Runtime")]
        if name and not _NOT_PROBES.fullmatch(name):
            probes[re.sub("^DC", "", name)] = counter(
                ad.number(name),
                ad.number(attribute),
                minimum=ad.number(f"{attribute}Min"),
                maximum=ad.number(f"{attribute}Max"),
                deviation=ad.number(f"{attribute}Std"),
            )
    return probes


def _gauges(ad: Ad) -> "Dict[str, Optional[float]]":
    return {
        "memory_bytes": _scaled(ad.number("MonitorSelfImageSize"), 1024),
        "rss_bytes": _scaled(ad.number("MonitorSelfResidentSetSize"), 1024),
        "cpu_user_seconds": ad.number("MonitorSelfUserCpuTime"),
        "cpu_system_seconds": ad.number("MonitorSelfSysCpuTime"),
        "cpu_usage": _scaled(ad.number("MonitorSelfCPUUsage"), 0.01),
        "recent_duty_cycle": ad.number("RecentDaemonCoreDutyCycle"),
        "recent_ops_per_second": _recent_rate(ad),
    }


def _scaled(value: "Optional[float]", factor: float) -> "Optional[float]":
    if value is None:
        return None
    return value * factor


def _recent_rate(ad: Ad) -> "Optional[float]":
    """The commands a second over the shortest window that the daemon publishes."""
    rates = (ad.number(f"DCCommandsPerSecond_{window}") for window in ("4m", "20m", "4h"))
    return next((rate for rate in rates if rate is not None), None)
