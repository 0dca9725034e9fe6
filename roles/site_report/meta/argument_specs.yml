---
argument_specs:
  # An entry point called main would make Ansible refuse every parameter of the role, since none is listed here.
  variables:
    short_description: Make all job reports from one export, with one page that gives their answers
    description:
      - Reads logs on the controller, or exports them from head nodes, and runs M(hpc.insight.site_report).
      - Each option of that module and of M(hpc.insight.job_history) is a variable. Put C(hpc_insight_) before its name to set
        it for every job role, or C(site_report_) to set it for this one, which wins.
      - The result is in C(site_report_result). Its C(answers) are
        published with M(ansible.builtin.set_stats), as C(site_report).
    author: hpc.insight contributors
    options: {}
