---
namespace: hpc
name: insight
version: 2.0.0
readme: README.md
authors:
  - hpc.insight contributors
description: Shows where a compute cluster's time and money go, with no agent and no server
license:
  - GPL-3.0-or-later
tags: [cloud, linux, monitoring, hpc, slurm, profiling]
repository: https://example.com/hpc/insight
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/__pycache__"
  - ansible.cfg
  - benchmarks
  - dist
  - hpc-insight-output
  - playbooks/collections
  - pyproject.toml
  - run
  - tests
  - tools
