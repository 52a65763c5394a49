"""Finding the variants of one product, however many they are and whatever words tell them apart.

Titles alone cannot say whether "… model 12" and "… model 13" are one product or two. Prices can: variants share a stem,
the words at one end of the title, and the rest of the title does little to their price.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

_LONGEST_STEM, _SHORTEST_STEM = 8, 2
OUTLINE = np.dtype(
    [
        ("opening", np.uint16, _LONGEST_STEM),  # the title's first words, hashed
        ("closing", np.uint16, _LONGEST_STEM),  # its last words, backwards
        ("length", np.uint32),  # in words
        ("total", np.uint32),  # the sum of all their hashes
    ]
)

_LEAST_STEM_SHARE = 0.4  # of the title's words; less is a brand or a kind of thing
_FEWEST_VARIANTS = 5  # fewer prices agree by chance
MOST_TABLE_SHARE = 0.95  # a stem that nearly every title has is a template
#: How far the middle 80% of variants' prices may spread, in standard deviations of the table's. The table's own is 2.6.
#: The first figure holds if the rest of the title is an option, and the second if it is not. A shared closing is
#: usually the kind of thing, and unrelated rows share a label, so those always need options.
_PRICE_SPREADS = {"opening": (1.0, 0.05), "closing": (0.5, 0.0)}
_LABEL_SPREADS = {"opening": (1e-6, 0.0), "closing": (1e-6, 0.0)}
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def outlines(words: pl.Series) -> np.ndarray:
    """What `variant_keys` needs to know of each title, given its hashed words in order."""
    lengths = words.list.len().to_numpy().astype(np.int64)
    hashes = np.append(words.explode().drop_nulls().to_numpy().astype(np.uint16), np.uint16(0))
    ends = np.cumsum(lengths)
    starts, running = ends - lengths, np.cumsum(hashes, dtype=np.uint32) - hashes
    found = np.zeros(len(words), OUTLINE)
    found["length"], found["total"] = lengths, running[ends] - running[starts]
    for place in range(_LONGEST_STEM):
        found["opening"][:, place] = hashes[np.where(place < lengths, starts + place, -1)]
        found["closing"][:, place] = hashes[np.where(place < lengths, ends - 1 - place, -1)]
    return found


def variant_keys(
    titles: np.ndarray, particulars: np.ndarray, targets: np.ndarray, are_labels: bool
) -> Iterator[tuple[np.ndarray, ...]]:
    """For each place where titles can be cut, the rows that are variants and a key that each product's rows share."""
    known = np.flatnonzero(np.isfinite(targets) & (titles["length"] >= _SHORTEST_STEM))
    if len(known) < _FEWEST_VARIANTS or not np.ptp(targets[known]):
        return
    values = np.log(targets[known]) if (targets[known] > 0).all() else targets[known]
    table = pl.DataFrame(
        {
            "row": known,
            "price": values / values.std(),
            "stem": particulars[known],
            "rest": titles["total"][known],
            "length": titles["length"][known],
        }
    )
    for end, spreads in (_LABEL_SPREADS if are_labels else _PRICE_SPREADS).items():
        for cut in _cuts(table, titles[end]):
            variants = cut.join(_products(cut, len(known), *spreads), on="stem", how="semi")
            yield variants["row"].to_numpy(), variants["stem"].to_numpy()


def _cuts(table: pl.DataFrame, words: np.ndarray) -> Iterator[pl.DataFrame]:
    """Move one word at a time from `rest` to `stem`. Rows drop out once their stem is rare, so most go early."""
    for length in range(1, _LONGEST_STEM + 1):
        word = words[table["row"].to_numpy(), length - 1]
        stem = (table["stem"].to_numpy() + word) * _HASH_MULTIPLIER
        table = table.with_columns(stem=stem, rest=table["rest"].to_numpy() - word)
        table = table.filter(pl.col("length") >= length, pl.len().over("stem") >= _FEWEST_VARIANTS)
        if table.is_empty():
            return
        if length >= _SHORTEST_STEM:
            yield table.with_columns(is_long=(pl.col("length") * _LEAST_STEM_SHARE).clip(0, _LONGEST_STEM) <= length)


def _products(cut: pl.DataFrame, table_rows: int, spread_with_options: float, spread_without: float) -> pl.DataFrame:
    """The stems whose rows are variants. An option, unlike a model number, is what other products come in too."""
    price, rows = pl.col("price"), pl.col("rows")
    stems = (
        cut.with_columns(offered=pl.col("stem").n_unique().over("rest"), uses=pl.len().over("rest"))
        .group_by("stem")
        .agg(
            pl.col("offered", "uses").quantile(0.8),
            pl.col("is_long").mean() >= 0.5,
            rows=pl.len(),
            options=pl.col("rest").n_unique(),
            spread=price.quantile(0.9) - price.quantile(0.1),
        )
    )
    # If every product came in every option, each of n options would be in one row of n. An eighth of that will do.
    has_options = (pl.col("offered") >= 3) & (pl.col("uses") * pl.col("options") >= table_rows / 8)
    allowed = pl.when(has_options).then(spread_with_options).otherwise(spread_without)
    evidence = 1 - (_FEWEST_VARIANTS - 1) / rows
    return stems.filter("is_long", rows <= MOST_TABLE_SHARE * table_rows, pl.col("spread") < allowed * evidence)
