"""Barcodes and part numbers, which decide a match where both sides have them."""

from typing import NamedTuple, Self

import polars as pl

#: A barcode or a part number that more listings than this share is a placeholder.
_MOST_WITH_A_KEY = 200
_PAIR = ["mine", "market"]
_NO_PAIRS = pl.DataFrame(schema=dict.fromkeys(_PAIR, pl.Int64) | {"same_barcode": pl.Boolean, "same_part": pl.Boolean})


def gtin(barcodes: pl.Expr) -> pl.Expr:
    """One spelling for the UPC, EAN, GTIN and ISBN forms of a code. Null if it has too few digits, as 4.01E+12 has."""
    digits = barcodes.str.strip_suffix(".0").str.replace_all(r"(?i)^isbn(?:-1[03])?:?|[\s'-]", "")
    digits = digits.str.strip_chars_start("0")
    return pl.coalesce(digits.map_batches(isbn_13, pl.String), digits.str.extract("^([0-9]{7,14})$"))


def isbn_13(codes: pl.Series) -> pl.Series:
    """For each ISBN-10 with the right check digit, even if it lost its leading zeros. Null for the others."""
    padded = codes.str.to_uppercase().str.extract("^([0-9]{6,9}[0-9X])$").str.zfill(10)
    if not padded.count():
        return padded
    code = pl.col("code")
    digits = [code.str.slice(at, 1).replace("X", "10").cast(pl.Int32) for at in range(10)]
    is_valid = sum((10 - at) * digit for at, digit in enumerate(digits)) % 11 == 0
    total = 9 + 3 * 7 + 8 + sum((1 if at % 2 else 3) * digit for at, digit in enumerate(digits[:9]))
    converted = pl.format("978{}{}", code.str.head(9), (10 - total % 10) % 10)
    return padded.to_frame("code").select(pl.when(is_valid).then(converted)).to_series()


class Keys(NamedTuple):
    """The `node` and `key` of the listings that have one."""

    barcodes: pl.DataFrame
    parts: pl.DataFrame

    @classmethod
    def of(cls, listings: pl.DataFrame) -> Self:
        part = pl.col("part_number").str.to_lowercase().str.replace_all(r"[\W_]", "")
        part = pl.when(part.str.len_chars() >= 4, part.str.contains(r"\d")).then(part)
        keyed = (listings.select("node", key=key).drop_nulls() for key in (pl.col("barcode"), part))
        return cls(*(each.filter(pl.len().over("key") <= _MOST_WITH_A_KEY) for each in keyed))


def sharing_a_key(own: pl.DataFrame, offers: Keys) -> pl.DataFrame:
    """The pairs of nodes, as `mine` and `market`, that have the `same_barcode` or the `same_part`."""
    if not (own["barcode"].count() or own["part_number"].count()):
        return _NO_PAIRS
    by_barcode, by_part = map(_sharing, Keys.of(own), offers, ("same_barcode", "same_part"))
    return by_barcode.join(by_part, on=_PAIR, how="full", coalesce=True, maintain_order="left_right")


def decided(pairs: pl.DataFrame, keyed: pl.DataFrame, own: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """With `has_same_key`, which is null where no key decides. Two makers may use one part number."""
    other_barcode = own["barcode"].gather(pairs["mine"]) != offers["barcode"].gather(pairs["market"])
    same_part = pl.col("same_part") & (pl.col("other_brand") == 0)
    return pairs.join(keyed, on=_PAIR, how="left", maintain_order="left").with_columns(
        has_same_key=pl.when("same_barcode").then(True).when(other_barcode).then(False).when(same_part).then(True),
        conflict=pl.when(other_barcode).then(pl.lit("another barcode")).otherwise("conflict"),
    )


def _sharing(own: pl.DataFrame, offers: pl.DataFrame, flag: str) -> pl.DataFrame:
    joined = own.join(offers, on="key", maintain_order="left_right")
    return joined.select(mine="node", market="node_right").with_columns(pl.lit(True).alias(flag))
