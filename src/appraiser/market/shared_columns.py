"""The roles that show only when a column's cells are set beside the other shop's."""

from collections.abc import Collection, Sequence
from itertools import product

import polars as pl

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.market import codes
from appraiser.market.files import ShopFile
from appraiser.tables import cells

_MOST_CODE_COLUMNS = 6
_MOST_TITLES = 50_000
_CODE = r"^'?[\w/-]*\d[\w./-]*$|^\p{Lu}+ \d\S*$"
#: Amounts, counts and years are equal by chance.
_FIGURE = r"^\d+\.\d+$|^\d{1,5}$"
#: The share of listings with one code whose titles agree, if shops share the codes, and if each makes up its own.
_SHARED, _OWN = 0.7, 0.15
#: Titles name series if this share of the described products has a namesake.
_SERIES_SHARE, _SHORT_DESCRIPTION = 0.3, 100


def settle_codes(mine: ShopFile, market: ShopFile, unused: Collection[str], mapped: Collection[str]) -> None:
    """Take codes that both files give to like titles as part numbers, and give up those that only collide."""
    for role in ("barcode", "part_number"):
        for file in (mine, market):
            is_own = role in file.roles and codes.are_in_store(file.text(role, file.sample))
            if is_own and file.roles[role][0] not in mapped:
                del file.roles[role]
        if role in mine.roles and role in market.roles and market.roles[role][0] not in mapped:
            agreement = codes.agreement(*(_keyed(file, file.roles[role][0]) for file in (mine, market)))
            if agreement is not None and agreement < _OWN and codes.is_running(market.text(role).head(_MOST_TITLES)):
                del market.roles[role]
    if "part_number" in mine.roles and "part_number" in market.roles:
        return
    own, others = (_code_columns(file, unused, mapped) for file in (mine, market))
    agreements = {pair: codes.agreement(own[pair[0]], others[pair[1]]) or 0 for pair in product(own, others)}
    best = max(agreements, key=agreements.__getitem__, default=None)
    if best and agreements[best] >= _SHARED:
        for file, name, other in ((mine, best[0], market), (market, best[1], mine)):
            other_name = best[file is mine]
            file.roles.setdefault("barcode" if other.roles.get("barcode") == (other_name,) else "part_number", (name,))
        return
    for file, columns, other in ((mine, own, market), (market, others, mine)):
        titles = other.text("title", other.filled.head(_MOST_TITLES))
        for name, keyed in columns.items():
            if "part_number" not in file.roles and codes.are_in_titles(keyed["key"], titles):
                file.roles["part_number"] = (name,)


def settle_labels(one: ShopFile, other: ShopFile, unused: Collection[str]) -> None:
    """Give `one` the brand, category or options that `other` has, if a spare column holds the same values."""
    for role in ("brand", "category", "options"):
        if role in one.roles or role not in other.roles:
            continue
        known = pl.concat([cells.text(other.sample[name]).str.to_lowercase() for name in other.roles[role]])
        known = known.filter(known.str.contains(r"\p{L}")).unique().implode()
        spare = [cells.text(one.sample[name]).drop_nulls().str.to_lowercase() for name in one.spare(unused)]
        if alike := [column.name for column in spare if column.is_in(known).sum() > len(column) / 2]:
            one.roles[role] = tuple(alike if role == "options" else alike[:1])


def settle_series_names(files: Sequence[ShopFile]) -> None:
    """If my titles only name a series, as BILLY does, each file's short description says which product a row is."""
    own = files[0]
    rows = pl.DataFrame(own.text(role, own.sample) for role in ("title", "description")).drop_nulls().unique()
    if "options" in own.roles or rows["title"].is_duplicated().sum() <= _SERIES_SHARE * len(rows):
        return
    for file in files:
        lengths = file.text("description", file.sample).str.len_chars()
        if "options" not in file.roles and (lengths < _SHORT_DESCRIPTION).sum() > 0.9 * lengths.count():
            file.roles["options"] = file.roles.pop("description")


def _code_columns(file: ShopFile, unused: Collection[str], mapped: Collection[str]) -> dict[str, pl.DataFrame]:
    """The columns that may hold a maker's codes, as `_keyed` gives them. Running numbers are a shop's own."""
    coded = [name for role in ("part_number", "barcode", "id") for name in file.roles.get(role, ())]
    found: dict[str, pl.DataFrame] = {}
    for name in dict.fromkeys([*coded, *file.spare(unused)]):
        column = ColumnProfile(file.sample[name])
        if len(found) == _MOST_CODE_COLUMNS or names.price_rank(name) or names.is_measure(name) or column.is_prose:
            continue
        written = cells.text(file.sample[name]).drop_nulls()
        if (written.str.contains(_CODE) & ~written.str.contains(_FIGURE)).sum() <= 0.7 * len(written):
            continue
        if column.distinct < len(column.present) / 5 or column.date_formats:
            continue
        is_trusted = name in mapped or (name,) in (file.roles.get("part_number"), file.roles.get("barcode"))
        if is_trusted or not codes.is_running(file.filled[name].head(_MOST_TITLES)):
            found[name] = _keyed(file, name)
    return found


def _keyed(file: ShopFile, name: str) -> pl.DataFrame:
    titles = file.filled[file.roles["title"][0]].cast(pl.String, strict=False) if "title" in file.roles else None
    return codes.keys(file.filled[name]).to_frame().with_columns(title=pl.lit(titles, pl.String))
