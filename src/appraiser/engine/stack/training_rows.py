"""A table made ready to learn from: features fitted, rows encoded and ordered by region, and copies added."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.features.regions import fit_regions, region_count
from appraiser.engine.features.vectorizer import Corpus, Encoded, Vectorizer, fit_vectorizer
from appraiser.engine.learners.protocol import TrainingSet
from appraiser.engine.native.sparse import batches
from appraiser.engine.stack.folds import Holdout, holdouts, numbered, partial_copies, whole_products
from appraiser.engine.stack.scales import better_scale
from appraiser.engine.stack.target import TargetScaler
from appraiser.engine.stack.trends import FEWEST_FOR_A_TREND, Trends, find_trends
from appraiser.engine.stack.variants import title_hashes
from appraiser.runtime.threads import Threads


class TrainingRows(NamedTuple):
    #: What the learners see. Their targets are less the trends.
    data: TrainingSet
    scaler: TargetScaler
    trends: Trends | None
    #: For each row: its place in the table, its exact target or class number, its cells,
    #: and its product joined with any rows that are equal to it.
    order: np.ndarray
    values: np.ndarray
    cells: Cells
    twins: np.ndarray
    #: For each row and copy. The targets are standardised values or class numbers.
    targets: np.ndarray
    products: np.ndarray
    title_hashes: np.ndarray
    holdouts: list[Holdout]
    copies: Cells


def prepare_rows(
    table: pl.DataFrame,
    columns: Columns,
    given: np.ndarray,
    task: Task,
    groups: np.ndarray,
    weights: np.ndarray | None,
    random: np.random.Generator,
    seed: int,
    jobs: int | None,
    out_of_fold: bool,
) -> TrainingRows:
    """`given` has the targets in their own units. `out_of_fold` makes no copies, and holds every product out whole."""
    scaler, values, outputs = TargetScaler.fit(given, task)
    order, is_number = random.permutation(len(table)), outputs.shape[1] == 1
    cells = columns.read(table).take(order)
    vectorizer, hyperparameters = fit_vectorizer(cells, columns.is_category, outputs[order], groups[order], jobs)
    if has_long_tail := scaler.power is not None:
        scaler = better_scale(scaler, vectorizer, hyperparameters, cells, values[order])
        outputs = scaler.standardised(values)[:, None]
    may_have_trends = is_number and len(np.unique(groups)) >= FEWEST_FOR_A_TREND
    trends = find_trends(vectorizer, hyperparameters, cells, outputs[order, 0], jobs) if may_have_trends else None
    vectorizer = replace(vectorizer, hidden_quantities=trends.quantities if trends else None)

    copied, copies = partial_copies(cells.take(slice(0)) if out_of_fold else cells, random)
    encoded, height = _encode(vectorizer, cells, copies, jobs), cells.height
    positions = vectorizer.positions(encoded, slice(height))
    regions, by_region = fit_regions(encoded.terms.head(height), positions, region_count(height, not is_number), jobs)
    encoded.reorder(np.append(by_region, height + np.arange(copies.height)))
    order, cells = order[by_region], cells.take(by_region)

    sources = np.concatenate([np.arange(height), np.argsort(by_region)[copied]])
    products, twins = numbered(groups[order]), numbered(_with_identical_rows(groups, table)[order])
    ways = [whole_products(products, twins)] if out_of_fold else holdouts(products, twins, random)
    ways = [Holdout(*(column[sources] for column in holdout)) for holdout in ways]
    targets = (outputs[:, 0] if is_number else values)[order][sources].astype(np.float32)
    by_trend = (trends.values(encoded) if trends else np.empty((len(targets), 0))).astype(np.float32)
    detrended = targets - by_trend.sum(axis=1)
    data = TrainingSet(
        encoded=encoded,
        targets=detrended,
        groups=ways[0].groups,
        weights=np.ones(len(sources)) if weights is None else weights[order][sources] / weights.mean(),
        outputs=detrended[:height, None] if is_number else outputs[order],
        trends=by_trend,
        corpus=Corpus(vectorizer, encoded.terms.head(height)),
        regions=regions,
        hyperparameters=hyperparameters,
        has_long_tail=has_long_tail,
        seed=seed,
        jobs=jobs,
    )
    titles = np.concatenate([title_hashes(cells), title_hashes(copies)])
    return TrainingRows(
        data, scaler, trends, order, values[order], cells, twins, targets, products[sources], titles, ways, copies
    )


def _with_identical_rows(groups: np.ndarray, table: pl.DataFrame) -> np.ndarray:
    """Rows that are equal by chance, as in a table of a few categories, are still one to the learners."""
    rows = pl.DataFrame({"group": numbered(groups), "row": table.hash_rows()})
    return rows.select(pl.col("group").min().over("row")).to_series().to_numpy()


def _encode(vectorizer: Vectorizer, cells: Cells, copies: Cells, jobs: int | None) -> Encoded:
    def encode(piece: tuple[Cells, slice]) -> Encoded:
        whole, rows = piece
        return vectorizer.encode(whole.take(rows), is_partial=whole is copies, is_training=True)

    pieces = ((whole, rows) for whole in (cells, copies) for rows in batches(whole.height))
    return Encoded.joined(Threads(jobs).map(encode, pieces))
