---
galaxy_info:
  author: hpc.insight contributors
  description: Take a census of a cluster's nodes
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
