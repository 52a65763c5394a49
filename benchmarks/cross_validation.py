"""Compare two versions of the engine on the same folds of some training files, at three sizes, with paired intervals.

    python benchmarks/cross_validation.py FILE... --save before.npz      # with the old version
    python benchmarks/cross_validation.py FILE... --against before.npz   # with the new one

A file's target is `price`, scored by its squared log error, or `target`, a plain number scored by its squared error.
Rows with the same texts stay in one fold. Keep some files out of a choice, and look at them once it is made.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import polars as pl

from appraiser import AppraiserRegressor

FOLDS, MOST_ASKED, RESAMPLES = 4, 2000, 1000


def losses(table, size, fold):
    """Row for row, on one fold, of a model of `size` rows from the others."""
    target = "price" if "price" in table else "target"
    texts = table.select(pl.concat_str(pl.lit(""), pl.col(pl.String), ignore_nulls=True)).to_series()
    listings = texts.rank("dense").to_numpy() if texts.n_unique() > len(table) / 2 else np.arange(len(table))
    is_asked = np.random.default_rng(0).permutation(len(table) + 1)[listings] % FOLDS == fold
    seen, asked = (table.filter(rows).sample(fraction=1, shuffle=True, seed=size) for rows in (~is_asked, is_asked))
    seen, asked = seen.head(size), asked.head(MOST_ASKED)
    model = AppraiserRegressor(task="price" if target == "price" else "number", n_jobs=1)
    guesses, truth = model.fit(seen.drop(target), seen[target]).predict(asked.drop(target)), asked[target].to_numpy()
    return (np.log(guesses / truth) if target == "price" else guesses - truth) ** 2


def log_ratios(new, old):
    """Of the root mean square errors: on all rows, and then on resamples of them."""
    rows = np.vstack([np.arange(len(new)), np.random.default_rng(0).integers(len(new), size=(RESAMPLES, len(new)))])
    return np.log(new[rows].sum(axis=1) / old[rows].sum(axis=1)) / 2


def in_words(ratios):
    change, low, high = np.expm1([ratios[0], *np.quantile(ratios[1:], [0.025, 0.975])])
    return f"{change:+.1%} ({low:+.1%} to {high:+.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 1500, 8000], help="the most rows to learn from")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    tables = {
        file.parent.name if file.stem == "train" else file.stem: pl.read_parquet(file) for file in arguments.files
    }
    found = {
        f"{name} {size}": np.concatenate([losses(table, size, fold) for fold in range(FOLDS)])
        for name, table in tables.items()
        for size in arguments.sizes
    }
    if arguments.save:
        np.savez(arguments.save, **found)
    if arguments.against:
        old = np.load(arguments.against)
        ratios = np.array([log_ratios(new, old[key]) for key, new in found.items()]).reshape(
            len(tables), -1, RESAMPLES + 1
        )
        print("| Table |", " | ".join(f"Up to {size:,} rows" for size in arguments.sizes), "|")
        print("|---|" + "--:|" * len(arguments.sizes))
        for name, by_size in [*zip(tables, ratios, strict=True), ("Geometric mean", ratios.mean(axis=0))]:
            print(f"| {name} |", " | ".join(map(in_words, by_size)), "|")


if __name__ == "__main__":
    main()
