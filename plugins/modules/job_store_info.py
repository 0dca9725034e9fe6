# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_store_info
short_description: Check a job store, and say what period it holds
version_added: 1.1.0
author: hpc.insight contributors
description:
  - A job store is the folder in which M(hpc.insight.job_cost) keeps a job history, if you set its option C(store).
  - This module reads one on the controller, and changes nothing.
  - It fails, and names the file, if one of the store's files is missing or altered.
requirements: [duckdb]
attributes:
  check_mode:
    description: Does the same as without it.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  store:
    description: The store's folder. It need not exist.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Check the store
  hpc.insight.job_store_info:
    store: history
  register: history
"""

RETURN = r"""
exists:
  description: Whether there is a store.
  returned: success
  type: bool
runs:
  description: How many runs it holds. A run is one execution of a job, so a job that was requeued has several.
  returned: success
  type: int
first_start:
  description: When its first run started, in epoch seconds. It is null if there is none.
  returned: success
  type: int
last_end:
  description: When its last run ended, in epoch seconds. It is null if there is none.
  returned: success
  type: int
notices:
  description: What an upgrade of the store's format has found, such as runs that an earlier release lost.
  returned: success
  type: list
  elements: str
replaced_parts:
  description: The store's files that newer ones have replaced. A copy of the store need not keep them.
  returned: success
  type: list
  elements: str
"""
