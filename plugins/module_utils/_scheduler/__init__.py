"""Talks to schedulers through their own command-line tools."""
