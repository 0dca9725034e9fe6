"""The action and the role, on the controller and from a real sshd host, and the page in a browser."""

import json
import re
import shutil

from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder

from tests.support.pilot import SESSION, profile
from tests.support.playbook import example_tasks, run_tasks
from tests.support.ssh_hosts import needs_sshd, ssh_hosts


def test_changed_and_check_mode(tmp_path):
    shutil.copytree(SESSION, tmp_path / SESSION.name)
    task = example_tasks("pilot_profile")[0]
    log = run_tasks(tmp_path, [task | {"check_mode": True}, task, task]).stdout
    assert re.findall(r"(?m)^(\w+): \[localhost", log) == ["changed", "changed", "ok"]
    assert "Would write" in log and "The largest loss, 66.1% of the allocation" in log


def test_the_role_reads_a_dump_in_the_encoding_given(tmp_path):
    dump = {"unit": [{"_id": "u", "description": {"executable": "расчёт"}}]}
    (tmp_path / "dump.json").write_text(json.dumps(dump, ensure_ascii=False), encoding="cp1251")
    variables = {"pilot_profile_src": "dump.json", "pilot_profile_encoding": "cp1251", "pilot_profile_dest": "out"}
    run_tasks(tmp_path, [{"import_role": {"name": "hpc.insight.pilot_profile"}, "vars": variables}])
    [task] = json.loads((tmp_path / "out/profile.json").read_text())["tasks"]
    assert task["description"] == {"executable": "расчёт"}


@needs_sshd
def test_a_session_or_its_sandbox_is_fetched_from_a_host(tmp_path):
    live = "rp.session.head.alice.0001"
    shutil.copytree(SESSION, tmp_path / live, ignore=shutil.ignore_patterns("pilot.0000"))
    with ssh_hosts(1) as cluster:
        whole = shutil.copytree(SESSION, cluster.folder / "it's $HOME" / SESSION.name)
        shutil.copytree(SESSION / "pilot.0000", cluster.folder / "sandbox" / live / "pilot.0000")
        example = example_tasks("pilot_profile")[1] | {"delegate_to": "node001"}
        example["hpc.insight.pilot_profile"] |= {"sandbox": str(cluster.folder / "sandbox"), "dest": "joined"}
        variables = {"pilot_profile_src": str(whole), "pilot_profile_host": "node001", "pilot_profile_dest": "whole"}
        missing = {"hpc.insight.pilot_profile": {"src": "/no/such", "remote_src": True}, "delegate_to": "node001"}
        tasks = [example, {"import_role": {"name": "hpc.insight.pilot_profile"}, "vars": variables}]
        log = run_tasks(tmp_path, [*tasks, missing | {"ignore_errors": True}], "-i", cluster.write_inventory()).stdout
    for name in ("whole", "joined"):
        assert json.loads((tmp_path / name / "profile.json").read_text())["tasks"] == profile(SESSION)["tasks"]
    assert "node001:/no/such: no such file or folder" in log


def test_the_page_draws_offline_and_keeps_names_as_text(tmp_path, open_page):
    copy = shutil.copytree(SESSION, tmp_path / SESSION.name)
    name = "</script><img src=x onerror=alert(1)>"
    (copy / "tmgr.0000.json").write_text((copy / "tmgr.0000.json").read_text().replace("/bin/sh", name))
    profile(copy, OutputFolder(tmp_path / "out"))
    page = open_page(tmp_path / "out/report.html")
    page.wait_for_selector(".main-svg")
    assert name in page.inner_text("body") and page.locator("img").count() == 0
    colours = "c => new Set(new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)).size"
    assert page.locator("canvas").first.evaluate(colours) > 4
