"""Turns events and readings into a Profile, and stores it."""
