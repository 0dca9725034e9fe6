---
argument_specs:
  main:
    short_description: Bring a job history to the controller, for another role
    description:
      - The roles that read job logs include this one. You need not use it yourself.
      - It exports logs from head nodes, and fetches job stores. M(hpc.insight.job_history) lists the variables that say which.
    author: hpc.insight contributors
    options:
      job_history_role: &role
        description: The name of the including role, such as V(job_cost).
        type: str
        required: true
  hand_over:
    short_description: Keep the job store and deliver the report, for another role
    description: A role includes this after its action, whose result is in C(job_history_result).
    author: hpc.insight contributors
    options:
      job_history_role: *role
