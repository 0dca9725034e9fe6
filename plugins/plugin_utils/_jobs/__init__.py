"""Schedulers' logs, read into one table of runs in DuckDB."""
