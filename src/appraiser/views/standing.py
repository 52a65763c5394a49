"""Where my prices stand against a market, in a few lines for a terminal."""

from appraiser.market.comparison import Comparison
from appraiser.tables.formatting import clip, format_money
from appraiser.views import gaps
from appraiser.views.gaps import Gaps, format_gap

_MOST_PRODUCTS = 3


def summary(comparison: Comparison) -> str:
    """The count of each kind of match, the median gaps, and the dearest and cheapest of the same products."""
    rows, counts = comparison.added["match"].count(), gaps.counts(comparison)
    tally = ", ".join(f"{count:,} {match}" for match, count in counts.items())
    lines = [f"Of {rows:,} listing{'s' * (rows != 1)}: {tally}."]
    same, similar = (Gaps.of(comparison, match) for match in ("same", "similar"))
    medians = [
        f"{format_gap(found.median)} on {len(found):,} {kind} product{'s' * (len(found) > 1)}{remark}"
        for found, kind, remark in ((same, "same", ""), (similar, "similar", " (estimated)"))
        if len(found)
    ]
    if medians:
        lines.append(f"Median gap to the market: {', '.join(medians)}.")
    for heading, products in (("Dearest", same.dearest), ("Cheapest", same.cheapest)):
        for place, row in enumerate(products.head(_MOST_PRODUCTS).to_dicts()):
            own, market = (format_money(row[side], comparison.mine.currency, 2) for side in ("price", "market_price"))
            figures = f"{format_gap(row['gap']):>7} {own:>9} against {market:>9}  {clip(row['place'], 40):<8}"
            doubt = " (doubtful match)" if row["is_doubtful"] else ""
            lines.append(f"{'' if place else heading:8} {figures}  {clip(row['name'], 42)}{doubt}")
        if len(products) > _MOST_PRODUCTS:
            lines.append(f"{'':8} … and {len(products) - _MOST_PRODUCTS:,} more")
    return "\n".join(lines)
