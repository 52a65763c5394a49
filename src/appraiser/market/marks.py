"""The file of candidate pairs, in which a user marks matches right or wrong.

A mark names its listings by id and name, never by row, so that it holds in next week's exports.
"""

from contextvars import Context
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.curate import names
from appraiser.market.alignment import Shop
from appraiser.market.codes import are_alike
from appraiser.market.comparison import Comparison, full_title, same_probability
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import as_table, cells, concat
from appraiser.tables.columns import match_columns

_SIDES = "mine", "market"
_COLUMNS = (
    *("mine_id", "market_id", "probability", "mark", "mine_title", "market_title", "mine_price", "market_price"),
    *("conflict", "market_source", "mine_key", "market_key"),
)
_WORDS = dict.fromkeys(("right", "yes", "y", "1", "true", "same"), True) | dict.fromkeys(
    ("wrong", "no", "n", "0", "false", "different"), False
)
#: In order, what may find a marked listing again. Its id outlasts a new title, and its name a new id.
_WAYS = ("key", "id", "source"), ("key", "id"), ("key", "source"), ("id", "source"), ("key",), ("id",), ("title",)


def read_marks(data: Any) -> pl.DataFrame:
    """The marked rows of a file or frame of pairs, as text, with `is_right` added."""
    label = str(data) if isinstance(data, str | Path) else "The table of marks"
    table = _read_pairs(data)
    for needed in (["mark"], *([f"{side}_id", f"{side}_key", f"{side}_title"] for side in _SIDES)):
        if not set(needed) & set(table.columns):
            raise AppraiserError(
                f"{label} has no column {needed[0]!r}, but {names.listed(table.columns)}. "
                "Give --marks a file that --pairs wrote, with right or wrong in its column 'mark'."
            )
    words = cells.text(table["mark"])
    is_right = words.str.to_lowercase().replace_strict(_WORDS, default=None, return_dtype=pl.Boolean)
    if len(unknown := (words.is_not_null() & is_right.is_null()).arg_true()):
        raise AppraiserError(
            f"{label}, line {unknown[0] + 2}: the mark {words[unknown[0]]!r} is neither right nor wrong. "
            "Write right, yes, y, 1 or true; wrong, no, n, 0 or false; or nothing."
        )
    return table.with_columns(is_right=is_right, line=pl.int_range(pl.len()) + 2).drop_nulls("is_right")


def holds_marks(path: Path) -> bool:
    """Whether writing over a file could lose a user's marks."""
    if not (path.is_file() and path.stat().st_size):
        return False
    try:
        table = _read_pairs(path)
    except AppraiserError:  # a slip in editing must not cost the marks
        with path.open("rb") as stream:
            return b"mine_id" in stream.readline(1000)
    is_of_pairs = "mark" in table and not {"mine_id", "mine_key", "mine_title"}.isdisjoint(table.columns)
    return is_of_pairs and cells.text(table["mark"]).count() > 0


def _read_pairs(data: Any) -> pl.DataFrame:
    """In a context of its own, since `--sep` is for the shops' files."""
    return match_columns(Context().run(as_table, data), _COLUMNS)


def locate(marked: pl.DataFrame, mine: Shop, market: Shop) -> pl.DataFrame:
    """`mine`, `market`, `mark` and `line` for the marks whose listings are both still there."""
    own, offers = (_rows(marked, side, shop) for side, shop in zip(_SIDES, (mine, market), strict=True))
    found = own.join(offers, on="line").join(marked.select("line", mark="is_right"), on="line").sort("line", *_SIDES)
    disputed = found.filter(pl.col("mark").n_unique().over(_SIDES) > 1).sort(*_SIDES, "mark")
    if len(disputed):
        lines = disputed.filter(pl.col(side) == pl.col(side).first() for side in _SIDES)["line"]
        raise AppraiserError(f"Lines {lines[0]} and {lines[-1]} of the marks call one pair both wrong and right.")
    lost = len(marked) - found["line"].n_unique()
    log.info(f"Using {len(marked) - lost:,} marks." + f" {lost:,} more name a listing that is not there." * bool(lost))
    return found


def pairs_table(comparison: Comparison, marked: pl.DataFrame | None, located: pl.DataFrame | None) -> pl.DataFrame:
    """Every candidate pair side by side, with its mark. Marks of listings that are gone come last."""
    pairs = comparison.pairs
    sides = [
        _described(shop, pairs[side]).select(pl.all().name.prefix(f"{side}_"))
        for side, shop in zip(_SIDES, (comparison.mine, comparison.market), strict=True)
    ]
    other_pack = pl.when(pl.col("packs") != 1).then(pl.lit("another pack count"))
    table = pairs.hstack([column for side in sides for column in side]).with_columns(
        probability=same_probability().round(4),
        conflict=pl.coalesce("conflict", other_pack),
        mark=pl.col("mark").replace_strict({True: "right", False: "wrong"}, default=None, return_dtype=pl.String),
    )
    if marked is None or located is None:
        return table.select(_COLUMNS)
    # The user's own columns, such as a note, stay with their marks.
    notes = [name for name in marked.columns if name not in (*_COLUMNS, *table.columns, "is_right", "line")]
    shown = located.join(pairs, on=_SIDES, how="semi")
    noted = shown.join(marked.select("line", *notes), on="line").unique(_SIDES).select(*_SIDES, *notes)
    table = table.join(noted, on=_SIDES, how="left", maintain_order="left").select(*_COLUMNS, *notes)
    gone = marked.join(shown, on="line", how="anti", maintain_order="left")
    gone = gone.select(name for name in table.columns if name in gone).drop("probability", strict=False)
    prices = [cells.numbers(gone[name]) for name in ("mine_price", "market_price") if name in gone]
    return concat([table, gone.with_columns(prices)]) if len(gone) else table


def _described(shop: Shop, rows: pl.Series) -> pl.DataFrame:
    distinct = rows.unique().sort()
    listings = shop.listings[distinct]
    described = listings.select("id", "price", "source", title=full_title(), key=_keys(listings))
    return described[distinct.search_sorted(rows)]


def _keys(listings: pl.DataFrame) -> pl.Series:
    """A digest of what names each listing. It starts with a letter, so that a spreadsheet leaves it alone."""
    code = pl.when(pl.col("title").is_null()).then(pl.coalesce("barcode", "part_number"))
    named = pl.concat_str(pl.col("title", "brand", "options").fill_null(""), code.fill_null(""), separator="|")
    texts = listings.select(named.str.to_lowercase().str.replace_all(r"\s+", " ")).to_series()
    return pl.Series([f"k{blake2b(text.encode(), digest_size=6).hexdigest()}" for text in texts], dtype=pl.String)


def _rows(marked: pl.DataFrame, side: str, shop: Shop) -> pl.DataFrame:
    """For each `line`, the rows of a shop that it names on one side."""
    fields = [field for field in ("key", "id", "source", "title") if f"{side}_{field}" in marked]
    wanted = pl.DataFrame([marked["line"], *(cells.text(marked[f"{side}_{field}"]).alias(field) for field in fields)])
    wanted = wanted.with_columns(_as_typed(pl.col(field)) for field in fields)
    listings = shop.listings.with_columns(pl.int_range(pl.len()).alias(side)).filter("is_listing")
    listings = listings.select(
        side, "has_id", _as_typed(pl.col("id", "source")), title=_as_typed(full_title()), key=_keys(listings)
    )
    found = []
    for way in (way for way in _WAYS if set(way) <= set(fields)):
        # A file and a row name another listing next week, and so may an id that stands for several.
        usable = listings.filter(pl.col("has_id") | ("key" not in fields)) if "id" in way else listings
        if "key" not in way:
            usable = usable.filter(pl.col("key").n_unique().over(way) == 1)
        if "source" not in way and "source" in fields:
            usable = usable.filter(~pl.col("source").is_in(wanted["source"].implode()))
        hits = wanted.join(usable, on=way, suffix="_now")
        if "key" not in way and "id" in way and "title" in fields:
            hits = hits.filter(are_alike("title", "title_now"))
        found.append(hits.select("line", side))
        wanted = wanted.join(hits, on="line", how="anti")
    return pl.concat(found)


def _as_typed(text: pl.Expr) -> pl.Expr:
    """Without what a spreadsheet adds or takes: an apostrophe, leading zeros."""
    return text.str.to_lowercase().str.strip_chars_start("'0")
