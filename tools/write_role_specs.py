"""Rewrites the end of each role's meta/argument_specs.yml from the options of its action.

./run python -m tools.write_role_specs
"""

import importlib
from pathlib import Path

import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.options import documented_options

ROLES = Path(__file__).resolve().parents[1] / "roles"
MARK = "      # The rest follows from the action's options. tools/write_role_specs.py writes it.\n"
TEXT_TYPES = ("str", "path")


def specs_with_mark():
    return [path for path in sorted(ROLES.glob("*/meta/argument_specs.yml")) if MARK in path.read_text()]


def wanted_text(path):
    """Keep what stands above the mark, and add a variable for each option that has none yet."""
    role = path.parents[1].name
    text = path.read_text().partition(MARK)[0] + MARK
    own_variables = yaml.safe_load(text)["argument_specs"]["main"]["options"]
    module = importlib.import_module(f"ansible_collections.hpc.insight.plugins.modules.{role}")
    for name, option in documented_options(module.DOCUMENTATION).items():
        if name == "variable_prefix" or f"{role}_{name}" in own_variables:
            continue
        text += f"      {role}_{name}:\n"
        text += f"        description: See O(hpc.insight.{role}#module:{name}).\n"
        # A role's own check would refuse a blank answer for any other type, or with choices. The action checks those.
        text += f"        type: {option['type'] if option['type'] in TEXT_TYPES else 'raw'}\n"
    return text


if __name__ == "__main__":
    for path in specs_with_mark():
        path.write_text(wanted_text(path))
