"""The job store: a history that outlasts the scheduler's own."""

from .folder import Store, StoreChange
from .parts import is_store

__all__ = ["Store", "StoreChange", "is_store"]
