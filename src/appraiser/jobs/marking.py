"""Settling doubtful matches one at a time, in the file that `--marks` takes."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from appraiser.market.comparison import Comparison
from appraiser.market.marks import holds_marks, pairs_table, read_marks
from appraiser.tables import concat, write
from appraiser.views import gaps

_KEYS = "mine_key", "market_key"


def pairs_to_review(comparison: Comparison) -> pl.DataFrame:
    """The doubtful matches, least certain first, and then those that have a mark. The columns are as for `--pairs`."""
    pairs = comparison.pairs
    doubtful = gaps.doubtful(comparison).select("mine", "market")
    doubtful = doubtful.join(pairs, on=["mine", "market"], maintain_order="left").select(pairs.columns)
    reviewed = replace(comparison, pairs=pl.concat([doubtful, pairs.drop_nulls("mark")]))
    return pairs_table(reviewed, None, None).unique(_KEYS, keep="first", maintain_order=True)


def marks_of(pairs: pl.DataFrame, path: Path) -> list[bool | None]:
    """Whether the file calls each pair right."""
    marked = {(own, offer): is_right for own, offer, is_right in _marked(path).select(*_KEYS, "is_right").rows()}
    return [marked.get(keys) for keys in pairs.select(_KEYS).rows()]


def mark(pair: pl.DataFrame, is_right: bool | None, path: Path) -> None:
    """Put one row of pairs in the file with its mark, or take it out. The other marks stay as they are."""
    others = (
        _marked(path).drop("is_right", "line", strict=False).join(pair, on=_KEYS, how="anti", maintain_order="left")
    )
    row = pair.cast(pl.String).with_columns(mark=pl.lit("right" if is_right else "wrong"))
    write(concat([row.clear(), others, row.clear() if is_right is None else row]), path)


def _marked(path: Path) -> pl.DataFrame:
    none = pl.DataFrame(schema=dict.fromkeys(_KEYS, pl.String) | {"is_right": pl.Boolean})
    return concat([none, read_marks(path)]) if holds_marks(path) else none
