"""Exports a scheduler's job history to compressed files."""
