"""A secret takes every way that there is into a profile, and arrives in none of its outputs."""

import json
import re

import pytest

from tests.support.playbook import run_ansible, run_playbook
from tests.support.profiling import both_callbacks, profile_in

MARKER = "S3CRET"
SITE = """
- name: Deploy {{ extra }}
  hosts: a
  gather_facts: false
  vars:
    token: VAULT
    from_environment: "{{ lookup('env', 'TOKEN') }}"
  roles:
    - plain
    - role: "{{ extra }}"
  tasks:
    - {name: read, raw: "echo {{ extra }}-result", register: keys, notify: changes}
    - {name: "use {{ keys.stdout }}", raw: "sleep 0.3", loop: "{{ keys.stdout_lines }}"}
    - {name: mixed, raw: "true", loop: ["{{ token }}", other, "{{ from_environment }}", 7]}
    - name: inline
      raw: "true"
      with_items:
        - VAULT
        - open
    - name: VAULT
      raw: "true"
    - {name: made label, raw: "true", loop: [1], loop_control: {label: "{{ token }}"}}
    - {name: written label, raw: "true", loop: ["{{ token }}"], loop_control: {label: a token}}
    - {name: lookup, raw: "true", with_env: [TOKEN]}
    - {name: fails, fail: {msg: "{{ token }}"}, ignore_errors: true}
    - {name: skipped, raw: "true", when: "token == extra"}
    - {name: made delegate, raw: "true", delegate_to: "{{ token }}"}
    - block: [{name: inherited delegate, raw: "true"}]
      delegate_to: b
    - include_tasks: {file: applied.yml, apply: {delegate_to: "{{ token }}"}}
    - include_tasks: "{{ extra }}/outer.yml"
    - import_tasks: "{{ extra }}.yml"
    - include_tasks: encrypted.yml
    - include_role: {name: "{{ item }}"}
      loop: [listed, "{{ extra }}"]
    - include_role: name=plain tasks_from={{ extra }}
    - {name: made action, action: "{{ extra }}", ignore_errors: true}
    - add_host: {name: "{{ item }}", groups: added}
      loop: ["{{ token }}", written]
  handlers:
    - {name: "restart {{ extra }}", raw: "true", listen: changes}
- hosts: added,{{ extra }}
  gather_subset: ["!all", "!min"]
  fact_path: /{{ extra }}
  strategy: free
  tasks:
    - {name: "on {{ inventory_hostname }}", raw: "sleep 0.3"}
- import_playbook: "{{ extra }}-play.yml"
"""
ARGUMENT_SPECS = f"argument_specs: {{{MARKER}: {{options: {{}}}}}}"
FILES = {
    "applied.yml": "- {name: applied, raw: 'true'}",
    "encrypted.yml": f"- {{name: {MARKER}, raw: 'true', loop: [{MARKER}], delegate_to: {MARKER}}}",
    f"{MARKER}/outer.yml": "- include_tasks: inner.yml",
    f"{MARKER}/inner.yml": "- {name: inner, raw: 'true', throttle: 1}",
    f"{MARKER}.yml": "- {name: imported, raw: 'true'}",
    f"{MARKER}-play.yml": "- {hosts: a, gather_facts: false, tasks: [{name: in a playbook, raw: 'true'}]}",
    f"library/{MARKER}": "#!/bin/sh\necho {}",
    f"roles/{MARKER}/tasks/main.yml": "- {name: in a made role, raw: 'true', notify: own}",
    f"roles/{MARKER}/handlers/main.yml": "- {name: own, raw: 'true'}",
    f"roles/{MARKER}/meta/main.yml": "dependencies: [base]",
    "roles/base/tasks/main.yml": "- {name: in base, raw: 'true'}",
    "roles/listed/tasks/main.yml": "- {name: in listed, raw: 'true'}",
    "roles/plain/tasks/main.yml": "- {name: in plain, raw: 'true'}",
    f"roles/plain/tasks/{MARKER}.yml": "- {name: from a made file, raw: 'true'}",
    "roles/plain/meta/argument_specs.yml": ARGUMENT_SPECS,
    "password": "pw",
}


class Run:
    def __init__(self, folder, output):
        self.folder, self.output, self.profile = folder, output, profile_in(folder)
        self.results = {result["task"]: result for result in self.profile["results"]}

    def labels(self, task):
        return [item["label"] for item in self.results[task]["items"]]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    (folder / "token").write_text(f"{MARKER}-vault")
    password = ["--vault-password-file", "password"]
    run_ansible(folder, "ansible-vault", "encrypt", *password, "encrypted.yml", "token")
    vault = "!vault " + json.dumps((folder / "token").read_text())
    (folder / "site.yml").write_text(SITE.replace("VAULT", vault))
    variables = both_callbacks(
        folder,
        TOKEN=f"{MARKER}-environment",
        PROFILE_TASKS_TASK_OUTPUT_LIMIT="all",
        PROFILE_TASKS_WAITING_INTERVAL="0.1",
        CGROUP_WRITE_FILES="true",
        CGROUP_OUTPUT_DIR=str(folder / "out" / "samples"),
        # Ansible's own callback prints the secret. This one prints nothing, so all output is the profiler's.
        ANSIBLE_STDOUT_CALLBACK="silent",
        ANSIBLE_CALLBACK_PLUGINS=str(folder / "callbacks"),
    )
    (folder / "callbacks").mkdir()
    (folder / "callbacks" / "silent.py").write_text(
        "from ansible.plugins.callback import CallbackBase\n"
        "class CallbackModule(CallbackBase): CALLBACK_VERSION, CALLBACK_TYPE = 2.0, 'stdout'\n"
    )
    arguments = ["site.yml", "-i", "a,b", "-c", "local", "-e", f"extra={MARKER}", *password]
    output = run_playbook(folder, *arguments, env=variables).stdout
    return Run(folder, re.sub(r"\[WARNING\]: Could not match supplied host pattern.*", "", output))


def test_the_secret_is_in_no_file_and_not_in_the_terminal(run):
    files = [path for path in (run.folder / "out").rglob("*") if path.is_file()]
    assert len(files) == 3 + 4 + 4
    assert [path.name for path in files if MARKER in path.read_text()] == []
    assert MARKER not in run.output
    assert 'Still waiting for a: "use {{ keys.stdout }}"' in run.output
    assert "may be incomplete" not in run.output


def test_items_keep_only_what_is_written_out(run):
    assert run.labels("use {{ keys.stdout }}") == [None]
    assert run.labels("mixed") == [None, "other", None, "7"]
    assert run.labels("inline") == [None, "open"]
    assert run.labels("made label") + run.labels("written label") + run.labels("lookup") == [None, "a token", None]


def test_names_are_as_written(run):
    plays = [play["name"] for play in run.profile["plays"]]
    assert plays == ["Deploy {{ extra }}", "added,{{ extra }}", "a"]
    assert run.results["restart {{ extra }}"]["label"] == "restart {{ extra }}"
    assert run.results["made action"]["action"] == "{{ extra }}"
    assert {r["label"] for r in run.profile["results"] if r["task"] == "include_role"} == {
        "include_role : {{ item }}",
        "include_role : plain",
    }


def test_roles_and_files_that_a_template_chose_get_numbers(run):
    made = [r["roles"] for r in run.profile["results"] if r["task"] == "in a made role"]
    assert made == [["{{ extra }} (role 1)"], ["{{ item }} (role 1)"]]
    assert (run.results["in base"]["role"], run.results["in listed"]["roles"]) == ("base", ["listed"])
    assert run.results["in plain"]["path"] == f"{run.folder}/roles/plain/tasks/main.yml:1"
    assert run.results["applied"]["path"] == f"{run.folder}/applied.yml:1"
    assert run.results["inner"]["path"] == "{{ extra }}/outer.yml (file 2):1"
    assert run.results["imported"]["path"] == "{{ extra }}.yml (file 1):1"
    assert run.results["in a playbook"]["path"] == "{{ extra }}-play.yml (file 1):1"


def test_delegates_and_added_hosts_that_a_template_chose_get_numbers(run):
    delegates = [run.results[task]["delegated_to"] for task in ("made delegate", "applied", "inherited delegate")]
    assert delegates == ["{{ token }} (delegate 1)", "{{ token }} (delegate 1)", "b"]
    assert {result["host"] for result in run.profile["results"]} == {"a", "written", "added host 1"}
