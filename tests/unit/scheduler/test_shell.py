import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.errors import SchedulerError
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.shell import Shell


def test_a_timeout_ends_a_wrapper_and_the_child_that_holds_its_output():
    with pytest.raises(SchedulerError, match=r"sh did not finish in 0.1 s\. The cure\."):
        Shell(0.1).text(["sh", "-c", "sleep 3600; true"], "The cure.")


def test_a_failure_has_the_message_and_the_cure():
    with pytest.raises(SchedulerError, match=r"status 3: no good\. The cure\."):
        Shell(60).text(["sh", "-c", "echo no good >&2; exit 3"], "The cure.")


def test_a_fatal_message_fails_a_command_that_exits_with_0():
    with pytest.raises(SchedulerError, match="lost slurmdbd"):
        list(Shell(60).lines(["sh", "-c", "echo lost slurmdbd >&2"], "", fatal="slurmdbd"))


def test_a_missing_program_is_named():
    with pytest.raises(SchedulerError, match="no-such-program is not on the PATH"):
        Shell(60).text(["no-such-program"], "")
