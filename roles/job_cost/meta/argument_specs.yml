---
argument_specs:
  # An entry point called main would make Ansible refuse every parameter of the role, since none is listed here.
  variables:
    short_description: Work out what a scheduler's job history would cost in a cloud
    description:
      - Reads logs on the controller, or exports them from head nodes, and runs M(hpc.insight.job_cost).
      - Each option of that module and of M(hpc.insight.job_history) is a variable. Put C(hpc_insight_) before its name to set
        it for every job role, or C(job_cost_) to set it for this one, which wins.
      - The result is in C(job_cost_result). Its C(records), C(usage), C(cost), C(plan) and C(recommendation) are
        published with M(ansible.builtin.set_stats), as C(job_cost).
    author: hpc.insight contributors
    options: {}
