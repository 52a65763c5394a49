"""Which of a shop's exports hold its prices of today."""

from collections.abc import Sequence

import polars as pl

from appraiser.tables import timestamps


def current_exports(names: Sequence[str]) -> list[str]:
    """The newest, if the names have dates. Files without are the parts of one export.

    >>> current_exports(["March 2024.csv", "April 2024.csv"]), current_exports(["a.csv", "b.csv"])
    (['April 2024.csv'], ['a.csv', 'b.csv'])
    """
    files = pl.Series(names, dtype=pl.String)
    texts = timestamps.in_names(files)
    if len(files) < 2 or texts.has_nulls() or not (spellings := timestamps.formats(texts, is_named_as_date=False)):
        return list(names)
    days = timestamps.parse(texts, spellings[0])
    return files.filter(days == days.max()).to_list()
