"""The saved pilot session, synthetic ones, and a real MongoDB on loopback."""

import json
import os
import random
import socket
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.loading import load_session
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.views.report import report

from tests.support.shared import DATA, need_program

SESSION = DATA / "pilot/rp.session.head.alice.0000"
ORIGIN = 1_700_000_000
PASSWORD = "hunter2"
_HEADER = "#time,event,comp,thread,uid,state,msg\n"
_BEFORE = ("NEW", "TMGR_SCHEDULING", "TMGR_STAGING_INPUT", "AGENT_STAGING_INPUT", "AGENT_SCHEDULING")
_AFTER = ("AGENT_STAGING_OUTPUT_PENDING", "AGENT_STAGING_OUTPUT", "TMGR_STAGING_OUTPUT")


def profile(source, dest=None, **options):
    return report(load_session(source, **options), dest)


def write_session(folder, tasks, cores, boot=10, stop=None, cores_per_node=64):
    """A synthetic session. A task is (first core, cores, start, seconds, state), and holds its cores 0.5 s longer."""
    agent = folder / "pilot.0000"
    agent.mkdir(parents=True)
    stop = stop or max(start + seconds for _, _, start, seconds, _ in tasks) + 5

    def row(time, event, uid, state=""):
        return f"{ORIGIN + time:.7f},{event},component.0000,MainThread,{uid},{state},\n"

    states = {"NEW": 0, "PMGR_ACTIVE": boot, "CANCELED": stop}
    (folder / "pmgr.0000.prof").write_text("".join(row(at, "advance", "pilot.0000", s) for s, at in states.items()))
    marks = row(0, "bootstrap_0_start", "pilot.0000") + row(stop, "bootstrap_0_stop", "pilot.0000")
    (agent / "bootstrap_0.prof").write_text(_HEADER + marks)
    pilot = {"uid": "pilot.0000", "type": "pilot", "description": {"resource": "synthetic", "cores": cores}}
    (folder / "pmgr.0000.json").write_text(json.dumps({"pilots": [pilot | {"resources": {"cpu": cores}}]}))
    documents = {}
    with (folder / "tmgr.0000.prof").open("w") as client, (agent / "agent_executing.0000.prof").open("w") as executor:
        for number, (first, width, start, seconds, state) in enumerate(tasks):
            uid, end = f"task.{number:06}", start + seconds
            client.writelines(row(step / 10, "advance", uid, name) for step, name in enumerate(_BEFORE))
            client.write(row(end + 0.5, "advance", uid, state))
            executor.write(row(start - 0.25, "schedule_ok", uid) + row(start - 0.2, "advance", uid, "AGENT_EXECUTING"))
            executor.writelines(row(end + 0.1 + step / 10, "advance", uid, name) for step, name in enumerate(_AFTER))
            executor.write(row(end + 0.25, "unschedule_stop", uid))
            (agent / uid).mkdir()
            events = [(start, each) for each in ("launch_start", "launch_pre", "exec_start", "exec_pre", "rank_start")]
            events += [(end, each) for each in ("rank_stop", "exec_post", "exec_stop", "launch_post", "launch_stop")]
            (agent / uid / f"{uid}.prof").write_text("".join(row(at, event, uid) for at, event in events))
            places = (divmod(core, cores_per_node) for core in range(first, first + width))
            documents[uid] = _TEMPLATE | {
                "uid": uid,
                "state": state,
                "exit_code": int(state == "FAILED"),
                "resources": {"cpu": width, "gpu": 0},
                "slots": [{"node_name": f"n{node}", "cores": [{"index": index}]} for node, index in places],
            }
    with (folder / "tmgr.0000.json").open("w") as file:
        json.dump({"tasks": documents, "type": "tmgr"}, file)
    return folder


_TEMPLATE = json.loads((SESSION / "tmgr.0000.json").read_text())["tasks"]["task.000000"]


def busy_tasks(count, cores):
    """Single-core tasks, one after another on each core."""
    draw, free = random.Random(1), [11.0] * cores
    for number in range(count):
        core, seconds = number % cores, draw.uniform(20, 60) * (5 if number % 997 == 0 else 1)
        yield core, 1, free[core], seconds, "FAILED" if number % 211 == 0 else "DONE"
        free[core] += seconds + 1


def oldest_layout():
    """Synthetic SAGA-Pilot documents by collection suffix: 4 cores for 100 s, and tasks of 30 and 2 x 20 s."""
    from bson import ObjectId

    def info(state, *times, **more):
        instants = (datetime.fromtimestamp(ORIGIN + time, UTC) for time in times)
        return {"state": state, **dict(zip(("submitted", "started", "finished"), instants, strict=True)), **more}

    session, pilot, first, second = (ObjectId(f"52d7f1c2a1b2c3d4e5f6071{digit}") for digit in "89ab")
    url, links = f"mongodb://alice:{PASSWORD}@db.example.org/", {"pilot": str(pilot), "unitmanager": "manager"}
    return {
        "": [{"_id": session, "created": datetime.fromtimestamp(ORIGIN, UTC)}],
        ".p": [
            {
                "_id": pilot,
                "description": {"Resource": "localhost", "Cores": 4, "Sandbox": url},
                "info": info("Done", 0, 10, 110, nodes=["a", "b"], cores_per_node=2, log=[url]),
                "links": {"pilotmanager": "manager"},
            }
        ],
        ".w": [
            {
                "_id": first,
                "description": {"Executable": "/bin/sleep", "Cores": 1, "Environment": {"DB_PASSWORD": PASSWORD}},
                "info": info("Done", 1, 20, 50, exec_locs=["a:0"]),
                "links": links,
            },
            {
                "_id": second,
                "description": {"Executable": "/bin/false", "Cores": 2, "Arguments": ["--db", url]},
                "info": info("Failed", 1, 20, 40, exec_locs=["b:0", "b:1"]),
                "links": links,
            },
        ],
    }


@contextmanager
def mongodb(folder):
    """Yields a client that may write, and the URL of a login that may only read."""
    mongod = os.environ.get("HPC_INSIGHT_MONGOD") or need_program("mongod")
    from pymongo import MongoClient

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", str(port), "--auth", "--nounixsocket"]
    with subprocess.Popen([mongod, *options], stdout=subprocess.DEVNULL) as server:
        try:
            with MongoClient("127.0.0.1", port, serverSelectionTimeoutMS=60_000) as first:
                first.admin.command("createUser", "owner", pwd="owner", roles=["root"])
            with MongoClient("127.0.0.1", port, username="owner", password="owner") as client:
                client.admin.command("createUser", "reader", pwd=PASSWORD, roles=["readAnyDatabase"])
                yield client, f"mongodb://reader:{PASSWORD}@127.0.0.1:{port}/"
        finally:
            server.terminate()
