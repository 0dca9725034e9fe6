import os
import threading

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.aside import aside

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


def test_an_error_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError), aside(lambda: 1 / 0, is_worth_it=True) as result:
        result()
