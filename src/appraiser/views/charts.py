"""Charts in one style. Every helper takes users' text as it is and keeps it text."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from appraiser.tables.formatting import clip

INK, MUTED, RULE = "#1c2826", "#5d6b68", "#e4e6e1"
# Teal, amber and rust differ in lightness too, so they stay apart without colour vision.
GRADES = GOOD, FAIR, POOR = "#0f766e", "#e0a526", "#b4432b"
COLOURS = (*GRADES, "#4f6d9a", MUTED)

#: A chart draws a fixed sample of this many rows, so that a page's size does not grow with the table.
MOST_POINTS = 1000

_AXIS = {"gridcolor": RULE, "linecolor": RULE, "zeroline": False, "automargin": True, "title": {"standoff": 10}}
_STYLE = go.layout.Template(
    layout={
        "font": {"family": "-apple-system, Segoe UI, Helvetica, Arial, sans-serif", "size": 13, "color": MUTED},
        "title": {"font": {"size": 15, "color": INK}, "x": 0, "xref": "paper", "y": 0.98, "yanchor": "top"},
        "colorway": COLOURS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
        # Or a finger on a chart could not scroll the page.
        "dragmode": False,
    }
)


def literal(text: object, width: int = 70) -> str:
    """Shorten text, and escape what plotly would read as a tag or as TeX.

    >>> literal("<b>$5")
    '&lt;b&gt;&#36;5'
    """
    return html.escape(clip(text, width), quote=False).replace("$", "&#36;")


def figure(traces: Sequence[Any], *, x: str = "", y: str = "", title: str = "", height: int = 340) -> go.Figure:
    """Traces in the house style, with named axes."""
    return go.Figure(
        list(traces),
        layout={
            "template": _STYLE,
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 92 if title else 12, "b": 8},
            "title": {"text": literal(title, 120)},
            "xaxis": {"title": {"text": literal(x)}},
            "yaxis": {"title": {"text": literal(y)}},
        },
    )


def sample(count: int) -> np.ndarray:
    """The positions of the rows to draw, the same every time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_POINTS])


def guess_against_truth(
    truth: ArrayLike,
    guesses: ArrayLike | Mapping[str, Any],
    titles: Sequence[str],
    *,
    log: bool = True,
    title: str = "",
    target: str = "price",
    grades: ArrayLike | None = None,
    legend: Sequence[str] = ("Within 20%", "Within 40%", "Further off"),
) -> go.Figure:
    """One dot a row, with its title on hover. Guesses by name give a menu of models, which share the titles.

    `grades` colours each row good (0), fair (1) or poor (2). The default grades by relative error.
    """
    rows = sample(np.size(truth))
    truth = np.asarray(truth, dtype=float)[rows]
    named = guesses if isinstance(guesses, Mapping) else {"": guesses}
    heights = {name: np.asarray(values, dtype=float)[rows] for name, values in named.items()}

    def graded(guessed: np.ndarray) -> list[int]:
        relative = np.sum([np.abs(guessed - truth) > share * np.abs(truth) for share in (0.2, 0.4)], axis=0)
        return (relative if grades is None else np.asarray(grades, dtype=int)[rows]).tolist()

    first = next(iter(heights.values()))
    dots = go.Scatter(
        x=truth,
        y=first,
        text=[_hover(titles[row]) for row in rows.tolist()],
        mode="markers",
        marker={"color": graded(first), "colorscale": GRADES, "cmin": 0, "cmax": 2, "size": 6, "opacity": 0.7},
        hovertemplate="%{text}<br><b>true %{x:,.2f}, guess %{y:,.2f}</b><extra></extra>",
        showlegend=False,
    )
    keys = [
        go.Scatter(x=[None], y=[None], mode="markers", marker={"color": colour}, name=literal(name))
        for name, colour in zip(legend, GRADES, strict=False)
    ]
    chart = figure([dots, diagonal(truth), *keys], x=f"True {target}", y="Guess", title=title, height=460)
    chart.update_layout(legend={"itemclick": False, "itemdoubleclick": False})
    if len(heights) > 1:
        buttons = [
            {"label": literal(name, 32), "args": [{"y": [guessed.tolist()], "marker.color": [graded(guessed)]}, [0]]}
            for name, guessed in heights.items()
        ]
        menu = {"buttons": buttons, "x": 0.02, "xanchor": "left", "y": 0.98, "yanchor": "top", "bgcolor": "white"}
        chart.update_layout(updatemenus=[menu])
    return chart.update_xaxes(_log_axis(truth)).update_yaxes(_log_axis(truth)) if log else chart


def diagonal(values: ArrayLike) -> go.Scatter:
    """The line on which a perfect model's dots would lie."""
    ends = [np.min(values), np.max(values)]
    line = {"color": MUTED, "width": 1, "dash": "dot"}
    return go.Scatter(x=ends, y=ends, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def histogram(values: ArrayLike, *, x: str, y: str = "Rows", title: str = "", log: bool = False) -> go.Figure:
    """Counts are binned here, so the chart is as small for a million rows as for ten."""
    values = np.asarray(values, dtype=float)
    values = values[np.isfinite(values) & (values > 0 if log else True)]
    counts, edges = np.histogram(np.log(values) if log else values, bins=40)
    edges = np.exp(edges) if log else edges
    steps = go.Scatter(x=edges, y=[*counts, 0], mode="lines", line={"shape": "hv", "width": 1}, fill="tozeroy")
    chart = figure([steps], x=x, y=y, title=title)
    return chart.update_xaxes(_log_axis(edges)) if log else chart


def bars(values: Mapping[Any, float], *, x: str, title: str = "") -> go.Figure:
    """One horizontal bar a name, from the top down."""
    positions = list(range(len(values)))
    trace = go.Bar(x=list(values.values()), y=positions, orientation="h", hovertemplate="%{x:,}<extra></extra>")
    chart = figure([trace], x=x, title=title, height=140 + 24 * len(values))
    names = [literal(name, 28) for name in values]
    return chart.update_yaxes(tickvals=positions, ticktext=names, autorange="reversed", showgrid=False)


def scatter(across: ArrayLike, up: ArrayLike, *, x: str, y: str, title: str = "", log_y: bool = False) -> go.Figure:
    across, up = np.asarray(across, dtype=float), np.asarray(up, dtype=float)
    rows = sample(len(across))
    dots = go.Scatter(x=across[rows], y=up[rows], mode="markers", marker={"size": 5, "opacity": 0.5})
    chart = figure([dots], x=x, y=y, title=title)
    return chart.update_yaxes(_log_axis(up)) if log_y else chart


def lines(series: Mapping[str, tuple[ArrayLike, ArrayLike]], *, x: str, y: str, title: str = "") -> go.Figure:
    """One line a name, each given as its x and y values."""
    traces = [
        go.Scatter(x=np.asarray(across), y=np.asarray(up), name=literal(name), mode="lines+markers")
        for name, (across, up) in series.items()
    ]
    return figure(traces, x=x, y=y, title=title)


def _hover(title: str) -> str:
    """A title in lines short enough for a phone."""
    return "<br>".join(map(literal, textwrap.wrap(str(title)[:200], 36, max_lines=2, placeholder="…")))


def _log_axis(values: np.ndarray) -> dict[str, Any]:
    """Ticks written in full: plotly labels the 2 and the 5 of every decade as just 2 and 5."""
    positive = values[np.isfinite(values) & (values > 0)]
    low, high = np.log10([positive.min(), positive.max()]) if positive.size else (0, 1)
    dtick = 1 if high - low > 2 else "D2" if high - low > 0.7 else None
    return {"type": "log", "dtick": dtick, "minorloglabels": "complete", "exponentformat": "SI"}
