"""Growing the stackers' trees with LightGBM."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from appraiser.engine.stack.folds import HeldOutRows
from appraiser.engine.stack.trees import Trees
from appraiser.runtime.threads import map_threads

#: One model learns from all rows, and beside it, in the same time, one from each half. This is what each counts for.
_SHARES = 0.5, 0.25, 0.25
_COMMON_SETTINGS = {
    "verbose": -1,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "bin_construct_sample_cnt": 1500,
    "data_random_seed": 1,
    "feature_pre_filter": False,  # it would tie the bins to one model's settings
}


@dataclass(frozen=True)
class Boosting:
    """Rows that several models are grown on. Binning takes half as long as growing one, so they share the bins."""

    inputs: np.ndarray
    rows: HeldOutRows
    #: LightGBM's dataset, and the rows' places in it.
    binned: Any
    places: np.ndarray
    jobs: int | None

    @classmethod
    def of(cls, inputs: np.ndarray, rows: HeldOutRows, jobs: int | None) -> Self:
        import lightgbm

        binned = lightgbm.Dataset(inputs, params=_COMMON_SETTINGS).construct()
        return cls(inputs, rows, binned, np.arange(len(inputs)), jobs)

    def take(self, rows: slice) -> Self:
        return replace(self, inputs=self.inputs[rows], rows=self.rows.take(rows), places=self.places[rows])

    def cross_fit(
        self, targets: np.ndarray, start: np.ndarray, rounds: int, settings: dict[str, Any]
    ) -> tuple[Trees, np.ndarray]:
        """Trees boosted from `start`, and each row's correction from those of them that never saw its group."""
        import lightgbm

        least_leaf = round(settings["min_data_in_leaf"] * self.rows.redundancy)
        is_odd, out_of_fold = self.rows.groups % 2 == 1, np.zeros(start.shape)
        # A half that cannot split would say nothing of the errors that the whole model's splits make.
        if min(is_odd.sum(), (~is_odd).sum()) <= 3 * least_leaf:
            return Trees.none(), out_of_fold

        def fit(model: int) -> Trees:
            seen = (np.ones_like(is_odd), is_odd, ~is_odd)[model]
            data = self.binned.subset(self.places[seen].tolist()).construct()
            data.set_label(targets[seen]).set_weight(self.rows.weights[seen]).set_init_score(start[seen].squeeze())
            own = settings | _COMMON_SETTINGS | {"min_data_in_leaf": least_leaf, "seed": model}
            booster = lightgbm.train(own, data, rounds, keep_training_booster=True)
            trees = Trees.of_lightgbm(booster.model_to_string(), start.shape[1])
            out_of_fold[~seen] = trees.predict(self.inputs[~seen], start.shape[1])
            return trees

        return Trees.weighted_sum(map_threads(fit, range(len(_SHARES)), self.jobs), _SHARES), out_of_fold
