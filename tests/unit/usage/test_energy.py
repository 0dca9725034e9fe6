"""Energy is measured, or worked out from watts that were given, or else not shown."""

import pytest

from tests.support.page_text import PageText
from tests.support.usage import by_name, sacct, usage

JOBS = [
    {"user": "measured", "start": -5, "hours": 10, "cores": 8, "joules": 36_000_000},
    {"user": "half", "hours": 10, "cores": 4},
    {"user": "gpu", "queue": "gpu", "hours": 10, "cores": 2, "gpus": 2},
    {"user": "unknown", "queue": "old", "hours": 10, "cores": 10},
]
GROUPS = [
    {"nodes": 2, "cores": 8, "watts": 400, "queues": ["main"]},
    {"nodes": 1, "cores": 32, "gpus": 4, "watts": 2000, "queues": ["gpu"]},
    {"nodes": 1, "cores": 10, "queues": ["old"]},
]


def test_measured_and_worked_out(tmp_path):
    site = {"pue": 1.5, "kg_co2e_per_kwh": 0.2}
    result = usage(tmp_path, sacct(tmp_path, *JOBS), month="2026-03", node_groups=GROUPS, site=site)
    assert by_name(result["breakdowns"]["user"], "kwh") == {"measured": 7.5, "half": 3, "gpu": 15, "unknown": None}
    expected = {"kwh": 25.5, "measured_share": 5 / 17, "kg_co2e": 5.1, "covered_share": 0.5}
    assert result["energy"] == pytest.approx(expected, abs=1e-6)
    table = PageText(tmp_path / "out/report.html").table("Energy by user")
    assert (table[1], table[-1]) == ("gpu | 15 | 3.00 | 0%", "Total | 26 | 5.10 | 29%")
    assert (
        "The jobs drew 26 kWh, with cooling and other overhead at a PUE of 1.5. At 0.2 kg for each kWh, that is 5.10 "
        "kg of CO2e. 29% of it was measured, and the rest is from the nodes' watts. It leaves out 50% of the "
        "core-hours, whose energy is not known."
    ) in PageText(tmp_path / "out/statements/project/bio.html").paragraphs
    assert 'project="bio"} 91800000\n' in (tmp_path / "out/usage.prom").read_text()
    assert "Energy" not in (tmp_path / "out/statements/user/unknown.html").read_text()


def test_nothing_is_made_up(tmp_path):
    assert usage(tmp_path, sacct(tmp_path, *JOBS))["energy"] == {
        "kwh": 10,
        "measured_share": 1,
        "kg_co2e": None,
        "covered_share": 0.333333,
    }
    assert "CO2" not in PageText(tmp_path / "out/report.html").markup
    assert set(usage(tmp_path, sacct(tmp_path, *JOBS[1:]), site={"pue": 2})["energy"].values()) == {None}
    assert "kWh" not in PageText(tmp_path / "out/report.html").markup
