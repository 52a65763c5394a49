"""Which labels a predictor gets wrong, and what it takes them for."""

from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from appraiser.evaluation.leaderboard import Leaderboard
from appraiser.views import charts
from appraiser.views.text import part_of

#: A matrix of more labels does not fit on a phone, and one of longer names only with letters for its columns.
_MOST_DRAWN, _MOST_LETTERS_ACROSS = 10, 24
_MOST_LISTED, _MOST_MISTAKES = 15, 3


class WeakLabel(NamedTuple):
    label: Any
    rows: int
    right: int
    #: The commonest wrong guesses, with their rows.
    taken_for: list[tuple[Any, int]]

    @property
    def other_mistakes(self) -> int:
        return self.rows - self.right - sum(rows for _, rows in self.taken_for)


class Weakest(NamedTuple):
    listed: list[WeakLabel]
    with_mistakes: int
    tested: int


def confusion(board: Leaderboard, name: str) -> tuple[list[Any], np.ndarray]:
    labels, counts = board.confusion(name)
    return ["(failed)" if label is None else label for label in labels], counts


def weakest_labels(board: Leaderboard, name: str) -> Weakest:
    """Ranked by Laplace's estimate of the recall, so that one miss in one row does not outrank nine in ten."""
    labels, counts = confusion(board, name)
    rows, right = counts.sum(axis=1), counts.diagonal()
    weak = [at for at in np.argsort((right + 1) / (rows + 2), kind="stable") if right[at] < rows[at]]

    def described(at: int) -> WeakLabel:
        wrong = [guess for guess in np.argsort(-counts[at], kind="stable") if guess != at and counts[at, guess]]
        taken_for = [(labels[guess], int(counts[at, guess])) for guess in wrong[:_MOST_MISTAKES]]
        return WeakLabel(labels[at], int(rows[at]), int(right[at]), taken_for)

    return Weakest(list(map(described, weak[:_MOST_LISTED])), len(weak), int(np.count_nonzero(rows)))


def confusion_chart(board: Leaderboard, name: str, title: str = "") -> go.Figure:
    """Of many labels it draws those with the most mistakes, and a last column for all other guesses."""
    labels, counts = confusion(board, name)
    totals = counts.sum(axis=1)
    mistakes = counts.sum(axis=0) + totals - 2 * counts.diagonal()
    drawn = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_DRAWN])
    cells, names = counts[np.ix_(drawn, drawn)], [labels[at] for at in drawn]
    down = across = list(map(charts.tick, names))
    if sum(len(str(label)) for label in names) > _MOST_LETTERS_ACROSS:
        across = list(ascii_uppercase[: len(names)])
        down = [f"{tick} <b>{letter}</b>" for tick, letter in zip(down, across, strict=True)]
    truths = guesses = list(map(charts.hover, names))
    if part := part_of(len(drawn), len(labels), "labels"):
        cells = np.column_stack([cells, totals[drawn] - cells.sum(axis=1)])
        across, guesses = [*across, "…"], [*guesses, "another label"]
    heatmap = go.Heatmap(
        # The root lets a rare mistake show beside the diagonal.
        z=np.sqrt(cells / np.maximum(totals[drawn, None], 1)),
        text=[[f"{count:,}" if count else "" for count in row] for row in cells],
        texttemplate="%{text}",
        customdata=[
            [
                f"{truth}<br>taken for {guess}<br><b>{count:,} rows</b>"
                for guess, count in zip(guesses, row, strict=True)
            ]
            for truth, row in zip(truths, cells, strict=True)
        ],
        hovertemplate="%{customdata}<extra></extra>",
        colorscale=[charts.tint(0.05), charts.tint(0.7)],
        zmin=0,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    chart = charts.figure([heatmap], x="Guess", y="True label", title=title, height=max(300, 110 + 36 * len(drawn)))
    chart.update_xaxes(tickvals=list(range(len(across))), ticktext=across, tickangle=0, showgrid=False, ticks="")
    chart.update_yaxes(tickvals=list(range(len(down))), ticktext=down, showgrid=False, ticks="", autorange="reversed")
    return charts.with_note(chart, part and f"The {part} with the most mistakes. The last column is any other.")
