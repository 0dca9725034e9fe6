---
galaxy_info:
  author: hpc.insight contributors
  description: Work out what a scheduler's job history would cost in a cloud
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
