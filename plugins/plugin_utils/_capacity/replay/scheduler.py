"""Simulates a batch scheduler, compiled by Numba.

All compiled code is in this file, because Numba renews its cache only when the entry point's own file changes.
The state is arrays of records, because Numba cannot cache compiled classes.
"""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any  # One element of an array of records, with its fields as attributes.
Triple = tuple[int, int, int]
Values = tuple[int, int, int, int]
_Function = TypeVar("_Function", bound=Callable[..., Any])

NONE = -1
_ABSENT = -(2**31)  # The values of a tree's position that holds nothing.
_UNLIMITED = 2**62
_NO_MORE = (-_UNLIMITED, -_UNLIMITED)  # for a search of a tree that asks nothing more
_HALF_LIFE_SECONDS = 7 * 86400  # Of a user's usage, as in Slurm.
# Like a real scheduler, this one limits its searches.
_BACKFILL_STEPS = 6000  # Enough for about 500 different jobs.
_MOST_RESERVED_NODES = 32  # A job stops looking after so many nodes whose free cores are all reserved.
_MOST_TIES = 64  # Jobs whose limits end just when the reservation starts.

JOB = np.dtype(
    [
        ("arrival", "f8"),
        ("run_seconds", "f8"),  # On the nodes that ran the log.
        ("limit", "f8"),
        ("start", "f8"),
        ("end", "f8"),
        ("pieces", "i8"),  # A piece cannot be split over nodes.
        ("cores", "i4"),  # These three are for one piece.
        ("memory_mib", "i4"),
        ("gpus", "i4"),
        ("partition", "i4"),
        ("user", "i4"),
        ("slot", "i4"),  # Its position in the queue, which is ordered by user and then by arrival.
        ("next_identical", "i4"),  # The next job with the same request.
        ("first_allocation", "i4"),
        ("end_allocation", "i4"),
        ("status", "i1"),
        ("is_behind_identical", "?"),  # An identical job is still waiting, so this one need not be tried.
        ("may_burst", "?"),
        ("is_watched", "?"),  # If it is late, that counts towards giving up.
        ("ends_before_reservation", "?"),
    ],
    align=True,
)
NOT_SUBMITTED, WAITING, RUNNING, DONE, BURST, TOO_LARGE = range(6)

GROUP = np.dtype(
    [
        ("cores", "i8"),
        ("memory_mib", "i8"),
        ("gpus", "i8"),
        ("speed", "f8"),
        ("first_node", "i8"),
        ("end_node", "i8"),
        ("empty", "i8"),
        ("shared", "i8"),
    ]
)
# An allocation is `count` pieces on a shared node, or `count` whole nodes if `node` is NONE.
ALLOCATION = np.dtype([("group", "i4"), ("node", "i4"), ("count", "i4")])
USER = np.dtype([("first_slot", "i8"), ("end_slot", "i8"), ("waiting", "i8"), ("usage", "f8")])
COUNTERS = np.dtype(
    [
        ("free_cores", "i8"),
        ("future_cores", "i8"),  # "Future" is the start of the reservation.
        ("reserved_job", "i8"),
        ("future_pieces", "i8"),  # How many pieces of the reserved job fit by then.
        ("allocations", "i8"),
        ("planned_allocations", "i8"),  # These three are for the job that is being placed.
        ("unplaced", "i8"),
        ("spare_pieces", "i8"),
        ("waiting_users", "i8"),
    ]
)
_HEAP_ENTRY = np.dtype([("time", "f8"), ("number", "i8")])


class NodePool(NamedTuple):
    """The nodes. Only a shared node has a number, so a wide job takes no more work than a narrow one."""

    groups: Array
    serves: Array  # For each partition and group, whether the group takes the partition's jobs.
    free: Array  # Each node's cores, memory and GPUs.
    future_free: Array
    shared_nodes: Array  # A tree of `free`.
    numbers: Array  # In each group's range, the node numbers after the first `shared` are not in use.
    allocations: Array
    counters: Array


class Queue(NamedTuple):
    """The waiting jobs. Without fair share, all count as one user's."""

    requests: Array  # A tree by slot, of the negated requests of the jobs that are worth trying.
    job_in_slot: Array
    users: Array
    ranking: Array  # It starts with the users who have waiting jobs, the least usage first.
    counters: Array


class RunningJobs(NamedTuple):
    """Heaps of the running jobs. A job that has ended stays in the last two until it comes to the top."""

    by_end: Array
    before_reservation: Array  # By the end of the time limit, negated so that the latest is first.
    after_reservation: Array  # By the end of the time limit.


def _inlined(function: _Function, **options: Any) -> _Function:
    """Compile a function into each compiled function that calls it."""
    return cast(_Function, cast(Any, register_jitable)(forceinline=True, error_model="numpy", **options)(function))


def _cached(function: _Function) -> _Function:
    """Compile a function, and keep its machine code on disk if there is a folder to write to."""
    with contextlib.suppress(RuntimeError):
        return cast(_Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    return cast(_Function, numba.njit(function, nogil=True, error_model="numpy"))


@partial(_inlined, locals={"address": numba.types.voidptr})
def _borrow(array: Array) -> Array:
    """Return a view that does not own its memory, so that Numba counts no references to it."""
    address = array.ctypes.data
    view: Array = numba.carray(address, array.shape, array.dtype)  # type: ignore[attr-defined, call-overload]
    return view


# The event loop


@_cached
def simulate(
    jobs: Array,
    pool: NodePool,
    queue: Queue,
    running: RunningJobs,
    backfills: bool,
    burst_after: float,
    patience: tuple[float, int],
) -> bool:
    """Give each job its `start`, `end` and `status`. Jobs that wait `burst_after` seconds go to the cloud.

    The jobs are in the order of arrival. At each instant jobs end, then arrive, then start, and then burst.
    `patience` is a wait, and how many watched jobs may wait longer. With one more, this stops and returns False.
    """
    # Counting references would take three quarters of the time, and the caller keeps the arrays alive.
    jobs = _borrow(jobs)
    queue = Queue(_borrow(queue[0]), _borrow(queue[1]), _borrow(queue[2]), _borrow(queue[3]), _borrow(queue[4]))
    running = RunningJobs(_borrow(running[0]), _borrow(running[1]), _borrow(running[2]))
    first_half = _borrow(pool[0]), _borrow(pool[1]), _borrow(pool[2]), _borrow(pool[3])
    pool = NodePool(*first_half, _borrow(pool[4]), _borrow(pool[5]), _borrow(pool[6]), _borrow(pool[7]))

    arrived = 0
    oldest = 0  # The oldest job that may yet burst.
    longest_wait, may_be_late = patience
    overdue = arrived + 0
    while arrived < len(jobs) or queue.counters[0].waiting_users:
        now = _earliest(running.by_end)
        if arrived < len(jobs):
            now = min(now, jobs[arrived].arrival)
        if oldest < arrived:
            now = min(now, jobs[oldest].arrival + burst_after)
        overdue, may_be_late = _count_late(jobs, overdue, now - longest_wait, may_be_late)
        if may_be_late < 0:
            return False
        _end_jobs(jobs, pool, running, now)
        while arrived < len(jobs) and jobs[arrived].arrival <= now:
            if jobs[arrived].status == NOT_SUBMITTED:
                _enqueue(queue, jobs, jobs[arrived])
            arrived += 1
        while True:
            _start_jobs(jobs, pool, queue, running, now, backfills)
            while oldest < arrived and not (jobs[oldest].status == WAITING and jobs[oldest].may_burst):
                oldest += 1
            if oldest == arrived or jobs[oldest].arrival + burst_after > now:
                break
            jobs[oldest].status = BURST
            jobs[oldest].start = now
            _dequeue(queue, jobs, jobs[oldest], now, 0.0)
    return True


@_inlined
def _count_late(jobs: Array, first: int, arrived_before: float, may_be_late: int) -> tuple[int, int]:
    """Go through the jobs whose time is up. Return the next one, and how many more may be late."""
    while first < len(jobs) and jobs[first].arrival < arrived_before:
        may_be_late -= jobs[first].is_watched and jobs[first].status == WAITING
        first += 1
    return first, may_be_late


@_inlined
def _end_jobs(jobs: Array, pool: NodePool, running: RunningJobs, now: float) -> None:
    while _earliest(running.by_end) <= now:
        job = jobs[_pop(running.by_end)[1]]
        job.status = DONE
        _change_free(pool, job, 1)
        if not job.ends_before_reservation:
            _change_future_free(pool, jobs, job, 1)


@_inlined
def _start_jobs(jobs: Array, pool: NodePool, queue: Queue, running: RunningJobs, now: float, backfills: bool) -> None:
    """Start jobs in order while they fit. The first that does not fit gets a reservation."""
    counters = pool.counters[0]
    while True:
        first = _first_in_queue(queue)
        if first != NONE and first == counters.reserved_job:
            reserved_at = _update_reservation(pool, jobs, running, now)
            if _heap_size(running.before_reservation):
                break
        _cancel_reservation(pool, jobs, running)
        if first == NONE:
            return
        unplaced = _plan(pool, jobs[first], jobs[first], False)
        if unplaced:
            counters.reserved_job = first
            counters.future_pieces = jobs[first].pieces - unplaced
        else:
            _start_job(jobs, first, pool, queue, running, now, False)
    if backfills:
        _backfill(jobs, pool, queue, running, now, reserved_at)


@_inlined
def _backfill(jobs: Array, pool: NodePool, queue: Queue, running: RunningJobs, now: float, reserved_at: float) -> None:
    """Start later jobs that end before the reservation, or that leave the reserved job enough room."""
    counters = pool.counters[0]
    reserved = jobs[counters.reserved_job]
    steps = _BACKFILL_STEPS
    index = 0
    slot = NONE
    cores_beside = _UNLIMITED  # It is worked out once a job has failed for the reservation.
    cores, memory_mib, gpus = _most_free(pool)
    while counters.free_cores and steps > 0 and index < counters.waiting_users:
        user_number = queue.ranking[index]
        user = queue.users[user_number]
        start = max(slot + 1, user.first_slot)
        fits_now = -cores, -memory_mib, -counters.free_cores
        ends_in_time_or_fits_beside = -int(reserved_at - now) - 1, -cores_beside
        slot, steps = _find_first(queue.requests, fits_now, ends_in_time_or_fits_beside, start, user.end_slot, steps)
        if slot == NONE:
            index += 1
            continue
        number = queue.job_in_slot[slot] + 0
        job = jobs[number]
        outlasts = now + job.limit > reserved_at
        spare_cores = counters.future_cores - reserved.pieces * reserved.cores
        if number == counters.reserved_job or job.gpus > gpus:
            continue
        if (outlasts and job.pieces * job.cores > spare_cores) or _plan(pool, job, reserved, outlasts):
            if outlasts and cores_beside == _UNLIMITED:
                cores_beside = min(_most_beside(pool, reserved, cores), spare_cores)
            continue
        _start_job(jobs, number, pool, queue, running, now, not outlasts)
        cores, memory_mib, gpus = _most_free(pool)
        steps, cores_beside = _BACKFILL_STEPS, _UNLIMITED
        if queue.ranking[index] != user_number:
            slot = NONE


@_inlined
def _start_job(
    jobs: Array,
    number: int,
    pool: NodePool,
    queue: Queue,
    running: RunningJobs,
    now: float,
    ends_before_reservation: bool,
) -> None:
    """Start a job on the allocations that were just planned."""
    job = jobs[number]
    seconds = job.run_seconds / _commit_plan(pool, job)
    job.status, job.start, job.end, job.ends_before_reservation = RUNNING, now, now + seconds, ends_before_reservation
    _dequeue(queue, jobs, job, now, seconds * job.pieces * job.cores)
    _change_free(pool, job, -1)
    _push(running.by_end, job.end, number)
    if ends_before_reservation:
        _push(running.before_reservation, -(now + job.limit), -number)
    else:
        _change_future_free(pool, jobs, job, -1)
        _push(running.after_reservation, now + job.limit, number)


# The queue. Of identical jobs, only the oldest is worth trying.


@_inlined
def _enqueue(queue: Queue, jobs: Array, job: Record) -> None:
    """Add a job that has arrived, and give its user a rank."""
    job.status = WAITING
    if not job.is_behind_identical:
        _make_candidate(queue, job)
    if job.next_identical != NONE:
        jobs[job.next_identical].is_behind_identical = True
    user = queue.users[job.user]
    user.waiting += 1
    if user.waiting == 1:
        counters = queue.counters[0]
        index = counters.waiting_users
        counters.waiting_users += 1
        while index and queue.users[queue.ranking[index - 1]].usage > user.usage:
            queue.ranking[index] = queue.ranking[index - 1]
            index -= 1
        queue.ranking[index] = job.user


@_inlined
def _dequeue(queue: Queue, jobs: Array, job: Record, now: float, core_seconds: float) -> None:
    """Remove a job that starts or bursts, and charge its user."""
    _set_values(queue.requests, job.slot + 0, (_ABSENT, _ABSENT, _ABSENT, _ABSENT))
    if job.next_identical != NONE:
        follower = jobs[job.next_identical]
        follower.is_behind_identical = False
        if follower.status != NOT_SUBMITTED:
            _make_candidate(queue, follower)
    user = queue.users[job.user]
    user.waiting -= 1
    if len(queue.users) > 1:
        # Newer usage counts for more, which is the same as letting older usage decay. A logarithm cannot overflow.
        user.usage = np.logaddexp2(user.usage, np.log2(core_seconds) + now / _HALF_LIFE_SECONDS)
    _lower_rank(queue, job.user)


@_inlined
def _make_candidate(queue: Queue, job: Record) -> None:
    limit = int(min(job.limit, -_ABSENT - 1))
    _set_values(queue.requests, job.slot + 0, (-job.cores + 0, -job.memory_mib + 0, -job.cores * job.pieces, -limit))


@_inlined
def _lower_rank(queue: Queue, number: int) -> None:
    """Move a user down to the rank for their usage, or out of the ranking if they have no waiting job."""
    counters = queue.counters[0]
    user = queue.users[number]
    index = 0
    while queue.ranking[index] != number:
        index += 1
    while index + 1 < counters.waiting_users:
        if user.waiting and queue.users[queue.ranking[index + 1]].usage >= user.usage:
            break
        queue.ranking[index] = queue.ranking[index + 1]
        index += 1
    queue.ranking[index] = number
    if not user.waiting:
        counters.waiting_users -= 1


@_inlined
def _first_in_queue(queue: Queue) -> int:
    """Return the oldest job of the user with the least usage, or NONE."""
    if not queue.counters[0].waiting_users:
        return NONE
    user = queue.users[queue.ranking[0]]
    anything = _ABSENT + 1
    slot, _ = _find_first(
        queue.requests, (anything, anything, anything), _NO_MORE, user.first_slot, user.end_slot, _UNLIMITED
    )
    user.first_slot = max(user.first_slot, slot)  # Those before it have all left.
    return int(queue.job_in_slot[slot])


# The reservation is the earliest time at which the first waiting job will fit, going by the running jobs' limits.
# It moves by passing jobs from one heap to the other, so it is never worked out afresh.


@_inlined
def _change_future_free(pool: NodePool, jobs: Array, job: Record, sign: int) -> None:
    """Count the job's allocations as free at the reservation, or as taken if `sign` is -1."""
    counters = pool.counters[0]
    counters.future_cores += sign * job.pieces * job.cores
    reserved = jobs[counters.reserved_job]
    for row in range(job.first_allocation, job.end_allocation):
        allocation = pool.allocations[row]
        group = pool.groups[allocation.group]
        is_usable = counters.reserved_job != NONE and pool.serves[reserved.partition, allocation.group]
        if allocation.node == NONE:
            gain = sign * allocation.count * _pieces_in(reserved, group.cores, group.memory_mib, group.gpus)
        else:
            before = _pieces_on(reserved, pool.future_free, allocation.node)
            _add_pieces(pool.future_free, allocation.node, job, sign * allocation.count)
            gain = _pieces_on(reserved, pool.future_free, allocation.node) - before
        counters.future_pieces += is_usable * gain


@_inlined
def _update_reservation(pool: NodePool, jobs: Array, running: RunningJobs, now: float) -> float:
    """Move the reservation to the earliest time at which its job fits, and return that time."""
    counters = pool.counters[0]
    needed = jobs[counters.reserved_job].pieces
    while counters.future_pieces >= needed and _heap_size(running.before_reservation):
        _advance_reservation(pool, jobs, running)
    if counters.future_pieces >= needed:
        return now
    limit_end = now
    while counters.future_pieces < needed:
        limit_end = _delay_reservation(pool, jobs, running)
    for _ in range(_MOST_TIES):
        if _earliest(running.after_reservation) > limit_end:
            break
        _delay_reservation(pool, jobs, running)
    return limit_end


@_inlined
def _cancel_reservation(pool: NodePool, jobs: Array, running: RunningJobs) -> None:
    """Cancel the reservation, which makes `future_free` the same as `free`."""
    pool.counters[0].reserved_job = NONE
    while _heap_size(running.before_reservation):
        _advance_reservation(pool, jobs, running)


@_inlined
def _delay_reservation(pool: NodePool, jobs: Array, running: RunningJobs) -> float:
    limit_end, number = _pop(running.after_reservation)
    job = jobs[number]
    if job.status == RUNNING:
        job.ends_before_reservation = True
        _change_future_free(pool, jobs, job, 1)
        _push(running.before_reservation, -limit_end, -number)
    return limit_end


@_inlined
def _advance_reservation(pool: NodePool, jobs: Array, running: RunningJobs) -> None:
    negated_end, negated_number = _pop(running.before_reservation)
    job = jobs[-negated_number]
    if job.status == RUNNING:
        job.ends_before_reservation = False
        _change_future_free(pool, jobs, job, -1)
        _push(running.after_reservation, -negated_end, -negated_number)


# Node selection goes group by group: the first shared nodes that have room, and then empty ones.


@_inlined
def _pieces_in(job: Record, cores: int, memory_mib: int, gpus: int) -> int:
    """Return how many of a job's pieces fit in these resources."""
    count: int = cores // job.cores
    if job.memory_mib:
        count = min(count, memory_mib // job.memory_mib)
    if job.gpus:
        count = min(count, gpus // job.gpus)
    return count


@_inlined
def _pieces_on(job: Record, amounts: Array, node: int) -> int:
    """Return how many of a job's pieces fit on a node, going by `free` or by `future_free`."""
    return _pieces_in(job, amounts[node, 0], amounts[node, 1], amounts[node, 2])


@_inlined
def _most_free(pool: NodePool) -> Triple:
    """Return the most cores, the most memory and the most GPUs that any node has free."""
    cores, memory_mib, gpus = pool.shared_nodes[1, 0], pool.shared_nodes[1, 1], pool.shared_nodes[1, 2]
    for group in pool.groups:
        if group.empty:
            cores = max(cores, group.cores)
            memory_mib = max(memory_mib, group.memory_mib)
            gpus = max(gpus, group.gpus)
    return max(cores, 0), max(memory_mib, 0), max(gpus, 0)


@_inlined
def _most_beside(pool: NodePool, reserved: Record, most_free: int) -> int:
    """Return a bound on the cores that any node has for a piece that outlasts the reservation."""
    spare_pieces = pool.counters[0].future_pieces - reserved.pieces
    most = looked_at = 0
    for number in range(len(pool.groups)):
        group = pool.groups[number]
        node = group.first_node - 1
        if group.empty:
            kept = max(_pieces_in(reserved, group.cores, group.memory_mib, group.gpus) - spare_pieces, 0)
            most = max(most, group.cores - kept * reserved.cores * pool.serves[reserved.partition, number])
        while True:
            node, _ = _find_first(pool.shared_nodes, (most + 1, 0, 0), _NO_MORE, node + 1, group.end_node, _UNLIMITED)
            if node == NONE:
                break
            looked_at += 1
            if looked_at > _MOST_RESERVED_NODES:
                return most_free
            kept = max(_pieces_on(reserved, pool.future_free, node) - spare_pieces, 0)
            beside = pool.future_free[node, 0] - kept * reserved.cores
            most = max(
                most, min(pool.free[node, 0], beside) if pool.serves[reserved.partition, number] else pool.free[node, 0]
            )
    return most


@_inlined
def _plan(pool: NodePool, job: Record, reserved: Record, outlasts_reservation: bool) -> int:
    """Plan the job's allocations without taking them, and return how many of its pieces do not fit."""
    counters = pool.counters[0]
    counters.planned_allocations = counters.allocations
    counters.unplaced = job.pieces
    counters.spare_pieces = counters.future_pieces - reserved.pieces
    for number in range(len(pool.groups)):
        if counters.unplaced and pool.serves[job.partition, number]:
            must_spare = outlasts_reservation and pool.serves[reserved.partition, number]
            _plan_on_shared_nodes(pool, job, number, reserved, must_spare)
            _plan_on_empty_nodes(pool, job, number, reserved, must_spare)
    return int(counters.unplaced)


@_inlined
def _plan_on_shared_nodes(pool: NodePool, job: Record, number: int, reserved: Record, must_spare: bool) -> None:
    group = pool.groups[number]
    piece = (job.cores + 0, job.memory_mib + 0, job.gpus + 0)
    start = group.first_node
    refusals = 0
    while pool.counters[0].unplaced and refusals < _MOST_RESERVED_NODES:
        node, _ = _find_first(pool.shared_nodes, piece, _NO_MORE, start, group.end_node, _UNLIMITED)
        if node == NONE:
            return
        if not _plan_on_node(pool, job, number, node, reserved, must_spare):
            refusals += 1
        start = node + 1


@_inlined
def _plan_on_empty_nodes(pool: NodePool, job: Record, number: int, reserved: Record, must_spare: bool) -> None:
    group = pool.groups[number]
    counters = pool.counters[0]
    per_node = _pieces_in(job, group.cores, group.memory_mib, group.gpus)
    whole = 0
    if per_node * job.cores == group.cores:
        whole = min(group.empty, counters.unplaced // per_node)
        room_per_node = must_spare * _pieces_in(reserved, group.cores, group.memory_mib, group.gpus)
        if room_per_node:
            whole = min(whole, counters.spare_pieces // room_per_node)
        if whole:
            _plan_allocation(pool, number, NONE, whole)
            counters.unplaced -= whole * per_node
            counters.spare_pieces -= whole * room_per_node
    first_unused = group.first_node + group.shared
    for index in range(first_unused, first_unused + group.empty - whole):
        if not _plan_on_node(pool, job, number, pool.numbers[index], reserved, must_spare):
            return


@_inlined
def _plan_on_node(pool: NodePool, job: Record, number: int, node: int, reserved: Record, must_spare: bool) -> int:
    """Plan as many pieces on a node as fit beside the reservation, and return their number."""
    counters = pool.counters[0]
    count: int = min(counters.unplaced, _pieces_on(job, pool.free, node))
    if must_spare and count:
        cores, memory_mib, gpus = pool.future_free[node, 0], pool.future_free[node, 1], pool.future_free[node, 2]
        room = _pieces_in(reserved, cores, memory_mib, gpus)
        kept = max(room - counters.spare_pieces, 0)
        beside_kept = _pieces_in(
            job, cores - kept * reserved.cores, memory_mib - kept * reserved.memory_mib, gpus - kept * reserved.gpus
        )
        count = min(count, beside_kept)
        room_left = _pieces_in(
            reserved, cores - count * job.cores, memory_mib - count * job.memory_mib, gpus - count * job.gpus
        )
        counters.spare_pieces -= room - room_left
    if count:
        _plan_allocation(pool, number, node, count)
        counters.unplaced -= count
    return count


@_inlined
def _plan_allocation(pool: NodePool, number: int, node: int, count: int) -> None:
    counters = pool.counters[0]
    if counters.planned_allocations == len(pool.allocations):
        raise OverflowError
    allocation = pool.allocations[counters.planned_allocations]
    allocation.group, allocation.node, allocation.count = number, node, count
    counters.planned_allocations += 1


@_inlined
def _commit_plan(pool: NodePool, job: Record) -> float:
    """Give the planned allocations to the job, and return the speed of its slowest node."""
    counters = pool.counters[0]
    job.first_allocation, job.end_allocation = counters.allocations, counters.planned_allocations
    counters.allocations = counters.planned_allocations
    speed: float = pool.groups[pool.allocations[job.first_allocation].group].speed
    for row in range(job.first_allocation, job.end_allocation):
        speed = min(speed, pool.groups[pool.allocations[row].group].speed)
    return speed


@_inlined
def _change_free(pool: NodePool, job: Record, sign: int) -> None:
    """Release the job's allocations, or take them if `sign` is -1."""
    pool.counters[0].free_cores += sign * job.pieces * job.cores
    for row in range(job.first_allocation, job.end_allocation):
        allocation = pool.allocations[row]
        group, node = pool.groups[allocation.group], allocation.node
        if node == NONE:
            group.empty += sign * allocation.count
            continue
        if pool.free[node, 0] == group.cores:
            group.empty -= 1
            group.shared += 1
        _add_pieces(pool.free, node, job, sign * allocation.count)
        values = pool.free[node, 0], pool.free[node, 1], pool.free[node, 2], _ABSENT
        if values[0] == group.cores:
            group.empty += 1
            group.shared -= 1
            pool.numbers[group.first_node + group.shared] = node
        if values[0] == group.cores or values[0] == 0:
            values = _ABSENT, _ABSENT, _ABSENT, _ABSENT
        _set_values(pool.shared_nodes, node, values)


@_inlined
def _add_pieces(amounts: Array, node: int, job: Record, count: int) -> None:
    """Add the resources of so many pieces to a node's row of `free` or of `future_free`."""
    amounts[node, 0] += count * job.cores
    amounts[node, 1] += count * job.memory_mib
    amounts[node, 2] += count * job.gpus


# A segment tree finds the first of many positions whose values are all large enough.
# Row 1 is the root, the children of row n are 2n and 2n + 1, and a row holds the largest values beneath it.


def new_tree(positions: int) -> Array:
    """Return a tree in which every position is absent."""
    return np.full((2 << positions.bit_length(), 4), _ABSENT, dtype=np.int32)


@_inlined
def _set_values(tree: Array, position: int, values: Values) -> None:
    """Set the values of a position."""
    row = len(tree) // 2 + position
    first, second, third, fourth = values
    while row and (tree[row, 0], tree[row, 1], tree[row, 2], tree[row, 3]) != (first, second, third, fourth):
        tree[row, 0], tree[row, 1], tree[row, 2], tree[row, 3] = first, second, third, fourth
        sibling = row ^ 1
        first = max(first, tree[sibling, 0])
        second = max(second, tree[sibling, 1])
        third = max(third, tree[sibling, 2])
        fourth = max(fourth, tree[sibling, 3])
        row //= 2


@_inlined
def _find_first(
    tree: Array, least: Triple, either: tuple[int, int], start: int, stop: int, steps: int
) -> tuple[int, int]:
    """Return the first position from `start` to before `stop` that has `least`, or NONE, and the steps left.

    It must also reach one of `either`, with its fourth value or its first.
    """
    leaves = len(tree) // 2
    row = leaves + start
    width = 1
    while steps > 0 and row * width - leaves < stop:
        steps -= 1
        has_least = tree[row, 0] >= least[0] and tree[row, 1] >= least[1] and tree[row, 2] >= least[2]
        if has_least and (tree[row, 3] >= either[0] or tree[row, 0] >= either[1]):
            if width == 1:
                return row - leaves, steps
            row *= 2
            width //= 2
        else:
            row += 1
            while row % 2 == 0:
                row //= 2
                width *= 2
            if row == 1:
                break
    return NONE, steps


# A binary heap of times and job numbers, which is several times as fast as Numba's heapq.
# Entry 0 holds the size, entry 1 is the earliest, and the children of entry n are 2n and 2n + 1.


def new_heap(capacity: int) -> Array:
    """Return an empty heap. Only the entries that are used take memory."""
    return np.zeros(capacity + 2, _HEAP_ENTRY)


@_inlined
def _heap_size(heap: Array) -> int:
    return int(heap[0].number)


@_inlined
def _earliest(heap: Array) -> float:
    """Return the earliest time in the heap, or infinity if it is empty."""
    return float(heap[1].time) if _heap_size(heap) else np.inf


@_inlined
def _push(heap: Array, time: float, number: int) -> None:
    heap[0].number += 1
    index = _heap_size(heap)
    while index > 1 and _entry(heap, index // 2) > (time, number):
        heap[index].time, heap[index].number = _entry(heap, index // 2)
        index //= 2
    heap[index].time, heap[index].number = time, number


@_inlined
def _pop(heap: Array) -> tuple[float, int]:
    """Remove the earliest entry, and return it."""
    top = _entry(heap, 1)
    last = _entry(heap, _heap_size(heap))
    heap[0].number -= 1
    index = 1
    while 2 * index <= _heap_size(heap):
        child = 2 * index
        if child < _heap_size(heap) and _entry(heap, child + 1) < _entry(heap, child):
            child += 1
        if last <= _entry(heap, child):
            break
        heap[index].time, heap[index].number = _entry(heap, child)
        index = child
    heap[index].time, heap[index].number = last
    return top


@_inlined
def _entry(heap: Array, index: int) -> tuple[float, int]:
    return heap[index].time, heap[index].number
