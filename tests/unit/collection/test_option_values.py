"""Settings as people type them get their evident meaning, or a message with the option's name and the cure."""

import pytest
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.options import checked, spec_of, without_blanks
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from hypothesis import given
from hypothesis import strategies as st

NODE = {"nodes": 1, "cores": 1}


def value_of(path, value):
    name, _, key = path.partition(".")
    if name == "node_groups" and key:
        return checked({name: [NODE | {key: value}]}, spec_of("site_report"))[name][0][key]
    options = checked({name: {key: value} if key else value}, spec_of("site_report"))
    return options[name][key] if key else options[name]


@pytest.mark.parametrize(
    ("path", "typed", "meant"),
    [
        *(("recover_usd", text, 20000) for text in ("20,000", "$20,000", "20 000", "20k", "20.000,00", "2e4")),
        ("recover_usd", "1.234.567", 1234567),
        ("rates.core_hour", "0,02", 0.02),
        ("rates.core_hour", "0,025", 0.025),
        ("rates.gpu_hour", "1.250", 1.25),
        ("discount", "15%", 0.15),
        ("growth_per_year", "-10 %", -0.1),
        ("growth_per_year", "200%", 2),
        ("node_groups.memory_gib", "256GB", 256),
        ("node_groups.memory_gib", "1.5 TB", 1536),
        ("node_groups.watts", "1.2kW", 1200),
        ("node_groups.nodes", "1,024", 1024),
        ("storage_tb", "2PB", 2000),
        ("egress_tb_per_month", "500 GB", 0.5),
        ("max_wait_seconds", "4h", 14400),
        ("max_wait_seconds", "04:00:00", 14400),
        ("max_wait_seconds", "1-12:00:00", 129600),
        ("max_wait_seconds", "1h30m", 5400),
        ("spot_below_minutes", "2 hours", 120),
        ("years", "5 years", 5),
        ("model", "Packed", "packed"),
        ("compute_plan.payment", "no upfront", "No Upfront"),
        ("reports", "job_cost, job_usage", ["job_cost", "job_usage"]),
        ("users", "[ann, bob]", ["ann", "bob"]),
        ("users", "[ab].*,u\\d{1,3}", ["[ab].*,u\\d{1,3}"]),
        ("queues", "short\r\n\r\n long \n", ["short", "long"]),
        ("src", "a,b.txt", ["a,b.txt"]),
        ("instance_prefixes", "", [""]),
        *(
            (
                "rates",
                text,
                {"core_hour": 0.02, "gpu_hour": 1, "gib_hour": None, "billing_hour": None, "combine": "sum"},
            )
            for text in ("{core_hour: 0.02, gpu_hour: 1}", "{core_hour:0.02,gpu_hour:1}", "core_hour=0,02 gpu_hour=1")
        ),
    ],
)
def test_the_evident_meaning(path, typed, meant):
    assert value_of(path, typed) == (pytest.approx(meant) if isinstance(meant, float) else meant)


@pytest.mark.parametrize(
    ("path", "typed", "message"),
    [
        ("rates", yaml.safe_load("{core_hour: 0,02}"), "rates: a comma has split a number.*0.02"),
        ("node_groups", yaml.safe_load("[{nodes: 1, cores: 1, usd: 32,000}]"), "node_groups: a comma has split"),
        ("rates", "{core_hour:", "rates is cut off.*-e @FILE"),
        ("workloads", "[{cpu_model:", "workloads is cut off"),
        ("users", "[ann,", "users is cut off"),
        ("discount", 15, "discount is 15, but it is a share. Write 15% or 0.15"),
        ("growth_per_year", "3", "growth_per_year is 3, but it is a share"),
        (
            "recover_usd",
            "20.000",
            "recover_usd is '20.000', which.*two ways. Write it as 20000 or as 20.",
        ),
        ("rates.gpu_hour", "1,250", "rates.gpu_hour is '1,250', which can be read in two ways"),
        ("recover_usd", "15%", "% is no unit for it"),
        ("recover_usd", "1,2,3", "recover_usd is '1,2,3', which is not a number"),
        ("rates", 0.02, "rates needs keys with values.*core_hour"),
        ("workloads", "EPYC 7543", "workloads needs keys with values.*cpu_model"),
        ("recover_usd", True, "not a number"),
        ("years", 2.5, "years is 2.5. Give a whole number"),
        ("pseudonymise", True, "pseudonymise is not an option. Did you mean pseudonymize"),
        ("rates.core_hours", 1, "core_hours is not an option of rates. Did you mean core_hour"),
        ("site.colour", 1, "Choose from kg_co2e_per_kwh, life_years, pue"),
    ],
)
def test_a_message_with_the_name_and_the_cure(path, typed, message):
    with pytest.raises(InsightError, match=message):
        value_of(path, typed)


@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_sum_in_any_locale_is_read_to_the_cent(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert value_of("recover_usd", text) == cents / 100


def test_a_blank_answer_is_not_given():
    answers = {"years": "", "users": None, "queues": " \n", "discount": 0, "projects": [], "instance_prefixes": ""}
    assert without_blanks(answers) == {"discount": 0, "projects": [], "instance_prefixes": ""}
