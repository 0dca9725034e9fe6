"""Samples a daemon's counters and compares two samples."""
