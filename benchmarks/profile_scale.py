"""What 100,000 results cost the controller in memory, and whether their page opens.

    ./run python -m benchmarks.profile_scale [FOLDER]

Ansible would take an hour to make that many, so this feeds the real recorder, recaps and files with the events of
100 tasks on 1,000 hosts, and its workers' reports, without the forks.
"""

import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

from ansible_collections.hpc.insight.plugins.plugin_utils._profile.faults import Faults
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import Task
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.probe import Probe
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.recorder import Recorder
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.settings import Settings
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.tasks_recap import Layout, recap_sections

from benchmarks.measuring import in_own_process, open_in_browser

TASKS, HOSTS = 100, 1000


def added_mib(folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    recorder = Recorder(Settings("process", output_dir=folder), 50, Faults(sys.exit), sys.exit)
    recorder.begin_playbook()
    recorder.begin_play("play", "uuid", lockstep=True)
    hosts = [f"node{number:04}" for number in range(HOSTS)]
    for name in (f"task {number}" for number in range(TASKS)):
        recorder.begin_task(name)
        for key in ((host, name) for host in hosts):
            recorder.queue(key, partial(Task, name, name, uuid=name))
            Probe(recorder.meter, recorder.flights[key].group, recorder._reports, remote=False).report()
            recorder.finish(key, "ok")
    profile = recorder.end_playbook(complete=True)
    lines = [line for _, lines in recap_sections(profile, Layout(20, "descending", 79, False), "") for line in lines]
    recorder.close(complete=True)
    print(f"{len(profile.results):,} results, and a recap of {len(lines)} lines")
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        print(f"The peak memory grew by {in_own_process(added_mib, str(folder)):.0f} MiB")
        print(f"The page opens in {open_in_browser(folder / 'profile.html'):.1f} s")


if __name__ == "__main__":
    main()
