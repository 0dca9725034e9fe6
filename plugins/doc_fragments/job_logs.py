# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    """The options that say which job history to read, and which of its runs to analyse."""

    DOCUMENTATION = r"""
options:
  src:
    description:
      - Files, folders or globs, plain or compressed with gzip, bzip2, xz or zstd. Needed unless O(store) is set.
      - An entry may be a dictionary of C(path) with its own C(timezone), C(format) and C(encoding), and a C(cluster)
        name for logs that give none.
      - A folder that is another job store gives its runs, so that the stores of several clusters make one report.
      - A pilot session is its folder or JSON dump, or a dictionary with C(database_url) and C(session_id). It may have
        the C(database_name), C(sandbox) (on the controller) and C(task_cores) of M(hpc.insight.pilot_profile).
    type: list
    elements: raw
  format:
    description: The logs' format. V(auto) recognises each file from its content.
    type: str
    default: auto
    choices: [auto, slurm, gridengine, pbs, lsf, htcondor, accelerator, swf, csv, json, parquet, xlsx, pilot]
  timezone:
    description: The zone of times that carry none, in the logs and in O(start) and O(end), such as V(Europe/Berlin).
    type: str
    default: UTC
  field_map:
    description:
      - For a table of jobs as CSV, JSON, Parquet or .xlsx, the column or key of each job field, and maybe its unit.
      - A dictionary, or the path of a file that holds one.
    type: raw
  date_order:
    description: How to read a date such as 01/02/2024. Needed only if no date in the file settles it.
    type: str
    choices: [day_first, month_first]
  lsf_memory_unit:
    description: The unit of C(rusage[mem=N]), which is the site's C(LSF_UNIT_FOR_LIMITS).
    type: str
    default: MB
    choices: [KB, MB, GB, TB]
  lsf_memory_per_slot:
    description:
      - With V(true), C(rusage[mem=N]) is for each task, and with V(false) it is for the whole job.
      - If not set, it is for each host, as in LSF. A request that ends in C(/task), C(/host) or C(/job) is read so.
    type: bool
  gridengine_memory_per_slot:
    description: Whether a Grid Engine memory request is for each slot and not for the job.
    type: bool
    default: true
  gridengine_gpus_per_slot:
    description: Whether a Grid Engine GPU request is for each slot and not for the job.
    type: bool
    default: false
  max_malformed_share:
    description:
      - The task fails if more than this share of the records, from 0 to 1, is malformed.
      - If not set, it fails if all are, or if more than 5% and more than 10 are.
    type: float
  store:
    description: The folder of a job history. New runs from O(src) are added to it, and all its runs are analysed.
    type: path
  start:
    description: The start of the window, such as V(2024-01-01) or V(2024-01-01T08:00:00). Use and cost are clipped.
    type: str
  end:
    description: The end of the window, exclusive.
    type: str
  queues:
    description:
      - Regular expressions that match from the start of the name. A leading C(-) excludes, and the first match decides.
      - A name that matches none is kept only if all the expressions are exclusions.
    type: list
    elements: str
  projects:
    description: As O(queues), for projects or accounts.
    type: list
    elements: str
  users:
    description: As O(queues), for users.
    type: list
    elements: str
  pseudonymize:
    description:
      - Replaces the names of users, projects, jobs and log files with numbered ones in every output file, so that a
        report can be sent outside.
      - The O(store) keeps the real names.
    type: bool
    default: false
"""
