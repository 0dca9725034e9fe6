# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: sync_folder
short_description: Copy a folder between the controller and S3 or a host
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Copies a folder, such as a report, to or from a host or S3, which is AWS's storage service.
  - It copies only the files whose content or permissions differ, and never leaves one half written. Hidden files are
    left alone. O(mode) applies to the copies, but not in S3, where the bucket's policy says who can read them.
  - For a host, run it without C(become). The role P(hpc.insight.delivery#role) does that, and finds the host.
requirements: [boto3 for S3]
extends_documentation_fragment: [hpc.insight.mode, hpc.insight.aws]
attributes:
  check_mode:
    description: Says what would be copied and removed.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  folder:
    description: The folder on the controller.
    type: path
    required: true
  place:
    description: The other side of the copy. Give V(s3://bucket/prefix), or a folder on the task's host.
    type: str
    required: true
  direction:
    description: V(send) copies from O(folder) to O(place), and V(fetch) the other way.
    type: str
    choices: [send, fetch]
    default: send
  include:
    description: The files and folders to copy, as patterns of paths within the folder. A C(*) also matches a C(/).
    type: list
    elements: str
    default: ["*"]
  prune:
    description:
      - Remove from the destination the files that match O(include) and that the source does not have.
      - If the source has no matching file at all, nothing is removed.
    type: bool
    default: false
  required:
    description: Fail if the source has no file that matches O(include).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Make a report
  hpc.insight.job_cost:
    src: [sacct.txt]
    dest: report

- name: Put its page and workbook in a bucket
  hpc.insight.sync_folder:
    folder: report
    place: s3://reports/cost
    include: [report.html, cost.xlsx]
"""

RETURN = r"""
found:
  description: How many of the source's files match O(include).
  returned: success
  type: int
copied:
  description: How many files were copied.
  returned: success
  type: int
removed:
  description: How many files O(prune) removed.
  returned: success
  type: int
"""
