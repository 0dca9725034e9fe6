# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_store_info
short_description: Check a job store, and say what period it holds
version_added: 1.1.0
author: hpc.insight contributors
description:
  - Reads a store of M(hpc.insight.job_cost) on the controller, and changes nothing.
  - Fails, and names the file, if a part of the store is missing or altered.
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
  description: How many runs it holds.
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
replaced_parts:
  description: The files that newer parts have replaced. A copy of the store need not keep them.
  returned: success
  type: list
  elements: str
"""
