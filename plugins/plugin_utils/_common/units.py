"""Sizes in bytes and lengths of time that several parts use."""

MIB = 2**20
GIB = 2**30
DAY = 86400
HOURS_PER_MONTH = 730  # AWS's own convention
