import os
import signal
import threading
from itertools import count

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.aside import ahead, aside

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def as_if_alone(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def test_the_work_is_done_by_a_child_that_is_gone_afterwards():
    with aside(os.getpid, is_worth_it=True) as result:
        child = result()
    assert child != os.getpid()
    with pytest.raises(ChildProcessError):
        os.waitpid(child, 0)


def test_a_child_with_items_left_is_gone_afterwards():
    with ahead(((os.getpid(), number) for number in count()), is_worth_it=True) as items:
        child, _ = next(items)
    with pytest.raises(ChildProcessError):
        os.waitpid(child, 0)


def test_an_error_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError), aside(lambda: 1 / 0, is_worth_it=True) as result:
        result()


@pytest.mark.parametrize("length", [0, 1, 200, 50_001])
def test_items_come_from_a_child_in_order(length):
    with ahead(((number, os.getpid()) for number in range(length)), is_worth_it=True) as items:
        made = list(items)
    assert [number for number, _ in made] == list(range(length))
    assert os.getpid() not in {maker for _, maker in made}


def test_no_item_is_lost_or_doubled_when_the_child_is_killed():
    parent = os.getpid()

    def numbers():
        for number in range(50_000):
            if number == 30_000 and os.getpid() != parent:
                os.kill(os.getpid(), signal.SIGKILL)
            yield number

    with ahead(numbers(), is_worth_it=True) as items:
        assert list(items) == list(range(50_000))


def test_an_items_error_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError), ahead((1 / number for number in (2, 1, 0)), is_worth_it=True) as items:
        list(items)
