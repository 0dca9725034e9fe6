# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: deliver_report
short_description: Copy a report to S3 or a host, and say where people can open it
version_added: 2.0.0
author: hpc.insight contributors
description:
  - The roles call this for their C(deliver_to), through P(hpc.insight.delivery#role). You need not call it yourself.
  - It replaces only files that the same report delivered earlier, and that nobody has edited since. Any other file in
    the way fails the task. A hidden file in the folder lists what was delivered.
  - A report with no jobs does not replace one with jobs, and one with pseudonyms needs a folder of its own.
  - It prints the report's answer and address, and publishes the address as the statistic C(report_url).
requirements: [boto3 for S3]
extends_documentation_fragment: [hpc.insight.mode, hpc.insight.aws]
attributes:
  check_mode:
    description: Says whether anything would be copied.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  report:
    description: The role that made the report.
    type: str
    required: true
    choices: [capacity_plan, daemon_top, job_cost, job_usage, node_census, pilot_profile, site_report]
  folder:
    description: The report's folder on the controller.
    type: path
    required: true
  files:
    description: The files that the report wrote. Only those directly in its folder are delivered.
    type: list
    elements: str
    required: true
  place:
    description: The destination, as V(s3://bucket/prefix) or V(host:/folder). The host must be the task's.
    type: str
    required: true
  subfolder:
    description: A folder within O(place) to deliver to, such as a month's.
    type: str
  url:
    description: The address at which people open O(place), such as that of a web server.
    type: str
  answer:
    description: What the report found, in a few sentences.
    type: str
  covers:
    description: The period of the report, in words.
    type: str
  failure:
    description: Why the run fails although it made a report.
    type: str
  index_at:
    description:
      - O(place), or a folder above it. The report then gets a new folder within O(place), named after the time, and
        C(index.html) in this folder lists it with all earlier ones.
    type: str
  keep_days:
    description: With O(index_at), remove the reports that were delivered to O(place) more than this many days ago.
    type: float
"""

EXAMPLES = r"""
- name: Keep each cost report, and list them all on one page
  ansible.builtin.include_role:
    name: hpc.insight.job_cost
  vars:
    job_cost_src: [sacct.txt]
    job_cost_deliver_to: web:/srv/reports/cost
    job_cost_report_url: https://hpc.example.org/reports/cost
    delivery_index_at: web:/srv/reports
"""

RETURN = r"""
report_url:
  description: The address of the report's page. Without O(url), it is the page's place in the destination.
  returned: success
  type: str
"""
