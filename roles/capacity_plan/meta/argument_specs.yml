---
argument_specs:
  # An entry point called main would make Ansible refuse every parameter of the role, since none is listed here.
  variables:
    short_description: Find out whether to move to a cloud, to burst or to buy
    description:
      - Reads logs on the controller, or exports them from head nodes, and runs M(hpc.insight.capacity_plan).
      - Each option of that module and of M(hpc.insight.job_history) is a variable. Put C(hpc_insight_) before its name to set
        it for every job role, or C(capacity_plan_) to set it for this one, which wins.
      - The result is in C(capacity_plan_result). Its C(logged), C(fitted), C(choices) and C(best) are
        published with M(ansible.builtin.set_stats), as C(capacity_plan).
    author: hpc.insight contributors
    options: {}
