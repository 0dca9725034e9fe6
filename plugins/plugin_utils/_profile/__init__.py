"""The playbook profiler. `measure` feeds `record`, which makes a Profile for `analysis` and then `views`."""
