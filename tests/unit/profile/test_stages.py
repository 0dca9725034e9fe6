"""Data flows one way through the profiler's folders."""

import re

import pytest

from tests.support.shared import ROOT

STAGES = {"measure", "record", "analysis", "views", "_report"}
MAY_IMPORT = {"measure": set(), "record": {"measure"}, "analysis": set(), "views": {"analysis", "_report"}}


@pytest.mark.parametrize("stage", MAY_IMPORT)
def test_a_stage_imports_only_those_that_it_builds_on(stage):
    imported = set()
    for path in (ROOT / "plugins/plugin_utils/_profile" / stage).glob("*.py"):
        imported.update(re.findall(r"from \.{2,}(\w+)", path.read_text()))
    assert imported & STAGES == MAY_IMPORT[stage]
