"""Copies folders between the controller and the places that outlive it."""
