"""Time zones without zoneinfo, which Python 3.6 lacks."""

import contextlib
import os
import re
import time
from datetime import datetime, timezone
from typing import Optional

from ..errors import SchedulerError

_ZONES = "/usr/share/zoneinfo"
# Python 3.6 has no fromisoformat, and its strptime takes an offset only as +0100.
_ISO_TIME = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)"
    r"(?:[T ](?P<time>\d\d:\d\d)(?:(?P<seconds>:\d\d)(?:\.\d+)?)?)?"
    r" ?(?P<offset>Z|[-+]\d\d(?::?\d\d)?)?"
)
# The files beneath /etc that may name the zone, and how.
_ZONE_SETTINGS = {"timezone": r"^([\w/+-]+)", "sysconfig/clock": r'^(?:TIME)?ZONE="?([\w/+-]+)'}


def host_timezone(etc: str = "/etc") -> Optional[str]:
    """Return the IANA name of the host's zone, or None if nothing on the host names it."""
    names = []
    with contextlib.suppress(OSError):
        zone_file = os.readlink(f"{etc}/localtime")
        names.append(re.sub(r".*zoneinfo/(posix/|right/)?", "", zone_file))
    for path, pattern in _ZONE_SETTINGS.items():
        with contextlib.suppress(OSError), open(f"{etc}/{path}", encoding="ascii", errors="replace") as file:
            names += re.findall(pattern, file.read(), re.MULTILINE)
    if not os.path.lexists(f"{etc}/localtime"):
        names.append("UTC")
    return next(filter(_is_zone, names), None)


def to_epoch(option: str, text: Optional[str], zone: str) -> Optional[int]:
    """Read an option that is epoch seconds or an ISO 8601 time, which is in `zone` unless it has an offset."""
    if not text:
        return None
    if re.fullmatch(r"\d{9,10}(\.\d*)?|0", text):
        return int(float(text))
    try:
        moment = _parse_iso_time(text.strip())
    except ValueError as error:
        raise SchedulerError(
            f"{option}: {text!r} is not a time ({error}). Write 2026-01-31, 2026-01-31T18:00:00 or epoch seconds."
        ) from error
    if moment.tzinfo:
        return int(moment.timestamp())
    if zone == "UTC":
        return int(moment.replace(tzinfo=timezone.utc).timestamp())
    return _epoch_in_zone(moment, zone)


def _parse_iso_time(text: str) -> datetime:
    match = _ISO_TIME.fullmatch(text)
    if not match:
        raise ValueError("not a known form")
    local_time = f"{match['date']} {match['time'] or '00:00'}{match['seconds'] or ':00'}"
    if not match["offset"]:
        return datetime.strptime(local_time, "%Y-%m-%d %H:%M:%S")
    offset = match["offset"].replace("Z", "+00").replace(":", "").ljust(len("+0100"), "0")
    return datetime.strptime(local_time + offset, "%Y-%m-%d %H:%M:%S%z")


def _is_zone(name: str) -> bool:
    if name == "UTC":
        return True
    return bool(re.fullmatch(r"\w[\w/+-]*", name)) and os.path.isfile(f"{_ZONES}/{name}")


def _epoch_in_zone(moment: datetime, zone: str) -> int:
    # The C library would take an unknown zone for UTC.
    if not _is_zone(zone):
        raise SchedulerError(f"timezone: this host does not know {zone!r}. Give a name such as Europe/Berlin.")
    before = os.environ.get("TZ")
    os.environ["TZ"] = zone
    time.tzset()
    try:
        return int(moment.timestamp())
    finally:
        del os.environ["TZ"]
        if before is not None:
            os.environ["TZ"] = before
        time.tzset()
