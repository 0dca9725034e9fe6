"""Files that hold several samples."""

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.errors import SchedulerError
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.run import compare_saved, saved_samples

from tests.support.shared import DATA

SAVED = DATA / "daemons"
FORMS = [
    "slurm/22.05/sdiag.{}.txt",
    "slurm/24.11/sdiag.{}.json",
    "htcondor/schedd.{}.long",
    "htcondor/schedd.{}.json",
    "htcondor/startd.{}.long",
    "htcondor/startd.{}.json",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n\nFri Dec 25 04:14:10 UTC 2026\n"], ids=["none", "blank", "date"])
def test_one_file_with_both_samples_gives_what_two_files_give(tmp_path, form, gap):
    paths = [SAVED / form.format(number) for number in (1, 2)]
    (tmp_path / "both").write_text(gap.join(path.read_text().strip() for path in paths))
    assert compare_saved([str(tmp_path / "both")]) == compare_saved(list(map(str, paths)))


def test_older_outputs_of_sdiag_follow_one_another(tmp_path):
    texts = [(SAVED / FORMS[0].format(number)).read_text().partition("\nPending RPC")[0] for number in (1, 2)]
    (tmp_path / "both").write_text("".join(texts))
    assert compare_saved([str(tmp_path / "both")])["ops_per_second"] == pytest.approx(278 / 106)


def test_a_third_sample_is_never_dropped(tmp_path):
    first, second, third = (SAVED / FORMS[0].format(name) for name in (1, 2, "3-after-reset"))
    (tmp_path / "both").write_text(first.read_text() + second.read_text())
    paths = [str(third), str(tmp_path / "both")]
    with pytest.raises(SchedulerError, match=r"both: there are 3 samples here.*use daemon_top"):
        compare_saved(paths)
    samples = saved_samples([*paths, str(second)], [])
    assert [sample["time"] for sample in samples] == sorted({sample["time"] for sample in samples})
    assert (len(samples), samples[-1]["notes"]) == (3, [f"{tmp_path}/both holds 2 samples, and all of them are used."])
