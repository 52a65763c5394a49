"""R² on the published folds of MulTaBench's price tables (arXiv 2605.10616), beside the best published entry.

    python benchmarks/multabench.py FOLDER BOOKS

FOLDER holds babies.parquet, bikewale.parquet and cars-saudi.parquet, and BOOKS is the training file of `books`.
These folds are for reporting. Choose settings with cross_validation.py.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split

from appraiser import AppraiserRegressor

BEST_PUBLISHED = {
    "books": (0.610, "TabFM"),
    "babies": (0.943, "TabFM with tuned e5"),
    "bikewale": (0.732, "TabICLv2 with tuned e5"),
    "cars-saudi": (0.916, "TabM"),
}


def score(table, fold):
    parts = train_test_split(np.arange(len(table)), test_size=int(0.1 * len(table)), random_state=42 + fold)
    seen, asked = (table[rows] for rows in parts)
    model = AppraiserRegressor(task="number").fit(seen.drop("target"), seen["target"])
    return model.score(asked.drop("target"), asked["target"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("books", type=Path)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    books = pl.read_parquet(arguments.books).with_columns(target=(pl.col("price") + 1).log10()).drop("price")
    print("| Table | appraiser | Its folds | Best published | By |\n|---|--:|---|--:|---|")
    for name, (best, entry) in BEST_PUBLISHED.items():
        table = books if name == "books" else pl.read_parquet(arguments.folder / f"{name}.parquet")
        scores = [score(table, fold) for fold in range(5)]
        folds = f"{min(scores):.3f} to {max(scores):.3f}"
        print(f"| {name} | {np.mean(scores):.3f} | {folds} | {best:.3f} | {entry} |", flush=True)


if __name__ == "__main__":
    main()
