"""Computes totals, waits, advice and differences from profiles. It reads and writes nothing."""
