"""The job roles take the site's variables, and site_report hands over what it could make."""

import json

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._job_reports.role_plan import RolePlan

from tests.support.jobs import checked_options
from tests.support.playbook import run_playbook
from tests.support.smtp import smtp_server
from tests.support.usage import sacct


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_one_description_serves_every_role_and_a_roles_own_variable_wins(tmp_path):
    site = {"src": str(sacct(tmp_path, {"cores": 10})), "dest": "site", "rates": {"core_hour": 1}, "discount": "15%"}
    variables = {f"hpc_insight_{name}": value for name, value in site.items()}
    variables |= {"job_usage_rates": "core_hour=0,5", "job_cost_discount": "", "job_cost_owner": "me"}
    play = {"hosts": "localhost", "gather_facts": False, "roles": ["hpc.insight.job_usage", "hpc.insight.job_cost"]}
    log = run_playbook(tmp_path, [play], "-e", json.dumps(variables)).stdout
    assert summary(tmp_path / "site/job_usage")["charges"]["total"] == 5
    assert summary(tmp_path / "site/job_cost")["cost"]["discount"] == 0.15
    assert "job_cost_owner is not a setting of job_cost" in log


@pytest.mark.parametrize(
    ("role", "slip", "meant"),
    [
        ("job_usage", "job_usage_pseudonymise", "job_usage_pseudonymize"),
        ("job_cost", "hpc_insight_time_zone", "hpc_insight_timezone"),
        ("site_report", "hpc_insights_pseudonymize", "hpc_insight_pseudonymize"),
        ("pilot_profile", "pilot_profile_sandbx", "pilot_profile_sandbox"),
    ],
)
def test_a_near_miss_fails_before_anything_is_written(role, slip, meant, tmp_path):
    arguments = ["-e", f"{role}_src={sacct(tmp_path, {})}", "-e", f"{slip}=true"]
    log = run_playbook(tmp_path, f"hpc.insight.{role}", *arguments, succeeds=False).stdout
    assert f"{slip} is not a setting. Did you mean {meant}?" in log and not (tmp_path / "hpc-insight-output").exists()


def test_what_could_be_made_is_kept_and_delivered_and_then_the_play_fails(tmp_path):
    site = {"src": str(sacct(tmp_path, {})), "slurm_conf": "absent.conf", "mode": "0640"}
    site |= {"keep_at": f"localhost:{tmp_path}/kept", "deliver_to": f"localhost:{tmp_path}/web"}
    variables = json.dumps({f"hpc_insight_{name}": value for name, value in site.items()})
    log = run_playbook(tmp_path, "hpc.insight.site_report", "-e", variables, succeeds=False).stdout
    assert "capacity_plan failed: " in log and "breakdowns" not in log
    assert sorted(path.name for path in (tmp_path / "web").glob("[!.]*")) == ["index.html", "job_cost", "job_usage"]
    assert (tmp_path / "web/job_usage/statements/user/ann.html").stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "kept/store.json").is_file()
    assert f"hpc_insight_keep_at: localhost:{tmp_path}/kept" in (tmp_path / "hpc-insight-output/site.yml").read_text()


def test_a_roles_parameters_are_its_variables_and_its_own_period_wins(tmp_path):
    role = {"role": "hpc.insight.job_usage", "job_usage_src": str(sacct(tmp_path, {})), "job_usage_dest": "own"}
    variables = {"hpc_insight_month": "1999-01", "job_usage_send": True, "job_host_users": "all"}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables}
    run_playbook(tmp_path, [play | {"roles": [role | {"job_usage_start": "2020-01-01"}]}])
    assert summary(tmp_path / "own")["usage"]["jobs"] == 1


@pytest.mark.parametrize(
    ("inventory", "cure"),
    [
        ("[all:vars]\njob_usage_pseudonymize=true", "For site_report, set hpc_insight_pseudonymize."),
        ("[all:vars]\njob_usage_pseudonymise=true", "Did you mean job_usage_pseudonymize?"),
        ("[all:vars]\nhpc_insight_anonymize=true", "Did you mean hpc_insight_pseudonymize?"),
        ("[heads:vars]\nhpc_insight_pseudonymize=true", "Set it for the group all, or with -e."),
    ],
)
def test_a_wish_for_pseudonyms_that_would_have_no_effect_fails(inventory, cure, tmp_path):
    (tmp_path / "hosts.ini").write_text(f"[heads]\nhead ansible_connection=local\n{inventory}\n")
    arguments = ["-i", "hosts.ini", "-e", "hpc_insight_head_nodes=head"]
    log = run_playbook(tmp_path, "hpc.insight.site_report", *arguments, succeeds=False).stdout
    assert cure in log and not list(tmp_path.glob("hpc-insight-*"))


@pytest.mark.end_to_end
def test_no_bill_goes_twice_when_a_roles_folder_becomes_the_sites(tmp_path):
    src = str(sacct(tmp_path, {}))
    with smtp_server() as inbox:
        for prefix in ("job_usage_", "hpc_insight_"):
            settings = {"src": src, "month": "2026-03", "rates": {"core_hour": 1}, "mail": inbox.options}
            settings["deliver_to"] = f"localhost:{tmp_path}/web"
            variables = json.dumps({prefix + name: value for name, value in settings.items()})
            (tmp_path / prefix).mkdir()
            run_playbook(tmp_path / prefix, "hpc.insight.job_usage", "-e", variables)
    assert inbox.addresses == ["ann@example.org"] and (tmp_path / "web/job_usage/ledger/mailed").is_dir()


@pytest.mark.parametrize(("store", "start"), [(None, "2026-03-01"), ("absent", None)])
def test_a_month_limits_the_export_unless_a_store_wants_every_job(store, start):
    options = checked_options("job_history", {"role": "job_usage", "step": "export", "head_nodes": ["head"]})
    plan = RolePlan(options, checked_options("job_usage", {"month": "2026-03", "store": store}))
    assert plan.export("head", options)["start"] == start
