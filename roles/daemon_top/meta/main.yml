---
galaxy_info:
  author: hpc.insight contributors
  description: Show what HTCondor and Slurm daemons are busy with
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
