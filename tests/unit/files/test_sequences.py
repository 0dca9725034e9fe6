"""Any order of runs, kills and edits by hand destroys none of the edits, and refuses no run without one."""

import os
import tempfile
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.folders import contents

NAMES = st.sampled_from(["ann.html", "bob.html", "cat.html"])
TEXTS = st.dictionaries(NAMES, st.sampled_from(["march", "april", "may"]), min_size=1)


class Killed(BaseException):
    pass


class Folder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.statements = Path(self.scratch.name, "statements")
        self.edits = {}

    def teardown(self):
        self.scratch.cleanup()

    def write(self, texts):
        folder = OutputFolder(self.scratch.name)
        with folder.report("job_usage"):
            folder.write_subfolder("statements", texts.items())
        return folder.changed

    @rule(texts=TEXTS)
    def run(self, texts):
        if texts.keys() & self.edits.keys():
            before = contents(self.statements)
            with pytest.raises(InsightError, match="has been edited"):
                self.write(texts)
            assert contents(self.statements) == before
        else:
            self.write(texts)
            assert contents(self.statements) == {name: text.encode() for name, text in (texts | self.edits).items()}
            assert not self.write(texts)

    @rule(texts=TEXTS, writes=st.integers(0, 3))
    def killed_run(self, texts, writes):
        calls = count()

        def fsync(descriptor):
            if next(calls) >= writes:
                raise Killed

        with patch.object(os, "fsync", fsync):
            try:
                self.write(texts)
            except Killed:
                pass
            except InsightError:
                assert texts.keys() & self.edits.keys()

    @rule(name=NAMES)
    def edit(self, name):
        self.statements.mkdir(exist_ok=True)
        self.edits[name] = "by hand"
        (self.statements / name).write_text("by hand")

    @rule(name=NAMES)
    def remove(self, name):
        self.edits.pop(name, None)
        (self.statements / name).unlink(missing_ok=True)

    @invariant()
    def edits_are_there(self):
        assert {name: (self.statements / name).read_text() for name in self.edits} == self.edits


TestFolder = Folder.TestCase
TestFolder.settings = settings(stateful_step_count=15)
