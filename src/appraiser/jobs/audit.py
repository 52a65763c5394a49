"""Finding the wrong prices in a table: each row is estimated by a model that never saw it or its duplicates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import Choices, Dataset, Plan
from appraiser.curate.choices import matching
from appraiser.engine.pretrained.encoder import Encoder, EncoderChoice
from appraiser.engine.stack.fitting import FEWEST_ROWS
from appraiser.evaluation.outliers import label_verdicts, number_verdicts
from appraiser.model import Model
from appraiser.model.correction import NO_HELP
from appraiser.model.market import QuotedMarket
from appraiser.model.market_training import MarketFiles
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.executor import executor
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.progress import collected, log
from appraiser.tables import append_columns, as_table
from appraiser.tables.edits import Edit
from appraiser.tables.rewriting import check_target, write_back
from appraiser.tables.separators import separated_by
from appraiser.tables.sources import files_behind

FOLDS = 5
#: One fit's out-of-fold values share the columns' weights, in which each of fewer products has too much say.
_FEWEST_PRODUCTS_FOR_ONE_FIT = 200


@dataclass(frozen=True)
class Audit:
    plan: Plan
    given: pl.DataFrame
    added: pl.DataFrame
    #: The positions of the flagged rows, worst first, with one for each group of duplicates or variants.
    flagged: np.ndarray

    @property
    def table(self) -> pl.DataFrame:
        return append_columns(self.given, self.added)

    def write(self, data: Any, output: Path | None) -> None:
        """Give `data`, which was audited, back with the added columns. None is standard output."""
        write_back(files_behind(data), self.given, Edit(self.added), output)


class _Piece(NamedTuple):
    """A model to train on some of a dataset's rows, and the listings that it appraises."""

    is_training: np.ndarray
    #: The listings' positions in the table.
    rows: np.ndarray
    listings: pl.DataFrame
    #: Whether the listings are the training rows themselves.
    is_out_of_fold: bool = False


def audit(
    data: Any,
    *,
    market: Any = None,
    rename: Mapping[str, str] | None = None,
    rates: Mapping[str, float | str] | None = None,
    target: str | None = None,
    task: str | None = None,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    group: str | None = None,
    where: str | None = None,
    decimal: str | None = None,
    date: str | None = None,
    encoder: EncoderChoice = None,
    seed: int = 0,
    scheduler: str | None = None,
    sep: str | None = None,
    output: str | Path | None = None,
) -> pl.DataFrame:
    """Every row of `data` (files, a frame or dicts) with its estimate, range and `verdict`.

    The verdict is underpriced, overpriced, ok or no price; for labels it is doubtful, ok or no label. `output` is
    written as by `appraiser audit -o`, and `sep` names a CSV file's separator. `market`, `rename`, `rates` and
    `encoder` are as in `fit`.
    """
    require_polars_threads()
    choices = Choices(target, task, keep, drop, group, where, decimal, date)
    market_files = MarketFiles.given(market, rename, rates)
    with separated_by(sep):
        written = None if output is None else Path(output)
        return audit_files(data, market_files, choices, written, seed, scheduler, encoder=encoder).table


def audit_files(
    files: Any,
    market: MarketFiles | None,
    choices: Choices,
    output: Path | None,
    seed: int,
    scheduler: str | None,
    *,
    is_for_now: bool = False,
    encoder: EncoderChoice = None,
) -> Audit:
    """A dated price is judged as of its own date or, if it `is_for_now`, as of the newest."""
    if output:
        check_target(output, files_behind(files, market and market.files))
    result = _audit(as_table(files), market, choices, seed, scheduler, is_for_now, encoder)
    if output:
        result.write(files, output)
    return result


def _audit(
    table: pl.DataFrame,
    market: MarketFiles | None,
    choices: Choices,
    seed: int,
    scheduler: str | None,
    is_for_now: bool,
    encoder: EncoderChoice,
) -> Audit:
    dataset = curate.prepare(table, choices)
    plan = dataset.plan
    log.info(f"Auditing {plan.target!r} in {len(dataset):,} rows, each by a model that leaves its product out.")
    quoted = market.learn(table, plan, choices, seed, None) if market else None
    asked = table.drop(plan.date, strict=False) if is_for_now and plan.date else table
    return judge(table, dataset, _out_of_fold(asked, dataset, quoted, seed, scheduler, Encoder.chosen(encoder)))


def judge(table: pl.DataFrame, dataset: Dataset, appraisal: pl.DataFrame) -> Audit:
    """The verdicts on `dataset`, given the appraisal of every row of the table that it was prepared from."""
    plan = dataset.plan
    compare, no_target = (label_verdicts, "no label") if plan.task.has_classes else (number_verdicts, "no price")
    verdicts, severity = compare(dataset, appraisal[dataset.rows])
    column = pl.repeat(no_target, len(table), eager=True).scatter(dataset.rows, verdicts)
    added = appraisal.with_columns(verdict=pl.when(pl.col("estimate").is_not_null()).then(column))
    worst_first = np.argsort(-severity, kind="stable")
    flagged = worst_first[verdicts[worst_first] != "ok"]
    _, firsts = np.unique(dataset.groups[flagged], return_index=True)
    return Audit(plan, table, added, dataset.rows[flagged[np.sort(firsts)]])


def _out_of_fold(
    table: pl.DataFrame,
    dataset: Dataset,
    market: QuotedMarket | None,
    seed: int,
    scheduler: str | None,
    encoder: Encoder | None,
) -> pl.DataFrame:
    """The engine's outputs for every row of the table, null in those that `--where` excludes."""
    folds = curate.folds(dataset, FOLDS, seed)
    if len(dataset) - np.bincount(folds).max() < FEWEST_ROWS:
        raise AppraiserError(
            f"An audit needs {FEWEST_ROWS} rows with a usable {dataset.plan.target!r} to learn from after a fifth, "
            f"with its duplicates, is left out. There are {len(dataset)} in all."
        )
    aligned = dataset.plan.align(table)
    wanted = matching(aligned, dataset.plan.where) & dataset.plan.is_listing(aligned)
    aligned, every_priced = _without_stray_dates(aligned, dataset), np.ones(len(dataset), bool)
    if market is None and len(np.unique(dataset.groups)) >= _FEWEST_PRODUCTS_FOR_ONE_FIT:
        pieces = [_Piece(every_priced, dataset.rows, aligned[dataset.rows], is_out_of_fold=True)]
    else:
        positions = [dataset.rows[folds == fold] for fold in range(FOLDS)]
        pieces = [_Piece(folds != fold, rows, aligned[rows]) for fold, rows in enumerate(positions)]
    if len(unpriced := np.setdiff1d(wanted.arg_true().to_numpy(), dataset.rows)):
        pieces.append(_Piece(every_priced, unpriced, aligned[unpriced]))

    # On one machine the models take turns, since each uses every core.
    with executor(scheduler, local_jobs=1) as pool:
        results = pool.map(partial(_appraise, seed=seed, encoder=encoder), pieces, (dataset, market))
        parts, used_market = zip(*collected(results, "Auditing", len(pieces)), strict=True)
    if market and not any(used_market):
        log.warning(NO_HELP)
    appraised = pl.concat(parts).with_columns(row=np.concatenate([piece.rows for piece in pieces]).astype(np.int64))
    every_row = pl.DataFrame({"row": range(len(table))})
    return every_row.join(appraised, on="row", how="left", maintain_order="left").drop("row")


def _without_stray_dates(aligned: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """A date that counts as empty in training does so when its row is judged too."""
    column = dataset.plan.date
    if dataset.times is None or column is None or column not in aligned:
        return aligned
    is_undated = np.isin(np.arange(len(aligned)), dataset.rows[np.isnan(dataset.times)])
    return aligned.with_columns(pl.when(pl.Series(~is_undated)).then(aligned[column]).alias(column))


def _appraise(
    shared: tuple[Dataset, QuotedMarket | None],
    piece: _Piece,
    seed: int,
    encoder: Encoder | None,
) -> tuple[pl.DataFrame, bool]:
    """The listings' appraisal, and whether the market had a part in it."""
    (dataset, market), (is_training, rows, listings, is_out_of_fold) = shared, piece
    train = dataset.take(is_training)
    model = Model.train(train, seed, encoder=encoder, out_of_fold=is_out_of_fold)
    read = model.read(listings)
    if market:
        model, read = model.with_market(market, train, seed), replace(read, quotes=market.quotes.take(rows))
    return model.appraise(read), model.market is not None
