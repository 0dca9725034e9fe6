---
# The variables that the role job_history reads. write_role_specs.py adds them to each role that includes it.
ROLE_src:
  description: The job logs to read, as a list of files, folders or patterns on the controller. See O(hpc.insight.ROLE#module:src).
  type: raw
  default: []
ROLE_dest:
  description: The folder on the controller to write the report to.
  type: path
  default: hpc-insight-output/ROLE
ROLE_deliver_to:
  description: A place to copy the report to, as V(s3://bucket/prefix) or V(host:/folder). If it is empty, no copy is made.
  type: str
  default: ""
ROLE_mode:
  description:
    - The permissions of the files that the role writes, fetches and delivers, which are private by default.
    - See O(hpc.insight.ROLE#module:mode).
  type: raw
  default: ""
ROLE_store:
  description: A folder on the controller in which to keep the job history, called a job store. See O(hpc.insight.ROLE#module:store).
  type: path
  default: ""
ROLE_keep_at:
  description:
    - A place to keep the job store, as V(s3://bucket/prefix) or V(host:/folder). It is fetched first and sent back afterwards.
    - Use it where the controller's own files do not last, as in AWX.
  type: str
  default: ""
ROLE_stores_at:
  description: The job stores of other clusters to include, each written as in O(ROLE_keep_at). They are read, and never changed.
  type: raw
  default: []
ROLE_work_dir:
  description: The folder on the controller for exported logs and for copies of job stores. They hold users' real names.
  type: path
  default: hpc-insight-output/ROLE_work
ROLE_head_nodes:
  description:
    - The hosts of the inventory on which the scheduler runs, as a list.
    - The role exports the job log from each with M(hpc.insight.job_export), so you need no O(ROLE_src).
  type: raw
  default: []
ROLE_scheduler:
  description: The scheduler on the head nodes, which is found by itself if not set. See O(hpc.insight.job_export#module:scheduler).
  type: str
ROLE_export_days:
  description:
    - How many past days to export, if O(ROLE_start) is not set. With neither, the whole history is exported.
    - A few days are enough to keep a job store current. If it ends earlier than that, the export starts a day before its end.
  type: float
ROLE_export_become:
  description: Whether to export as root. That is needed where the scheduler hides other users' jobs from the one who logs in.
  type: bool
ROLE_export_environment:
  description: Environment variables for the export, such as E(PATH) or E(SGE_ROOT).
  type: dict
ROLE_export_log_dir:
  description: The folder of the scheduler's accounting logs on the head node. See O(hpc.insight.job_export#module:log_dir).
  type: path
ROLE_export_window_days:
  description: How many days to ask the scheduler for at a time. See O(hpc.insight.job_export#module:window_days).
  type: raw
ROLE_export_timeout:
  description: How many seconds each of the scheduler's commands may take. See O(hpc.insight.job_export#module:timeout).
  type: raw
