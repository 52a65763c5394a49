"""Make a dataset for others to use, a shard at a time.

Shards are cleaned on their own, here or on a cluster, and kept as checkpoints. Only a small index of their items is
held in memory, to balance and split them. The checkpoints are then streamed into the output files.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from appraiser import tables
from appraiser.curate import Choices, Plan, duplicates, splits
from appraiser.curate.dataset import Tally, for_grouping, require_inputs, screen
from appraiser.curate.fingerprints import FINGERPRINT, Fingerprinter
from appraiser.curate.planning import decide
from appraiser.curate.stray_dates import without_strays
from appraiser.curate.streaming import read_shard, sample
from appraiser.datasets.balance import balance
from appraiser.datasets.curated import Curated
from appraiser.datasets.export import SPLIT_FILES, write_splits
from appraiser.datasets.recipe import Recipe, faults, write_items
from appraiser.datasets.tokens import Budget
from appraiser.runtime.checkpoints import checkpoints
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.executor import executor
from appraiser.runtime.outputs import check_folder, replacing
from appraiser.runtime.progress import log, tracked
from appraiser.views import card

#: In the order in which they appear, so that a folder with dataset.json is complete.
FILES = ("README.md", "card.html", *SPLIT_FILES, "dataset.json")
_LEFT_OUT = -1
# Many rows are left out, and each step on the rest has a fixed cost, so shards are larger than for other jobs.
_SHARD_BYTES = 12 << 20


@dataclass(frozen=True)
class _Work:
    """All that a worker needs to clean any shard."""

    plan: Plan
    recipe: Recipe
    budget: Budget
    fingerprint: Fingerprinter
    split: str


def curate(
    sources: Sequence[tables.Source], output: Path, choices: Choices, recipe: Recipe, scheduler: str | None = None
) -> Curated:
    """Write the splits, their fine-tuning files and the card to the folder `output`."""
    inputs = tables.paths(*sources)
    _check_output(output, inputs)
    with executor(scheduler) as pool:
        work = _set_up(sample(inputs, choices.where), choices, recipe)
        recipe = replace(recipe, split=work.split)
        with checkpoints(output, inputs, (work.plan, recipe)) as saved:
            parts, tally, index = _gather(
                saved.map(pool, _clean_shard, tables.shards(*inputs, size=_SHARD_BYTES), work)
            )
            _check_tally(tally, work.plan, parts)
            index = _divide(index, work)
            items = index.filter(pl.col("split") != _LEFT_OUT)
            tally.dropped += Counter({"over the balance cap": len(index) - len(items)})

            with replacing(output, FILES, last_marks_complete=True) as stage:
                files = {name: stage / name for name in FILES}
                wording, answer = recipe.wording(work.plan), work.plan.task.noun
                write_splits(_batches(parts, index["split"]), wording, answer, files, saved.folder)
                names = [path.name for path in inputs]
                curated = Curated(work.plan, recipe, names, tally, items, _first_prompt(files["train.jsonl"]))
                files["README.md"].write_text(card.markdown(curated), encoding="utf-8")
                files["card.html"].write_text(card.page(curated), encoding="utf-8")
                files["dataset.json"].write_text(json.dumps(curated.to_json(), indent=2), encoding="utf-8")
    return curated


def _check_output(output: Path, inputs: list[Path]) -> None:
    check_folder(output, FILES, inputs)
    in_the_way = [name for name in FILES if (output / name).exists()]
    if in_the_way and not card.is_card(output / "README.md"):
        raise AppraiserError(f"{output / in_the_way[0]} exists and is not from `curate`. Choose another folder.")


def _set_up(rows: pl.DataFrame, choices: Choices, recipe: Recipe) -> _Work:
    plan = decide(rows, choices)
    require_inputs(plan)
    if plan.task.has_classes and (recipe.min_price, recipe.max_price) != (None, None):
        raise AppraiserError(f"A price range cannot apply to the labels in {plan.target!r}.")
    for name, use in plan.columns.items():
        if use.role == "leak":
            log.info(f"Leaving out {name!r}: {use.reason}.")
    if plan.task.is_positive and not (plan.currency or recipe.currency):
        log.info("The prices name no currency, so the prompts ask for dollars. Name another with --currency.")
    rows = rows.filter(plan.targets(rows).is_not_null())
    features, times = plan.features(rows), plan.times(rows) if plan.date else None
    fingerprint = Fingerprinter.learn(plan.inputs, features, times)
    split = recipe.split or splits.usual_split(plan)
    if split == "time":
        splits.ordering_times(plan, features, times)  # refuses a table without any, before the work begins
    return _Work(plan, recipe, Budget.load(recipe.max_tokens, recipe.tokenizer), fingerprint, split)


def _clean_shard(work: _Work, shard: tables.Shard) -> pl.DataFrame:
    """A row for each row read: an item with its fingerprint, or only the reason why it is left out."""
    table = read_shard(shard, work.plan, work.plan.inputs)
    screened = screen(table, work.plan)
    usable = screened["reason"].is_null()
    table, rows = table.filter(usable), screened.filter(usable)
    features = work.plan.features(table)
    items = write_items(work.plan, features, work.budget)
    prints = work.fingerprint(features, work.plan.declared_groups(table), for_grouping(work.plan, rows["target"]))
    times = work.plan.times(table) if work.plan.date else None
    rows = rows.hstack(items).with_columns(
        reason=faults(items, rows["target"], work.recipe),
        fingerprint=pl.Series(prints.view(np.uint64).reshape(len(prints), FINGERPRINT.itemsize // 8)),
        time=pl.Series(splits.ordering_times(work.plan, features, times)) if work.split == "time" else None,
    )
    return pl.concat([rows.drop("tokens"), screened.filter(~usable)], how="diagonal")


def _gather(finished: Iterator[Path]) -> tuple[list[Path], Tally, pl.DataFrame]:
    """The checkpoints, the count of their rows, and their items without the text."""
    parts, tally, indexes = [], Tally(), []
    for part in tracked(finished, "Cleaning"):
        rows = pl.scan_ipc(part, glob=False).drop("title", "details", "text").collect()
        items = rows.filter(pl.col("reason").is_null()).drop("reason", "currency")
        parts.append(part)
        tally += Tally.of(rows)
        indexes.append(items.with_columns(pl.col("category").cast(pl.Categorical)))
    return parts, tally, pl.concat(indexes)


def _check_tally(tally: Tally, plan: Plan, parts: list[Path]) -> None:
    try:
        plan.target_spec.check_currencies(tally.currencies)
        if not tally.rows_used:
            raise AppraiserError(f"No item is left: {tally}. Loosen the filters.")
    except AppraiserError:
        for part in parts:  # a rerun would only be refused again
            part.unlink()
        raise


def _divide(index: pl.DataFrame, work: _Work) -> pl.DataFrame:
    """Each item's `split` and `group`."""
    recipe = work.recipe
    kept = balance(index["target"], index["category"], recipe, work.plan.task)
    groups = duplicates.group(np.ascontiguousarray(index["fingerprint"].to_numpy()).view(FINGERPRINT)[:, 0])
    times = index["time"].to_numpy()[kept] if work.split == "time" else None
    if times is not None and work.plan.date:
        times = without_strays(times, work.plan.date)
    numbers = np.full(len(index), _LEFT_OUT, np.int8)
    shares = [recipe.validation_share, recipe.test_share]
    numbers[kept] = splits.assign(groups[kept], shares, work.split, recipe.seed, times)
    return index.drop("fingerprint", "time").with_columns(split=pl.Series(numbers), group=pl.Series(groups))


def _batches(parts: list[Path], numbers: pl.Series) -> Iterator[pl.DataFrame]:
    """The checkpoints' items, with the number of their split."""
    start = 0
    for part in tracked(parts, "Writing", len(parts)):
        items = pl.scan_ipc(part, glob=False).filter(pl.col("reason").is_null()).collect()
        yield items.with_columns(split=numbers.slice(start, len(items)))
        start += len(items)


def _first_prompt(path: Path) -> str:
    with path.open("rb") as lines:
        return "".join(json.loads(next(lines)).values())
