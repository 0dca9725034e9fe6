"""Reads one node. Runs there, on Python 3.6 or later, with the standard library alone."""
