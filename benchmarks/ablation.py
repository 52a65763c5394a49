"""Take one part of the engine away at a time, and print what that does to the error and the time.

    python benchmarks/ablation.py TABLES

Only the training files of the price tables are read. A quarter of each is held out, with identical texts kept together.
The figures are geometric means over the tables, as changes from the whole engine's.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from appraiser import AppraiserRegressor
from appraiser.engine.features import blocks, quantities, weighting
from appraiser.engine.features.tokens import BYTES, PREFIX
from appraiser.engine.learners import LEARNERS, KernelRidge, network
from appraiser.engine.learners.neighbours import by_block
from appraiser.engine.stack import consensus, fitting, regression, training_rows
from appraiser.engine.stack.boosting import Boosting
from appraiser.engine.stack.trees import Trees

SETTINGS = {"n_jobs": 1}


def without_tokens(kind):
    choose = blocks._own_blocks
    return patch.object(blocks, "_own_blocks", lambda *given: [b for b in choose(*given) if b.kind != kind])


def no_trees(boosting, targets, start, *_):
    return Trees.none(), np.zeros(start.shape)


def variants():
    return {
        "Another seed": patch.dict(SETTINGS, random_state=1),
        "No networks": patch.object(network, "_schedule", lambda data: (0, 0.0)),
        "No trees, and so no neighbours": patch.object(Boosting, "cross_fit", no_trees),
        "No neighbours by block": patch.object(by_block, "_POSTINGS_PER_BLOCK", 0),
        "No slopes of trends by row": patch.object(regression, "_SLOPE_WEIGHT", 0),
        "No trends": patch.object(training_rows, "FEWEST_FOR_A_TREND", np.inf),
        "No consensus": patch.object(consensus, "_CHANCE", 1e9),
        "No kernel": patch.object(fitting, "LEARNERS", [kind for kind in LEARNERS if kind is not KernelRidge]),
        "Equal weights for all blocks": patch.object(weighting, "_STEPS", 0),
        "No byte 4-grams": without_tokens(BYTES),
        "No first words of the title": without_tokens(PREFIX),
        "No numbers read from text": patch.object(quantities, "_MOST_FROM_TEXT", 0),
    }


def validation_split(table, most_rows):
    table = table.sample(min(len(table), most_rows), shuffle=True, seed=0)
    is_held_out = pl.concat_str(pl.col(pl.String), ignore_nulls=True).hash() % 4 == 0
    return table.filter(~is_held_out), table.filter(is_held_out)


def measure(seen, held_out):
    """RMSLE, mean error and the CPU seconds to fit."""
    start = time.process_time()
    model = AppraiserRegressor(**SETTINGS).fit(seen.drop("price"), seen["price"])
    seconds = time.process_time() - start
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
