"""A model's bias, the coverage of its ranges, and any move of the market, in words."""

from pathlib import Path
from typing import NamedTuple

from appraiser.evaluation.drift import Drift, Segment
from appraiser.evaluation.leaderboard import Entry, Leaderboard
from appraiser.evaluation.products import LEVEL
from appraiser.tables.formatting import format_share
from appraiser.tables.places import short_names
from appraiser.views.amounts import Amounts
from appraiser.views.text import sentence, shown

#: Ranges that hold less than this, and less than their level beyond noise, mislead.
_LEAST_COVERAGE = 0.76
_MOST_VALUES_NAMED = 4


class Remarks(NamedTuple):
    notes: list[str]
    warnings: list[str]


def remarks_on_test(board: Leaderboard) -> Remarks:
    """On each model of ours, by name if it is not the only predictor."""
    remarks = Remarks([], [])
    for entry in board.scored:
        name = f"{shown(predictor_name(board, entry.name), 48)}: " * (len(board.entries) > 2)
        if note := bias_and_coverage(board, entry):
            remarks.notes.append(name + note)
        moved = moved_market(board, entry)
        remarks.warnings.extend(name + warning for warning in (moved, _narrow_ranges(entry)) if warning)
    if left_out := rows_left_out(board):
        remarks.notes.append(left_out)
    return remarks


def predictor_name(board: Leaderboard, name: str) -> str:
    """A saved model is named by its folder, whose whole path is of no use to a reader."""
    folders = [entry.name for entry in board.entries if Path(entry.name).is_absolute()]
    return dict(zip(folders, short_names(folders), strict=True)).get(name, name)


def rows_left_out(board: Leaderboard) -> str | None:
    if not (count := sum(board.left_out.values())):
        return None
    reasons = ", ".join(f"{rows:,} ({sentence(reason)})" for reason, rows in board.left_out.items())
    return f"Left out of the scores are {count:,} of the {count + len(board.truth):,} test rows: {reasons}."


def subject(board: Leaderboard) -> str:
    return "Prices" if board.task.is_positive else f"Values of “{shown(board.target, 40)}”"


def amount(board: Leaderboard, value: float) -> str:
    """The size of an error or a shift: a share of a price, or an amount of another number."""
    return (format_share if board.task.is_positive else Amounts.of(board).estimated)(abs(value))


def signed(board: Leaderboard, value: float) -> str:
    return "-" * (value < 0) + "+" * (value > 0) + amount(board, value)


def bias_and_coverage(board: Leaderboard, entry: Entry) -> str | None:
    """For a model that gives ranges."""
    if entry.ranges is None or "bias" not in entry.scores:
        return None
    text = f"Bias (estimate against truth) is {signed(board, entry.scores['bias'])}"
    if interval := entry.intervals.get("bias"):
        text += f" ({' to '.join(signed(board, end) for end in interval)})"
    if "coverage" in entry.scores:
        low, high = entry.intervals["coverage"]
        text += f", and the {LEVEL:.0%} ranges hold {entry.scores['coverage']:.0%} ({low:.0%} to {high:.0%})"
    return f"{text}."


def _narrow_ranges(entry: Entry) -> str | None:
    coverage = entry.scores.get("coverage")
    if coverage is None or coverage >= _LEAST_COVERAGE or entry.intervals["coverage"][1] >= LEVEL:
        return None
    return f"The {LEVEL:.0%} ranges hold only {coverage:.0%} of these real values: do not rely on them for such rows."


def moved_market(board: Leaderboard, entry: Entry, is_newest: bool = False) -> str | None:
    """What has shifted and by how much, why, and what that costs. `is_newest` rows were held out by date, not price."""
    if (drift := entry.drift) is None:
        return None
    rows = _where(drift.segment) if drift.segment else "in the newest rows" if is_newest else "in this file"
    near, far = sorted([drift.shift.low, drift.shift.high], key=abs)
    fact = (
        f"{subject(board)} {rows} are {amount(board, drift.shift.value)} "
        f"{'above' if drift.shift.value > 0 else 'below'} the model's estimates "
        f"({amount(board, near)} to {amount(board, far)})"
    )
    if drift.segment:
        fact += f", against {signed(board, drift.segment.elsewhere)} for the rest"
    move = f"{_move(board, drift)} since {entry.extras.get('learned_until', 'the model was trained')}"
    if drift.may_be_selection and not is_newest:
        return f"{fact}. {_selection(board, drift)} If these were not picked so, {move}."
    without, error = (amount(board, each) for each in (drift.typical_error_without_shift, drift.typical_error))
    is_gain = drift.typical_error_without_shift < drift.typical_error and without != error
    cost = f" With that taken out the typical error would be {without}, not {error}." * is_gain
    advice = "The saved model has learned from these rows too." if is_newest else "Fit again with the newer rows."
    return f"{fact}: {move}.{cost} {advice}"


def _where(segment: Segment) -> str:
    names = [f"“{shown(value, 40)}”" for value in segment.values[:_MOST_VALUES_NAMED]]
    if others := len(segment.values) - len(names):
        names.append(f"one of {others} more")
    return f"where {shown(segment.column, 40)} is {' or '.join(names)}"


def _move(board: Leaderboard, drift: Drift) -> str:
    if not board.task.is_positive:
        return "their level has moved"
    return "that part of the market has moved" if drift.segment else "the market has moved"


def _selection(board: Leaderboard, drift: Drift) -> str:
    estimates, values = ("low", "high") if drift.shift.value > 0 else ("high", "low")
    return (
        f"The gap is widest where estimates are {estimates}, as it is in rows picked for their {values} "
        f"{board.task.noun}s: estimates lean toward the middle."
    )
