"""The price index and its backtests: in words, as charts and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from appraiser.evaluation.calibration import as_effect
from appraiser.views import charts
from appraiser.views.drift import amount, subject
from appraiser.views.text import part_of

if TYPE_CHECKING:
    from appraiser.curate.tasks import Task
    from appraiser.evaluation.leaderboard import Leaderboard
    from appraiser.market.history import Curve, PriceHistory

_YEAR = timedelta(days=365)
_LONGEST_NAME = 32
#: Few enough to stand side by side on a phone.
_DATE_TICKS = {"nticks": 4, "tickangle": 0}
_DASHES = ("dash", "dot", "dashdot", "longdash")


def movement(board: Leaderboard, history: PriceHistory) -> str:
    """How far the whole market moved, and the date as of which an undated listing is estimated."""
    noun, span = subject(board), f"from {history.oldest} to {history.newest}"
    as_of = f"A listing without a date is {'priced' if board.task.is_positive else 'estimated'} as of {history.newest}."
    if not history.moves:
        return f"{noun} show no drift {span}. {as_of}"
    whole = history.curves(1)[0]
    moved = f"{noun} {_change_since(board, whole, history.oldest)} {span}, like for like"
    if history.newest - history.oldest > 1.25 * _YEAR:
        moved += f", and {_change_since(board, whole, history.newest - _YEAR)} in the last year of that"
    return f"{moved}. {as_of}"


def _change_since(board: Leaderboard, curve: Curve, start: date) -> str:
    change = _change(board.task, curve, start)
    return f"{'rose' if change >= 0 else 'fell'} {amount(board, change)}"


def _change(task: Task, curve: Curve, start: date) -> float:
    then = np.interp(start.toordinal(), [day.toordinal() for day in curve.dates], curve.levels)
    return float(task.effect(np.asarray(curve.levels[-1]), np.asarray(then)))


def segments_drawn(history: PriceHistory) -> str:
    """How many segments the chart has, if that is not all."""
    return part_of(len(history.curves()) - 1, history.count_segments(), "segments")


def backtests(task: Task, history: PriceHistory) -> list[dict[str, Any]]:
    """With the bias as on the leaderboard. The error stays a root mean square on the task's scale."""
    return [
        {
            "origin": str(test.origin),
            "end": str(test.end),
            "rows": int(test.rows),
            "bias": as_effect(task, test.bias),
            "error": float(test.error),
            "coverage": float(test.coverage),
        }
        for test in history.backtests
    ]


def history_as_json(task: Task, history: PriceHistory) -> dict[str, Any]:
    outlook, whole = history.outlook(), history.curves(1)[0]
    return {
        "oldest": str(history.oldest),
        "newest": str(history.newest),
        "moves": history.moves,
        "change": _change(task, whole, history.oldest),
        "change_in_last_year": _change(task, whole, history.newest - _YEAR),
        "half_life": history.half_life,
        "index": [
            {"name": curve.name, "rows": curve.rows, "dates": _texts(curve.dates), "levels": curve.levels}
            for curve in history.curves()
        ],
        "outlook": {
            "dates": _texts(outlook.dates),
            "levels": outlook.levels,
            "lows": outlook.lows,
            "highs": outlook.highs,
        },
        "backtests": backtests(task, history),
    }


def index_chart(task: Task, history: PriceHistory) -> go.Figure:
    """The whole market with its outlook, and the largest segments, told apart by their dashes too."""
    (whole, *segments), outlook = history.curves(), history.outlook()
    ahead, unit = _texts(outlook.dates), 100 if task.is_positive else 1

    def line(name: str, dates: list[str], levels: Sequence[float], **style: Any) -> go.Scatter:
        hover = "%{x|%Y-%m-%d}: <b>%{y:,.2~f}</b><br>%{fullData.name}<extra></extra>"
        heights = [unit * level for level in levels]
        return go.Scatter(
            x=dates, y=heights, name=charts.phrase(_shortened(name)), mode="lines", hovertemplate=hover, **style
        )

    band = {"line": {"width": 0}, "showlegend": False}
    traces = [
        line("Outlook: low", ahead, outlook.lows, **band),
        line("Outlook: high", ahead, outlook.highs, fill="tonexty", fillcolor=charts.tint(0.2), **band),
        line("Outlook", ahead, outlook.levels, line={"color": charts.GOOD, "width": 1}, showlegend=False),
        line("All", _texts(whole.dates), whole.levels, line={"color": charts.GOOD, "width": 3}, zorder=1),
    ]
    for curve, colour, dash in zip(segments, charts.COLOURS[1:], _DASHES, strict=False):
        style = {"color": colour, "width": 1.5, "dash": dash}
        traces.append(line(curve.name, _texts(curve.dates), curve.levels, line=style))
    chart = charts.figure(traces, y=f"Level ({history.newest} = {100 if task.is_positive else 0})", height=400)
    chart.update_xaxes(_DATE_TICKS)
    return chart.update_layout(showlegend=bool(segments), legend={"itemsizing": "trace", "traceorder": "normal"})


def backtest_chart(task: Task, history: PriceHistory) -> go.Figure:
    """Each backtest's bias, drawn over the dates that it was asked about."""
    form = "+.1%" if task.is_positive else "+,.4~f"
    spans = [
        go.Scatter(
            x=[test["origin"], test["end"]],
            y=[test["bias"]] * 2,
            mode="lines+markers",
            line={"color": charts.GOOD, "width": 3},
            hovertemplate=f"Cut at {test['origin']}<br><b>%{{y:{form}}}</b><extra></extra>",
            showlegend=False,
        )
        for test in backtests(task, history)
    ]
    chart = charts.figure(spans, y="Bias: estimate against truth", height=280)
    zero = {"zeroline": True, "zerolinecolor": charts.GREY, "rangemode": "tozero"}
    return chart.update_xaxes(_DATE_TICKS).update_yaxes(zero, tickformat="+.1~%" if task.is_positive else None)


def _shortened(name: str) -> str:
    """The middle goes, since the names of one column's segments often differ only at their ends."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2]}…{name[-_LONGEST_NAME // 2 :]}"


def _texts(dates: Sequence[date]) -> list[str]:
    return list(map(str, dates))
