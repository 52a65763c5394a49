"""Keeping a comparison paired when some rows never reached one of the predictors."""

from collections.abc import Sequence
from dataclasses import replace

from appraiser.evaluation.leaderboard import Predictions
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log


def reached_by_all(predictions: Sequence[Predictions], rows: Sequence[int]) -> list[int]:
    """Those of `rows` that can be scored. To charge the others would score the endpoint, and not the model."""
    unreached = {row for each in predictions for row in each.unreached}
    kept = [row for row in rows if row not in unreached]
    if not kept:
        raise AppraiserError("No row reached every predictor. Run the command again to send the failed requests.")
    if len(kept) < len(rows):
        log.warning(
            f"{len(rows) - len(kept):,} of {len(rows):,} rows never reached the language model, "
            "so they are left out of every predictor's scores."
        )
    return kept


def on_rows(predictions: Predictions, rows: Sequence[int]) -> Predictions:
    if predictions.problem is not None or len(rows) == len(predictions.answers):
        return predictions
    extras = predictions.extras | ({"unreached_rows": len(predictions.unreached)} if predictions.unreached else {})
    answers = [predictions.answers[row] for row in rows]
    ranges = None if predictions.ranges is None else predictions.ranges[list(rows)]
    return replace(predictions, answers=answers, extras=extras, unreached=(), ranges=ranges)
