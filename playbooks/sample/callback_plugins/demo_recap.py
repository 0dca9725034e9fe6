"""Turns on hpc.insight.cgroup_perf_recap for the demo, wherever it runs and with no ansible.cfg."""

from ansible_collections.hpc.insight.plugins.callback import cgroup_perf_recap

DOCUMENTATION = cgroup_perf_recap.DOCUMENTATION


class CallbackModule(cgroup_perf_recap.CallbackModule):
    CALLBACK_NEEDS_ENABLED = False
