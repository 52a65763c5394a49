"""The engine's test loss when it learns from only a part of the training rows."""

from functools import partial

from appraiser.curate import Dataset, split
from appraiser.evaluation.metrics import measure
from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor

_SHARES = (1 / 8, 1 / 4, 1 / 2)


def learning_curve(pool: Executor, train: Dataset, test: Dataset, seed: int) -> list[tuple[int, float]]:
    """Counts of training rows, each with its loss. A count too small for a model is left out."""
    points = pool.map(partial(_point, seed=seed), _SHARES, (train, test))
    return list(filter(None, collected(points, "Learning curve", len(_SHARES))))


def _point(datasets: tuple[Dataset, Dataset], share: float, seed: int) -> tuple[int, float] | None:
    train, test = datasets
    try:
        _, part = split(train, test_share=share, seed=seed)
        estimates = Model.train(part, seed=seed).engine.estimates(test.features)
    except AppraiserError:
        return None
    return len(part), float(measure(part.plan.task, test.targets.to_numpy(), estimates).losses.mean())
