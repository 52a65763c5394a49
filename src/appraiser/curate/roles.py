"""What kind of thing each column holds."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.curate.specs import ColumnSpec
from appraiser.curate.tasks import Task
from appraiser.tables import booleans, cells, dates
from appraiser.tables.columns import folded
from appraiser.tables.details import MEASURES
from appraiser.tables.reading import FILE_COLUMN
from appraiser.tables.text import is_map

_PRODUCT_KEYS = names.vocabulary("parentasin parentid parentsku productid itemid listingid asin")
_URL = r"^(?:\w+: )?(?:(?:https?:)?//|www\.)\S+(?:$|\n|, )|^\S+\.(?i:jpe?g|png|webp|gif)$"


def role_of(column: ColumnProfile, *, is_first: bool = False, is_kept: bool = False) -> ColumnSpec:
    """A column's role. One that the user keeps gets a role that the model reads."""
    if not is_kept and (unused := _unused(column, is_first)):
        return unused
    spec = _input(column)
    may_be_boolean = spec.role == "category" or (spec.role == "number" and spec.largest <= 1 and spec.is_whole)
    return replace(spec, truths=booleans.spellings(column.text)) if may_be_boolean else spec


def _input(column: ColumnProfile) -> ColumnSpec:
    if is_map(column.raw):
        found = column.text.to_frame("map").select(**{name: read(pl.col("map")) for name, read in MEASURES.items()})
        measures = tuple(name for name in MEASURES if found[name].count() > 0.01 * len(found))
        reason = "a detail map" + (f", giving {', '.join(measures)}" if measures else "")
        return ColumnSpec("text", reason, is_map=True, measures=measures)
    if column.is_money:
        return _number(column, "amounts of money")
    may_be_dates = column.values is None or names.words(column.name) & names.DATE
    if may_be_dates and column.length < 40 and (formats := column.date_formats):
        if len(formats) > 1:
            dates.warn_of_swap(column.name, formats)
        return ColumnSpec(
            "date", "" if column.values is None else "a spreadsheet's day numbers", date_format=formats[0]
        )
    if column.values is not None:
        if names.words(column.name) & names.CODE or (not column.is_numeric and column.match_rate("^0[0-9]+$") > 0.02):
            return ColumnSpec("category", f"{column.distinct:,} codes")
        return _number(column, f"in {column.unit}" if column.unit else "")
    if _is_free_text(column):
        return ColumnSpec("text", f"{column.length:,.0f} characters on average")
    return ColumnSpec("category", f"{column.distinct:,} value{'s' * (column.distinct != 1)}")


def roles_of(features: pl.DataFrame) -> dict[str, str]:
    """For String and Float64 columns that are all to be used as they are, as an estimator's are."""
    sample = features.gather_every(len(features) // 6000 + 1)
    roles = dict.fromkeys(features.columns, "number")
    for column in sample.select(pl.col(pl.String)):
        roles[column.name] = "text" if _is_free_text(ColumnProfile(column)) else "category"
    return roles


def _is_free_text(column: ColumnProfile) -> bool:
    is_varied = column.distinct > 0.5 * len(column.present) and column.length > 12
    return column.is_prose or "description" in names.words(column.name) or is_varied


def _number(column: ColumnProfile, reason: str) -> ColumnSpec:
    sizes = np.abs(np.array([] if column.numbers is None else column.numbers))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    smallest, largest = (float(sizes.min()), float(sizes.max())) if len(sizes) else (0.0, 0.0)
    return ColumnSpec(
        "number", reason, column.decimal_mark, column.unit, smallest, largest, is_whole=not (sizes % 1).any()
    )


def _unused(column: ColumnProfile, is_first: bool) -> ColumnSpec | None:
    if column.present.is_empty():
        return ColumnSpec("empty", "no values")
    if column.distinct == 1 and len(column.present) == len(column.raw) > 1:
        return ColumnSpec("empty", "the same value in every row")
    if not column.is_numeric and (column.match_rate(_URL) > 0.7 or _is_mostly_links(column)):
        return ColumnSpec("url", "links")
    return ColumnSpec("id", why) if (why := _identifies(column, is_first)) else None


def _is_mostly_links(column: ColumnProfile) -> bool:
    """As a list of image or video records is."""
    if column.match_rate("https?://") < 0.9:
        return False
    probe = column.present.head(100)
    return 4 * probe.str.replace_all(r"https?://\S+", "").str.len_bytes().sum() < 3 * probe.str.len_bytes().sum()


def _identifies(column: ColumnProfile, is_first: bool) -> str | None:
    count, words = len(column.present), names.words(column.name)
    if column.name == FILE_COLUMN:
        return "the file that the row came from"
    if words == {"image", "position"} or (names.is_identifier(column.name) and column.distinct > count / 2):
        return "named as an identifier"
    if "handle" in words and names.is_identifier(column.name) and column.match_rate(r"^\w+(?:-\w+)+$") > 0.5:
        return "the product's name in links"
    if column.distinct < max(0.9 * count, 10) or words & (names.MEASURE | set(names.TITLE[:3])):
        return None
    if column.values is None:
        if column.length > 70 or column.date_formats:
            return None
        lengths = column.present.str.len_bytes()
        is_code = column.match_rate(r"^[\w-]*[0-9][\w-]*$") > 0.9 and lengths.n_unique() <= 2 and column.length >= 6
        return "a different code in each row" if is_code else None
    values = column.values.drop_nulls().to_numpy()
    if (values != np.round(values)).any():
        return None
    if values.min() >= 1e10:
        return "a different long number in each row"
    counts_up = is_first and (np.diff(values) > 0).all() and values[0] <= 1 + 10 * np.diff(values).mean()
    return "a row number" if counts_up else None


def product_key(table: pl.DataFrame) -> str | None:
    """A column such as `parent_asin` or `product_id` whose values repeat: one product, listed several times."""
    keys = [column.drop_nulls() for column in table if folded(column.name) in _PRODUCT_KEYS]
    return next((key.name for key in keys if 20 < cells.text(key).n_unique() < 0.9 * len(key)), None)


def choose_title(
    columns: list[ColumnProfile], specs: dict[str, ColumnSpec], task: Task, shop_title: str | None
) -> str | None:
    """The column that says what a listing is. For labels it is the longest text, such as the review."""
    worded = [
        column for column in columns if specs[column.name].role in ("text", "category") and not is_map(column.raw)
    ]
    texts = [column for column in worded if specs[column.name].role == "text"]
    if task.has_classes and texts:
        return max(texts, key=lambda column: column.length).name
    if any(column.name == shop_title for column in worded):
        return shop_title
    own = [column.name for column in worded if not names.words(column.name) & (names.OTHER_PARTY | names.IDENTIFIER)]
    return (
        names.best_named(own, names.TITLE)
        or next((column.name for column in texts), None)
        or names.best_named(own, ("text", "description", "review"))
    )


def likely_title(table: pl.DataFrame) -> str | None:
    """The column that most looks as if it says what a listing is, if any holds words and not codes or links."""
    worded = [
        column
        for column in map(ColumnProfile, table.head(200).select(pl.col(pl.String, pl.Categorical, pl.Enum)))
        if column.match_rate(r"\p{L}{2}") > 0.5 > column.match_rate(rf"^[!-~]*[0-9][!-~]*$|{_URL}")
        and not (names.is_identifier(column.name) or names.words(column.name) & names.CURRENCY or column.is_money)
    ]
    longest = max(worded, key=lambda column: column.length).name if worded else None
    return names.best_named([column.name for column in worded], names.TITLE) or longest
