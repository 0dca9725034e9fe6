"""Advice on how many hosts work at once: forks, the strategy, serial and throttle."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import median_low

from ...._common.formatting import size
from ...._common.grouping import grouped
from ...model import Play, Profile, Task
from ..replay import Replay
from ..workload import Job, Stage
from .model import Advice, doublings, quoted_with_path, smallest_good_value

_USABLE_SHARE_OF_MEMORY = 0.8


def on_forks(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Try more forks, up to the number of hosts and as far as the controller's memory goes."""
    forks = profile.controller.forks
    worker_bytes = max((job.result.peak_memory_bytes or 0 for job in replay.jobs), default=0)
    if not forks or not worker_bytes:  # Without figures, there is no telling what the controller can carry.
        return
    crowded = [stage for stage in replay.stages if len(_hosts_of([stage])) > forks]
    highest = max((len(_hosts_of([stage])) for stage in crowded), default=0)
    limit = ""
    free_bytes = profile.controller.available_memory_bytes
    if free_bytes is not None and highest * worker_bytes > _USABLE_SHARE_OF_MEMORY * free_bytes:
        highest = int(_USABLE_SHARE_OF_MEMORY * free_bytes / worker_bytes)
        limit = f" The controller's {size(free_bytes)} of free memory would hold at most {highest:,} workers."
    if highest <= forks:
        return
    value, seconds = smallest_good_value(doublings(int(forks), highest), partial(replay.saving, crowded, crowded))
    text = f"Raise forks from {forks} to {value}: use --forks {value}, or set forks under [defaults] in ansible.cfg."
    yield Advice("forks", seconds, text + limit, value)


def on_free(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Let each host of a play go on by itself, unless the play has something that needs lockstep."""
    for play, stages in _stages_by_play(profile, replay):
        if not _could_run_free(play, stages):
            continue
        merged = []
        for batch in grouped(stages, lambda stage: stage.batch).values():
            gap_seconds = sum(stage.gap_seconds for stage in batch)
            merged.append(Stage([job for stage in batch for job in stage.jobs], gap_seconds))
        value = play.strategy.removesuffix("linear") + "free"
        text = (
            f"Set strategy: {value} in the play {quoted_with_path(play.name, play.path)}, so that no host waits for "
            "the others after each task."
        )
        risk = "A task may run before another host has done what it needs, such as starting a server."
        if play.has_unread_includes:
            risk += " Some of the play's files could not be read, and a run_once or hostvars in them would go wrong."
        yield Advice("free", replay.saving(stages, merged), text, value, path=play.path, risk=risk)


def _could_run_free(play: Play, stages: list[Stage]) -> bool:
    if (
        not play.strategy.endswith("linear")
        or play.stops_all_hosts
        or play.needs_lockstep
        or len(_hosts_of(stages)) < 2
    ):
        return False
    all_keywords = (stage.jobs[0].result.task.keywords for stage in stages)
    return not any(keywords.run_once or keywords.any_errors_fatal for keywords in all_keywords)


def on_serial(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Try larger batches. Where `serial` lists several sizes, the first batches are trials and stay as they are."""
    for play, stages in _stages_by_play(profile, replay):
        batches = list(grouped(stages, lambda stage: stage.batch).values())[max(0, play.serial_steps - 1) :]
        if len(batches) < 2:
            continue
        stages = [stage for stage in stages if stage.batch >= batches[0][0].batch]
        current = max(len(_hosts_of(batch)) for batch in batches)
        values = doublings(current, len(_hosts_of(stages)))
        if not values:
            continue
        value, seconds = smallest_good_value(values, partial(_saving_with_serial, replay, stages))
        setting = "serial"
        if play.serial_steps > 1:
            setting = "the last size in serial"
        text = f"Raise {setting} from {current} to {value} in the play {quoted_with_path(play.name, play.path)}."
        risk = (
            f"{value} hosts are changed at once, and what runs once for each batch, as run_once does, runs less often."
        )
        yield Advice("serial", seconds, text, value, path=play.path, risk=risk)


def _saving_with_serial(replay: Replay, stages: list[Stage], serial: int) -> float:
    batch_of_host = {host: index // serial for index, host in enumerate(_hosts_of(stages))}
    jobs_by_step: dict[object, list[Job]] = defaultdict(list)
    gaps_by_step: dict[object, list[float]] = defaultdict(list)
    visits: Counter[tuple[int, Task]] = Counter()  # A handler may run more than once in a batch.
    for stage in stages:
        task = stage.jobs[0].result.task
        visits[stage.batch, task] += 1
        is_one_task = all(job.result.task is task for job in stage.jobs)
        for job in stage.jobs:
            step: tuple[object, ...] = (batch_of_host[job.result.host],)
            if is_one_task:
                step += (task, visits[stage.batch, task])
            if is_one_task and task.keywords.run_once and jobs_by_step[step]:
                continue
            jobs_by_step[step].append(job)
            gaps_by_step[step].append(stage.gap_seconds)
    merged = []
    for key, jobs in jobs_by_step.items():
        merged.append(Stage(jobs, median_low(gaps_by_step[key]), pins_hosts=stages[0].pins_hosts))
    return replay.saving(stages, merged)


def on_throttle(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Try a higher throttle wherever one is set, up to the forks."""
    throttled = [job for job in replay.jobs if job.throttle]
    for path, jobs in grouped(throttled, lambda job: job.result.task.keywords.throttle_path).items():
        current = min(int(job.throttle or math.inf) for job in jobs)
        highest = int(min(replay.forks, len({job.result.host for job in jobs})))
        if current >= highest:
            continue
        value, seconds = smallest_good_value(doublings(current, highest), partial(_saving_with_throttle, replay, jobs))
        task = quoted_with_path(jobs[0].result.task.label, path)
        text = f"Raise throttle from {current} to {value} for {task}."
        risk = f"What the throttle protects must serve {value} hosts at once."
        yield Advice("throttle", seconds, text, value, path=path, risk=risk)


def _saving_with_throttle(replay: Replay, jobs: list[Job], throttle: int) -> float:
    return replay.saving_with_jobs({job: replace(job, throttle=throttle) for job in jobs})


def _stages_by_play(profile: Profile, replay: Replay) -> Iterator[tuple[Play, list[Stage]]]:
    stages = grouped(replay.stages, lambda stage: stage.play_number)
    for play in profile.plays:
        if play.number in stages:
            yield play, stages[play.number]


def _hosts_of(stages: list[Stage]) -> list[str]:
    """List the hosts in the order in which they first started."""
    return list(dict.fromkeys(job.result.host for stage in stages for job in stage.jobs))
