"""What a commitment owes, and what use costs under it, worked out by hand."""

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.bill import (
    Commitment,
    HourlyUse,
    Terms,
    Tier,
    in_order,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.cases import OtherCosts
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.optimum import cheapest_commitment, sample_of
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import Term

YEAR = 8760
THREE_YEARS = Terms(Term(3, "All Upfront"), Term(3, "All Upfront"))


def tier(family, demand, price=1, instance=None, compute=None):
    return Tier(family, np.array(demand, dtype=float), price, instance, compute)


def use(*tiers, fixed_spot=0, hours=None):
    listed = len(tiers[0].demand)
    return HourlyUse(in_order(tiers), np.full(listed, fixed_spot), hours or listed)


@pytest.mark.parametrize(("payment", "share"), [("All Upfront", 1), ("Partial Upfront", 0.5), ("No Upfront", 0)])
def test_what_plans_on_different_terms_come_to(payment, share):
    terms = Terms(Term(3, payment), Term(1, "All Upfront"))
    plans = Commitment(terms, {"c7a": 2, "m7a": 3}, 7)
    assert (plans.per_hour, plans.years, plans.owed) == (12, 3, (5 * 3 + 7) * YEAR)
    assert plans.upfront == (5 * 3 * share + 7) * YEAR
    assert plans.times(3) == Commitment(terms, {"c7a": 6, "m7a": 9}, 21)
    assert (Commitment(terms, {}, 7).years, Commitment(terms).years, Commitment(terms).per_hour) == (1, 0, 0)
    assert (str(terms), str(THREE_YEARS)) == (f"3yr {payment} and 1yr All Upfront", "3yr All Upfront")


@pytest.mark.parametrize(
    ("own_plan", "compute_plan", "left_to_pay"),
    [
        (0, 0, 10 + 10 + 4 * 0.75 + 7),
        (2, 0, 10 + 5 + 4 * 0.75 + 7),
        (4.8, 0, 10 + 2 * 0.75 + 7),
        (9, 0, 10 + 7),
        (0, 1, 6 + 10 + 4 * 0.75 + 7),
        (2, 3.5, 3 + 4 * 0.75 + 7),
        (2, 6, 2 * 0.75 + 7),
        (2, 99, 7),
    ],
)
def test_a_familys_own_plan_pays_first_and_the_compute_plan_goes_by_its_saving(own_plan, compute_plan, left_to_pay):
    hour = use(
        tier("u7i", [7]),
        tier("c7a", [4], price=0.75, instance=0.4, compute=0.5),
        tier("c7a", [10], instance=0.4, compute=0.5),
        tier("m7a", [10], compute=0.25),
        fixed_spot=0.5,
        hours=3,
    )
    plans = Commitment(THREE_YEARS, {"c7a": own_plan}, compute_plan)
    assert hour.cost(plans) == pytest.approx(3 * (own_plan + compute_plan) + left_to_pay + 0.5)


def test_a_family_with_no_compute_rate_puts_its_own_plan_to_on_demand_work_before_spot():
    hour = use(tier("c7a", [10], price=0.6, instance=0.5), tier("c7a", [10], instance=0.5))
    assert hour.cost(Commitment(THREE_YEARS, {"c7a": 5})) == pytest.approx(5 + 6)


@pytest.mark.parametrize(
    ("plan_rates", "spot_rates", "ratios", "spot_price"), [(1.5, 0.5, (0.6, 0.75), 0.4), (2.25, 1.5, (0.9, 1), 1)]
)
def test_other_rates_move_plans_and_spot_but_never_past_on_demand(plan_rates, spot_rates, ratios, spot_price):
    hour = use(tier("c7a", [10], 1, 0.4, 0.5), tier("m7a", [10], 0.8), fixed_spot=4)
    other = hour.at_other_rates(plan_rates, spot_rates)
    assert [each[2:] for each in other.tiers] == [pytest.approx((1, *ratios)), (spot_price, None, None)]
    assert other.cost() == pytest.approx(10 + 10 * spot_price + 4 * spot_rates)


@pytest.mark.parametrize(("hours", "step"), [(2400, 1), (2401, 5), (5 * 2400 + 1, 11), (12 * 2400, 13)])
def test_a_sample_of_hours_meets_every_hour_of_the_week(hours, step):
    sample = sample_of(use(tier("c7a", range(hours))))
    taken = sample.tiers[0].demand.tolist()
    assert taken == list(range(0, hours, step)) and sample.hours == len(taken)
    assert len({hour % 168 for hour in taken}) == 168


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
@pytest.mark.parametrize(
    ("tiers", "hours", "instance_plans", "compute_plan"),
    [
        # A dollar of cover at 45% pays if it is busy in 5 hours of 10, so the plan covers the fifth largest demand.
        ([("c7a", range(1, 11), 1, 0.45, None)], 10, {"c7a": 0.45 * 6}, 0),
        ([("c7a", range(1, 11), 1, None, 0.45)], 10, {}, 0.45 * 6),
        ([("c7a", range(1, 11), 1, 0.45, 0.55)], 20, {"c7a": 0.45 * 2}, 0),
        ([("c7a", range(1, 11), 1, 0.5, 0.6)], 21, {}, 0),
        ([("c7a", [4, 4], 1, 0.5, None), ("c7a", [2, 2], 0.7, 0.5, None)], 2, {"c7a": 3}, 0),
        ([("c7a", [4, 4], 1, 0.5, None), ("c7a", [2, 2], 0.3, 0.5, None)], 2, {"c7a": 2}, 0),
        # Two families take turns, above a base load of one.
        ([("c7a", [8, 2], 1, 0.55, 0.6), ("m7a", [0, 6], 1, 0.55, 0.6)], 2, {"c7a": 0.55 * 2}, 0.6 * 6),
        ([("c7a", [0, 0], 1, 0.5, 0.6)], 2, {}, 0),
    ],
)
def test_the_cheapest_commitment(tiers, hours, instance_plans, compute_plan, scale):
    demand = use(*(tier(*each) for each in tiers), hours=hours).times(scale)
    expected = Commitment(THREE_YEARS, instance_plans, compute_plan)
    cheapest = cheapest_commitment(demand, THREE_YEARS)
    assert demand.cost(cheapest) == pytest.approx(demand.cost(expected.times(scale)))
    assert cheapest.instance_plans.keys() == instance_plans.keys()
    assert cheapest.compute_plan == pytest.approx(compute_plan * scale, rel=1e-4)


def test_the_solver_prints_nothing(capfd):
    cheapest_commitment(use(tier("c7a", [1, 2], 1, 0.4, 0.6)), THREE_YEARS)
    assert capfd.readouterr() == ("", "")


def test_no_use_needs_no_commitment():
    for nothing in (HourlyUse([], np.ones(2), 2), HourlyUse([tier("c7a", [], 1, 0.5, 0.5)], np.zeros(0), 0)):
        assert cheapest_commitment(nothing, THREE_YEARS) == Commitment(THREE_YEARS)


@pytest.mark.parametrize(
    ("terabytes", "usd"), [(1, 90), (12, 900 + 170), (60, 900 + 3400 + 700), (200, 900 + 3400 + 7000 + 2500)]
)
def test_the_rest_of_the_bill(terabytes, usd):
    others = OtherCosts(2, 0.14, terabytes, 100, 0.08, 50)
    expected = {"storage": 12 * (280 + 3 * 8), "egress": 12 * usd, "fixed": 600}
    assert others.per_year(3 * YEAR) == pytest.approx(expected) and others.not_given() == []


def test_costs_that_are_not_given_are_nothing_and_are_named():
    others = OtherCosts(None, 0.14, None, None, 0.08, None)
    assert others.per_year(YEAR) == {"storage": 0, "egress": 0, "fixed": 0} and len(others.not_given()) == 4
    assert OtherCosts(0, 0.14, 0, None, 0.08, 0).not_given() == ["the instances' disks (ebs_gib)"]
