# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    """The options that say which job history to read, and which of its runs to analyse."""

    DOCUMENTATION = r"""
options:
  src:
    description:
      - The scheduler's job logs on the controller, such as the output of C(sacct). It is needed unless O(store) is set.
      - Give files, folders or patterns such as V(logs/*.gz). A file may be compressed with gzip, bzip2, xz or zstd.
      - An entry may be a dictionary of C(path) with its own C(timezone), C(format) and C(encoding), and a C(cluster)
        name for logs that give none.
      - A folder that is another job store gives its runs, so that the stores of several clusters make one report.
      - For the tasks of a RADICAL-Pilot session, give its folder or JSON dump, or a dictionary with C(database_url) and
        C(session_id). The entry may also have C(database_name), C(sandbox) (on the controller) and C(task_cores), as in
        M(hpc.insight.pilot_profile).
    type: list
    elements: raw
  format:
    description: The logs' format. V(auto) recognises each file from its content.
    type: str
    default: auto
    choices: [auto, slurm, gridengine, pbs, lsf, htcondor, accelerator, swf, csv, json, parquet, xlsx, pilot]
  timezone:
    description:
      - The time zone of the host that wrote the logs, such as V(Europe/Berlin).
      - It applies to times that name no zone of their own, in the logs and in O(start) and O(end).
    type: str
    default: UTC
  field_map:
    description:
      - Says which column holds which field, in a table of jobs of your own as CSV, JSON, Parquet or .xlsx.
      - >-
        Give a dictionary, such as C({num_cores: cpus, max_mem_gb: {mem: {units: mb}}}), or the path of a file that
        holds one. The collection's C(docs/log-formats.md) lists the fields and units.
    type: raw
  date_order:
    description: How to read a date such as 01/02/2024. It is needed only if no date in the file settles that.
    type: str
    choices: [day_first, month_first]
  lsf_memory_unit:
    description: The unit of LSF's memory requests, C(rusage[mem=N]). Give your site's C(LSF_UNIT_FOR_LIMITS).
    type: str
    default: MB
    choices: [KB, MB, GB, TB]
  lsf_memory_per_slot:
    description:
      - With V(true), LSF's C(rusage[mem=N]) is for each task, and with V(false) it is for the whole job.
      - If not set, it is for each host, as in LSF. A request's own C(/task), C(/host) or C(/job) always wins.
    type: bool
  gridengine_memory_per_slot:
    description: Whether a Grid Engine memory request is for each of the job's slots (cores), not for the whole job.
    type: bool
    default: true
  gridengine_gpus_per_slot:
    description: Whether a Grid Engine GPU request is for each of the job's slots (cores), not for the whole job.
    type: bool
    default: false
  cores_per_processor:
    description:
      - The cores of each node, for a log in the Standard Workload Format (SWF) whose processors are whole nodes.
      - If not set, it is taken from the log's header, or else it is 1. If the header then suggests that the log counts
        nodes, there is a warning and no purchase advice. Set it to V(1) if the processors are cores.
    type: int
  max_malformed_share:
    description:
      - The task fails if more than this share of the log's records, from 0 to 1, cannot be read.
      - If not set, it fails if no record can be read, or if both more than 5% and more than 10 records cannot.
    type: float
  store:
    description:
      - A folder on the controller in which to keep the job history, called a job store. It is made if it is missing.
      - It holds each run once. A run is one execution of a job, so a job that was requeued has several.
      - New runs from O(src) are added to it, and all its runs are analysed.
    type: path
  corrects_store:
    description:
      - Settles a doubt that the task has reported, about runs in O(src) that look like stored ones but have other
        times or another cluster's name.
      - With V(true) they replace the stored ones, and with V(false) both are kept. Set it for that one run only.
      - With V(true), a stored run also loses the values that O(src) lacks, such as GPUs that it never had.
    type: bool
  month:
    description:
      - The calendar month to report on, such as V(2026-03), in place of O(start) and O(end).
      - V(last) is the month before the present one. Months begin at midnight in O(timezone).
    type: str
  start:
    description:
      - The start of the period to report on, such as V(2024-01-01) or V(2024-01-01T08:00:00).
      - Of a job that crosses the period's start or end, only the time inside it counts. The job itself is counted in
        the month in which it started.
    type: str
  end:
    description: The first moment after the period. For all of January, give V(2024-02-01).
    type: str
  queues:
    description:
      - The queues, or Slurm partitions, to report on. If not set, all are included.
      - Each entry matches a whole name, so V(gpu) does not match C(gpu-long). Commas separate entries too.
      - An entry may be a pattern such as V(gpu*), or a regular expression such as V(gpu-.+). One that starts with C(^)
        needs to match only the start of the name.
      - A leading C(-) excludes, as in V(-debug). The first entry that matches decides.
      - A name that matches none is kept only if all the entries are exclusions.
    type: list
    elements: str
  projects:
    description: The projects, or Slurm accounts, to report on. They are written as in O(queues).
    type: list
    elements: str
  users:
    description: The users to report on. They are written as in O(queues).
    type: list
    elements: str
  pseudonymize:
    description:
      - Puts numbers in place of the names of users, projects, departments, jobs, queues, QOS, clusters, nodes and log
        files, so that a report can be sent outside. The totals stay the same.
      - The files with a row for each run then have new ids, rounded times and no such numbers, and statements list no
        single jobs.
      - A reader who has the site's whole accounting can still match each user's totals.
      - The O(store) keeps the real names.
    type: bool
    default: false
"""
