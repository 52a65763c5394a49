"""The pricing rules, as properties of generated catalogues."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appraiser.market.pricing.endings import TICKS, Grid
from appraiser.market.pricing.moves import Listing, moves
from appraiser.market.pricing.rules import RuleBook, Rules
from appraiser.runtime.errors import AppraiserError

CENT = TICKS // 100
amounts = st.integers(1, 60).map(lambda units: units * TICKS - CENT) | st.integers(1, 6000).map(CENT.__mul__)
limits = st.none() | st.none() | amounts
rules = st.builds(
    Rules,
    max_change=st.sampled_from([0, 0.03, 0.1, 0.5, 2]),
    min_margin=st.sampled_from([0, 0.2, 0.6]),
    round=st.sampled_from([None, None, Grid.parse(".95"), Grid.parse("5"), Grid.parse("none")]),
    only=st.sampled_from([None, None, "raise", "lower"]),
    fill=st.booleans(),
)


@st.composite
def catalogues(draw):
    prices, own_rules = draw(st.lists(amounts, min_size=1, max_size=5)), draw(rules)
    listing = st.builds(
        Listing,
        product=st.integers(0, 3),
        price=st.sampled_from([*prices, None]),
        wanted=amounts | st.none(),
        **dict.fromkeys(("cost", "floor", "ceiling", "compare_at", "sale_floor"), limits),
        held=st.sampled_from([None] * 5 + ["a formula"]),
        rules=st.just(own_rules),
        undercuts=st.booleans(),
    )
    return draw(st.lists(listing, min_size=1, max_size=10))


@settings(max_examples=400, deadline=None, derandomize=True)
@given(catalogues())
def test_no_rule_breaks(listings):
    found = moves(listings)
    for each, (new, _) in zip(listings, found, strict=True):
        if new is None:
            continue
        assert new > 0
        assert not each.held
        assert (
            each.rules.fill
            if each.price is None
            else abs(new - each.price) <= each.price * each.rules.max_change + 1e-6
        )
        if each.price is None or new < each.price:
            assert new >= (each.floor or 0)
            assert new > (each.sale_floor or 0)
            assert (new - (each.cost or 0)) / new >= each.rules.min_margin - 1e-9
        if each.price is None or new > each.price:
            assert new <= (each.ceiling or new)
            assert new < (each.compare_at or new + 1)
        if each.price:
            assert each.rules.only != ("lower" if new > each.price else "raise")
            assert not each.rules.round or each.rules.round.at_most(new) == new
    priced = [(each, move.new or each.price) for each, move in zip(listings, found, strict=True) if each.price]
    for (one, new), (other, other_new) in combinations(priced, 2):
        if one.product == other.product:
            assert (one.price < other.price, one.price == other.price) == (new < other_new, new == other_new)
            assert (new - one.price) * (other_new - other.price) >= 0


def listing(product, price, wanted=None, rules=Rules(), **limits):  # noqa: B008
    given = dict.fromkeys(("cost", "floor", "ceiling", "compare_at", "sale_floor")) | limits
    ticks = {
        name: amount and round(amount * TICKS) for name, amount in (given | {"price": price, "wanted": wanted}).items()
    }
    return Listing(product=product, held=None, rules=rules, **ticks)


def new_prices(listings):
    return [move.new and move.new / TICKS for move in moves(listings)]


@pytest.mark.parametrize(
    ("prices", "raised"),
    [
        ([24.99, 59.99, 12.99], [26.99, 64.99, 13.99]),
        ([24.95, 59.95, 131.95, 40], [26.95, 64.95, 144.95, 44]),
        ([1200, 3400, 5600, 12500, 2800, 900], [1300, 3700, 6100, 13700, 3000, None]),
        ([199, 249, 329, 479, 159], [209, 269, 359, 519, 169]),
        ([13.37, 21.12, 48.61, 7.03], [14.7, 23.23, 53.47, 7.73]),
        ([0.25, 0.42, 0.87], [0.27, 0.46, 0.95]),
        ([100], [110]),
        ([100, 200, 300, 400], [110, 220, 330, 440]),
        ([12800, 5980], [14000, 6578]),
    ],
)
def test_prices_keep_the_shops_endings(prices, raised):
    assert new_prices([listing(row, price, 2 * price) for row, price in enumerate(prices)]) == raised


def test_a_move_stops_at_the_wanted_price():
    assert new_prices([listing(0, 99.99, 104.5), listing(1, 99.99, 95.5)]) == [103.99, 95.99]


def test_variants_without_evidence_follow_their_product():
    assert new_prices([listing(0, 20, 30), listing(0, 20), listing(0, 40)]) == [22, 22, 44]


def test_rules_that_conflict_leave_the_price_and_say_why():
    (move,) = moves([listing(0, 50, 60, Rules(min_margin=0.5), cost=30, ceiling=55)])
    assert move == (None, "the min margin of 50% is above the ceiling")


def test_a_missing_price_is_its_siblings_or_the_estimate_with_the_shops_ending():
    fill = Rules(fill=True)
    listings = [listing(0, 19.99), listing(0, None, 31, fill), listing(1, 44.99), listing(2, None, 31.2, fill)]
    assert new_prices([*listings, listing(3, None, 31.2)]) == [None, 19.99, None, 30.99, None]


@pytest.mark.parametrize("share", ["10%", "10", " 10 %", "10,0%", 0.1, 10])
def test_a_share_in_any_spelling(share):
    assert RuleBook.read(None, {"max_change": share}).general.max_change == pytest.approx(0.1)


@pytest.mark.parametrize(
    "options", [{"max_change": "0.5"}, {"max_change": "-5%"}, {"min_margin": "100%"}, {"round": "x"}, {"only": "up"}]
)
def test_a_wrong_or_ambiguous_rule_is_refused_by_name(options):
    with pytest.raises(AppraiserError, match="--" + next(iter(options)).replace("_", "-")):
        RuleBook.read(None, options)
