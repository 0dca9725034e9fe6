---
galaxy_info:
  author: hpc.insight contributors
  description: Make all job reports from one export, with one page that gives their answers
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
