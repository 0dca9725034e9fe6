DOCUMENTATION = r"""
module: job_export
short_description: Export a scheduler's job history to compressed files
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Runs on the scheduler's host, and writes its history of jobs to a gzip file there, for M(hpc.insight.job_cost) and
    the other modules that read job logs. Their roles call it for you if you name your head nodes.
  - The jobs are streamed to the file and are never part of the task's result, so their number does not matter.
    Fetch the file without C(become), or Ansible will hold all of it in memory.
  - It only reads from the scheduler, and needs Python 3.6 or later.
extends_documentation_fragment: [hpc.insight.mode]
options:
  dest:
    description:
      - The folder on the host to write to. It is made if it is missing.
      - When root writes the files, they belong to the folder's owner.
      - An earlier export there is replaced. Any other file of the same name fails the task.
    type: path
    required: true
  scheduler:
    description: The scheduler to export from. V(auto) fails if the host has none, or more than one.
    type: str
    choices: [auto, slurm, gridengine, pbs, lsf, htcondor, accelerator]
    default: auto
  start:
    description:
      - The start of the period, as V(2026-01-31), V(2026-01-31T18:00:00), the same with an offset, or epoch seconds.
      - Every job that ran in the period is exported whole. An export from log files may hold other jobs too.
      - The default is all the history that the scheduler has.
    type: str
  end:
    description: The first moment after the period, written as O(start) is. The default is now.
    type: str
  timezone:
    description: The time zone of O(start) and O(end), where they have no offset.
    type: str
    default: UTC
  window_days:
    description: Slurm and Accelerator are asked for this many days at a time, to spare their databases.
    type: float
    default: 7
  log_dir:
    description:
      - The folder of the accounting logs of Grid Engine, PBS or LSF.
      - By default it is found from E(SGE_ROOT) and E(SGE_CELL), C(pbs.conf) or C(lsf.conf).
    type: path
  timeout:
    description: How many seconds each of the scheduler's commands may take.
    type: int
    default: 3600
  slurm_conf:
    description: With Slurm, also write C(slurm.conf.gz). It has the text of each included file, and no password.
    type: bool
    default: false
attributes:
  check_mode:
    description: Makes the export in a temporary file, to tell whether O(dest) would change.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
notes:
  - The exports of PBS, LSF and Accelerator have not been run against a live scheduler.
seealso:
  - module: hpc.insight.job_cost
"""

EXAMPLES = r"""
- name: Export last year's jobs
  hpc.insight.job_export:
    dest: ~/job-export
    start: "2025-01-01"
    end: "2026-01-01"
  register: export

- name: Fetch them
  ansible.builtin.fetch:
    src: "{{ item }}"
    dest: exports/{{ inventory_hostname }}/
    flat: true
  loop: "{{ export.files }}"
"""

RETURN = r"""
files:
  description: The exported files on the host. There are none if the period has no jobs.
  returned: success
  type: list
  elements: path
  sample: [/home/admin/job-export/slurm.txt.gz]
slurm_conf:
  description: The copy of C(slurm.conf) on the host, or null if there is none.
  returned: success
  type: path
scheduler:
  description: The scheduler that was exported.
  returned: success
  type: str
  sample: slurm
timezone:
  description: The host's time zone, or null if nothing on the host names it.
  returned: success
  type: str
  sample: America/Chicago
start:
  description: O(start) in epoch seconds, or null.
  returned: success
  type: int
end:
  description: O(end) in epoch seconds, or null.
  returned: success
  type: int
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._scheduler.errors import SchedulerError
from ..module_utils._scheduler.export.run import export_jobs

ARGUMENT_SPEC = {
    "dest": {"type": "path", "required": True},
    "scheduler": {
        "type": "str",
        "choices": ["auto", "slurm", "gridengine", "pbs", "lsf", "htcondor", "accelerator"],
        "default": "auto",
    },
    "start": {"type": "str"},
    "end": {"type": "str"},
    "timezone": {"type": "str", "default": "UTC"},
    "window_days": {"type": "float", "default": 7},
    "log_dir": {"type": "path"},
    "timeout": {"type": "int", "default": 3600},
    "slurm_conf": {"type": "bool", "default": False},
    "mode": {"type": "raw"},
}


def main() -> None:
    """Run the export, and turn its errors and warnings into Ansible's."""
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    try:
        result = export_jobs(module.params, module.check_mode)
    except SchedulerError as error:
        module.fail_json(msg=str(error))
    for warning in result.pop("warnings"):
        module.warn(warning)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
