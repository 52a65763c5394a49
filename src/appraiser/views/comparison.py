"""A comparison with a market, as a few lines for a terminal and as an offline report of bounded size."""

from typing import Any

import plotly.graph_objects as go

from appraiser.market.comparison import Comparison
from appraiser.market.matching import DOUBTFUL
from appraiser.tables.formatting import format_money
from appraiser.views import charts, gaps
from appraiser.views.gaps import Gaps, format_gap
from appraiser.views.origin import Origin, whereabouts
from appraiser.views.pages import render
from appraiser.views.text import isolated

_MOST_GROUPS, _MOST_PRODUCTS, _MOST_DOUBTFUL = 14, 10, 30


def render_comparison(comparison: Comparison, origin: Origin) -> str:
    same, similar = (Gaps.of(comparison, match) for match in ("same", "similar"))
    doubtful = gaps.doubtful(comparison)
    return render(
        "comparison.html",
        title="Appraiser: my prices against the market",
        origin=origin,
        whereabouts=whereabouts,
        most_products=_MOST_PRODUCTS,
        rows=comparison.added["match"].count(),
        offers=comparison.market.listings["is_listing"].sum(),
        counts=gaps.counts(comparison),
        same=_section(same),
        similar=_section(similar),
        doubtful=doubtful.head(_MOST_DOUBTFUL).to_dicts(),
        all_doubtful=len(doubtful),
        bounds=DOUBTFUL,
        money=lambda amount: isolated(format_money(amount, comparison.mine.currency, 2)),
        format_gap=format_gap,
    )


def _section(found: Gaps) -> dict[str, Any] | None:
    if not len(found):
        return None
    groups = {column: found.groups(column) for column in ("category", "brand")}
    return {
        "products": len(found),
        "median": found.median,
        "dearer": (found.by_product > 0).mean(),
        "charts": [
            (column, _gap_chart(drawn), len(every) - len(drawn))
            for column, every in groups.items()
            if (drawn := gaps.extremes(every, _MOST_GROUPS))
        ],
        "dearest": found.dearest,
        "cheapest": found.cheapest,
    }


def _gap_chart(groups: gaps.Rows) -> go.Figure:
    """A bar for each group, between its name on the left and its gap on the right."""
    values = [group["gap"] for group in groups]
    chart = charts.bars(dict(enumerate(values)), x="Median gap")
    chart.update_traces(
        marker_color=[charts.POOR if gap > 0 else charts.GOOD for gap in values],
        hovertext=[f"{charts.hover(group['name'])}<br>{group['products']:,} products" for group in groups],
        hovertemplate="%{hovertext}: <b>%{x:+.1%}</b><extra></extra>",
    )
    for position, gap in enumerate(values):
        chart.add_annotation(text=format_gap(gap), y=position, x=1, xref="paper", xanchor="left", showarrow=False)
    names = [f"{charts.tick(group['name'])} ({group['products']:,})" for group in groups]
    chart.update_layout(height=70 + 34 * len(groups), margin_r=56).update_yaxes(ticktext=names, ticklabelstandoff=6)
    return chart.update_xaxes(tickformat="~%", tickangle=0, nticks=4, zeroline=True, zerolinecolor=charts.GREY)
