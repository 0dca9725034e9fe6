"""The job store: a history that outlasts the scheduler's own."""

from .folder import Store, StoreChange, describe_store
from .parts import is_store

__all__ = ["Store", "StoreChange", "describe_store", "is_store"]
