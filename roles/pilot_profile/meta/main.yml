---
galaxy_info:
  author: hpc.insight contributors
  description: Show where a pilot job's core-hours went
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
