# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    """The option of every module that writes files."""

    DOCUMENTATION = r"""
options:
  mode:
    description:
      - The permissions of the files that are written, as in Ansible's own modules. Write V('0640') or V(u=rw,g=r,o=).
        The folders that are made for them let in whoever may read the files.
      - If it is not set, only their owner can read the files, whatever the umask. In a folder with the setgid bit, its
        group can too. Everyone can read the C(.prom) files, as Prometheus's node exporter must.
    type: raw
"""
