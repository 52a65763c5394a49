"""From listings to a model, and an account of how good it is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from appraiser import curate
from appraiser.curate import Choices, Dataset
from appraiser.engine.explanation import summarise
from appraiser.engine.pretrained.encoder import Encoder, EncoderChoice
from appraiser.engine.stack.fitting import FEWEST_ROWS
from appraiser.evaluation.folds import (
    FEWEST_ROWS_TO_TEST,
    Fold,
    cross_validation,
    hold_out,
    rolling_origins,
    testing_only,
)
from appraiser.evaluation.ladder import LADDERS, run_ladder
from appraiser.evaluation.language_models import llm_predictions
from appraiser.evaluation.leaderboard import ENGINE, WITHOUT_MARKET
from appraiser.evaluation.learning_curve import learning_curve
from appraiser.evaluation.predictors import encoder_names
from appraiser.evaluation.recurrence import score_known_and_new
from appraiser.evaluation.test_set import (
    SLOW_PREDICTOR_ROWS,
    UNREACHED,
    UNSAMPLED,
    note_dropped_rows,
    read_test_table,
    sample_rows,
)
from appraiser.evaluation.trials import paired, pooled, pooled_rows, rank, score_variants, trained, try_model
from appraiser.jobs.encoder_advice import advise_on_encoder
from appraiser.jobs.fit_result import OUTPUTS, FitResult
from appraiser.llm import Settings
from appraiser.model.market_training import MarketFiles
from appraiser.runtime.errors import AppraiserError, check_count
from appraiser.runtime.executor import executor
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.outputs import make_folder
from appraiser.runtime.progress import log, progress, tracked
from appraiser.tables import as_table
from appraiser.tables.places import locate
from appraiser.tables.separators import separated_by
from appraiser.tables.sources import files_behind
from appraiser.views.findings import Findings
from appraiser.views.origin import Origin, file_names, whereabouts_of


def fit(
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
    test: Any = None,
    split: str | None = None,
    size: int | None = None,
    ladder: str = "quick",
    time_limit: float | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    llm: Settings | str | None = None,
    output: str | Path | None = None,
    synthetic: bool = False,
    sep: str | None = None,
) -> FitResult:
    """Learn a target from `data` (files, a frame or dicts), and score the model beside a `ladder` of baselines.

    A fifth of the rows is held out for scoring, or each fifth in turn if there are few products, and the model is then
    trained again on all of them. If prices have a `date` (a column, or "none"), the newest are held out. With `test`,
    the model is trained once and scored there. `size` caps the rows scored; with `llm` it defaults to 250.
    `time_limit` is each baseline's, in seconds. `synthetic` labels the report as made from generated data. `sep` names
    the separator of CSV files.

    `market` is other shops' listings, whose prices the model starts from; `rename` and `rates` are as in `compare`.
    `encoder` adds a pretrained sentence encoder: True for the default, a model's name on the Hub, or a folder.
    """
    require_polars_threads()
    _check_options(ladder, time_limit, size)
    inputs, market_files = files_behind(data, test, market), MarketFiles.given(market, rename, rates)
    with separated_by(sep):
        table = as_table(data)
    choices = Choices(target, task, keep, drop, group, where, decimal, date)
    dataset = curate.prepare(table, choices)
    _announce(dataset, choices)
    # Each fold would ask a language model about validation rows of its own, and each question may cost money.
    with separated_by(sep):
        folds, split = _folds(dataset, test, split, seed, may_take_turns=not llm)
        usable = pooled_rows(dataset, [fold.test for fold in folds])
        places = locate(data if test is None else test, usable.rows_read)
    held_out = sample_rows(usable, size or (SLOW_PREDICTOR_ROWS if llm else None), seed)
    train = dataset if split == "folds" else folds[0].train
    folds = testing_only(folds, held_out)
    overlap = curate.overlap(train, held_out) if split in ("file", "random") else None
    if overlap:
        log.warning(f"{overlap:,} of {len(held_out):,} test rows duplicate a training row, which flatters the scores.")
    pretrained = Encoder.chosen(encoder)
    if encoder is None:
        advise_on_encoder(dataset)
    if output is not None:
        make_folder(output, OUTPUTS, inputs)

    # On one machine the baselines take turns: each may use every core, and its seconds go on the leaderboard.
    with executor(scheduler, local_jobs=1) as pool:
        workers = pool if scheduler else None
        with separated_by(sep):
            quoted = market_files.learn(table, dataset.plan, choices, seed, workers) if market_files else None
        trials = []
        models = trained([fold.train for fold in folds] + [dataset] * (test is None), seed, workers, pretrained)
        for fold in tracked(folds, "Training and scoring", len(folds)):
            model, trial = try_model(*next(models), fold, quoted, seed, workers)
            if llm:
                trial.predictions.extend(llm_predictions(llm, fold.test, model=model, train=fold.train))
            trial.predictions.extend(run_ladder(pool, fold.train, fold.test, ladder, time_limit, seed))
            trials.append(trial)
        curve = learning_curve(pool, folds, seed, pretrained) if ladder == "full" else []
        if test is None:
            del model  # or two large models would be in memory at once
            with progress("Training on all rows"):
                model, _ = next(models)
                model = model.with_market(quoted, dataset, seed, workers) if quoted else model

    asked = len(held_out)
    trial, held_out = paired(pooled(trials), held_out)
    unusable = usable.dropped_rows if split == "file" else {}
    left_out = unusable | {UNSAMPLED: len(usable) - asked, UNREACHED: asked - len(held_out)}
    board = rank(trial.predictions, train, held_out, is_cross_validated=split == "folds", seed=seed, left_out=left_out)
    if curve:  # of my own rows, since a market does not grow with them
        curve.append(
            (sum(len(fold.train) for fold in folds) // len(folds), board[WITHOUT_MARKET if quoted else ENGINE].loss)
        )
    known, new = score_known_and_new(folds, split, held_out, trial.appraisal)
    findings = Findings(
        board,
        train,
        held_out,
        trial.appraisal,
        summarise(model.engine),
        dataset.rows_read,
        dataset.dropped_rows,
        split,
        Origin(file_names(data), dataset.plan.target, file_names(test), file_names(market), encoder_names([model])),
        whereabouts_of(places, held_out.rows, held_out.table, held_out.plan),
        overlap,
        new_variants=score_variants(dataset, folds, trial),
        known_products=known,
        new_products=new,
        learning_curve=curve,
        synthetic=synthetic,
        uses_market=model.market is not None if quoted else None,
        history=model.history,
    )
    result = FitResult(model, findings, inputs)
    if output is not None:
        result.save(output)
    return result


def _check_options(ladder: str, time_limit: float | None, size: int | None) -> None:
    if ladder not in LADDERS:
        raise AppraiserError(f"There is no ladder {ladder!r}. Choose quick, full or none.")
    if time_limit is not None and not 0 < time_limit < 1e9:
        raise AppraiserError(f"The time limit must be a number of seconds above zero, not {time_limit}.")
    check_count("size", size)


def _announce(dataset: Dataset, choices: Choices) -> None:
    plan = dataset.plan
    log.info(
        f"Learning {plan.target!r} as a {plan.task.name}, from {len(dataset):,} rows of {len(plan.inputs):,} columns."
    )
    if plan.date:
        log.info(f"{plan.date!r} says {plan.reasons[plan.date]}." + " --date changes that." * (not choices.date))
    note_dropped_rows(dataset)
    for name, role in plan.roles.items():
        if role == "leak":
            log.warning(f"Left out the column {name!r}, a leak: {plan.reasons[name]}. Use it anyway with --keep.")


def _folds(dataset: Dataset, test: Any, split: str | None, seed: int, may_take_turns: bool) -> tuple[list[Fold], str]:
    """The folds, and how they were made, as `Findings.split` says it."""
    plan = dataset.plan
    if test is not None:
        _require_rows(dataset, FEWEST_ROWS, "to train a model")
        return [Fold(dataset, read_test_table(as_table(test, plan.is_dated_by_files), plan))], "file"
    _require_rows(dataset, FEWEST_ROWS_TO_TEST, "to train a model and test it on a fifth")
    if may_take_turns and split is None and (folds := rolling_origins(dataset, seed)):
        return folds, "rolling"
    split = split or curate.usual_split(plan)
    if may_take_turns and split == "group" and (folds := cross_validation(dataset, seed)):
        return folds, "folds"
    return [hold_out(dataset, split, seed)], split


def _require_rows(dataset: Dataset, needed: int, purpose: str) -> None:
    if len(dataset) < needed:
        raise AppraiserError(
            f"At least {needed} rows with a usable {dataset.plan.target!r} are needed {purpose}, "
            f"and there are {len(dataset)}."
        )
