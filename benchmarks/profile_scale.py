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

from ansible_collections.hpc.insight.plugins.plugin_utils._profile.faults import FaultGuard
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.probe import Probe
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import Play, Task
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.pending import WorkerKey
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.recorder import Recorder
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.settings import Command, Settings
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.findings import findings_record
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.page import write_page
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.tasks_recap import Layout, recap_sections
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.trace import write_trace

from benchmarks.measuring import in_own_process, open_in_browser

TASKS, HOSTS = 100, 1000


def record_task(recorder: Recorder, name: str, hosts: list[str]) -> None:
    """Send the events of one task, and a report for each of its workers."""
    recorder.begin_task(name)
    for host in hosts:
        key = WorkerKey(host, name)
        recorder.begin_worker(key, host, partial(Task, name, name, uuid=name))
        # make_probe works only in a fork.
        probe = Probe(recorder._meter, recorder._pending[key].group, recorder._reports, remote=False)
        with probe.step_timer.timing_action():
            pass
        probe.report()
        recorder.end_worker(key, "ok")


def added_mib(folder: str) -> float:
    """Record the whole run, and return by how much this process's peak memory grew."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    view_writers = {"trace.json": write_trace, "profile.html": write_page}
    settings = Settings(meter="process", output_dir=folder, view_writers=view_writers, findings=findings_record)
    recorder = Recorder(settings, Command(forks=50), guard=FaultGuard(sys.exit), warn=sys.exit)
    recorder.begin_playbook()
    recorder.begin_play(Play("play"), "uuid")
    hosts = [f"node{number:04}" for number in range(HOSTS)]
    for number in range(TASKS):
        record_task(recorder, f"task {number}", hosts)
    profile = recorder.end_playbook(complete=True).profile
    sections = recap_sections(profile, Layout(20, "descending", columns=79, with_paths=False), "")
    recorder.close(complete=True)
    print(f"{len(profile.results):,} results, and a recap of {sum(map(len, sections.values()))} lines")
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main() -> None:
    """Print the memory that the results take, and the time that their page takes to open."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        print(f"The peak memory grew by {in_own_process(added_mib, str(folder)):.0f} MiB")
        print(f"The page opens in {open_in_browser(folder / 'profile.html'):.1f} s")


if __name__ == "__main__":
    main()
