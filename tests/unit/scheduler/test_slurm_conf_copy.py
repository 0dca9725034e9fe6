"""The copy of a head node's slurm.conf. scontrol is a stand-in here; the walkthrough's test has a real one."""

from types import SimpleNamespace

from ansible_collections.hpc.insight.plugins.module_utils._scheduler.export.request import Request
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.export.slurm import conf_lines


def copy_of(path, monkeypatch):
    monkeypatch.delenv("SLURM_CONF", raising=False)
    request = Request(SimpleNamespace(text_if_any=lambda command: f"SLURM_CONF = {path}\n"))
    return b"".join(conf_lines(request)).decode(), request.warnings


def test_it_has_the_included_files_and_no_secret(tmp_path, monkeypatch):
    (tmp_path / "conf.d").mkdir()
    (tmp_path / "conf.d/nodes-lab.conf").write_text(
        "NodeName=n[1-2] \\\n  NodeHostname=h[1-2] CPUs=4\ninclude parts.conf"
    )
    (tmp_path / "conf.d/nodes-other.conf").write_text("NodeName=x[1-200]")
    (tmp_path / "parts.conf").write_text("PartitionName=all Nodes=ALL")
    (tmp_path / "slurm.conf").write_text(
        "ClusterName=lab # S3CRET\nAccountingStoragePass=S3CRET\nJobCompLoc=https://me:S3CRET@example.org\n"
        f"SelectTypeParameters=CR_Core\nInclude {tmp_path}/conf.d/nodes-%c.conf\n"
    )
    text, warnings = copy_of(tmp_path / "slurm.conf", monkeypatch)
    assert (" ".join(text.split()), warnings) == (
        "ClusterName=lab SelectTypeParameters=CR_Core NodeName=n[1-2] NodeHostname=h[1-2] CPUs=4 "
        "PartitionName=all Nodes=ALL",
        [],
    )


def test_a_missing_or_circular_include_gives_a_warning_and_no_half_of_the_nodes(tmp_path, monkeypatch):
    for name, cause in (("absent.conf", "No such file"), ("slurm.conf", "The file includes itself")):
        (tmp_path / "slurm.conf").write_text(f"NodeName=n1\nInclude {name}\n")
        text, (warning,) = copy_of(tmp_path / "slurm.conf", monkeypatch)
        assert text == "" and warning.startswith(f"{tmp_path}/{name}: {cause}")
