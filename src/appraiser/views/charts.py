"""Charts in one style. Every helper takes users' text as it is and keeps it text."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from appraiser.views.text import isolated, part_of, sentence, shown, wrapped

# For a figure on its own. On a page, charts.css replaces these three.
INK, MUTED, RULE = "#1c2826", "#566461", "#e4e6e1"
# Marks show on a light and on a dark card. The grades differ in lightness too, for readers without colour vision.
GRADES = GOOD, FAIR, POOR = "#14958a", "#dba11c", "#c4472c"
GREY = "#7f8c89"
COLOURS = (*GRADES, "#5f82bd", GREY)

#: A chart draws a fixed sample of this many rows, so that a page's size does not grow with the table.
MOST_POINTS = 1000
_TITLE_HEIGHT = 92

_AXIS = {
    "gridcolor": RULE,
    "linecolor": RULE,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 10, "font": {"size": 13}},
    # Or plotly would shorten 12,345 to 12.3k.
    "hoverformat": ",.4~f",
}
_STYLE = go.layout.Template(
    layout={
        "font": {"family": "-apple-system, Segoe UI, Helvetica, Arial, sans-serif", "size": 13, "color": MUTED},
        "title": {"font": {"size": 15, "color": INK}, "x": 0, "xref": "paper", "y": 0.96, "yanchor": "top"},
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
    return _escaped(shown(text, width))


def phrase(text: str, width: int = 120) -> str:
    """As `literal`, for words of ours with users' text among them."""
    return _escaped(sentence(text, width))


def tick(name: object) -> str:
    """A name that leaves room for the plot on a phone."""
    return "<br>".join(_escaped(isolated(line)) for line in wrapped(name, 17))


def hover(text: object) -> str:
    """Text in lines short enough for a phone."""
    return "<br>".join(map(literal, textwrap.wrap(str(text)[:200], 34, max_lines=3, placeholder="…")))


def tint(opacity: float) -> str:
    """`GOOD`, with the card showing through."""
    return "rgba({}, {}, {}, {})".format(*bytes.fromhex(GOOD[1:]), opacity)


def with_note(chart: go.Figure, note: str) -> go.Figure:
    """Say what a chart leaves out under its title, so that the figure says it wherever it is shown."""
    return chart.update_layout(title_subtitle_text=note, margin_t=_TITLE_HEIGHT) if note else chart


def figure(traces: Sequence[Any], *, x: str = "", y: str = "", title: str = "", height: int = 340) -> go.Figure:
    """Traces in the house style, with named axes."""
    return go.Figure(
        list(traces),
        layout={
            "template": _STYLE,
            "height": height,
            "margin": {"l": 8, "r": 8, "t": _TITLE_HEIGHT if title else 12, "b": 8},
            "title": {"text": phrase(title)},
            "xaxis": {"title": {"text": phrase(x, 44)}},
            "yaxis": {"title": {"text": phrase(y, 44)}},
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
    places: Sequence[str] = (),
    decimals: int = 2,
) -> go.Figure:
    """One dot a row, with its title and place on hover. Guesses by name give a menu of models, which share the titles.

    `grades` colours each row good (0), fair (1) or poor (2). The default grades by relative error.
    """
    count = np.size(truth)
    rows = sample(count)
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
        text=[hover(titles[row]) + (f"<br>{_place(places[row])}" if places else "") for row in rows.tolist()],
        mode="markers",
        marker={"color": graded(first), "colorscale": GRADES, "cmin": 0, "cmax": 2, "size": 6, "opacity": 0.7},
        hovertemplate=f"%{{text}}<br><b>true %{{x:,.{decimals}f}}<br>guess %{{y:,.{decimals}f}}</b><extra></extra>",
        showlegend=False,
    )
    keys = [
        go.Scatter(x=[None], y=[None], mode="markers", marker={"color": colour}, name=literal(name))
        for name, colour in zip(legend, GRADES, strict=False)
    ]
    chart = figure([dots, diagonal(truth), *keys], x=f"True {target}", y="Guess", title=title, height=460)
    chart.update_layout(legend={"itemclick": False, "itemdoubleclick": False})
    with_note(chart, _sampled(count))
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
    line = {"color": GREY, "width": 1, "dash": "dot"}
    return go.Scatter(x=ends, y=ends, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def histogram(values: ArrayLike, *, x: str, y: str = "Rows", title: str = "", log: bool = False) -> go.Figure:
    """Counts are binned here, so the chart is as small for a million rows as for ten."""
    values = np.asarray(values, dtype=float)
    values = values[np.isfinite(values) & (values > 0 if log else True)]
    counts, edges = np.histogram(np.log(values) if log else values, bins=40)
    edges = np.exp(edges) if log else edges
    steps = go.Scatter(x=edges, y=[*counts, 0], mode="lines", line={"shape": "hv", "width": 1}, fill="tozeroy")
    steps.hovertemplate = "From %{x:,.2~f}: <b>%{y:,}</b><extra></extra>"
    chart = figure([steps], x=x, y=y, title=title)
    return chart.update_xaxes(_log_axis(edges)) if log else chart


def bars(values: Mapping[Any, float], *, x: str, title: str = "") -> go.Figure:
    """One horizontal bar a name, from the top down."""
    positions = list(range(len(values)))
    trace = go.Bar(x=list(values.values()), y=positions, orientation="h", hovertemplate="%{x:,}<extra></extra>")
    chart = figure([trace], x=x, title=title, height=140 + 34 * len(values))
    names = list(map(tick, values))
    return chart.update_yaxes(tickvals=positions, ticktext=names, autorange="reversed", showgrid=False)


def scatter(across: ArrayLike, up: ArrayLike, *, x: str, y: str, title: str = "", log_y: bool = False) -> go.Figure:
    across, up = np.asarray(across, dtype=float), np.asarray(up, dtype=float)
    rows = sample(len(across))
    dots = go.Scatter(x=across[rows], y=up[rows], mode="markers", marker={"size": 5, "opacity": 0.5})
    chart = with_note(figure([dots], x=x, y=y, title=title), _sampled(len(across)))
    return chart.update_yaxes(_log_axis(up)) if log_y else chart


def lines(series: Mapping[str, tuple[ArrayLike, ArrayLike]], *, x: str, y: str, title: str = "") -> go.Figure:
    """One line a name, each given as its x and y values."""
    traces = [
        go.Scatter(x=np.asarray(across), y=np.asarray(up), name=literal(name), mode="lines+markers")
        for name, (across, up) in series.items()
    ]
    return figure(traces, x=x, y=y, title=title)


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("$", "&#36;")


def _place(whereabouts: str) -> str:
    return _escaped(whereabouts).replace(" · ", "<br>")


def _sampled(count: int) -> str:
    part = part_of(MOST_POINTS, count, "rows")
    return part and f"A random {part} are drawn."


def _log_axis(values: np.ndarray) -> dict[str, Any]:
    """Ticks written in full: plotly labels the 2 and the 5 of every decade as just 2 and 5."""
    positive = values[np.isfinite(values) & (values > 0)]
    low, high = np.log10([positive.min(), positive.max()]) if positive.size else (0, 1)
    dtick = 1 if high - low > 2 else "D2" if high - low > 0.7 else None
    return {"type": "log", "dtick": dtick, "minorloglabels": "complete", "exponentformat": "SI"}
