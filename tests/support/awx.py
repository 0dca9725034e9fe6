"""The job templates in awx/, as one site would have them."""

import jinja2
import yaml

from tests.support.shared import ROOT


def templates(**site):
    """By name, without the common prefix."""
    site = yaml.safe_load((ROOT / "awx/vars/site.yml").read_text()) | {"awx_place": "s3://site/hpc", **site}
    text = "".join((ROOT / f"awx/vars/{name}.yml").read_text().removeprefix("---") for name in ("templates", "nightly"))
    data = yaml.safe_load(jinja2.Template(text, undefined=jinja2.StrictUndefined).render(site))
    return {each["name"].removeprefix("hpc.insight "): each for each in data["awx_job_templates"] + data["awx_nightly"]}


def launch_of(template, **answers):
    """The playbook and its extra variables. A question left open gives an empty string."""
    defaults = {question["variable"]: question.get("default", "") for question in template.get("survey", ())}
    return template["playbook"], template["extra_vars"] | defaults | answers
