"""How each score is named and written."""

import math

import numpy as np

from appraiser.evaluation.leaderboard import Entry, Leaderboard
from appraiser.evaluation.metrics import SHARES_OF_ROWS
from appraiser.evaluation.products import LEVEL

METRIC_NAMES = {
    "gain": "Gain",
    "within_20": "Within 20%",
    "mae": "Mean error",
    "rmsle": "RMSLE",
    "hit_rate": "Hits",
    "mse": "MSE",
    "rmse": "RMSE",
    "r2": "R²",
    "mape": "Mean percentage error",
    "smape": "SMAPE",
    "typical_error": "Typical error",
    "bias": "Bias",
    "coverage": f"Inside the {LEVEL:.0%} range",
    "accuracy": "Accuracy",
    "f1": "F1",
    "mcc": "MCC",
    "total_loss": "Total 0-1 loss",
}
_SHARES = {"gain", "mape", "smape", "coverage", *SHARES_OF_ROWS}
# A smaller fall in error for each doubling of the data is not worth the collecting.
_WORTHWHILE_FALL = 0.02


def figure(value: float, typical: float | None = None, fewest_decimals: int = 0) -> str:
    """An amount to the cent, unless cents do not suit its size. A column's `typical` size keeps its decimals in line.

    >>> figure(75.921), figure(108097.68), figure(0.012345), figure(75.921, typical=5000)
    ('75.92', '108,098', '0.0123', '76')
    """
    size = abs(typical or value) or 1
    decimals = 0 if size >= 1000 else 2 - min(0, math.floor(math.log10(size)))
    return f"{value:,.{max(decimals, fewest_decimals)}f}" if abs(value) < 1e15 else f"{value:.2e}"


def format_score(board: Leaderboard, metric: str, value: float) -> str:
    if metric in _SHARES or (metric in ("typical_error", "bias") and board.task.is_positive):
        return f"{value:z.1%}" if abs(value) < 10 else f"{figure(100 * value)}%"
    if metric == "total_loss":
        return f"{value:,.0f}"
    if metric in ("mae", "mse", "rmse"):
        return figure(value, board.scored[0].scores[metric] or board.constant.scores[metric])
    if metric in ("typical_error", "bias"):
        return figure(value, board.scored[0].loss)
    return f"{value:z.4f}" if abs(value) < 100 else figure(value)


def gain_with_reach(entry: Entry) -> str:
    """Such as "69% ±28", with as many decimals as it takes to see whether the interval leaves out zero."""
    gain, reach = 100 * entry.scores["gain"], 100 * entry.gain_reach
    # Behind the constant by more than its whole loss, an interval would only widen the table.
    if not np.isfinite(reach) or gain < -100:
        return f"{gain:z,.0f}%" if gain > -1e15 else f"{gain:.2e}%"
    is_clear = entry.versus_constant != "tied"
    decimals = next((n for n in range(4) if (round(abs(gain), n) > round(reach, n)) == is_clear), 4)
    return f"{gain:z.{decimals}f}% ±{reach:,.{decimals}f}"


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
