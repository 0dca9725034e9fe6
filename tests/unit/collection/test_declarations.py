"""What is declared twice, because Ansible or AWX wants it so, agrees."""

import importlib
import os
import re
import tomllib
from pathlib import Path

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.options import (
    argument_spec,
    documented_options,
    spec_of,
)

from tests.support.awx import JOB_ROLES, launch_of, templates, variables_of
from tests.support.shared import ROOT
from tools.write_role_specs import specs_with_mark, wanted_text

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
NODE_MODULES = sorted(
    path.stem for path in ROOT.glob("plugins/modules/*.py") if not (ROOT / "plugins/action" / path.name).exists()
)
ROLE_TEMPLATES = {name: job for name, job in templates().items() if job["playbook"].startswith("playbooks/")}
ANSWER_TYPES = {"integer": {"int", "float"}, "float": {"float"}, "multiplechoice": {"str", "bool"}, "password": {"str"}}


def module(name):
    return importlib.import_module(f"ansible_collections.hpc.insight.plugins.modules.{name}")


@pytest.mark.parametrize("name", NODE_MODULES)
def test_a_modules_documentation_is_its_argument_spec(name, monkeypatch):
    def stop(argument_spec, **keywords):
        raise SystemExit((argument_spec, keywords["supports_check_mode"]))

    monkeypatch.setattr(module(name), "AnsibleModule", stop)
    with pytest.raises(SystemExit) as stopped:
        module(name).main()
    assert stopped.value.code == (argument_spec(documented_options(module(name).DOCUMENTATION)), True)


@pytest.mark.parametrize("role", ROLES)
def test_a_roles_defaults_are_those_of_its_specs(role):
    variables = variables_of(role)
    defaults_file = ROOT / f"roles/{role}/defaults/main.yml"
    defaults = yaml.safe_load(defaults_file.read_text()) if defaults_file.exists() else {}
    assert defaults == {name: each["default"] for name, each in variables.items() if "default" in each}
    tasks = "".join(path.read_text() for path in ROOT.glob(f"roles/{role}/[tv]a*s/*.yml"))
    used = {name for name in variables if name in tasks}
    if f"variable_prefix: {role}_" in tasks:
        used |= {f"{role}_{name}" for name in documented_options(module(role).DOCUMENTATION)}
    assert [name for name in variables if not name.startswith(f"{role}_") or name not in used] == []


@pytest.mark.parametrize("path", specs_with_mark(), ids=lambda path: path.parents[1].name)
def test_the_written_part_of_a_roles_specs_is_current(path):
    assert path.read_text() == wanted_text(path), "Run: ./run python -m tools.write_role_specs"


def checked_variables(role):
    """The role's variables, with the type and choices that its action holds them to."""
    variables = variables_of(role)
    if role in JOB_ROLES:
        variables |= {f"{role}_{name}": option for name, option in spec_of("job_history").items()}
    if (ROOT / f"plugins/modules/{role}.py").exists():
        for name, option in documented_options(module(role).DOCUMENTATION).items():
            variables[f"{role}_{name}"] = option
    return variables


@pytest.mark.parametrize("template", ROLE_TEMPLATES.values(), ids=ROLE_TEMPLATES)
def test_a_job_template_fits_its_role(template):
    playbook = ROOT / template["playbook"]
    variables = checked_variables(playbook.stem)
    if f"{playbook.stem}_hosts" in playbook.read_text():
        variables[f"{playbook.stem}_hosts"] = {"type": "str"}
    of_the_site = {f"hpc_insight_{name}" for name in spec_of("site_report") | spec_of("job_history")}
    assert template["extra_vars"].keys() <= variables.keys() | variables_of("delivery").keys() | of_the_site
    for question in template.get("survey", ()):
        assert question["question_name"] and question["question_description"]
        variable = variables[question["variable"]]
        assert variable["type"] in ANSWER_TYPES.get(question["type"], {"str", "path", "list", "dict", "raw"}), question
        assert question.get("choices") == (["no", "yes"] if variable["type"] == "bool" else variable.get("choices"))


@pytest.mark.parametrize("template", ROLE_TEMPLATES.values(), ids=ROLE_TEMPLATES)
@pytest.mark.parametrize("blank", ["", None], ids=["up-to-2.18", "from-2.19"])
def test_a_role_takes_a_blank_answer_to_each_question_of_text(template, blank):
    role = (ROOT / template["playbook"]).stem
    variables = variables_of(role)
    questions = [question for question in template.get("survey", ()) if question["type"] not in ANSWER_TYPES]
    answers = {question["variable"]: blank for question in questions if question["variable"] in variables}
    assert ArgumentSpecValidator(variables).validate(answers).error_messages == [], "Give it the type raw."
    tasks = "".join(path.read_text() for path in ROOT.glob(f"roles/{role}/tasks/*.yml"))
    assert re.findall(rf"\b{role}_\w+ \| length", tasks) == [], "None has no length. Write: is truthy"


def test_the_two_images_differ_only_in_ansible_core():
    usual, rhel8 = (
        yaml.safe_load((ROOT / f"awx/execution-environment{end}.yml").read_text()) for end in ("", "-rhel8")
    )
    assert rhel8["dependencies"].pop("ansible_core") == {"package_pip": "ansible-core~=2.16.0"}
    del usual["dependencies"]["ansible_core"]
    assert usual == rhel8


def test_pip_and_galaxy_users_get_the_same_libraries():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert dependencies[1:] == (ROOT / "requirements.txt").read_text().splitlines()


def test_each_playbook_can_be_run_by_its_name_in_a_clone():
    """But for the demo: a link to its folder would make the wheel's builder leave that folder out."""
    links = ROOT / "playbooks/collections/ansible_collections/hpc/insight/playbooks"
    assert {path.resolve() for path in links.glob("*.yml")} == set(ROOT.glob("playbooks/*.yml")) - {
        ROOT / "playbooks/demo.yml"
    }


def test_awx_lists_only_the_real_playbooks():
    """By its rule, in awx/main/utils/ansible.py. It follows no link to a folder."""
    listed = set()
    for parent, subfolders, names in os.walk(ROOT):
        subfolders[:] = [name for name in subfolders if not re.fullmatch(r"\..*|roles|tasks|hpc-insight-.*|dist", name)]
        for path in (Path(parent, name) for name in names if re.fullmatch(r"[^.].*\.ya?ml", name)):
            if re.search(r"(?m)^\s*-?\s*(hosts|(ansible\.builtin\.)?(include|import_playbook)):", path.read_text()):
                listed.add(path)
    assert listed == {*ROOT.glob("playbooks/*.yml"), ROOT / "awx/apply.yml", ROOT / "awx/locate_place.yml"}


def test_only_one_template_drains_and_only_one_may_issue():
    jobs = templates(awx_issue=True, awx_mail={"host": "mail"})
    for variable, only in (("node_census_drain", "drain nodes"), ("job_usage_issue", "monthly charges")):
        assert [name for name, job in jobs.items() if variable in launch_of(job)[1]] == [only]
