"""Prices the same work in each region, and chooses among those that the site may use."""
