"""Advice is judged from the whole playbook, and following it leaves what is run and changed as it was."""

import json

import pytest
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis import findings
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.profile_file import read_profile

from tests.support.playbook import run_playbook
from tests.support.profiling import both_callbacks, play, profile_in, raw

TURNS = [raw(host, f"sleep {{{{ 0.2 * (inventory_hostname == '{host}') }}}}") for host in "ab"]
RESTART = {"name": "restart", "debug": None}
FILES = {
    "roles/controller/tasks/main.yml": [],
    "roles/controller/handlers/main.yml": [RESTART | {"run_once": True}],
    "roles/outer/meta/main.yml": {"dependencies": [{"role": "controller"}]},
    "templates/peers.j2": "{{ hostvars.a.port }}",
    "once.yml": [{"include_role": {"name": "outer"}}],
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False))


@pytest.fixture
def advice(tmp_path, monkeypatch):
    """Runs plays, and returns all advice of one kind, however little it saves."""
    monkeypatch.setattr(findings, "_SHORTEST_SECONDS", 0.001)
    monkeypatch.setattr(findings, "_SMALLEST_SHARE", 0)
    monkeypatch.setattr(findings, "_SMALLEST_SHARE_OF_CHANGE", {})

    def of(change, plays, hosts="a,b"):
        write(tmp_path, {"site.yml": plays})
        run_playbook(tmp_path, tmp_path / "site.yml", "-i", hosts, env=both_callbacks(tmp_path))
        profile = read_profile(tmp_path / "out")
        names = {each.task.path: each.task.name for each in profile.results} | {p.path: p.name for p in profile.plays}
        return {names[each.path]: each for each in findings.findings_of(profile).advice if each.change == change}

    return of


def test_free_is_withheld_for_what_did_not_run_today(advice, tmp_path):
    write(tmp_path, FILES)
    advised = advice(
        "free",
        [
            play(*TURNS, name="plain", handlers=[RESTART | {"run_once": False}]),
            play(*TURNS, name="handler", handlers=[RESTART | {"run_once": True}]),
            play(*TURNS, name="role", roles=["controller"]),
            play(*TURNS, {"include_tasks": "once.yml", "when": False}, name="include"),
            play(*TURNS, {"debug": {"msg": "{{ hostvars.a.port }}"}, "when": False}, name="hostvars"),
            play(*TURNS, {"template": {"src": "peers.j2", "dest": "x"}, "when": False}, name="hostvars in a template"),
            play(*TURNS, {"include_tasks": "{{ " + "x" * 300 + " }}", "when": False}, name="template"),
        ],
    )
    assert {name: "could not be read" in each.risk for name, each in advised.items()} == {
        "plain": False,
        "template": True,
    }


def test_a_loop_is_advised_only_in_a_form_that_does_the_same(advice, tmp_path):
    # This stands in for the package manager.
    write(tmp_path, {"library/keep": ""})
    (tmp_path / "library/zypper").write_text("#!/bin/sh\n# WANT_JSON\necho '{\"changed\": false}'")
    items = {"loop": [{"name": name, "state": "present"} for name in "abc"]}
    named = {"name": "{{ item.name }}"}
    tasks = [
        {"name": "list", "zypper": named, "register": "whole", **items},
        {"name": "states", "zypper": named | {"state": "{{ item.state }}"}, **items},
        {"name": "repositories", "zypper": named | {"extra_args": "{{ item.state }}"}, **items},
        {"name": "read", "command": "echo {{ item }}", "register": "found", "loop": [1, 2]},
        {"name": "until", "command": "true", "until": "true", "loop": [1, 2]},
        {"name": "creates", "command": {"cmd": "true", "creates": "/none/{{ item }}"}, "loop": [1, 2]},
    ]
    later = play({"debug": {"msg": "{{ hostvars.a.found.results | length }}"}, "when": "whole is changed"})
    advised = advice("loop", [play(*tasks), later], hosts="a,")
    assert set(advised) == {"list", "states"} and "loop over the states" in advised["states"].text


def test_following_the_advice_on_skips_runs_and_changes_the_same(advice, tmp_path):
    moved = [{"name": f"audit {n}", "debug": None, "changed_when": True, "notify": "restart"} for n in range(4)]
    probe = {"name": "probe", "debug": None, "register": "probed"}
    condition = {"when": "inventory_hostname == 'a'"}
    after = {"name": "after", "debug": {"msg": "{{ probed is skipped }}"}}
    write(tmp_path, {"audit.yml": moved})

    def site(task):
        return [play(probe | condition, task | condition, after, handlers=[RESTART])]

    def outcomes(plays, *options):
        write(tmp_path, {"site.yml": plays})
        run_playbook(tmp_path, tmp_path / "site.yml", "-i", "a,b", *options, env=both_callbacks(tmp_path))
        results = [each for each in profile_in(tmp_path)["results"] if each["action"] == "debug"]
        return sorted((each["task"], each["host"], each["status"]) for each in results if each["status"] != "skipped")

    before = site({"import_tasks": "audit.yml", "tags": "audit"})
    ((first, piece),) = advice("skips", before).items()
    assert first == "audit 0" and "their tags too, both on itself and under its apply" in piece.text
    followed = site({"include_tasks": {"file": "audit.yml", "apply": {"tags": "audit"}}, "tags": "audit"})
    for options, count in ((["--tags", "audit"], 5), (["--skip-tags", "audit"], 3)):
        expected = outcomes(before, *options)
        assert outcomes(followed, *options) == expected and len(expected) == count
