"""Plants small bugs, one at a time, in a temporary copy of the checkout, and prints those that no test catches.

./run python -m tools.mutate AREA

The bugs are mutmut's. Its own runner is not used, since it skips properties and needs a module's name to follow its
path, which a collection's does not.
"""

import argparse
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ["mutmut==3.10.0", "libcst==1.10.0"]
# The other kinds reword messages or put None in a value's place, which tells little.
KINDS = {"assignment.augmented", "if_expression", "keyword", "name", "number", "operator", "operator.unary"}
OPPOSITES = {"min": "max", "minimum": "maximum", "any": "all", "floor": "ceil"}
OPPOSITES |= {other: name for name, other in OPPOSITES.items()}
PYTEST_OPTIONS = ["-xq", "--import-mode=importlib", "--assert=plain", "--tb=line", "-o", "addopts=", "-m", "not slow"]


class Area(NamedTuple):
    code: list[str]  # patterns of files under plugins/
    tests: list[str]  # under tests/unit/, the quickest first


AREAS = {
    "store": Area(
        ["plugin_utils/_jobs/store/*.py"],
        ["jobs/test_store_evidence.py", "jobs/test_store_corrections.py", "jobs/test_store.py"],
    ),
    "charges": Area(["plugin_utils/_usage/charges/ledger.py"], ["usage/test_ledger.py"]),
    "commitments": Area(
        ["plugin_utils/_cost/purchase/*.py"],
        [
            "cost/test_bill.py",
            "cost/test_commitments.py",
            "cost/test_arithmetic.py::test_the_cheapest_purchase_of_plans_and_spot_equals_a_full_linear_programme",
            "cost/test_cases.py",
        ],
    ),
    "draining": Area(
        [
            "plugin_utils/_census/analysis/draining.py",
            "plugin_utils/_census/analysis/judgement.py",
            "action/census_drain.py",
        ],
        ["census/test_draining.py"],
    ),
}


def mutants_of(source):
    """Give each text that differs from the source by one small bug."""
    import libcst
    from libcst import matchers
    from mutmut.mutation.mutators import mutation_operators

    module = libcst.parse_module(source)
    annotations = matchers.findall(module, matchers.Annotation())
    in_types = {node for annotation in annotations for node in matchers.findall(annotation, matchers.BaseExpression())}
    for node in matchers.findall(module, matchers.MatchIfTrue(lambda node: node not in in_types)):
        changes = []
        for node_type, kind, operator in mutation_operators:
            if kind in KINDS and isinstance(node, node_type):
                changes += operator(node)
        if isinstance(node, libcst.Name) and node.value in OPPOSITES:
            changes.append(node.with_changes(value=OPPOSITES[node.value]))
        if isinstance(node, libcst.Expr) and isinstance(node.value, libcst.Call):
            changes.append(libcst.Pass())
        for change in changes:
            yield module.deep_replace(node, change).code


def enter_copy(folder):
    """Copy the checkout, and make this process import from the copy."""
    copy = folder / "checkout"
    shutil.copytree(
        ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(".[!c]*", "__pycache__", "hpc-insight-output")
    )
    os.chdir(copy)
    collections = "playbooks/collections"
    sys.path[:0] = [str(copy), str(copy / collections)]
    os.environ.update(PYTHONPATH=str(copy / collections), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.environ["PYTEST_DEBUG_TEMPROOT"] = tempfile.tempdir = str(folder)


def import_libraries(tests):
    """Import what the tests need, apart from our own code, so that no mutant has to wait for it."""
    pytest.main([*PYTEST_OPTIONS, "--collect-only", "-qq", *tests])
    for name in list(sys.modules):
        if name.partition(".")[0] in ("ansible_collections", "tests"):
            del sys.modules[name]


def tests_pass(tests, seconds):
    """Run the tests in a fork, which writes to pytest.log. Tests that take longer than `seconds` fail."""
    sys.stdout.flush()
    child = os.fork()
    if not child:
        with open("pytest.log", "w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        signal.alarm(seconds)
        try:
            os._exit(pytest.main([*PYTEST_OPTIONS, *tests]))
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def write_source(path, source):
    """Write the file, and remove its bytecode, which Python would trust if the size and the second are the same."""
    path.write_text(source)
    Path(importlib.util.cache_from_source(path)).unlink(missing_ok=True)


def show_survivor(path, source, mutant):
    pairs = enumerate(zip(source.splitlines(), mutant.splitlines(), strict=False), start=1)
    number, old, new = next((number, old, new) for number, (old, new) in pairs if old != new)
    print(f"{path}:{number}\n  - {old.strip()}\n  + {new.strip()}")


def try_mutants(paths, tests, every):
    import_libraries(tests)
    start = time.monotonic()
    if not tests_pass(tests, 600):
        sys.exit(f"{Path('pytest.log').read_text()}\nThe tests fail with no bug planted. Make them pass first.")
    seconds = 5 + round(3 * (time.monotonic() - start))
    for path in paths:
        source = path.read_text()
        mutants = list(mutants_of(source))[::every]
        killed = 0
        for mutant in mutants:
            write_source(path, mutant)
            if tests_pass(tests, seconds):
                show_survivor(path, source, mutant)
            else:
                killed += 1
        write_source(path, source)
        print(f"{path}: the tests killed {killed} of {len(mutants)} mutants")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("area", choices=AREAS)
    parser.add_argument("--file", default="*", metavar="NAME", help="mutate only the area's file of this name")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try only every Nth mutant")
    parser.add_argument("--tests", nargs="+", metavar="PATH", help="run these tests in place of the area's own")
    arguments = parser.parse_args()
    area = AREAS[arguments.area]
    os.nice(10)
    with tempfile.TemporaryDirectory(prefix="mutate-") as folder:
        libraries = f"{folder}/libraries"
        install = ["install", "--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", "--target"]
        subprocess.run([sys.executable, "-m", "pip", *install, libraries, *LIBRARIES], check=True)
        sys.path.append(libraries)
        enter_copy(Path(folder))
        paths = [
            path for code in area.code for path in sorted(Path("plugins").glob(code)) if path.match(arguments.file)
        ]
        try_mutants(paths, arguments.tests or [f"tests/unit/{test}" for test in area.tests], arguments.every)


if __name__ == "__main__":
    main()
