"""Who can read what is written."""

import subprocess

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._files import parse_mode, replace_file
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from hypothesis import given
from hypothesis import strategies as st

from tests.support.folders import file_modes, mode, open_to_others, umask
from tests.support.smtp import smtp_server
from tests.support.usage import sacct, usage

NOVEMBER = {"start": -120 * 24}


def write(path, **keywords):
    return replace_file(path, lambda temp_path: temp_path.write_text("same"), **keywords)


@pytest.mark.parametrize("given", ["0640", "640", "0o640", 0o640, "u=rw,g=r,o=", "g+r", "a=rX,u+w,o-r"])
def test_a_mode_is_written_as_for_ansible(given):
    assert parse_mode(given) == 0o640


@pytest.mark.parametrize("given", [640, 644, 440, "416", "420", "rw-r-----", "preserve", "u=", "0999", True, [1]])
def test_a_slip_in_the_mode_is_refused_before_anything_is_written(given, tmp_path):
    with pytest.raises(InsightError, match="Write it in quotes"):
        usage(tmp_path, sacct(tmp_path, {}), mode=given)
    assert not (tmp_path / "out").exists()


@given(st.lists(st.from_regex(r"[ugoa]{1,2}([-+=][rwx]{0,3}){1,2}", fullmatch=True), min_size=1, max_size=3))
def test_a_symbolic_mode_is_what_chmod_makes_of_it(tmp_path_factory, clauses):
    path = tmp_path_factory.mktemp("chmod") / "file"
    path.touch(mode=0o600)
    text = ",".join([*clauses, "u=rwx"])
    subprocess.run(["chmod", text, path], check=True)
    assert parse_mode(text) == mode(path)


@pytest.mark.parametrize("bits", [0, 0o022, 0o077])
def test_by_default_others_reach_the_metrics_and_nothing_else(bits, tmp_path):
    dest = tmp_path / "reports/usage"
    with umask(bits), smtp_server() as inbox:
        usage(tmp_path, sacct(tmp_path, NOVEMBER), dest=dest, month="2025-11", mail=inbox.options)
    assert len(list(dest.glob("ledger/mailed/*.jsonl"))) == 1 and open_to_others(dest) == {"usage.prom"}
    assert [mode(path) for path in (dest.parent, dest, dest / "usage.prom")] == [0o711, 0o755, 0o644]
    assert b"ann" not in (dest / "usage.prom").read_bytes()


def test_a_new_mode_reaches_every_file_and_subfolder_and_is_a_change(tmp_path):
    log, dest = sacct(tmp_path, NOVEMBER), tmp_path / "out"
    with smtp_server() as inbox:
        options = {"month": "2025-11", "mail": inbox.options}
        usage(tmp_path, log, **options)
        assert usage(tmp_path, log, check_mode=True, mode="0640", **options)["changed"]
        assert open_to_others(dest) == {"usage.prom"}
        assert [usage(tmp_path, log, mode="0640", **options)["changed"] for _ in range(2)] == [True, False]
        assert file_modes(dest) == {0o640}
        assert {mode(path) for path in dest.rglob("*") if path.is_dir()} == {0o750}
    assert usage(tmp_path, log, month="2025-11")["changed"] and open_to_others(dest) == {"usage.prom"}


@pytest.mark.parametrize(("shared", "wanted"), [(0o775, 0o600), (0o2755, 0o640), (0o2770, 0o660)])
def test_only_a_setgid_folder_shares_with_its_group(shared, wanted, tmp_path):
    tmp_path.chmod(shared)
    with umask(0o077):
        write(tmp_path / "store/runs/part")
    assert mode(tmp_path / "store/runs/part") == wanted and mode(tmp_path / "store/runs") & 0o067 == wanted & 0o060


def test_the_default_closes_a_file_with_the_same_content_and_never_opens_one(tmp_path):
    write(tmp_path / "open", mode=0o644)
    assert [write(tmp_path / "open") for _ in range(2)] == [True, False] and mode(tmp_path / "open") == 0o600
    write(tmp_path / "closed.prom", mode=0o600)
    assert not write(tmp_path / "closed.prom") and mode(tmp_path / "closed.prom") == 0o600


def test_a_users_own_dest_keeps_its_mode(tmp_path):
    (tmp_path / "out").mkdir(mode=0o700)
    usage(tmp_path, sacct(tmp_path, {}), mode="0644")
    assert mode(tmp_path / "out") == 0o700
