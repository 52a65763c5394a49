"""A predictor's guesses one by one: coloured lines, and a chart."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from rich.console import Console
from rich.text import Text

from appraiser.scoring.leaderboard import Leaderboard
from appraiser.scoring.metrics import Margin
from appraiser.scoring.trials import COLOURS, Judge, Trial
from appraiser.views import charts
from appraiser.views.leaderboard import figure
from appraiser.views.report import confusion_chart
from appraiser.views.wording import clip, number


def line_printer(judge: Judge) -> Callable[..., None]:
    """A function that judges and prints one row's answer, with the figures of every line in columns."""
    # A notebook shows terminal colours, whereas rich would give each line an output box of its own.
    out = Console(force_jupyter=False, force_terminal=Console().is_jupyter or None, highlight=False)
    spell: Callable[[Any], str] = (lambda label: clip(label, 24)) if judge.task.has_classes else figure
    width = max(len(spell(truth)) for truth in set(judge.truth))
    digits = len(str(len(judge.truth)))

    def print_line(row: int, answer: Any, error: str | None) -> None:
        trial = judge(row, answer, error)
        cells = [f"{row + 1:>{digits}}:"]
        if trial.failure:
            cells += [f"failed ({clip(trial.failure, 80)})", f"truth {spell(trial.truth)}"]
        else:
            cells += [f"guess {spell(trial.guess):>{width}}", f"truth {spell(trial.truth):>{width}}"]
            cells.append(f"loss {trial.error}" if judge.task.has_classes else f"error {spell(trial.error):>{width}}")
        if trial.sle is not None:
            cells.append(f"SLE {trial.sle:5.2f}")
        figures = "  ".join(cells)
        title = clip(trial.title, min(max(out.width - len(figures) - 2, 20), 50))
        out.print(Text(f"{figures}  {title}", trial.colour), soft_wrap=True)

    return print_line


def trials_chart(board: Leaderboard, name: str, trials: Sequence[Trial], judge: Judge) -> go.Figure:
    """Guess against truth or, for labels, the confusion matrix."""
    if board.task.has_classes:
        return confusion_chart(board, name)
    entry = board[name]
    return charts.guess_against_truth(
        board.truth,
        np.array([trial.guess for trial in trials], dtype=float),
        board.titles,
        log=board.task.is_positive and not (entry.guesses == 0).any(),  # a log axis would hide those dots
        title=f"{clip(name, 30)}: mean error {figure(entry.loss)}",
        target=board.target,
        grades=[COLOURS.index(trial.colour) for trial in trials],
        legend=(_margin(judge.green), _margin(judge.yellow), "Further off"),
    )


def _margin(margin: Margin) -> str:
    return f"Within {number(margin.amount)} or {margin.share:.0%}"
