"""From the price that the evidence asks for to one that keeps every rule, after rounding too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor, log
from statistics import median
from typing import NamedTuple

from appraiser.market.pricing.endings import TICKS, Grid, Habits
from appraiser.market.pricing.rules import Rules

UP, DOWN = 1, -1
#: Keeps a limit that is a whole number of ticks from being rounded away.
_NOISE = 1e-6


class Listing(NamedTuple):
    """Amounts are in `TICKS`, and None where the file has none."""

    product: int
    price: int | None
    #: What the evidence asks for.
    wanted: int | None
    cost: int | None
    floor: int | None
    ceiling: int | None
    compare_at: int | None
    sale_floor: int | None
    #: Why the price must stay as it is.
    held: str | None
    rules: Rules
    #: That the owner means to be no dearer than `wanted`, so a price is rounded down past it.
    undercuts: bool = False


class Limit(NamedTuple):
    amount: int
    rule: str | None


class Move(NamedTuple):
    #: None leaves the price as it is.
    new: int | None = None
    #: What kept it from the wanted price.
    rule: str | None = None


def moves(listings: Sequence[Listing]) -> list[Move]:
    habits = Habits(price for _, price in dict.fromkeys((each.product, each.price) for each in listings) if price)
    products = defaultdict(list)
    for row, listing in enumerate(listings):
        products[listing.product].append(row)
    found = [Move()] * len(listings)
    for rows in products.values():
        by_price = _move_product([listings[row] for row in rows if listings[row].price], habits)
        prices = {move.new or price for price, move in by_price.items()}
        for row in rows:
            if (listing := listings[row]).price:
                found[row] = by_price[listing.price]
            elif listing.price is None and listing.rules.fill:
                found[row] = _fill(listing, next(iter(prices)) if len(prices) == 1 else None, habits)
    return found


def _move_product(variants: Sequence[Listing], habits: Habits) -> dict[int, Move]:
    """The move of each of a product's prices. All go one way, the foremost first, so that none passes another."""
    equals = defaultdict(list)
    for variant in variants:
        equals[variant.price or 0].append(variant)
    factors = [each.wanted / each.price for each in variants if each.wanted and each.price]
    factor = median(factors) if factors else 1
    if abs(log(factor)) < _NOISE:
        return {
            price: Move(None, "its variants stay" if _wanted(own, price) != price else None)
            for price, own in equals.items()
        }
    way, found, ahead = UP if factor > 1 else DOWN, {}, list[Limit]()
    for price in sorted(equals, reverse=way == UP):
        own = equals[price]
        grids = next(([each.rules.round] for each in own if each.rules.round), None) or habits.grids(price)
        limits = [*ahead, *(limit for variant in own for limit in _limits(variant, price, way))]
        wanted, undercuts = _wanted(own, round(price * factor)), any(each.undercuts for each in own)
        found[price] = _move(price, way, wanted, undercuts and wanted < price, limits, grids)
        ahead = [Limit((found[price].new or price) - way, "the order of its variants")]
    return found


def _wanted(equals: Iterable[Listing], otherwise: int) -> int:
    return round(median([each.wanted for each in equals if each.wanted] or [otherwise]))


def _move(price: int, way: int, wanted: int, undercuts: bool, limits: Sequence[Limit], grids: Sequence[Grid]) -> Move:
    """As far as the limits allow, to a price of the first grid that has one on the way."""
    for grid in grids:
        aim = Limit(grid.at_most(wanted) if undercuts else wanted, None)
        limit = min(aim, *limits, key=lambda limit: way * limit.amount)
        if way * (limit.amount - price) <= 0:
            return Move(None, limit.rule or ("its variants move the other way" if limit.amount != price else None))
        new = grid.at_most(limit.amount) if way == UP else grid.at_least(limit.amount)
        if way * (new - price) > 0:
            return Move(new, limit.rule)
    return Move(None, f"no price with its ending within {limit.rule}" if limit.rule else "as near as its ending allows")


def _limits(listing: Listing, price: int, way: int) -> Iterator[Limit]:
    """How far a price may go one way."""
    rules, lower, upper = listing.rules, list(_lower_limits(listing)), list(_upper_limits(listing))
    if listing.held:
        yield Limit(price, listing.held)
    if rules.only == ("lower" if way == UP else "raise"):
        yield Limit(price, f"only {rules.only}")
    if conflict := _conflict(lower, upper):
        yield Limit(price, conflict)
    reach = floor(price * rules.max_change + _NOISE)
    yield Limit(max(price + way * reach, 1), f"the max change of {100 * rules.max_change:g}%")
    yield from upper if way == UP else lower


def _lower_limits(listing: Listing) -> Iterator[Limit]:
    if listing.cost:
        margin = listing.rules.min_margin
        rule = f"the min margin of {100 * margin:g}%" if margin else "the cost"
        yield Limit(ceil(listing.cost / (1 - margin) - _NOISE), rule)
    if listing.floor:
        yield Limit(listing.floor, "the floor")
    if listing.sale_floor:
        yield Limit(listing.sale_floor + 1, "its sale or compare-at price")


def _upper_limits(listing: Listing) -> Iterator[Limit]:
    if listing.ceiling:
        yield Limit(listing.ceiling, "the ceiling")
    if listing.compare_at:
        yield Limit(listing.compare_at - 1, "the compare-at or regular price")


def _conflict(lower: Sequence[Limit], upper: Sequence[Limit]) -> str | None:
    clashes = (f"{low.rule} is above {high.rule}" for low in lower for high in upper if low.amount > high.amount)
    return next(clashes, None)


def _fill(listing: Listing, price_of_siblings: int | None, habits: Habits) -> Move:
    """A missing price. Where all other variants have one price, it is theirs."""
    lower, upper = [Limit(TICKS // 100, None), *_lower_limits(listing)], list(_upper_limits(listing))
    if (wanted := price_of_siblings or listing.wanted) is None or listing.held:
        return Move(None, listing.held or "no reliable estimate")
    if conflict := _conflict(lower, upper):
        return Move(None, conflict)
    low, high = max(lower, key=lambda limit: limit.amount), min(upper, key=lambda limit: limit.amount, default=None)
    bound = low if wanted < low.amount else high if high and wanted > high.amount else Limit(wanted, None)
    if bound.amount == price_of_siblings:
        return Move(price_of_siblings)
    for grid in [listing.rules.round] if listing.rules.round else habits.grids(bound.amount, is_own=False)[::-1]:
        near = grid.at_most(bound.amount), grid.at_least(bound.amount)
        if allowed := [new for new in near if low.amount <= new <= (high.amount if high else new)]:
            nearest = min(allowed, key=lambda new: abs(new - bound.amount))
            return Move(allowed[0] if listing.undercuts else nearest, bound.rule)
    return Move(None, "no price with the shop's ending between its limits")
