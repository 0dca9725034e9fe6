"""The exception that entry points turn into a failure."""


class SchedulerError(Exception):
    """A fault that the user can fix. Its text names the thing, the cause and the cure."""
