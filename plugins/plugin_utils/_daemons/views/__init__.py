"""The daemons' statistics as terminal tables, a page and Prometheus metrics."""
