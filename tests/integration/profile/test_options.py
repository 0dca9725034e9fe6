"""The options and lines that profile_tasks takes over from its ansible.posix namesakes."""

import re

from tests.support.playbook import run_playbook
from tests.support.profiling import PROFILE_TASKS, play, raw, warnings_in

TASKS = [raw("short", "true"), raw("skipped", "true", when=False), raw("long", "sleep 0.3")]
TIMES = r" \(\d:\d\d:\d\d\.\d{3}\) {7}\d:\d\d:\d\d\.\d{3} \*{3,} $"


def run(folder, *arguments, **variables):
    variables["ANSIBLE_CALLBACKS_ENABLED"] = PROFILE_TASKS
    return run_playbook(folder, [play(*TASKS)], "-i", "one,", *arguments, env=variables).stdout


def rows(output):
    found = list(re.finditer(r"^(\w+) -+ (\d+\.\d\d)s$", output, re.M))
    assert all(len(row[0]) == 79 for row in found)
    return [(row[1], float(row[2])) for row in found]


def test_by_default_each_banner_has_its_times_and_no_file_is_written(tmp_path):
    output = run(tmp_path)
    stamp = r"\w+ \d\d \w+ \d{4}  \d\d:\d\d:\d\d [+-]\d{4}"
    assert len(re.findall(rf"^(?:TASK \[\w+\]|TASKS RECAP) \*+\n{stamp}{TIMES}", output, re.M)) == 4
    times = [time for _, time in rows(output)]
    assert (len(times), times) == (3, sorted(times, reverse=True))
    assert "Profile:" not in output


def test_environment_variables_and_no_line_for_a_hidden_task(tmp_path):
    output = run(
        tmp_path,
        "-vv",
        ANSIBLE_DISPLAY_SKIPPED_HOSTS="false",
        PROFILE_TASKS_DATETIME_FORMAT="iso8601",
        PROFILE_TASKS_SORT_ORDER="none",
        PROFILE_TASKS_TASK_OUTPUT_LIMIT="2",
    )
    assert len(re.findall(rf"^\d{{4}}-\d\d-\d\dT[\d:]{{8}}\.\d{{6}}{TIMES}", output, re.M)) == 2 + 1
    assert [name for name, _ in rows(output)] == ["short", "skipped"]
    assert re.search(r"^short -+ [\d.]+s\n.*playbook.yml:\d+ -*$", output, re.M)


def test_ini_keys_also_of_profile_roles_and_a_wrong_limit(tmp_path):
    (tmp_path / "own.cfg").write_text(
        "[callback_profile_roles]\nsummary_only = true\n"
        "[callback_profile_tasks]\nsort_order = ascending\ntask_output_limit = many\n"
    )
    output = run(tmp_path, ANSIBLE_CONFIG=str(tmp_path / "own.cfg"))
    assert len(re.findall(TIMES, output, re.M)) == 1
    times = [time for _, time in rows(output)]
    assert (len(times), times) == (3, sorted(times))
    [warning] = warnings_in(output)
    assert "output_limit is many" in warning
