"""Gives each round a level, and says whether a daemon was saturated and by what, and why Slurm's jobs are pending."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from .._common.formatting import counted, duration, number, percent
from .merging import merged

SATURATED_SHARE = 0.95
BUSY_SHARE = 0.7
SLURM_THREAD_LIMIT = 256  # MAX_SERVER_THREADS
SLURM_DATABASE_BACKLOG = 5000  # half of the lowest default MaxDBDMsgs
# These pairs are where a round becomes busy, and where saturated.
_RPC_LOADS = (BUSY_SHARE, 20)  # It is also the mean number of callers that are waiting.
_CALL_SECONDS = (1, 5)  # A client gives up after MessageTimeout, which is 10 s.
_QUEUE_LENGTHS = (1000, 10_000)  # of a queue that will not be empty soon
_SOON_SECONDS = 600
_QUEUES = {"agent": "messages to nodes", "database": "messages to slurmdbd"}
_SLOW_BY_NATURE = ("REQUEST_RECONFIGURE", "REQUEST_SHUTDOWN", "REQUEST_TAKEOVER", "REQUEST_CONTROL")
_NEARLY_ALL, _MANY_CALLS_A_SECOND = 0.9, 2

MEASURED_LEVELS = ("saturated", "busy", "ok")  # The worst comes first.
# HTCondor runs one of these handlers at a time. Its other probes time a part of a handler's work.
_HANDLERS = ("Command_", "Timer_", "Signal_")
_IS = {"saturated": "is saturated", "busy": "is busy", "ok": "has time to spare"}
_WAS = {
    "saturated": "was saturated",
    "busy": "was busy",
    "ok": "had time to spare",
    "unknown": "gave no rates",
    "down": "did not answer",
}
_MOST = 0.5


def busiest(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """List the rows that took time in the interval, most first."""
    return sorted((row for row in rows if row["interval_runtime"]), key=lambda row: -row["interval_runtime"])


@dataclass
class Costs:
    """The time and the calls of each probe, user or scheduler. Some of HTCondor's probes count no calls."""

    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    calls: Counter[str] = field(default_factory=Counter)

    def add(self, rows: list[dict[str, Any]]) -> None:
        """Add one round's table."""
        for row in busiest(rows):
            self.seconds[row["name"]] += row["interval_runtime"]
            self.calls[row["name"]] += row["interval_count"] or 0

    @property
    def top_name(self) -> str | None:
        """The name that took most time, or None if none took any."""
        return max(self.seconds, key=self.seconds.__getitem__, default=None)


@dataclass
class Rounds:
    """The totals of some rounds. `threads` and `database_queue` are the highest that any of them had."""

    count: int = 0
    seconds: float = 0
    work_seconds: float = 0  # For Slurm this is the time on RPCs, since it reports no other total.
    unexplained_seconds: float | None = None
    duty_seconds: float = 0  # Each round's duty cycle, times its length.
    threads: int = 0
    database_queue: int = 0
    probes: Costs = field(default_factory=Costs)
    users: Costs = field(default_factory=Costs)
    cycles: Costs = field(default_factory=Costs)
    long_queues: dict[str, tuple[int, int]] = field(default_factory=dict)  # the first length and the last, by name

    def add(self, result: dict[str, Any]) -> None:
        """Add a result of daemon_info."""
        self.count += 1
        self.seconds += result["interval_seconds"]
        self.probes.add(result["probes"])
        self.users.add(result["users"])
        self.cycles.add(result["cycles"])
        if result["scheduler"] == "slurm":
            self.work_seconds += (result["rpc_load"] or 0) * result["interval_seconds"]
            self.threads = max(self.threads, result["threads"] or 0)
            self.database_queue = max(self.database_queue, result["queues"]["database"] or 0)
            for name in _QUEUES:
                before, now = (result.get("earlier_queues") or {}).get(name), result["queues"].get(name) or 0
                shrinks_by = ((before or 0) - now) * _SOON_SECONDS / (result["interval_seconds"] or 1)
                if before is not None and now >= max(shrinks_by, _QUEUE_LENGTHS[0]):
                    self.long_queues[name] = (self.long_queues.get(name, (before,))[0], now)
        elif result["duty_cycle"] is not None:
            self.duty_seconds += result["duty_cycle"] * result["interval_seconds"]
            self.work_seconds += result["work_seconds"]
            unexplained = max(0, result["work_seconds"] - _explained_seconds(result["probes"]))
            self.unexplained_seconds = (self.unexplained_seconds or 0) + unexplained

    @property
    def top_probe_share(self) -> float | None:
        """The share of the work that the busiest probe took."""
        name = self.probes.top_name
        if name is None or not self.work_seconds:
            return None
        return min(1, self.probes.seconds[name] / self.work_seconds)

    @property
    def slowest_call(self) -> tuple[float, str]:
        """The mean seconds and the name of the RPC that kept its callers waiting longest."""
        calls = {name: count for name, count in self.probes.calls.items() if count and name not in _SLOW_BY_NATURE}
        return max(((self.probes.seconds[name] / count, name) for name, count in calls.items()), default=(0.0, ""))

    @property
    def dominant_user(self) -> str | None:
        """The user who makes many calls, and causes nearly all of the load."""
        user = self.users.top_name
        if user is None or not self.seconds or self.users.calls[user] < _MANY_CALLS_A_SECOND * self.seconds:
            return None
        if str(self.probes.top_name).startswith("MESSAGE_"):  # The nodes send these, as root.
            return None
        return user if self.users.seconds[user] >= _NEARLY_ALL * self.work_seconds else None

    @property
    def unexplained_share(self) -> float | None:
        """The share of the work that no probe accounts for."""
        if self.unexplained_seconds is None or not self.work_seconds:
            return None
        return self.unexplained_seconds / self.work_seconds

    @property
    def uses_all_threads(self) -> bool:
        """Whether slurmctld came close to the number of requests that it can serve at once."""
        return self.threads >= SATURATED_SHARE * SLURM_THREAD_LIMIT

    @property
    def has_database_backlog(self) -> bool:
        """Whether slurmctld came close to dropping accounting records."""
        return self.database_queue >= SLURM_DATABASE_BACKLOG

    @property
    def busy_schedulers(self) -> dict[str, float]:
        """The share of the time for each of Slurm's schedulers that was busy."""
        shares = {}
        for name, seconds in self.cycles.seconds.items():
            if self.seconds and seconds / self.seconds >= BUSY_SHARE:
                shares[name] = min(1, seconds / self.seconds)  # A long cycle counts whole in the round of its end.
        return shares


@dataclass
class History:
    """All rounds of one daemon, by their level."""

    rounds_of_level: dict[str, Rounds] = field(default_factory=dict)
    latest: dict[str, Any] = field(default_factory=dict)  # The last result that there was.
    last_level: str | None = None
    overload: dict[str, Any] | None = None  # one result for all rounds that were busy or saturated

    def add(self, result: dict[str, Any]) -> str:
        """Add a result of daemon_info, and return its level."""
        self.latest = result
        self.last_level = _level_of(result)
        self.rounds_of_level.setdefault(self.last_level, Rounds()).add(result)
        if self.last_level in ("busy", "saturated"):
            self.overload = merged(self.overload, result)
        return self.last_level

    def add_failure(self) -> None:
        """Add a round in which the daemon gave no figures."""
        self.last_level = "down"
        self.rounds_of_level.setdefault("down", Rounds()).count += 1

    @property
    def rounds_by_level(self) -> dict[str, int]:
        """The number of rounds at each level that occurred."""
        return {level: rounds.count for level, rounds in self.rounds_of_level.items()}

    @property
    def worst_level(self) -> str:
        """The worst level among the rounds that could be judged, or else unknown."""
        for level in MEASURED_LEVELS:
            if level in self.rounds_of_level:
                return level
        return "unknown"

    @property
    def worst_rounds(self) -> Rounds:
        """The rounds at that level. What loaded the daemon shows in them, and calmer ones would only hide it."""
        return self.rounds_of_level.get(self.worst_level, Rounds())


def _level_of(result: dict[str, Any]) -> str:
    if result["scheduler"] == "slurm":
        return _level_of_slurm(result)
    if result["duty_cycle"] is None:
        return "unknown"
    if result["duty_cycle"] >= SATURATED_SHARE:
        return "saturated"
    if result["duty_cycle"] >= BUSY_SHARE:
        return "busy"
    return "ok"


def _level_of_slurm(result: dict[str, Any]) -> str:
    round_ = Rounds()
    round_.add(result)
    longest_queue = max((now for _, now in round_.long_queues.values()), default=0)
    call_seconds, call = round_.slowest_call
    if round_.probes.calls[call] < 2:  # One slow call is no more than a sign.
        call_seconds = min(call_seconds, _CALL_SECONDS[0])
    figures = {
        _RPC_LOADS: result["rpc_load"] or 0,
        _CALL_SECONDS: call_seconds,
        _QUEUE_LENGTHS: longest_queue,
    }
    if round_.uses_all_threads or round_.has_database_backlog:
        return "saturated"
    if any(value >= saturated for (_, saturated), value in figures.items()):
        return "saturated"
    if round_.busy_schedulers or any(value >= busy for (busy, _), value in figures.items()):
        return "busy"
    return "unknown" if result["rpc_load"] is None else "ok"


def _explained_seconds(probes: list[dict[str, Any]]) -> float:
    """The time that the probes account for, with none of it counted twice."""
    handler_seconds = longest_other = 0.0
    for probe in busiest(probes):
        if probe["name"].startswith(_HANDLERS):
            handler_seconds += probe["interval_runtime"]
        else:
            longest_other = max(longest_other, probe["interval_runtime"])
    return max(handler_seconds, longest_other)


def judge(label: str, history: History, error: str | None) -> tuple[str, str]:
    """Return the level of a daemon over all its rounds, and the verdict. `error` is why the last round failed."""
    level = history.worst_level
    if error and level == "unknown":
        return "down", f"No figures for {label}: {error}"
    if error:
        return "down", f"No figures for {label}: {error} Over all rounds, {_verdict('it', history)}"
    if level == "unknown":
        return "unknown", _why_unknown(label, history.latest)
    if level == "ok" and "down" in history.rounds_by_level:
        level = "unknown"  # A daemon that is overloaded stops answering.
    return level, _verdict(label, history)


def _why_unknown(label: str, result: dict[str, Any]) -> str:
    if not result:
        return f"Waiting for a second sample of {label}."
    if result["scheduler"] == "slurm":
        return f"{label} gave no rates for this interval."
    sentence = f"{label} gave no duty cycle for this interval"
    if result["recent_duty_cycle"] is not None:
        sentence += f"; its own recent figure is {percent(result['recent_duty_cycle'], 1)}"
    return f"{sentence}."


def _verdict(label: str, history: History) -> str:
    level = history.worst_level
    if history.latest["scheduler"] == "slurm":
        facts = _slurm_facts(history.worst_rounds)
    else:
        facts = _htcondor_facts(history.worst_rounds)
    counts = history.rounds_by_level
    total = sum(counts.values())
    if total == 1:
        return f"{label} {_IS[level]}: {facts}"
    if counts[level] == total:
        return f"{label} {_IS[level]}, in all {total:,} rounds: {facts}"

    clauses = [f"{_WAS[level]} in {counts[level]:,} of {total:,} rounds"]
    for other_level in ("down", "busy", "unknown"):
        if other_level in counts and other_level != level:
            clauses.append(f"{_WAS[other_level]} in {counts[other_level]:,}")
    verdict = f"{label} {' and '.join(clauses)}. When it {_WAS[level]}, {facts}"
    if history.last_level == "ok" and level != "ok":
        verdict += " The last round was calm."
    return verdict


def _htcondor_facts(rounds: Rounds) -> str:
    facts = f"it worked {percent(rounds.duty_seconds / rounds.seconds, 1)} of the time."
    unexplained_share = rounds.unexplained_share
    is_mostly_unexplained = unexplained_share is not None and unexplained_share > _MOST
    if is_mostly_unexplained:
        facts += f" Most of that work, {percent(unexplained_share, 1)}, is unexplained: no probe accounts for it."
    if rounds.top_probe_share is not None:
        only = "only " if is_mostly_unexplained else ""
        share = percent(rounds.top_probe_share, 1)
        facts += f" The top probe, {_top_with_cost(rounds.probes)}, explains {only}{share} of the work."
    return facts


def _slurm_facts(rounds: Rounds) -> str:
    facts = []
    call_seconds, call = rounds.slowest_call
    if call_seconds >= _CALL_SECONDS[0]:
        facts.append(f"each {call} took {_short_duration(call_seconds)} on average")
    for name, (first, last) in rounds.long_queues.items():
        change = f"grew from {first:,} to" if last > first else "stayed at"
        facts.append(f"its {name} queue, of {_QUEUES[name]}, {change} {last:,}")
    if rounds.uses_all_threads:
        facts.append(f"{rounds.threads} of its {SLURM_THREAD_LIMIT} threads were in use")
    if rounds.has_database_backlog:
        facts.append(f"{number(rounds.database_queue)} messages waited for slurmdbd")
    for name, share in rounds.busy_schedulers.items():
        facts.append(f"the {name} scheduler ran {percent(share)} of the time")
    if rounds.seconds:
        facts.append(f"RPCs took {_short_duration(rounds.work_seconds / rounds.seconds)} in each second")
    words = f"{'; '.join(facts)}."
    if rounds.top_probe_share is not None:
        words += f" Of the time on RPCs, {percent(rounds.top_probe_share)} went to {_top_with_cost(rounds.probes)}"
        user = rounds.users.top_name
        if user:
            user_share = min(1, rounds.users.seconds[user] / rounds.work_seconds)
            words += f", and {percent(user_share)} to user {_top_with_cost(rounds.users)}"
        words += "."
    if user := rounds.dominant_user:
        rate = number(rounds.users.calls[user] / rounds.seconds)
        words += f" One user, {user}, causes nearly all of the load, with {rate} calls a second."
    return words


def _top_with_cost(costs: Costs) -> str:
    name = str(costs.top_name)
    cost = _short_duration(costs.seconds[name])
    if costs.calls[name]:
        cost += f" in {counted(costs.calls[name], 'call')}"
    return f"{name} ({cost})"


def _short_duration(seconds: float) -> str:
    if seconds >= 0.9995:  # From here on, three digits of milliseconds would round to 1e+03.
        return f"{seconds:,.1f} s"
    return f"{seconds * 1000:.3g} ms"


def never_start_jobs(pending: dict[str, Any]) -> int:
    """Count the jobs that can never start, with each task of an array."""
    return sum(record["jobs"] for record in pending["never_start"])


def pending_sentences(pending: dict[str, Any]) -> str:
    """Say what most pending work waits for, how many jobs are stuck, and what drained nodes take away."""
    sentences = ["No job is pending."]
    if pending["jobs"]:
        top = pending["reasons"][0]
        share = top["cores"] / max(1, sum(reason["cores"] for reason in pending["reasons"]))
        verb = "is" if pending["jobs"] == 1 else "are"
        sentences = [
            f"{counted(pending['jobs'], 'job')} {verb} pending. The top reason, with {percent(share)} of the cores "
            f"that they ask for, is: {top['reason']}."
        ]
    if pending["never_start"]:
        sentences.append(f"{counted(never_start_jobs(pending), 'job')} can never start without a change.")
    nodes = pending["drained_nodes"]
    if nodes:
        lost = f"{pending['lost_cores']:,} of {counted(pending['cores'], 'core')}"
        sentence = f"The cluster has lost {lost} to {counted(len(nodes), 'drained or down node')}"
        if nodes[0]["age_seconds"] is not None:
            sentence += f"; {nodes[0]['name']} has been out the longest, for {duration(nodes[0]['age_seconds'])}"
        sentences.append(f"{sentence}.")
    return " ".join(sentences)
