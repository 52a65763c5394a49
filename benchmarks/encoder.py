"""What a pretrained encoder gains, on tables cut to several sizes.

python benchmarks/encoder.py TABLES [NAME...] [--rows 200 1000] [--seeds 4] [--test] [--encoder NAME]

TABLES has a folder for each table, with train.parquet and test.parquet, whose target is `price` or `label`. Scores are
RMSLE or accuracy, on other rows of the training file or, with --test, on the test file. A size of 0 is the whole file.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from appraiser import AppraiserClassifier, AppraiserRegressor


def score(train, held_out, encoder, seed):
    if "label" in train:
        model = AppraiserClassifier(random_state=seed, encoder=encoder).fit(train.drop("label"), train["label"])
        return model.score(held_out.drop("label"), held_out["label"])
    model = AppraiserRegressor(random_state=seed, encoder=encoder).fit(train.drop("price"), train["price"])
    return np.sqrt(np.mean(np.log(model.predict(held_out.drop("price")) / held_out["price"].to_numpy()) ** 2))


def splits(folder, rows, options):
    """All seeds draw from one pool of rows, so that few texts need encoding."""
    table = pl.read_parquet(folder / "train.parquet").sample(fraction=1, shuffle=True, seed=0)
    if options.test:
        held_out = pl.read_parquet(folder / "test.parquet").sample(fraction=1, shuffle=True, seed=0)[: options.scored]
    else:
        held_out, table = table[: options.scored], table[options.scored :]
    pool = table[: rows + options.scored] if rows else table
    for seed in range(options.seeds):
        yield seed, pool.sample(min(rows or len(pool), len(pool)), shuffle=True, seed=seed), held_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rows", nargs="+", type=int, default=[200])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--scored", type=int, default=500, help="score at most this many rows")
    parser.add_argument("--test", action="store_true")
    parser.add_argument("--encoder", default=True)
    options = parser.parse_args()
    ratios = defaultdict(list)
    for folder in [options.tables / name for name in options.names] or sorted(options.tables.iterdir()):
        for rows in options.rows:
            scores = [
                [score(train, held_out, encoder, seed) for encoder in (None, options.encoder)]
                for seed, train, held_out in splits(folder, rows, options)
            ]
            without, with_encoder = np.mean(scores, axis=0)
            if "label" in pl.read_parquet_schema(folder / "train.parquet"):
                change = f"{without:.1%} to {with_encoder:.1%}"
            else:
                change = f"{without:.3f} to {with_encoder:.3f} ({with_encoder / without - 1:+.1%})"
                ratios[rows].append(with_encoder / without)
            print(f"{folder.name}, {rows or 'all'} rows: {change}", flush=True)
    for rows, own in ratios.items():
        print(f"Prices, {rows or 'all'} rows: {np.expm1(np.log(own).mean()):+.1%} as a geometric mean")


if __name__ == "__main__":
    main()
