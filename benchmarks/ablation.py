"""Take one part of the engine away at a time, and print what that does to the error and the time.

    python benchmarks/ablation.py ../shared/data/suite

Only the training files of the price tables are read. A quarter of each is held out, with identical texts kept together.
The figures are geometric means over the tables, as changes from the whole engine's.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from appraiser import AppraiserRegressor
from appraiser.engine import aspects, blocks, heads, quantities, teaching, training, weighting
from appraiser.engine.recipes import recipe_for
from appraiser.engine.ridge import Solution
from appraiser.engine.tokens import BYTES, OPENING
from appraiser.engine.trees import Trees


def without_tokens(kind):
    choose = blocks._own_blocks
    return patch.object(blocks, "_own_blocks", lambda *given: [b for b in choose(*given) if b.kind != kind])


def with_recipe(change):
    return patch.object(training, "recipe_for", lambda *given: change(recipe_for(*given)))


def no_ridge(room, rows):
    return Solution(*np.zeros((2, rows.stop - rows.start, 1), np.float32))


def no_trees(clues, targets, start, *_):
    return Trees.none(), np.zeros(start.shape)


def variants():
    return {
        "Another seed": patch.object(AppraiserRegressor.__init__, "__defaults__", ("auto", 1, None)),
        "No networks": with_recipe(lambda recipe: replace(recipe, epochs=0)),
        "No trees, and so no neighbours": patch.object(heads, "cross_fit", no_trees),
        "No aspects": patch.object(aspects, "_MOST_ASPECTS", 0),
        "No kernel": patch.object(teaching, "teach_ridge", no_ridge),
        "Equal weights for all blocks": patch.object(weighting, "_STEPS", 0),
        "No byte 4-grams": without_tokens(BYTES),
        "No first words of the title": without_tokens(OPENING),
        "No numbers read from text": patch.object(quantities, "_MOST_FROM_TEXT", 0),
        "Twice the networks": with_recipe(
            lambda recipe: replace(recipe, networks=2 * recipe.networks, most_bytes=2 * recipe.most_bytes)
        ),
    }


def validation_split(table, most_rows):
    table = table.sample(min(len(table), most_rows), shuffle=True, seed=0)
    is_held_out = pl.concat_str(pl.col(pl.String), ignore_nulls=True).hash() % 4 == 0
    return table.filter(~is_held_out), table.filter(is_held_out)


def measure(seen, held_out):
    """RMSLE, mean error and the seconds to fit."""
    start = time.perf_counter()
    model = AppraiserRegressor().fit(seen.drop("price"), seen["price"])
    seconds = time.perf_counter() - start
    guesses, truth = model.predict(held_out.drop("price")), held_out["price"].to_numpy()
    return np.sqrt(np.mean((np.log1p(guesses) - np.log1p(truth)) ** 2)), np.abs(guesses - truth).mean(), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--most-rows", type=int, default=20_000, help="a larger table is sampled")
    arguments = parser.parse_args()
    tables = {file.parent.name: pl.read_parquet(file) for file in sorted(arguments.folder.glob("**/train.parquet"))}
    splits = {name: validation_split(table, arguments.most_rows) for name, table in tables.items() if "price" in table}
    measure(*next(iter(splits.values())))  # imports and compiling
    whole = np.array([measure(*split) for split in splits.values()])
    print("| Engine | RMSLE | Mean error | Fit time | Table that loses most |\n|---|--:|--:|--:|---|")
    for name, variant in variants().items():
        with variant:
            changes = np.log([measure(*split) for split in splits.values()] / whole)
        (rmsle, mae, seconds), worst = np.expm1(changes.mean(axis=0)), changes[:, 0].argmax()
        loser = f"{list(splits)[worst]}, {np.expm1(changes[worst, 0]):+.1%}"
        print(f"| {name} | {rmsle:+.1%} | {mae:+.1%} | {seconds:+.0%} | {loser} |", flush=True)


if __name__ == "__main__":
    main()
