"""Dividing a dataset so that no listing has a duplicate on the other side."""

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.dataset import Dataset, for_grouping
from appraiser.curate.duplicates import find_groups
from appraiser.curate.plan import Plan
from appraiser.runtime.errors import AppraiserError

SPLITS = ("group", "random", "time")


def split(dataset: Dataset, how: str = "group", test_share: float = 0.2, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Training and test rows, each in the dataset's order."""
    times = dataset.features[time_column(dataset.plan)].to_numpy() if how == "time" else None
    held_out = assign(dataset.groups, [test_share], how, seed, times) == 1
    return dataset.take(np.flatnonzero(~held_out)), dataset.take(np.flatnonzero(held_out))


def assign(groups: np.ndarray, shares: list[float], how: str, seed: int, times: np.ndarray | None = None) -> np.ndarray:
    """Each row's part: 0 for training, then 1, 2... for parts that hold about `shares` of the rows.

    By time, a group counts as its newest row and later parts are newer, so training never sees the future.
    """
    if how not in SPLITS:
        raise AppraiserError(f"There is no split {how!r}. Choose group, random or time.")
    if min(shares) < 0 or not sum(shares) < 1:
        raise AppraiserError("The held-out shares must be at least 0 and add up to less than 1.")
    groups = np.arange(len(groups)) if how == "random" else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    if len(sizes) <= np.count_nonzero(shares):
        raise AppraiserError(
            f"There are too few distinct listings to hold some out: {len(sizes)} in {len(groups):,} rows. "
            "Add rows, or use --split random if the rows are not copies of each other."
        )
    order = np.random.default_rng(seed).permutation(len(sizes))
    if times is not None:
        newest = np.full(len(sizes), -np.inf)
        np.fmax.at(newest, groups, times)
        order = order[np.argsort(-newest[order], kind="stable")]
    else:
        # A group too big for a held-out part would be all of it, so such groups go last, to training.
        order = order[np.argsort(sizes[order] > max(shares) * len(groups), kind="stable")]

    parts = np.zeros(len(sizes), np.int8)
    wanted = [(part, share) for part, share in enumerate(shares, 1) if share]
    while wanted:
        part, share = wanted.pop()
        filled = np.cumsum(sizes[order[: -len(wanted) - 1]])
        count = np.abs(filled - share * len(groups)).argmin() + 1
        parts[order[:count]], order = part, order[count:]
    return parts[groups]


def time_column(plan: Plan) -> str:
    """The feature that orders rows in time: the first date, else a year."""
    dates = [name for name, role in plan.inputs.items() if role == "date"]
    years = [name for name, role in plan.inputs.items() if role == "number" and "year" in names.words(name)]
    if not dates and not years:
        raise AppraiserError("--split time needs a column of dates or years, and this table has none.")
    return (dates or years)[0]


def folds(dataset: Dataset, count: int, seed: int = 0) -> np.ndarray:
    """A fold number for each row, with duplicates together and the folds of about one size."""
    _, groups, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        raise AppraiserError(f"{count} folds need at least {count} distinct listings, and there are {len(sizes)}.")
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    return (np.argsort(order) % count)[groups]


def overlap(train: Dataset, test: Dataset) -> int:
    """How many test rows are a copy, variant or relisting of a training row."""
    declared = [part.plan.declared_groups(part.table) for part in (train, test)]
    targets = pl.concat([for_grouping(train.plan, part.targets) for part in (train, test)])
    groups = find_groups(train.plan.inputs, pl.concat([train.features, test.features]), pl.concat(declared), targets)
    return int(np.isin(groups[len(train) :], groups[: len(train)]).sum())
