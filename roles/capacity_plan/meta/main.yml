---
galaxy_info:
  author: hpc.insight contributors
  description: Find out whether to move to a cloud, to burst or to buy
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
