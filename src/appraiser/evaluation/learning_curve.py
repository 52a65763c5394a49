"""The engine's test loss when it learns from only a part of the training rows."""

from functools import partial

import numpy as np

from appraiser.curate import split
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.evaluation.folds import Fold
from appraiser.evaluation.metrics import measure
from appraiser.evaluation.products import is_lopsided, product_weights
from appraiser.evaluation.trials import appraise_quietly
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor

_SHARES = (1 / 8, 1 / 4, 1 / 2)


def learning_curve(
    pool: Executor, folds: list[Fold], seed: int, encoder: Encoder | None = None
) -> list[tuple[int, float]]:
    """Counts of training rows, each with its loss over all folds. A count too small for a model is left out."""
    points = pool.map(partial(_point, seed=seed, encoder=encoder), _SHARES, folds)
    return list(filter(None, collected(points, "Learning curve", len(_SHARES))))


def _point(folds: list[Fold], share: float, seed: int, encoder: Encoder | None) -> tuple[int, float] | None:
    try:
        parts = [split(fold.train, "group", test_share=share, seed=seed)[1] for fold in folds]
        estimates = [
            appraise_quietly(Model.train(part, seed, encoder=encoder), fold.test)["estimate"].to_numpy()
            for part, fold in zip(parts, folds, strict=True)
        ]
    except AppraiserError:
        return None
    truth = np.concatenate([fold.test.targets.to_numpy() for fold in folds])
    groups = np.concatenate([fold.test.groups for fold in folds])
    losses = measure(parts[0].plan.task, truth, np.concatenate(estimates)).losses
    loss = np.average(losses, weights=product_weights(groups) if is_lopsided(groups) else None)
    return sum(map(len, parts)) // len(parts), float(loss)
