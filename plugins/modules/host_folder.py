#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: host_folder
short_description: The host's side of sync_folder
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Lists, packs, unpacks or removes files in a folder on the host. Use M(hpc.insight.sync_folder), which calls it.
attributes:
  check_mode:
    description: Only lists.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  path:
    description: The folder.
    type: path
    required: true
  operation:
    description: What to do.
    type: str
    choices: [list, pack, unpack, remove]
    default: list
  names:
    description: The files' paths within the folder. For V(list) they are globs.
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
  description: The SHA-256 of each file.
  returned: for O(operation=list)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _folders

ARGUMENT_SPEC = {
    "path": {"type": "path", "required": True},
    "operation": {"type": "str", "choices": ["list", "pack", "unpack", "remove"], "default": "list"},
    "names": {"type": "list", "elements": "str", "required": True},
    "archive": {"type": "path"},
}


def main() -> None:
    needs_archive = [("operation", operation, ["archive"]) for operation in ("pack", "unpack")]
    module = AnsibleModule(ARGUMENT_SPEC, required_if=needs_archive, supports_check_mode=True)
    path, operation, names, archive = (module.params[name] for name in ARGUMENT_SPEC)
    changes = {
        "pack": lambda: _folders.pack(path, names, archive),
        "unpack": lambda: _folders.unpack(archive, path, names),
        "remove": lambda: _folders.remove(path, names),
    }
    try:
        if operation == "list":
            module.exit_json(digests=_folders.digests(path, names))
        if not module.check_mode:
            changes[operation]()
    except OSError as error:
        module.fail_json(msg=f"{path}: {error}. Check the folder on the host, its permissions and the free space.")
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
