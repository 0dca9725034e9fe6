"""Readers that turn a session's folder, JSON dump or MongoDB into one model."""
