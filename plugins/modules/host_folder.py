#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: host_folder
short_description: Do the part of sync_folder that runs on the host
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Lists, packs, unpacks or removes files in a folder on the host.
  - You need not call it yourself. Use M(hpc.insight.sync_folder), which calls it.
extends_documentation_fragment: [hpc.insight.mode]
attributes:
  check_mode:
    description: Lists files as usual, and skips the other operations.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  path:
    description: The folder on the host.
    type: path
    required: true
  operation:
    description: Whether to list the files, pack them into O(archive), unpack them from it, or remove them.
    type: str
    choices: [list, pack, unpack, remove]
    default: list
  names:
    description: The files' paths within the folder. For V(list) they are patterns, such as V(*.html).
    type: list
    elements: str
    required: true
  archive:
    description: The tar file to pack or unpack.
    type: path
"""

EXAMPLES = r"""
- name: Get the digests of some files
  hpc.insight.host_folder:
    path: reports
    names: ["*.html"]
"""

RETURN = r"""
digests:
  description: The SHA-256 checksum of each file, by its path within the folder.
  returned: for O(operation=list)
  type: dict
path:
  description: The folder's absolute path.
  returned: for O(operation=list)
  type: str
with_other_mode:
  description: Those of the files whose permissions are not as O(mode) says.
  returned: for O(operation=list)
  type: list
  elements: str
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _folders
from ..module_utils._files import parse_mode

ARGUMENT_SPEC = {
    "path": {"type": "path", "required": True},
    "operation": {"type": "str", "choices": ["list", "pack", "unpack", "remove"], "default": "list"},
    "names": {"type": "list", "elements": "str", "required": True},
    "archive": {"type": "path"},
    "mode": {"type": "raw"},
}


def main() -> None:
    """Carry out one operation on the folder."""
    needs_archive = [("operation", "pack", ["archive"]), ("operation", "unpack", ["archive"])]
    module = AnsibleModule(ARGUMENT_SPEC, required_if=needs_archive, supports_check_mode=True)
    path = module.params["path"]
    names = module.params["names"]
    operation = module.params["operation"]
    try:
        mode = parse_mode(module.params["mode"])
        if operation == "list":
            digests = _folders.digests(path, names)
            with_other_mode = _folders.with_other_mode(path, digests, mode)
            module.exit_json(digests=digests, with_other_mode=with_other_mode, path=os.path.abspath(path))
        elif operation == "pack":  # The archive is a scratch file, and check mode may need to read.
            _folders.pack(path, names, module.params["archive"])
        elif module.check_mode:
            pass
        elif operation == "unpack":
            _folders.unpack(module.params["archive"], path, names, mode)
        else:
            _folders.remove(path, names, mode)
    except ValueError as error:
        module.fail_json(msg=str(error))
    except OSError as error:
        module.fail_json(msg=f"{path}: {error}. Check the folder on the host, its permissions and the free space.")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
