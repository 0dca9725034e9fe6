"""Where a pilot job's core-hours went: readers of RADICAL-Pilot sessions, utilization and its views."""
