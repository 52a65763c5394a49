"""Fitting the stackers on the learners' out-of-fold outputs."""

from functools import partial

import numpy as np

from appraiser.engine.learners.protocol import OutOfFold
from appraiser.engine.stack.classification import ClassificationStacker
from appraiser.engine.stack.engine import Assessment
from appraiser.engine.stack.folds import HeldOutRows, Holdout
from appraiser.engine.stack.novelty import Familiarity, Novelty
from appraiser.engine.stack.regression import RegressionStacker
from appraiser.engine.stack.stacker import BaseOutputs, Stacker
from appraiser.engine.stack.training_rows import TrainingRows
from appraiser.engine.stack.variants import is_shared_across
from appraiser.runtime.threads import map_threads

#: The stackers of complete and of partial rows learn from at most this many, and fewer if there are many classes.
_MOST_ROWS, _MOST_OUTPUTS = (100_000, 6000), 10_000_000

#: The learners' outputs under each way of holding out.
Fits = list[tuple[Holdout, list[OutOfFold]]]


def fit_stackers(
    rows: TrainingRows, fits: Fits, random: np.random.Generator, uses_every_row: bool
) -> list[tuple[Stacker, Assessment]]:
    """One on the complete rows and one on the partial copies, each with its out-of-fold assessment of those it used."""
    data, count = rows.data, len(rows.targets)
    limits = [count] * 2 if uses_every_row else np.minimum(_MOST_ROWS, _MOST_OUTPUTS // data.output_count)
    samples = [
        [np.sort(random.permutation(candidates[holdout.is_used[candidates]])[:most]) for holdout, _ in fits]
        for candidates, most in zip(np.split(np.arange(count), [data.height]), limits, strict=True)
    ]
    return map_threads(partial(_fit_stacker, rows, fits), [each for each in samples if any(map(len, each))], data.jobs)


def _fit_stacker(rows: TrainingRows, fits: Fits, samples: list[np.ndarray]) -> tuple[Stacker, Assessment]:
    """From a sample of rows for each of `fits`."""
    data, bases, parts = rows.data, [], []
    for (holdout, learners), at in zip(fits, samples, strict=True):
        if len(at):
            has_known_title = is_shared_across(rows.title_hashes, holdout.groups)[at]
            bases.append(BaseOutputs(data.encoded.take(at), [each.output(at) for each in learners], has_known_title))
            parts.append(
                (rows.targets[at], data.weights[at], rows.products[at], data.groups[at], holdout.has_siblings[at])
            )
    base = BaseOutputs.joined(bases) if len(bases) > 1 else bases[0]
    held_out, at = HeldOutRows(*map(np.concatenate, zip(*parts, strict=True))), np.concatenate(samples)

    is_partial = at >= data.height
    cells = rows.copies.take(at - data.height) if is_partial[0] else rows.cells.take(at)
    familiarity = Familiarity.of(data.corpus.vectorizer, cells, base.encoded, base.nearest, is_training=True)
    novelty = Novelty.fit(familiarity, held_out.products)
    fit = (
        partial(RegressionStacker.fit, trends=rows.trends, has_long_tail=data.has_long_tail)
        if data.output_count == 1
        else ClassificationStacker.fit
    )
    stacker, (values, errors, is_variant) = fit(base, held_out, novelty, data.jobs)
    causes, is_seen = novelty.causes(familiarity), np.zeros(len(at), bool)
    return stacker, Assessment(rows.scaler.clip(values), errors, is_variant, causes, is_partial, is_seen)
