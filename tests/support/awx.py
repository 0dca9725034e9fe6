"""The job templates in awx/, as one site would have them."""

import re
from pathlib import Path

import jinja2
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.options import spec_of

from tests.support.shared import ROOT

JOB_ROLES = ("site_report", "job_usage", "job_cost", "capacity_plan")


def templates(**site):
    """By name, with the extra variables that apply.yml gives them. test_awx_data.py holds the two to each other."""
    site = yaml.safe_load((ROOT / "awx/vars/site.yml").read_text()) | {"awx_place": "s3://site/hpc", **site}
    data = {}
    for name in ("templates", "nightly", "monthly"):
        data |= _rendered(yaml.safe_load((ROOT / f"awx/vars/{name}.yml").read_text()), site)
    jobs = {job["name"]: job for job in data["awx_job_templates"] + data["awx_nightly"] + data["awx_monthly"]}
    for job in jobs.values():
        role, delivery = Path(job["playbook"]).stem, {}
        if "folder" in job:
            delivery[f"{role}_deliver_to"] = f"{site['awx_place']}/reports/{job['folder']}"
            delivery[f"{role}_report_url"] = site["awx_report_url"] and site["awx_report_url"] + job["folder"]
        layers = [data["awx_common_variables"], site["awx_variables"], delivery, job["extra_vars"]]
        job["extra_vars"] = {name: value for layer in layers for name, value in layer.items() if value != ""}
    return jobs


def _rendered(value, site):
    if isinstance(value, dict):
        return {key: _rendered(part, site) for key, part in value.items()}
    if isinstance(value, list):
        return [_rendered(part, site) for part in value]
    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(r"{{ (\w+) }}", value):
        return site[whole[1]]
    return jinja2.Template(value, undefined=jinja2.StrictUndefined).render(site)


def launch_of(template, **answers):
    """The playbook and its extra variables. A question of text that is left open gives an empty string."""
    asked = [
        each for each in template.get("survey", ()) if "default" in each or each["type"] not in ("integer", "float")
    ]
    defaults = {question["variable"]: question.get("default", "") for question in asked}
    return template["playbook"], template["extra_vars"] | defaults | answers


class _UnsafeDumper(yaml.SafeDumper):
    pass


_UnsafeDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text, style="'"))


def as_awx_writes(variables):
    """A file of extra variables. AWX tags every string of a launch as !unsafe, so that none is a template."""
    return yaml.dump(variables, Dumper=_UnsafeDumper)


def variables_of(role):
    specs = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())
    return specs["argument_specs"].get("main", {}).get("options", {})


def blank_answers(role):
    """A blank for every variable that a site could add a question of text for, and that has no other default."""
    blanks = {}
    if role in JOB_ROLES:
        names = (spec_of(role) | spec_of("job_history")).keys() - {"instance_prefixes"}
        blanks = dict.fromkeys([f"{role}_{name}" for name in names - {"role", "step", "period", "fetched"}], "")
    for name, variable in variables_of(role).items():
        if variable["type"] in ("str", "path", "raw") and "choices" not in variable and not variable.get("default"):
            blanks[name] = ""
    return blanks


def slices_of(inventory, count):
    """AWX deals the hosts out in the order of their names. A slice keeps the inventory's variables."""
    hosts = sorted(inventory["all"]["hosts"].items())
    return [{"all": inventory["all"] | {"hosts": dict(hosts[first::count])}} for first in range(count)]
