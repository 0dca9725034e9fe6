"""The playbook profiler: meters, the recorder and its views. Nothing here imports Ansible."""
