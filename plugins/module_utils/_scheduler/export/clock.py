"""Time zones without zoneinfo, which Python 3.6 lacks."""

import contextlib
import os
import re
import time
from datetime import datetime, timezone
from typing import Optional

from ..errors import SchedulerError

_ZONES = "/usr/share/zoneinfo"
_INSTANT = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:(Z)|([-+])(\d\d)(?::?(\d\d))?)?"
)


def host_timezone(etc: str = "/etc") -> "Optional[str]":
    """The IANA name of the host's zone, or None if nothing on the host names it."""
    names = []
    with contextlib.suppress(OSError):
        names.append(re.sub(r".*zoneinfo/(posix/|right/)?", "", os.readlink(f"{etc}/localtime")))
    for path, pattern in (("timezone", r"^([\w/+-]+)"), ("sysconfig/clock", r'^(?:TIME)?ZONE="?([\w/+-]+)')):
        with contextlib.suppress(OSError), open(f"{etc}/{path}", encoding="ascii", errors="replace") as file:
            names += re.findall(pattern, file.read(), re.MULTILINE)
    if not os.path.lexists(f"{etc}/localtime"):
        names.append("UTC")
    return next(filter(_is_zone, names), None)


def to_epoch(option: str, text: "Optional[str]", zone: str) -> "Optional[int]":
    """`text` is epoch seconds or an ISO 8601 time, which is in `zone` unless it has an offset."""
    if not text:
        return None
    if re.fullmatch(r"\d{9,10}(\.\d*)?|0", text):
        return int(float(text))
    match = _INSTANT.fullmatch(text.strip())
    try:
        if not match:
            raise ValueError("not a known form")
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError as error:
        raise SchedulerError(
            f"{option}: {text!r} is not a time ({error}). Write 2026-01-31, 2026-01-31T18:00:00 or epoch seconds."
        ) from error
    utc, sign, hours, minutes = match.groups()[6:]
    if utc or sign or zone == "UTC":
        offset = (int(hours or 0) * 3600 + int(minutes or 0) * 60) * (-1 if sign == "-" else 1)
        return int(moment.replace(tzinfo=timezone.utc).timestamp()) - offset
    return _in_zone(moment, zone)


def _is_zone(name: str) -> bool:
    return name == "UTC" or bool(re.fullmatch(r"\w[\w/+-]*", name) and os.path.isfile(f"{_ZONES}/{name}"))


def _in_zone(moment: datetime, zone: str) -> int:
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
