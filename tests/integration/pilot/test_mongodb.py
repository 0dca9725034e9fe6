"""Each layout in a real MongoDB, read with a login that may not write."""

import json
import socket

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.mongo import Database

from tests.support.pilot import ORIGIN, PASSWORD, mongodb, oldest_layout, profile
from tests.support.playbook import example_tasks, run_tasks
from tests.support.shared import public_data

json_util = pytest.importorskip("bson.json_util", reason="needs pymongo")

OLDEST = "52d7f1c2a1b2c3d4e5f60718"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with mongodb(tmp_path_factory.mktemp("mongodb")) as (client, url):
        for suffix, documents in oldest_layout().items():
            client.sagapilot[OLDEST + suffix].insert_many(documents)
        yield client, url


def test_the_oldest_layout(server, tmp_path):
    result = profile(Database(server[1], OLDEST))
    assert result["utilization"] == {"allocated": 400, "bootstrap": None, "running": 70, "overhead": None, "idle": 330}
    assert [result["pilots"][0][key] for key in ("cores", "nodes", "cores_per_node")] == [4, 2, 2]
    assert [(task["state"], task["locations"], task["stopped"] - ORIGIN) for task in result["tasks"]] == [
        ("DONE", ["a:0"], 50),
        ("FAILED", ["b:0", "b:1"], 40),
    ]
    dump = dict(zip(("session", "pilot", "unit"), oldest_layout().values(), strict=True))
    (tmp_path / "dump.json").write_text(json_util.dumps(dump))
    assert profile(tmp_path / "dump.json") == result


@pytest.mark.parametrize(("name", "units"), [("ip-*", ".cu"), ("radical.*", ".w"), ("two.*", None)])
def test_later_layouts_give_what_their_dumps_give(server, name, units):
    [path] = public_data("pilot").glob(f"rp.session.{name}.json")
    (client, url), dump = server, json.loads(path.read_text())
    client.rp[path.stem].insert_one(dump["session"])
    for kind, suffix in {"pmgr": ".pm", "pilot": ".p", "umgr": ".um", "unit": units}.items():
        client.rp[path.stem + (suffix if units else "")].insert_many(dump[kind])
    assert profile(Database(url, path.stem, "rp")) == profile(path)


def test_each_fault_gets_its_cure_and_never_the_login(server):
    url = server[1]
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        faults = {
            f"no session other in the database sagapilot. It has 1, such as {OLDEST}": Database(url, "other"),
            "refused the login": Database(url.replace(PASSWORD, PASSWORD + "x"), OLDEST),
            "percent-encoded": Database(url.replace(PASSWORD, f"a/{PASSWORD}"), OLDEST),
            "no answer within 0.2 s": Database(
                f"mongodb://a:{PASSWORD}@127.0.0.1:{down.getsockname()[1]}", OLDEST, timeout=0.2
            ),
        }
        for cure, database in faults.items():
            with pytest.raises(InsightError, match=cure) as raised:
                profile(database)
            assert PASSWORD not in str(raised.value)


def test_no_login_reaches_a_log_or_a_file(server, tmp_path):
    url = "{{ lookup('env', 'RADICAL_PILOT_DBURL') }}"
    variables = {"pilot_profile_database_url": url, "pilot_profile_session_id": OLDEST}
    tasks = [
        example_tasks("pilot_profile")[2],
        {"import_role": {"name": "hpc.insight.pilot_profile"}, "vars": variables},
        {"hpc.insight.job_cost": {"src": [{"database_url": url, "session_id": OLDEST}], "format": "pilot"}},
        {"hpc.insight.job_cost": {"src": [url]}, "ignore_errors": True},
        {"hpc.insight.pilot_profile": {"src": url}, "ignore_errors": True},
    ]
    log = run_tasks(tmp_path, tasks, "-vvv", env={"RADICAL_PILOT_DBURL": server[1]}).stdout
    assert PASSWORD not in log and "mongodb://REDACTED@db.example.org" in log
    assert log.count('"msg": "A MongoDB URL was given as a path') == 2
    files = [path for path in (tmp_path / "hpc-insight-output").rglob("*") if path.is_file()]
    assert len(files) > 8 and not [path for path in files if PASSWORD.encode() in path.read_bytes()]
    assert (
        json.loads((tmp_path / "hpc-insight-output/job_cost/summary.json").read_text())["usage"]["core_seconds"] == 70
    )
