"""A predictor's guesses one by one: coloured lines, and a chart."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl
from rich.console import Console
from rich.text import Text

from appraiser.curate.target import decimals_of
from appraiser.evaluation.leaderboard import Leaderboard
from appraiser.evaluation.metrics import Margin
from appraiser.evaluation.rows import COLOURS, RowScorer, ScoredRow
from appraiser.tables.formatting import clip, format_number
from appraiser.views import charts
from appraiser.views.amounts import Amounts
from appraiser.views.confusion import confusion_chart
from appraiser.views.drift import predictor_name
from appraiser.views.scores import figure
from appraiser.views.text import isolated, shown


def line_printer(name: str, scorer: RowScorer, places: Sequence[str] = ()) -> Callable[..., None]:
    """Print the predictor's name, and return a function that scores and prints one row's answer."""
    # A notebook shows terminal colours, whereas rich would give each line an output box of its own.
    out = Console(force_jupyter=False, force_terminal=Console().is_jupyter or None, highlight=False)
    spell: Callable[[Any], str] = partial(shown, width=24)
    if not scorer.task.has_classes:
        decimals = decimals_of(pl.Series(scorer.truth)) or 0
        spell = partial(figure, typical=np.median(np.abs(scorer.truth)), fewest_decimals=decimals)
    width = max(len(spell(truth)) for truth in set(scorer.truth))
    digits = len(str(len(scorer.truth)))
    out.print(Text(clip(name), "bold"))

    def print_line(row: int, answer: Any, error: str | None) -> None:
        scored = scorer(row, answer, error)
        cells = [f"{row + 1:>{digits}}:"]
        if scored.failure:
            cells += [f"failed ({clip(scored.failure, 80)})", f"truth {spell(scored.truth)}"]
        else:
            cells += [f"guess {spell(scored.guess):>{width}}", f"truth {spell(scored.truth):>{width}}"]
            cells.append(f"loss {scored.error}" if scorer.task.has_classes else f"error {spell(scored.error):>{width}}")
        if scored.sle is not None:
            cells.append(f"SLE {scored.sle:5.2f}")
        figures = "  ".join(cells)
        place = f"  ({places[row]})" if places else ""
        title = clip(scored.title, min(max(out.width - len(figures) - len(place) - 2, 20), 50))
        out.print(Text(f"{figures}  {isolated(title)}{place}", scored.colour), soft_wrap=True)

    return print_line


def scored_rows_chart(
    rows: Sequence[ScoredRow], scorer: RowScorer, board: Leaderboard, name: str, places: Sequence[str]
) -> go.Figure:
    """Guess against truth, in the colours of the lines."""
    entry, amounts = board[name], Amounts.of(board)
    guesses = np.array([scored.guess for scored in rows], dtype=float)
    error = figure(entry.loss, fewest_decimals=amounts.decimals or 0)
    failures = f", {entry.failures:,} failed" if entry.failures else ""
    return charts.guess_against_truth(
        [scored.truth for scored in rows],
        guesses,
        [scored.title for scored in rows],
        log=scorer.task.is_positive and not (guesses == 0).any(),  # a log axis would hide those dots
        title=f"{clip(predictor_name(board, name), 60)}: mean error {error}{failures}",
        target=board.target,
        places=places,
        decimals=amounts.places(np.median(np.abs(board.truth))),
        grades=[COLOURS.index(scored.colour) for scored in rows],
        legend=(_margin(scorer.green), _margin(scorer.yellow), "Further off"),
    )


def labels_chart(board: Leaderboard, name: str) -> go.Figure:
    title = f"{clip(predictor_name(board, name), 60)}: accuracy {board[name].scores['accuracy']:.1%}"
    return confusion_chart(board, name, title)


def _margin(margin: Margin) -> str:
    return f"Within {format_number(margin.amount)} or {margin.share:.0%}"
