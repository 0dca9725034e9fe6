"""A filter selects, and changes no charge."""

import random

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.filters import Filter

from tests.support.jobs import cost
from tests.support.smtp import smtp_server
from tests.support.usage import HOUR, by_name, sacct, usage

NAMES = ["ann", "anna", "bob", "j.smith", "j_smith", "u12", "u1234", "Smith, J", ""]


@pytest.mark.parametrize(
    ("entries", "kept"),
    [
        (["ann"], ["ann"]),
        (["ann, bob"], ["ann", "bob"]),
        (["ann", " bob", ""], ["ann", "bob"]),
        (["ann|bob"], ["ann", "bob"]),
        (["ann.*"], ["ann", "anna"]),
        (["ann*"], ["ann", "anna"]),
        (["^an"], ["ann", "anna"]),
        (["j.smith"], ["j.smith"]),
        ([r"u\d{1,3},bob"], ["bob", "u12"]),
        (["Smith, J"], ["Smith, J"]),
        (["-anna", "a*"], ["ann"]),
        (["-ann, -j*, -u*"], ["anna", "bob", "Smith, J", ""]),
    ],
)
def test_entries_match_whole_names(entries, kept):
    assert list(filter(Filter(entries, "users").keeps, NAMES)) == kept


def test_a_name_of_the_log_is_no_pattern():
    assert Filter(["c++"], "projects").unwanted(["c", "c++", "cc"]) == ["c", "cc"]


def test_the_simulators_config_matches_from_the_start(tmp_path):
    log = sacct(tmp_path, {"queue": "gpu"}, {"queue": "gpu-long"}, {"queue": "gpu-test"}, {"queue": "main"})
    (tmp_path / "config.yml").write_text("Jobs: {QueueRegExps: ['-gpu-t', 'x|gpu']}")
    assert cost(tmp_path, log, config=tmp_path / "config.yml")["usage"]["runs"] == 2
    assert cost(tmp_path, log, config=tmp_path / "config.yml", queues="gpu")["usage"]["runs"] == 1


def test_an_entry_that_matches_nothing_is_named(tmp_path):
    notices = usage(tmp_path, sacct(tmp_path, {}), users="ann, bo")["notices"]
    assert notices == ["users: no user in the logs matches 'bo'. Give a whole name, or a pattern such as a*."]


@pytest.mark.parametrize("charging", [{"recover_usd": 777.77}, {"rates": {"core_hour": 0.0137}}], ids=str)
def test_every_filter_gives_the_cents_of_the_whole_report(charging, tmp_path):
    chance = random.Random(2)
    jobs = [{"project": "late", "start": 3000}]
    for _ in range(200):
        names = {"user": chance.choice(NAMES[:4]), "project": chance.choice("abc"), "queue": chance.choice("xy")}
        jobs.append(names | {"start": chance.randrange(2000), "hours": chance.randrange(1, 200_000) / HOUR})
    log = sacct(tmp_path, *jobs)
    whole = usage(tmp_path, log, **charging)
    for level, name in (("user", "ann"), ("user", "bob"), ("project", "a"), ("project", "late")):
        part = usage(tmp_path, log, **charging, **{f"{level}s": name})
        assert part["charges"]["total"] == by_name(whole["charges"][level], "usd")[name]
        assert (part["charges"]["rates"], part["period"]) == (whole["charges"]["rates"], whole["period"])
    x, y = (by_name(usage(tmp_path, log, **charging, queues=[q])["charges"]["user"], "usd") for q in ("x", "-x"))
    assert {name: round(x[name] + y[name], 2) for name in x} == by_name(whole["charges"]["user"], "usd")


def test_a_statement_that_a_filter_cut_does_not_go_out_in_place_of_the_bill(tmp_path):
    november = {"start": -120 * 24}
    log = sacct(tmp_path, november | {"project": "big", "cores": 63}, november | {"project": "small"})
    with smtp_server() as inbox:
        mail = inbox.options | {"project_addresses": {"small": "pi@example.org"}, "levels": ["project", "user"]}
        options = {"month": "2025-11", "recover_usd": 20000, "mail": mail}
        assert usage(tmp_path, log, projects=["small"], **options)["mail"]["incomplete"] == ["user ann"]
        usage(tmp_path, log, **options)
    texts = {to: message.get_body(["plain"]).get_content() for (to,), message in inbox.received}
    assert inbox.addresses == ["ann@example.org", "pi@example.org"]
    assert "charge of $312.50" in texts["pi@example.org"] and "charge of $20,000.00" in texts["ann@example.org"]
