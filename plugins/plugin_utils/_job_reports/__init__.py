"""The driver of the job reports: it reads the history once, and makes the reports that were asked for."""
