"""How often the 80% range holds, by the number of products learned from.

    python benchmarks/coverage.py FILE... --products 15 25 50 100

Each draw fits on that many random products of a file, less one variant of each that has three or more. It is asked
about the other products, and those variants. Each product counts once. Without a file, a synthetic shop is used.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import polars as pl

import appraiser
from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.model import Model

MOST_ASKED = 400


def synthetic_shop():
    """Products in one to eight sizes, of which the larger sometimes cost more."""
    random, products = np.random.default_rng(0), catalogue(600).unique("description", keep="first", maintain_order=True)
    counts = random.choice([1, 2, 4, 6, 8], len(products))
    product = np.repeat(np.arange(len(products)), counts)
    size = np.arange(len(product)) - np.searchsorted(product, product)
    step = random.choice([0, 0, 0.05, 0.15], len(products))[product]
    return products[product].with_columns(
        product_id=product,
        option=pl.Series(size).cast(pl.String) + " XL",
        price=(pl.col("price") * (1 + step * size)).round(2),
    )


def coverage(model, asked):
    """The mean over products of the shares in range and unfamiliar, and the median of the range's high over its low."""
    appraisal = model.engine.appraise(asked.features).with_columns(truth=asked.targets, product=asked.groups)
    held = pl.col("truth").is_between("low", "high")
    products = appraisal.group_by("product").agg(
        held.mean(), pl.mean("unfamiliar"), ratio=(pl.col("high") / pl.col("low")).median()
    )
    return products["truth"].mean(), products["unfamiliar"].mean(), products["ratio"].median()


def draw(dataset, count, random):
    products = random.permutation(np.unique(dataset.groups))
    is_known, order = np.isin(dataset.groups, products[:count]), random.permutation(len(dataset))
    _, firsts, sizes = np.unique(dataset.groups[order], return_index=True, return_counts=True)
    is_variant = is_known & np.isin(np.arange(len(dataset)), order[firsts[sizes > 2]])
    model = Model.train(dataset.take(is_known & ~is_variant))
    new = coverage(model, dataset.take(np.isin(dataset.groups, products[count : count + MOST_ASKED])))
    variants = coverage(model, dataset.take(is_variant)) if is_variant.any() else [np.nan] * 3
    return *new, *variants, is_variant.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--products", nargs="+", type=int, default=[15, 25, 50, 100])
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| Table | Products | New products in range | High ÷ low | Unfamiliar | New variants in range | High ÷ low |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for file in arguments.files or [None]:
        dataset = prepare(appraiser.read(file) if file else synthetic_shop())
        for count in arguments.products:
            draws = np.array([draw(dataset, count, np.random.default_rng(seed)) for seed in range(arguments.draws)])
            (held, unfamiliar), ratio = draws[:, :2].mean(axis=0), np.median(draws[:, 2])
            asked = draws[draws[:, -1] > 0]
            variants = "|"
            if asked[:, -1].sum() >= 30:
                variants = f"{np.average(asked[:, 3], weights=asked[:, -1]):.0%} | {np.median(asked[:, 5]):.2f}"
            name = "synthetic" if file is None else file.parent.name if file.stem == "train" else file.stem
            print(f"| {name} | {count} | {held:.0%} | {ratio:.1f} | {unfamiliar:.0%} | {variants} |", flush=True)


if __name__ == "__main__":
    main()
