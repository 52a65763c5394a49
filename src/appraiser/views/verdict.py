"""What a fit found, in words for a reader who will look no further."""

from dataclasses import dataclass

import numpy as np

from appraiser.evaluation.leaderboard import ENGINE, Leaderboard
from appraiser.tables.formatting import clip, format_share
from appraiser.views.breakdown import misses, slice_scores
from appraiser.views.findings import Findings

_FEW_TEST_ROWS = 100
# A smaller fall in error for each doubling of the data is not worth the collecting.
_WORTHWHILE_FALL = 0.02


@dataclass(frozen=True)
class Verdict:
    headline: str
    explanation: str
    #: A figure and its caption.
    tiles: list[tuple[str, str]]
    warnings: list[str]


def verdict(findings: Findings) -> Verdict:
    """Bad news comes first: a model that a baseline beats says so in its headline."""
    board = findings.leaderboard
    describe = _describe_labels if board.task.has_classes else _describe_numbers
    headline, comparison, tiles = describe(findings)
    best = board.scored[0]
    if board[ENGINE].versus_constant != "better":
        headline, comparison = f"The model does not beat {_constant(board)}.", f"{headline} {comparison}"
    elif board.verdict(best.name, ENGINE) == "better":
        headline, comparison = f"A baseline, {clip(best.name)}, beats the model.", f"{headline} {comparison}"
    return Verdict(headline, f"{comparison} {_noise(board)}", tiles, _warnings(findings))


def more_data(curve: list[tuple[int, float]]) -> str:
    """Whether more rows would help, from the slope at the end of the learning curve.

    >>> more_data([(250, 20.0), (500, 16.0), (1000, 12.8)])
    'More data would help: each doubling of the rows has lately cut the error by 20%.'
    """
    rows, errors = np.log2(np.maximum(curve[-3:], 1e-12)).T
    fall = 1 - 2 ** np.polyfit(rows, errors, 1)[0]
    if fall < _WORTHWHILE_FALL:
        return "More rows like these would help little: the curve has flattened. New columns may help more."
    return f"More data would help: each doubling of the rows has lately cut the error by {fall:.0%}."


def _describe_numbers(findings: Findings) -> tuple[str, str, list[tuple[str, str]]]:
    board, plan = findings.leaderboard, findings.test.plan
    engine = board[ENGINE]
    scores = misses(findings).select(slice_scores()).row(0, named=True)
    if board.task.is_positive:
        typical = format_share(scores["typical"])
        headline = f"A typical estimate is within {typical} of the real price."
    else:
        typical = plan.format_value(scores["typical"])
        headline = f"A typical estimate of “{clip(board.target, 40)}” is off by {typical}."
    comparison = (
        f"On {len(board.truth):,} rows that it had not seen, the model's mean error was "
        f"{plan.format_value(engine.loss)}, against {plan.format_value(board.constant.loss)} for {_constant(board)}."
    )
    tiles = [(typical, "typical error: half of the estimates are closer"), *_gain_tile(board)]
    if board.task.is_positive:
        tiles.append((f"{engine.scores['within_20']:.0%}", "of estimates are within 20% of the real price"))
    if scores["covered"] is not None:
        tiles.append((f"{scores['covered']:.0%}", "of real values fall inside their 80% range"))
    return headline, comparison, tiles


def _describe_labels(findings: Findings) -> tuple[str, str, list[tuple[str, str]]]:
    board = findings.leaderboard
    scores = board[ENGINE].scores
    comparison = (
        f"That is on {len(board.truth):,} rows that it had not seen, "
        f"against {board.constant.scores['accuracy']:.1%} for {_constant(board)}."
    )
    tiles = [
        (f"{scores['accuracy']:.1%}", "of labels are right"),
        *_gain_tile(board),
        (f"{scores['f1']:.2f}", "F1, out of 1: rare labels count as much as common ones"),
    ]
    return f"The model gets “{clip(board.target, 40)}” right {scores['accuracy']:.1%} of the time.", comparison, tiles


def _constant(board: Leaderboard) -> str:
    return "always guessing the " + ("commonest label" if board.task.has_classes else board.constant.name)


def _gain_tile(board: Leaderboard) -> list[tuple[str, str]]:
    gain = board[ENGINE].scores.get("gain")
    if gain is None:
        return []
    return [(f"{abs(gain):.0%}", f"{'less' if gain >= 0 else 'more'} error than {_constant(board)}")]


def _noise(board: Leaderboard) -> str:
    if board[ENGINE].versus_constant != "better":
        return f"The difference is {'within' if board[ENGINE].versus_constant == 'tied' else 'more than'} noise."
    rival = next(entry for entry in board.scored if entry.name != ENGINE)
    if rival is board.constant:
        return "That lead is more than noise."
    name = clip(rival.name)
    return {
        "better": f"That lead is more than noise, and so is its lead over the best baseline, {name}.",
        "tied": f"That lead is more than noise. The best baseline, {name}, is tied with the model.",
        "worse": f"That lead is more than noise, but {name} is better still.",
    }[board.verdict(ENGINE, rival.name)]


def _warnings(findings: Findings) -> list[str]:
    warnings = []
    if findings.overlap:
        warnings.append(f"{findings.overlap:,} test rows duplicate a training row, which flatters these scores.")
    if len(findings.test) < _FEW_TEST_ROWS:
        warnings.append(f"With only {len(findings.test):,} test rows, every figure here is rough.")
    return warnings
