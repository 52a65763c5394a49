"""True and false, however they are spelled."""

import polars as pl

_PAIRS = ("false", "true"), ("no", "yes"), ("0", "1"), ("0.0", "1.0"), ("n", "y"), ("f", "t")
TRUTH = {spelling: bool(truth) for pair in _PAIRS for truth, spelling in enumerate(pair)}


def spellings(text: pl.Series) -> tuple[str, ...]:
    """How a column writes false and true, or nothing if it holds anything else.

    >>> spellings(pl.Series(["Yes", None, "Yes", "1"])), spellings(pl.Series(["1", "2"]))
    (('no', 'Yes'), ())
    """
    text = text.drop_nulls()
    if text.is_empty() or text[0].strip().lower() not in TRUTH:
        return ()
    rarest_first = text.alias("cell").value_counts().sort("count", "cell")["cell"].to_list()
    if not all(cell.strip().lower() in TRUTH for cell in rarest_first):
        return ()
    own = {TRUTH[cell.strip().lower()]: cell for cell in rarest_first}
    return own.get(False, "no"), own.get(True, "yes")


def respelled(column: pl.Series, pair: tuple[str, ...] = ("0", "1")) -> pl.Series:
    """A text column with false and true written as `pair`. Other cells stay."""
    cells = column.to_list()
    found = {cell: TRUTH.get(cell.strip().lower()) for cell in set(cells) - {None}}
    changes = {cell: pair[truth] for cell, truth in found.items() if truth is not None and cell != pair[truth]}
    return pl.Series(column.name, [changes.get(cell, cell) for cell in cells], pl.String) if changes else column
