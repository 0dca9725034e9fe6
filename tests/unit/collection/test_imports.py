"""The direction of imports that docs/architecture.md states."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from tests.support.shared import ROOT

UTILS = ROOT / "plugins/plugin_utils"
PARTS = {path.name for path in UTILS.iterdir() if (path / "__init__.py").exists()}
ALLOWED = {
    "_job_reports": {"_jobs", "_site", "_totals", "_pilot"},
    "_capacity": {"_cost", "_jobs", "_site", "_totals", "_prices"},
    "_cost": {"_jobs", "_site", "_totals", "_prices", "_census"},
    "_usage": {"_delivery", "_jobs", "_site", "_totals"},
    "_totals": {"_jobs", "_site"},
    "_site": {"_jobs", "_census"},
    "_pilot": {"_jobs"},
}


def imports_of(path):
    """Paths for the collection's own modules, and names for others."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for name in node.names:
                choices = (target / f"{name.name}.py", target / "__init__.py", target.with_suffix(".py"))
                yield next(choice for choice in choices if choice.exists())
        elif isinstance(node, ast.ImportFrom | ast.Import):
            yield getattr(node, "module", None) or node.names[0].name


def test_there_are_no_circles():
    graph = {path: set(imports_of(path)) for path in ROOT.glob("plugins/**/*.py")}
    assert len(list(TopologicalSorter(graph).static_order())) > len(graph)


def test_parts_import_one_way_and_never_ansible():
    for part in PARTS - {"_ansible"}:
        imported = {each for path in (UTILS / part).rglob("*.py") for each in imports_of(path)}
        others = {name for name in PARTS for each in imported if f"/plugin_utils/{name}/" in str(each)}
        assert others <= {part, "_common", "_report", *ALLOWED.get(part, ())}, part
        assert not [each for each in imported if str(each).partition(".")[0] == "ansible"], part


def test_only_views_import_the_report_kit():
    for part in PARTS - {"_ansible", "_report"}:
        for path in (UTILS / part).rglob("*.py"):
            if "views" not in path.relative_to(UTILS).parts:
                assert not [each for each in imports_of(path) if "/plugin_utils/_report/" in str(each)], path


def test_plugin_utils_has_no_loose_files():
    assert [path.name for path in UTILS.glob("*.py")] == []


def test_each_public_function_and_class_says_what_it_is_for():
    silent = []
    for path in ROOT.glob("plugins/*_utils/**/*.py"):
        for node in ast.parse(path.read_text()).body:
            is_public = isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_")
            if is_public and not ast.get_docstring(node):
                silent.append(f"{path.relative_to(ROOT)}: {node.name}")
    assert silent == []


def test_every_plugin_loads_with_ansible_core_alone_so_that_it_can_name_what_is_missing():
    libraries = (
        "babel boto3 botocore charset_normalizer dateutil duckdb highspy numba numpy openpyxl plotly psutil "
        "xlsxwriter xopen"
    )
    paths = [
        path for kind in ("action", "callback", "filter", "inventory") for path in ROOT.glob(f"plugins/{kind}/*.py")
    ]
    lines = [f"import ansible_collections.hpc.insight.plugins.{path.parent.name}.{path.stem}" for path in paths]
    script = "\n".join([f"import sys; sys.modules |= dict.fromkeys({libraries.split()})", *lines])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
