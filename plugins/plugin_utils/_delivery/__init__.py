"""Copies folders between the controller and a destination that outlives it."""
