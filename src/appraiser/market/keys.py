"""Barcodes and part numbers, which decide a match where both sides have them."""

import polars as pl

#: A barcode or a part number that more listings than this share is a placeholder.
_MOST_WITH_A_KEY = 200
_PAIR = ["mine", "market"]


def gtin(barcodes: pl.Expr) -> pl.Expr:
    """One spelling for the UPC, EAN and GTIN forms of a code. Null if it has too few digits, as 4.01E+12 has."""
    digits = barcodes.str.strip_suffix(".0").str.replace_all(r"[\s'-]", "").str.strip_chars_start("0")
    return digits.str.extract("^([0-9]{7,14})$")


def sharing_a_key(own: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """The pairs of nodes, as `mine` and `market`, that have the `same_barcode` or the `same_part`."""
    part = pl.col("part_number").str.to_lowercase().str.replace_all(r"[\W_]", "")
    part = pl.when(part.str.len_chars() >= 4, part.str.contains(r"\d")).then(part)
    by_barcode = _sharing(own, offers, pl.col("barcode")).with_columns(same_barcode=True)
    by_part = _sharing(own, offers, part).with_columns(same_part=True)
    return by_barcode.join(by_part, on=_PAIR, how="full", coalesce=True, maintain_order="left_right")


def decided(pairs: pl.DataFrame, keyed: pl.DataFrame, own: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """With `has_same_key`, which is null where no key decides. Two makers may use one part number."""
    other_barcode = own["barcode"].gather(pairs["mine"]) != offers["barcode"].gather(pairs["market"])
    same_part = pl.col("same_part") & (pl.col("other_brand") == 0)
    return pairs.join(keyed, on=_PAIR, how="left", maintain_order="left").with_columns(
        has_same_key=pl.when("same_barcode").then(True).when(other_barcode).then(False).when(same_part).then(True),
        conflict=pl.when(other_barcode).then(pl.lit("another barcode")).otherwise("conflict"),
    )


def _sharing(own: pl.DataFrame, offers: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    left, right = (
        each.select(pl.col("node").alias(side), key=key).drop_nulls().filter(pl.len().over("key") <= _MOST_WITH_A_KEY)
        for side, each in zip(_PAIR, (own, offers), strict=True)
    )
    return left.join(right, on="key", maintain_order="left_right").drop("key")
