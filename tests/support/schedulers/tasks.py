"""Runs many tasks on a head node in one playbook, and gives back their results."""

import json

from tests.support.playbook import run_playbook
from tests.support.schedulers.head import write_inventory


def results_of(folder, head, module, **calls):
    """Each keyword names the arguments of one call. `as_user` among them is the login; a failure is a result too."""
    tasks = []
    for name, arguments in calls.items():
        login = {"ansible_user": arguments.pop("as_user", "carol")}
        tasks.append({module: arguments, "register": name, "ignore_errors": True, "vars": login})
    results = "{{ {" + ", ".join(f"'{name}': {name}" for name in calls) + "} | to_json }}"
    tasks.append({"copy": {"content": results, "dest": str(folder / "results.json")}, "delegate_to": "localhost"})
    inventory = write_inventory(folder, head=head.host_vars())
    run_playbook(folder, [{"hosts": "head", "gather_facts": False, "tasks": tasks}], "-i", inventory)
    return json.loads((folder / "results.json").read_text())
