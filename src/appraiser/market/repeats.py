"""One shop's offer on several dates, as in weekly exports. Only its newest price is on the market."""

from collections.abc import Sequence

import polars as pl

from appraiser.curate.date_choice import file_times, price_times
from appraiser.curate.date_names import Event
from appraiser.market.codes import is_running
from appraiser.market.distinct import IDENTITY
from appraiser.market.files import ShopFile
from appraiser.tables import timestamps


def are_outdated(files: Sequence[ShopFile]) -> list[pl.Series]:
    """For each file, row for row: whether the same shop has the same offer on a later date."""
    places = pl.Series([file.path or file.label for file in files])
    exported, seen = file_times(places), [_seen(file) for file in files]
    if not any(times.count() for times in (exported, *seen)):
        return [pl.repeat(False, len(file.table), eager=True) for file in files]
    rows = pl.concat(
        _offers(file, timestamps.without_dates(place) if day else place).with_columns(
            file=at, exported=pl.lit(day, pl.Float64), seen=times
        )
        for at, (file, place, day, times) in enumerate(zip(files, places, exported, seen, strict=True))
    )
    is_current = pl.col("is_listing")
    for time in pl.col("exported"), pl.col("seen"):
        is_older = time < time.filter(is_current).max().over("shop", "offer")
        rows = rows.with_columns(is_current=is_current & ~is_older.fill_null(False))
        is_current = pl.col("is_current")
    return [each["is_listing"] & ~each["is_current"] for each in rows.partition_by("file")]


def _has_lasting_ids(file: ShopFile) -> bool:
    """Ids that count up may only number the rows of one export."""
    return "id" in file.roles and not is_running(file.text("id"))


def _seen(file: ShopFile) -> pl.Series:
    """Without ids, one title that was listed or sold twice is two offers, so those dates do not count."""
    events = set(Event) - {Event.OF_PRODUCT} if _has_lasting_ids(file) else {Event.DATED, Event.OBSERVED}
    return price_times(file.filled, file.spare(()), events)


def _offers(file: ShopFile, shop: str) -> pl.DataFrame:
    """Each row's `shop`, which is the seller if one is named, and its `offer` within that."""
    described = pl.concat_str(pl.col(IDENTITY).fill_null("").str.to_lowercase(), separator="\n")
    is_identified = pl.col("has_id") & _has_lasting_ids(file)
    return file.listings().select(
        "is_listing",
        shop=file.text("source").fill_null(shop),
        offer=pl.when(is_identified)
        .then(pl.concat_str("id", "options", separator="\n", ignore_nulls=True))
        .otherwise(described),
    )
