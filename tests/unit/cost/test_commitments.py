"""The recommended commitment for synthetic hourly use, worked out by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.models.hourly import Hourly, SpotUse
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.bill import Commitment, Terms, use_of
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.cases import (
    Assumption,
    Cases,
    Change,
    OtherCosts,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.purchase.recommendation import Buyer, recommend
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.window import Window
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import InstanceType, Term

YEAR = 8760
TERMS = Terms(Term(3, "All Upfront"), Term(3, "All Upfront"))
NO_OTHERS = OtherCosts(None, 0, None, None, 0, None)


def priced(name, instance=None, compute=None, years=3):
    """Make a type of $2 an hour, whose plans cost those shares of it."""
    plans = [{f"{years}yr All Upfront": 2 * ratio} if ratio else {} for ratio in (instance, compute)]
    return InstanceType(
        name,
        name.partition(".")[0],
        "x86_64",
        4,
        4,
        2**33,
        3,
        0,
        on_demand=2,
        instance_plan=plans[0],
        compute_plan=plans[1],
    )


HALF_PRICE = priced("c7a.large", compute=0.5)


def hourly_use(demands, days=90, spot=(), fixed_spot=0):
    """Repeat each type's pattern of dollars an hour, on two instances."""
    hours = 24 * days
    on_demand = {each.family: np.resize(np.array(pattern, dtype=float), hours) for each, pattern in demands}
    movable = [SpotUse(family, np.full(hours, float(usd)), price) for family, usd, price in spot]
    values = [(each, sum(pattern) or 1) for each, pattern in demands]
    return Hourly(0, hours, np.arange(hours), on_demand, movable, np.full(hours, fixed_spot), np.full(hours, 2), values)


def advice(hourly, *unknowns, growth=0, named=None, others=NO_OTHERS):
    """Recommend for three years. Each unknown is a low and a high change."""
    window = Window([(0, hourly.period_hours)])
    outcome = SimpleNamespace(hourly=hourly, total=1, per_job=SimpleNamespace(total=1))
    assumptions = [Assumption(str(number), "", *changes) for number, changes in enumerate(unknowns)]
    return recommend(
        Buyer(Cases(outcome, window.hours, 3, growth, others), assumptions, TERMS, window.may_be_committed_on), named
    )


def per_hour(costs):
    return [cost / YEAR for cost in costs]


def test_a_familys_rate_is_weighted_by_use_and_one_that_saves_nothing_is_none():
    demands = [
        (priced("c7a.large", 0.4, 0.5), [3]),
        (priced("c7a.xlarge", 0.8), [1]),
        (priced("m7a.large", 1, 1.5), [1]),
    ]
    tiers = use_of(hourly_use(demands, days=1), TERMS).tiers
    assert [tier[2:] for tier in tiers] == [pytest.approx((1, (3 * 0.4 + 0.8) / 4, 0.5)), (1, None, None)]


def test_the_plan_stops_where_the_regrets_of_the_low_and_the_likely_case_meet():
    # Use of $10 falls to $5 and $2.50, where the best plan costs 2.5 + 5 / 3. A plan of c costs c + (10 - 2c) / 3
    # there, and c + 10 - 2c in the likely case, whose best is 5. The regrets meet at c = 4.375.
    result = advice(hourly_use([(HALF_PRICE, [10])]), (Change(growth=-0.5), Change()))
    assert result.purchase.commitment == Commitment(TERMS, {}, 4.37)
    assert per_hour(result.purchase.per_year) == pytest.approx([4.37 + 1.26 / 3, 4.37 + 1.26, 4.37 + 1.26])
    assert per_hour(result.without_plan.per_year) == pytest.approx([17.5 / 3, 10, 10])


def test_the_cheapest_alternative_is_for_the_likely_case():
    result = advice(hourly_use([(HALF_PRICE, [10])]), (Change(growth=-0.1), Change(growth=1)))
    assert [(each.key, each.commitment.per_hour) for each in result.alternatives] == [("cheapest", pytest.approx(5))]


@pytest.mark.parametrize("plan", [{"compute": 0.5}, {"instance": 0.5}])
def test_the_plan_must_also_pay_with_low_use_and_high_plan_rates(plan):
    # The regrets meet at $4.52. But with use of $10, $3 and $0.90 and a rate of 60%, a plan of c saves
    # (c / 0.6 + 3.9) / 3 - c, which must be 2% of c.
    most = 1.3 / (1.02 - 1 / 1.8)
    unknowns = (Change(growth=-0.7), Change()), (Change(plan_rates=0.8), Change(plan_rates=1.2))
    result = advice(hourly_use([(priced("c7a.large", **plan), [10])], fixed_spot=3), *unknowns)
    assert result.purchase.commitment.per_hour == 2.79 == int(100 * most) / 100


@pytest.mark.parametrize(("ratio", "expected"), [(0.97, 9.7), (0.99, 0)])
def test_a_plan_that_saves_under_two_percent_is_not_worth_it(ratio, expected):
    result = advice(hourly_use([(priced("c7a.large", compute=ratio), [10])]))
    assert result.purchase.commitment.per_hour == expected


def test_a_plan_is_shrunk_until_it_pays_in_the_hours_that_were_not_sampled_too():
    # The sample has every fifth hour, and so only the peaks. Over all hours, a plan of c saves 0.2 * 2c + 0.8 - c,
    # and more in the case with lower rates.
    result = advice(hourly_use([(HALF_PRICE, [10, 1, 1, 1, 1])], days=200), (Change(plan_rates=0.5), Change()))
    assert 0.94 * 4 / 3 < result.purchase.commitment.per_hour <= 4 / 3


@pytest.mark.parametrize(
    ("best", "bought"), [(1239, 1230), (12.39, 12.3), (1.239, 1.23), (0.1239, 0.123), (0.0129, 0.012), (1.13, 1.13)]
)
def test_a_plan_is_rounded_down_to_three_figures_and_a_tenth_of_a_cent(best, bought):
    demands = [(priced("c7a.large", instance=0.5), [2 * best])]
    assert advice(hourly_use(demands)).purchase.commitment == Commitment(TERMS, {"c7a": bought})


def test_a_plan_of_under_a_tenth_of_a_cent_is_not_bought():
    result = advice(hourly_use([(priced("c7a.large", instance=0.5), [0.0018])]))
    assert (result.purchase.commitment, result.break_even_use, result.covered_per_hour) == (Commitment(TERMS), None, 0)


def test_a_plan_for_one_year_is_bought_if_there_is_no_better_one_for_three():
    result = advice(hourly_use([(priced("c7a.large", compute=0.8, years=1), [10])]))
    assert (result.purchase.commitment.years, result.purchase.commitment.upfront) == (1, pytest.approx(8 * YEAR))


@pytest.mark.parametrize(("high_spot_rates", "years"), [(1.25, 3), (1.5, 1)])
def test_the_term_with_the_least_worst_regret_wins(high_spot_rates, years):
    # Three years save $5 in every case. One year saves $1 in the low case, and $7 or $10 in the high one.
    demands = [(HALF_PRICE, [10]), (priced("m7a.large", compute=0.4, years=1), [0])]
    spot = Change(spot_rates=0.75), Change(spot_rates=high_spot_rates)
    assert advice(hourly_use(demands, spot=[("m7a", 20, 0.6)]), spot).purchase.commitment.years == years


@pytest.mark.parametrize(("days", "expected"), [(89, 0), (90, 5)])
def test_a_commitment_needs_ninety_days(days, expected):
    assert advice(hourly_use([(HALF_PRICE, [10])], days)).purchase.commitment.per_hour == expected


def test_a_compute_plan_for_families_that_take_turns_beside_a_plan_for_a_steady_one():
    demands = [
        (priced("c7a.large", 0.6, 0.75), [4, 0]),
        (priced("m7a.large", 0.55, 0.5), [0, 6]),
        (priced("r7a.large", 0.4), [10]),
    ]
    named = Commitment(TERMS, {"r7a": 1})
    result = advice(hourly_use(demands, fixed_spot=1), named=named)
    plans = result.purchase.commitment
    assert (plans.instance_plans, plans.compute_plan) == ({"r7a": 4}, 3)
    assert result.covered_per_hour == pytest.approx(10 + (4 + 6) / 2)
    assert result.break_even_use == pytest.approx(7 / 15, abs=0.0003)
    assert per_hour([result.compute_per_year, result.purchase.per_year.likely]) == pytest.approx([16, 8])
    assert [each.key for each in result.alternatives] == ["named", "compute_only", "cheapest"]
    assert per_hour(each.per_year.likely for each in result.alternatives) == pytest.approx(
        [1 + 7.5 + 5 + 1, 3 + 10 + 1, 8]
    )


@pytest.mark.parametrize(("spot_price", "expected"), [(0.4, 5), (0.6, 5 + 2)])
def test_a_plan_takes_over_spot_work_only_if_it_is_cheaper(spot_price, expected):
    hourly = hourly_use([(HALF_PRICE, [10])], spot=[("c7a", 4, spot_price)])
    assert advice(hourly).purchase.commitment.per_hour == expected


def test_growth_raises_instances_and_their_volumes_from_the_second_year_on():
    others = OtherCosts(None, 0, None, 100, 0.08, 10)
    result = advice(hourly_use([(HALF_PRICE, [10])], days=7), growth=0.5, others=others)
    mean = (1 + 1.5 + 2.25) / 3
    assert result.parts == pytest.approx(
        {"compute": 10 * YEAR * mean, "storage": 2 * 8 * 12 * mean, "egress": 0, "fixed": 120}
    )
    assert (result.compute_per_year, result.horizon_years) == (pytest.approx(10 * YEAR), 3)


def test_unknowns_add_up_in_the_range_and_are_ranked_by_their_width():
    spot = Change(spot_rates=0.5), Change(spot_rates=1.25)
    result = advice(hourly_use([], days=7, fixed_spot=12), spot, (Change(growth=-0.5), Change(growth=1)))
    assert per_hour(result.purchase.per_year) == pytest.approx([12 * 0.5 * 1.75 / 3, 12, 12 * 1.25 * 7 / 3])
    assert [each.name for each in result.assumptions] == ["1", "0"]
    assert per_hour(cost for each in result.assumptions for cost in each[2:]) == pytest.approx([7, 28, 6, 15])


def test_the_range_holds_each_unknown_alone_where_two_cancel_out():
    cheap, dear = Change(spot_rates=0.5), Change(spot_rates=2)
    result = advice(hourly_use([], days=7, fixed_spot=12), (cheap, dear), (dear, cheap))
    assert per_hour(result.purchase.per_year) == pytest.approx([6, 12, 24])
