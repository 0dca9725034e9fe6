---
argument_specs:
  # An entry point called main would make Ansible refuse every parameter of the role, since none is listed here.
  variables:
    short_description: Charge users for their jobs, and find waste, waits and failing nodes
    description:
      - Reads logs on the controller, or exports them from head nodes, and runs M(hpc.insight.job_usage).
      - Each option of that module and of M(hpc.insight.job_history) is a variable. Put C(hpc_insight_) before its name to set
        it for every job role, or C(job_usage_) to set it for this one, which wins.
      - The result is in C(job_usage_result). Its C(period), C(records), C(usage), C(suspect_nodes), C(mail) and main C(charges) are
        published with M(ansible.builtin.set_stats), as C(job_usage).
    author: hpc.insight contributors
    options: {}
