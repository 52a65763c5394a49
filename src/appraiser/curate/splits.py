"""Dividing a dataset: at random with duplicates together, or into its past and its newest rows."""

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.dataset import Dataset, for_grouping
from appraiser.curate.duplicates import find_groups
from appraiser.curate.plan import Plan
from appraiser.runtime.errors import AppraiserError

SPLITS = ("group", "random", "time")
#: A cut between two dates will do if it holds out this much of what was asked for, and leaves this share of the rows.
_LEAST_HELD_OUT, _LEAST_LEFT = 1 / 4, 1 / 3


def usual_split(plan: Plan) -> str:
    """A model of dated prices will be asked about later ones, so that is what it is tested on."""
    return "time" if plan.date else "group"


def split(dataset: Dataset, how: str | None = None, test_share: float = 0.2, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Training and test rows, each in the dataset's order. By default, dated prices are split by time."""
    how = how or usual_split(dataset.plan)
    times = ordering_times(dataset.plan, dataset.features, dataset.times) if how == "time" else None
    held_out = assign(dataset.groups, [test_share], how, seed, times) == 1
    return dataset.take(np.flatnonzero(~held_out)), dataset.take(np.flatnonzero(held_out))


def assign(groups: np.ndarray, shares: list[float], how: str, seed: int, times: np.ndarray | None = None) -> np.ndarray:
    """Each row's part: 0 for training, then 1, 2... for parts that hold about `shares` of the rows.

    With `times`, no row is later than a row of a later part, and undated rows are for training.
    """
    if how not in SPLITS:
        raise AppraiserError(f"There is no split {how!r}. Choose group, random or time.")
    if min(shares) < 0 or not sum(shares) < 1:
        raise AppraiserError("The held-out shares must be at least 0 and add up to less than 1.")
    groups = np.arange(len(groups)) if how == "random" else np.unique(groups, return_inverse=True)[1]
    return _by_group(groups, shares, seed) if times is None else _by_time(groups, shares, seed, times)


def _by_group(groups: np.ndarray, shares: list[float], seed: int) -> np.ndarray:
    sizes = np.bincount(groups)
    if len(sizes) <= np.count_nonzero(shares):
        raise AppraiserError(
            f"There are too few distinct listings to hold some out: {len(sizes)} in {len(groups):,} rows. "
            "Add rows, or use --split random if the rows are not copies of each other."
        )
    order = np.random.default_rng(seed).permutation(len(sizes))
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


def _by_time(groups: np.ndarray, shares: list[float], seed: int, times: np.ndarray) -> np.ndarray:
    times = np.nan_to_num(times, nan=-np.inf, neginf=-np.inf)
    shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    newest_first = np.lexsort((shuffled, -times))
    parts = np.zeros(len(groups), np.int8)
    for part, share in reversed(list(enumerate(shares, 1))):
        if share:
            count = _newest_count(times[newest_first], groups[newest_first], share * len(groups))
            parts[newest_first[:count]], newest_first = part, newest_first[count:]
    return parts


def _newest_count(times: np.ndarray, groups: np.ndarray, wanted: float) -> int:
    """Where to cut rows that go back in time: between two dates if that will do, or else between two products."""
    cuts = np.arange(1, len(times))
    ends_date, is_dated = times[:-1] != times[1:], np.isfinite(times[:-1])
    will_do = (cuts >= _LEAST_HELD_OUT * wanted) & (cuts <= max(wanted, (1 - _LEAST_LEFT) * len(times)))
    for is_allowed in ends_date & will_do, is_dated & (ends_date | (groups[:-1] != groups[1:])):
        if len(allowed := cuts[is_allowed]):
            return int(allowed[np.abs(np.log(allowed / wanted)).argmin()])
    raise AppraiserError("There are too few dated listings to hold out the newest. Add rows, or use --split group.")


def ordering_times(plan: Plan, features: pl.DataFrame, times: np.ndarray | None) -> np.ndarray:
    """What orders rows in time: the `times` of their prices, else the first date, else a year."""
    if times is not None:
        return times
    dates = [name for name, role in plan.inputs.items() if role == "date"]
    years = [name for name, role in plan.inputs.items() if role == "number" and "year" in names.words(name)]
    if not dates and not years:
        raise AppraiserError("--split time needs a column of dates or years, and this table has none.")
    return features[(dates or years)[0]].to_numpy()


def folds(dataset: Dataset, count: int, seed: int = 0) -> np.ndarray:
    """A fold number for each row, with duplicates together and the folds of about one size."""
    _, groups, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        raise AppraiserError(f"{count} folds need at least {count} distinct listings, and there are {len(sizes)}.")
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    return (np.argsort(order) % count)[groups]


def recurring(train: Dataset, test: Dataset) -> np.ndarray:
    """Whether each row of another table is a copy, variant or relisting of a training row."""
    both = train, test
    declared = pl.concat(part.plan.declared_groups(part.table) for part in both)
    targets = pl.concat(for_grouping(train.plan, part.targets) for part in both)
    times = None if train.times is None or test.times is None else np.append(train.times, test.times)
    groups = find_groups(train.plan.inputs, pl.concat(part.features for part in both), declared, targets, times)
    return np.isin(groups[len(train) :], groups[: len(train)])


def overlap(train: Dataset, test: Dataset) -> int:
    """How many test rows repeat a training row. A price from after the training dates is a new one."""
    repeats = recurring(train, test)
    if train.times is not None and test.times is not None:
        learned, asked = (part.features.hstack([part.targets]).hash_rows().to_numpy() for part in (train, test))
        is_copy = np.isnan(test.times) & np.isin(asked, learned)
        repeats &= (test.times <= np.fmax.reduce(train.times)) | is_copy
    return int(repeats.sum())
