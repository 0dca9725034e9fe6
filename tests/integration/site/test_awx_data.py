"""awx/apply.yml through the real modules of awx.awx, against a stub of the server."""

import json
import os

import pytest

from tests.support.awx import templates
from tests.support.awx_api import awx_api
from tests.support.playbook import run_playbook
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

MACHINE, AWS, MAIL, GIT, REGISTRY = range(5)
SITE = {"awx_scm_url": "file:///git", "awx_image": "image", "awx_inventory": "cluster", "awx_place": "s3://site/hpc"}


@pytest.fixture
def awx():
    with awx_api() as awx:
        awx.pushed = {job["playbook"] for job in templates().values()}
        for name in ("Other", "Default"):
            organization = awx.add("organizations", name=name)["id"]
            awx.add("inventories", name="cluster", organization=organization)
            awx.add("credentials", name="ssh", credential_type=MACHINE, organization=organization)
        for name, kind in {"old ssh": MACHINE, "bucket": AWS, "mail": MAIL, "git": GIT, "registry": REGISTRY}.items():
            awx.add("credentials", name=name, credential_type=kind)
        awx.add("notification_templates", name="operators")
        yield awx


def apply(folder, awx, succeeds=True, **site):
    collections = os.environ.get("HPC_INSIGHT_AWX_COLLECTIONS") or pytest.skip("needs HPC_INSIGHT_AWX_COLLECTIONS")
    env = {"CONTROLLER_HOST": awx.url, "CONTROLLER_OAUTH_TOKEN": "dummy", "no_proxy": "*", "ANSIBLE_PIPELINING": "1"}
    env["ANSIBLE_COLLECTIONS_PATH"] = collections
    return run_playbook(
        folder, ROOT / "awx/apply.yml", "-e", json.dumps(SITE | site), env=env, succeeds=succeeds
    ).stdout


def variables_of(awx, name):
    return json.loads(awx.one("job_templates", name=f"hpc.insight {name}")["extra_vars"])


def test_an_upgrade_writes_every_template_and_keeps_what_the_site_added(tmp_path, awx):
    default = awx.one("organizations", name="Default")["id"]
    awx.add("projects", name="hpc.insight", organization=default, scm_type="git", scm_url="file:///git")
    had = {
        "job_usage_timezone": "UTC",
        "job_usage_mail": {"send": True},
        "delivery_endpoint_url": "https://s3.example.org",
        "own": "{{ 6 * 7 }}",
    }
    census = awx.add("job_templates", name="hpc.insight node census", organization=default, extra_vars=json.dumps(had))
    census["ask_variables_on_launch"] = True
    awx.surveys[census["id"]] = {"spec": [{"variable": "node_census_drain"}, {"variable": "node_census_raw"}]}
    awx.links[census["id"], "credentials"] = [awx.one("credentials", name=name)["id"] for name in ("old ssh", "mail")]
    site = {"awx_credentials": ["ssh", "bucket"], "awx_notifications": ["operators"], "awx_scm_branch": "stable"}
    site |= {"awx_scm_credential": "git", "awx_registry_credential": "registry", "awx_rates": "core_hour=2"}
    site |= {"awx_report_url": "https://hpc.example.org/r/", "awx_variables": {"node_census_region": "eu-north-1"}}
    assert "WARNING]: Found duplicate" not in apply(tmp_path, awx, **site)

    project, image = awx.one("projects"), awx.one("execution_environments")
    assert (project["scm_branch"], awx.objects[project["credential"]]["name"]) == ("stable", "git")
    assert awx.objects[image["credential"]]["name"] == "registry" and project["default_environment"] == image["id"]
    assert len(awx.find("job_templates")) == len(templates())
    for name, wanted in templates(**site).items():
        written = awx.one("job_templates", name=f"hpc.insight {name}")
        variables = variables_of(awx, name)
        added = {key: had[key] for key in ("delivery_endpoint_url", "own") if written is census}
        assert set(variables.pop("applied")["variables"]) == wanted["extra_vars"].keys()
        assert variables == wanted["extra_vars"] | added
        assert written["ask_variables_on_launch"] is False and written["description"] and written["timeout"] == 14400
        assert written["inventory"] == awx.one("inventories", organization=default)["id"]
        assert awx.linked(written, "credentials") == ["bucket", *["mail"] * (written is census), "ssh"]
        is_step = name.startswith(("nightly", "monthly"))
        assert awx.linked(written, "notification_templates_error") == ["operators"] * (not is_step)
    questions = {question["variable"]: question for question in awx.surveys[census["id"]]["spec"]}
    assert "node_census_raw" in questions and "node_census_drain" not in questions
    assert questions["node_census_region"]["default"] == "eu-north-1"

    check_workflows(awx)
    check_later_runs(tmp_path, awx, site)


def check_workflows(awx):
    edges = {
        (node["identifier"].removeprefix("hpc.insight "), relation, follower.removeprefix("hpc.insight "))
        for node in awx.find("workflow_job_template_nodes")
        for relation in ("always_nodes", "success_nodes", "failure_nodes")
        for follower in awx.linked(node, relation, "identifier")
    }
    assert edges == {
        ("nightly locate place", "success_nodes", "nightly census slices"),
        ("nightly census slices", "always_nodes", "nightly census report"),
    }
    assert len(awx.find("workflow_job_template_nodes")) == 6 and len(awx.find("schedules")) == 2
    for workflow in awx.find("workflow_job_templates"):
        assert workflow["ask_variables_on_launch"] is False
        assert awx.linked(workflow, "notification_templates_error") == ["operators"]


def check_later_runs(tmp_path, awx, site):
    assert "set another awx_prefix" in apply(tmp_path, awx, succeeds=False, awx_place="s3://site/second")
    assert "an awx_place of its own" in apply(tmp_path, awx, succeeds=False, awx_prefix="second")
    assert "changed=0" in apply(tmp_path, awx, awx_job_templates=[], awx_nightly=[], **site)
    apply(tmp_path, awx, awx_job_templates=[], awx_nightly=[], awx_credentials=["ssh"])
    assert not {"job_usage_rates", "node_census_region"} & variables_of(awx, "monthly charges").keys()
    assert awx.linked(awx.one("job_templates", name="hpc.insight monthly charges"), "credentials") == ["ssh"]
    assert awx.linked(awx.find("workflow_job_templates")[0], "notification_templates_error") == []

    apply(tmp_path, awx, awx_organization="Other", awx_place="s3://other", awx_job_templates=[], awx_nightly=[])
    assert (
        len(awx.find("execution_environments"))
        == len(awx.find("job_templates", name="hpc.insight monthly trends"))
        == 2
    )


@pytest.mark.parametrize(
    ("site", "cure"),
    [
        ({"awx_place": "localhost:/srv/hpc"}, "the job's own container"),
        ({"awx_variables": {"hpc_insight_issue": True}}, "Set awx_mail or awx_issue"),
        ({"awx_credentials": ["shh"]}, "AWX has 0 credentials named shh"),
    ],
)
def test_a_wrong_setting_is_refused_before_anything_is_written(tmp_path, awx, site, cure):
    assert cure in apply(tmp_path, awx, succeeds=False, **site) and not awx.find("execution_environments")
