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
    for heading, products in (("Dearest", same.dearest(_MOST_PRODUCTS)), ("Cheapest", same.cheapest(_MOST_PRODUCTS))):
        for place, row in enumerate(products):
            own, market = (format_money(row[side], comparison.mine.currency) for side in ("price", "market_price"))
            figures = f"{format_gap(row['gap']):>7} {own:>8} against {market:>8}"
            doubt = " (doubtful match)" if row["is_doubtful"] else ""
            lines.append(f"{'' if place else heading:8} {figures}  {clip(row['name'], 42)}{doubt}")
    return "\n".join(lines)
