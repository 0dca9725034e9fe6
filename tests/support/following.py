"""Follows the advice of every user's statement, as written, and holds it against each completed run of that script."""

import html
import re
from collections import Counter, defaultdict

from tests.support.jobs import read
from tests.support.usage import usage


def follow_statements(folder, log, **options):
    """Returns how many blocks were followed."""
    usage(folder, log, scheduler="slurm", **options)
    runs, timed_out = defaultdict(list), Counter()
    for run in read(folder, log).runs:
        if run["state"] == "TIMEOUT":
            timed_out[run["user"], run["name"]] += 1
        if run["state"] in ("COMPLETED", None):
            runs[run["user"], run["name"]].append(run)
    count = 0
    for path in (folder / "out/statements/user").glob("*.html"):
        page = html.unescape(path.read_text())
        user = re.search(r"<h1>Statement for user (.*)</h1>", page)[1]
        scripts = re.findall(r"(?s)>Script (.*?) ran (.*?)(?=>Script |</main>)", page)
        assert len({name for name, _ in scripts}) == len(scripts)
        for name, text in scripts:
            if lines := dict(re.findall(r"#SBATCH --([\w-]+)=([^\s<]+)", text)):
                count += 1
                for run in runs[user, name]:
                    _check(run, lines, timed_out[user, name] >= 3)
    return count


def _check(run, lines, reaches_its_limit):
    nodes, tasks = run["nodes"] or 1, run["most_tasks"] or 1
    assert int(lines.get("nodes", nodes)) == nodes
    assert run["run_seconds"] < 60 or int(lines.get("ntasks", tasks)) == tasks
    cores = int(lines["ntasks"]) * int(lines["cpus-per-task"]) if "ntasks" in lines else run["cores"]
    assert run["run_seconds"] < 60 or cores * run["run_seconds"] >= min(
        run["cpu_seconds"] or 0, run["cores"] * run["run_seconds"]
    )
    if "gres" in lines:
        assert nodes * int(lines["gres"].rpartition(":")[2]) >= run["gpus"] * (run["gpu_utilization"] or 0)
    if "mem" in lines:
        granted = nodes * int(lines["mem"][:-1]) * 2 ** {"M": 20, "G": 30}[lines["mem"][-1]]
        assert granted >= min(run["peak_memory_bytes"] or 0, run["requested_memory_bytes"] or granted), (run, lines)
    if "time" in lines:
        hours, minutes, _ = map(int, lines["time"].split(":"))
        # At worst, all its work lay in one burst on all cores.
        burst = 0 if reaches_its_limit else min((run["cpu_seconds"] or 0) / run["cores"], run["run_seconds"])
        needed = run["run_seconds"] + burst * max(run["cores"] / cores - 1, 0)
        overrun = max(run["run_seconds"] - (run["requested_seconds"] or needed), 0)  # The scheduler allowed it that.
        assert 3600 * hours + 60 * minutes >= needed - overrun, (run, lines)
