"""Telling the codes that shops share, barcodes and part numbers, from those that each shop makes up."""

import polars as pl

from appraiser.market.keys import isbn_13
from appraiser.tables import cells

_FEWEST_SHARED = 3
_MOST_COMPARED = 500
#: Two titles of one product have this share of the shorter one's words in common, and unrelated ones rarely do.
_COMMON_WORDS = 0.4
_LONGEST_CODE = 40


def holds_barcodes(column: pl.Series) -> bool:
    """Whether nearly all cells are a UPC, EAN, GTIN or ISBN with the right check digit, even without a leading zero.

    >>> holds_barcodes(pl.Series(["'036000291452", "4006381333931"])), holds_barcodes(pl.Series(["4006381333932"]))
    (True, False)
    """
    written = cells.text(column).drop_nulls().str.replace_all(r"[\s'-]", "")
    digits = written.str.extract(r"^([0-9]{8}|[0-9]{11,14})$")
    padded = pl.col("digits").str.zfill(14)
    total = pl.sum_horizontal(padded.str.slice(at, 1).cast(pl.Int32) * (1 if at % 2 else 3) for at in range(14))
    is_valid = digits.to_frame("digits").select(padded.is_not_null() & (total % 10 == 0)).to_series()
    is_isbn = (written.str.len_chars() >= 9) & isbn_13(written).is_not_null()
    return (is_valid | is_isbn).sum() > 0.8 * len(digits)


def are_in_store(barcodes: pl.Series) -> bool:
    """Whether nearly all are in the range that GS1 leaves to each shop's own numbering."""
    given = cells.text(barcodes).drop_nulls()
    return len(given) >= _FEWEST_SHARED and given.str.contains(r"^'?2[0-9]{12}$").sum() > 0.9 * len(given)


def is_running(column: pl.Series) -> bool:
    """Whether the codes count up, as 1001, 1002 or SKU-07, SKU-08 do, in any order and with some left out."""
    codes = cells.text(column).drop_nulls().unique()
    parts = codes.str.extract_groups(r"^(?<stem>.*?)(?<number>[0-9]{1,15})(?<ending>[^0-9]*)$").struct.unnest()
    numbers = parts.with_columns(pl.col("number").cast(pl.Int64)).sort("stem", "number")
    steps = numbers.select(pl.col("number").diff().over("stem")).to_series()
    return len(codes) >= _FEWEST_SHARED and steps.is_between(1, 3).sum() > 0.6 * len(codes)


def keys(column: pl.Series) -> pl.Series:
    """Codes as they are compared: without case, separators or leading zeros. Null for what is no code."""
    key = cells.text(column).str.to_lowercase().str.replace_all(r"[\W_]", "").str.strip_chars_start("0")
    is_code = key.str.contains("[0-9]") & key.str.len_chars().is_between(4, _LONGEST_CODE)
    return key.set(~is_code.fill_null(False), None).alias("key")


def agreement(mine: pl.DataFrame, market: pl.DataFrame) -> float | None:
    """How often listings with one `key` have a like `title`. None if too few share a key to tell."""
    left, right = (each.drop_nulls("key") for each in (mine, market))
    left = left.unique("key", keep="first", maintain_order=True)
    right = right.join(left, on="key", how="semi").unique("key", keep="first")
    shared = left.join(right, on="key", maintain_order="left").drop_nulls()
    if len(shared) < _FEWEST_SHARED:
        return None
    return (
        shared.gather_every(len(shared) // _MOST_COMPARED + 1).select(are_alike("title", "title_right").mean()).item()
    )


def are_alike(titles: str, other_titles: str) -> pl.Expr:
    """Whether the titles in two columns could name one product."""
    one, other = (
        pl.col(name).str.to_lowercase().str.extract_all(r"\w+").list.unique() for name in (titles, other_titles)
    )
    common = one.list.set_intersection(other).list.len()
    return common >= _COMMON_WORDS * pl.min_horizontal(one.list.len(), other.list.len())


def are_in_titles(codes: pl.Series, titles: pl.Series) -> bool:
    """Whether another shop writes these codes in its titles, as it would not with my own."""
    given = codes.drop_nulls().unique()
    given = given.filter(given.str.contains("[a-z]") & (given.str.len_chars() >= 5))
    words = titles.str.to_lowercase().str.replace_all(r"[-/._]", "").str.extract_all(r"\w*\d\w*").explode()
    return given.is_in(words.drop_nulls().implode()).sum() >= max(_FEWEST_SHARED, 0.05 * min(len(given), len(titles)))
