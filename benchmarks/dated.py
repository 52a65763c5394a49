"""Dated tables, trained on the past and asked about the newest sales, with their dates and without.

python benchmarks/dated.py FOLDER... [--validate]

Each folder holds train.parquet and test.parquet. With --validate, cuts of the training file stand in for the test.
"""

import argparse
import logging
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl

from appraiser.baselines.last_sales import LastSales
from appraiser.curate import Choices, prepare, replay
from appraiser.model import Model


def cuts(folder, validate):
    train = pl.read_parquet(folder / "train.parquet")
    if not validate:
        yield "test", train, pl.read_parquet(folder / "test.parquet")
        return
    times = prepare(train).times
    for share in (0.55, 0.7, 0.85):
        origin, end = np.quantile(times, [share, share + 0.15], method="lower")
        yield f"after {share:.0%}", train.filter(times <= origin), train.filter((times > origin) & (times <= end))


def timed(dataset):
    """The second of two fits, so that it is not timed with the loading of code."""
    Model.train(dataset)
    start = perf_counter()
    return Model.train(dataset), perf_counter() - start


def scores(truth, estimate, low=None, high=None):
    errors = np.log(np.asarray(estimate) / truth.to_numpy())
    coverage = "" if low is None else f"{truth.is_between(low, high).mean():.0%}"
    return f"{np.sqrt(np.mean(errors**2)):.3f} | {np.expm1(np.mean(errors)):+.1%} | {coverage}"


def last_sales(train, test):
    plan = train.plan
    product = [plan.title] if plan.title else [name for name, role in plan.inputs.items() if role == "category"]
    known, asked = (rows.features.with_columns(pl.Series(plan.date, rows.times)) for rows in (train, test))
    return LastSales(plan.date, product).fit(known, train.targets.to_numpy()).predict(asked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--validate", action="store_true")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| Table | Rows | Model | Listings | Log error | Bias | Coverage |\n|---|---|---|---|--:|--:|--:|")
    for folder in options.folders:
        for name, past, future in cuts(folder, options.validate):
            train, plain = prepare(past), prepare(past, Choices(date="none"))
            test = replay(future, train.plan)
            (model, seconds), (without, plain_seconds) = timed(train), timed(plain)
            for label, each in (f"index, {seconds / plain_seconds:.2f} of the time", model), ("--date none", without):
                for kind, rows in ("dated", test.table), ("undated", test.table.drop(train.plan.date)):
                    answer = each.appraise(rows)["estimate", "low", "high"]
                    print(f"| {folder.name} | {name} | {label} | {kind} | {scores(test.targets, *answer)} |")
            print(f"| {folder.name} | {name} | last sales | | {scores(test.targets, last_sales(train, test))} |")


if __name__ == "__main__":
    main()
