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
SAVE_COMMAND = "condor_status -schedd -statistics ALL:2 -long"
_COLLECTOR_CURE = "Check that the collector is running and reachable, and pool or COLLECTOR_HOST."


def default_interval(shell: Shell) -> float:
    value = _setting(shell, "STATISTICS_WINDOW_QUANTUM")
    return int(value) if value.isdigit() else 240


def take(
    shell: Shell,
    daemon: "Optional[str]",
    pool: "Optional[str]",
    name: "Optional[str]",
    attrs: "Sequence[str]",
    direct: bool,
) -> Sample:
    daemon = daemon or ("collector" if pool else _local_daemon(shell))
    # With no type, every version lists slots, and only those can be had from a startd directly.
    status = ["condor_status", *([] if daemon == "startd" else [f"-{daemon}"]), *(["-pool", pool] if pool else [])]
    found, notes = _locate(shell, status, daemon, name, local=not pool)
    query = [*status, "-statistics", "ALL:2", "-long"]
    direct = direct and daemon != "master"  # The master answers no query.
    if direct:
        cure = (
            f"The {daemon} on {found.get('Machine')} is down, stuck or unreachable: see its log. "
            "If only the collector may be asked, set direct to false."
        )
        ads = parse_ads(shell.text([*query, "-direct", found.get("MyAddress")], cure))
    else:
        ads = parse_ads(shell.text([*query, "-constraint", f"Name == {quoted(found.get('Name'))}"], _COLLECTOR_CURE))
    clock = time.monotonic() if direct else None
    if not ads:
        raise SchedulerError(f"The {daemon} {found.get('Name')} sent no ad. It may be restarting: try again.")
    sample = from_ads(ads, attrs)
    return {**sample, "clock": clock, "notes": notes + sample["notes"]}


def _setting(shell: Shell, name: str) -> str:
    return shell.text(["condor_config_val", name], "Check HTCondor's configuration, or set CONDOR_CONFIG.").strip()


def _local_daemon(shell: Shell) -> str:
    listed = re.findall(r"\w+", _setting(shell, "DAEMON_LIST").lower())
    return next((daemon for daemon in DAEMONS if daemon in listed), "master")


def _locate(
    shell: Shell, status: "List[str]", daemon: str, name: "Optional[str]", local: bool
) -> "Tuple[Ad, List[str]]":
    def matching(constraint: str) -> "List[Ad]":
        command = [*status, "-long", "-attributes", "Name,Machine,MyAddress", "-constraint", constraint]
        ads = sorted(parse_ads(shell.text(command, _COLLECTOR_CURE)), key=lambda ad: str(ad.get("Name")))
        # The slots of one startd share its address.
        return list({ad.get("MyAddress"): ad for ad in reversed(ads)}.values())[::-1]

    ads, notes = [], []
    if name:
        ads = matching(f"Name == {quoted(name)}") or matching(f"Machine == {quoted(name)}")
    elif local:
        ads = matching(f"Machine == {quoted(_setting(shell, 'FULL_HOSTNAME'))}")
    if not ads:
        ads = matching("true")
        if not ads:
            raise SchedulerError(f"The collector knows no {daemon}. Check that one is running: see the MasterLog.")
        if name:
            raise SchedulerError(f"The collector knows no {daemon} named {name}. Set name to one of: {_names(ads)}.")
        if local and daemon in ("schedd", "startd", "master"):
            notes.append(f"The collector knows no {daemon} on this host, so this is {ads[0].get('Name')}.")
    if len(ads) > 1:
        notes.append(f"{len(ads)} ads match, and the first is used. Set name to one of: {_names(ads)}.")
    return ads[0], notes


def _names(ads: "List[Ad]") -> str:
    return ", ".join(str(ad.get("Name")) for ad in ads[:10]) + (" and others" if len(ads) > 10 else "")


def from_ads(ads: "List[Ad]", attrs: "Sequence[str]") -> Sample:
    ad = ads[0]
    daemon = _AD_TYPES.get(str(ad.get("MyType")).lower())
    # The collector's MyCurrentTime stands still.
    moment = max(ad.number("MyCurrentTime") or 0, ad.number("StatsLastUpdateTime") or 0)
    if not daemon or not moment:
        raise SchedulerError(f"not the whole ad of a daemon. Save it with: {SAVE_COMMAND}")
    name = str(ad.get("Machine" if daemon == "startd" else "Name"))
    notes = []
    if len({other.get("MyAddress") for other in ads}) > 1:
        notes.append(f"There are ads of several daemons, and the first, {name}, is used.")
    if ad.number("DCPumpCycleSum") is None:
        notes.append(
            f"The ad of the {daemon} has no runtime statistics. Set {daemon.upper()}.STATISTICS_TO_PUBLISH = ALL:2 "
            f"and run condor_reconfig{'' if daemon == 'master' else ', or query the daemon directly'}."
        )
    notes += [f"The {daemon} has no attribute {attr}: check attrs." for attr in attrs if ad.get(attr) is None]
    loop = {"commands": "DCCommands", "cycles": "DCPumpCycleCount", "seconds": "DCPumpCycleSum"}
    return {
        "scheduler": "htcondor",
        "daemon": daemon,
        "name": name,
        "time": moment,
        "clock": None,
        "started": _started(ad, moment),
        "tables": {"probes": _probes(ad)},
        "loop": {key: ad.number(attr) for key, attr in {**loop, "waiting_seconds": "DCSelectWaittime"}.items()},
        "attrs": {attr: ad.get(attr) for attr in attrs},
        "gauges": _gauges(ad),
        "notes": notes,
    }


def _started(ad: Ad, moment: float) -> "Optional[float]":
    if ad.number("DaemonStartTime"):
        return ad.number("DaemonStartTime")
    lifetime, age, monitored = (ad.number(name) for name in ("StatsLifetime", "MonitorSelfAge", "MonitorSelfTime"))
    if lifetime is not None:
        return moment - lifetime
    return monitored - age if monitored and age is not None else None


def _probes(ad: Ad) -> "Dict[str, Counter]":
    names = [name[: -len("Runtime")] for name in ad.names if name.endswith("Runtime") and ad.number(name) is not None]
    return {
        re.sub("^DC", "", name): counter(
            ad.number(name),
            ad.number(f"{name}Runtime"),
            minimum=ad.number(f"{name}RuntimeMin"),
            maximum=ad.number(f"{name}RuntimeMax"),
            deviation=ad.number(f"{name}RuntimeStd"),
        )
        for name in names
        if name and not _NOT_PROBES.fullmatch(name)
    }


def _gauges(ad: Ad) -> "Dict[str, Optional[float]]":
    def scaled(name: str, factor: float) -> "Optional[float]":
        value = ad.number(name)
        return None if value is None else value * factor

    recent_rates = (ad.number(f"DCCommandsPerSecond_{window}") for window in ("4m", "20m", "4h"))
    return {
        "memory_bytes": scaled("MonitorSelfImageSize", 1024),
        "rss_bytes": scaled("MonitorSelfResidentSetSize", 1024),
        "cpu_user_seconds": ad.number("MonitorSelfUserCpuTime"),
        "cpu_system_seconds": ad.number("MonitorSelfSysCpuTime"),
        "cpu_usage": scaled("MonitorSelfCPUUsage", 0.01),
        "recent_duty_cycle": ad.number("RecentDaemonCoreDutyCycle"),
        "recent_ops_per_second": next((rate for rate in recent_rates if rate is not None), None),
    }
