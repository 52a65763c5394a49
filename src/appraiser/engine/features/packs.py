"""One spelling for packs, so that what is learned from "24 x 330ml cans" holds for "330ml can x 24"."""

import re
from collections import Counter

import polars as pl

from appraiser.tables.packs import split_pack

#: The word that follows a pack's count, which is then read as any amount of a unit is.
PACK_UNIT = "multipack"
#: Counts in longer cells are as likely to be about something else.
_LONGEST_CELL = 300
_SAMPLE_ROWS = 2000
_LEAST_SHARE = 0.02
_PLURAL = re.compile(r"s\b(?<=[a-z]{2}[^\Ws]s)")
_PLURAL_IN_ES = re.compile(r"es\b(?:(?<=xes)|(?<=[cs]hes)|(?<=sses))")


def has_packs(column: pl.Series) -> bool:
    sample = column.gather_every(len(column) // _SAMPLE_ROWS + 1).drop_nulls().to_list()
    if sum(map(len, sample)) > _LONGEST_CELL / 2 * len(sample):
        return False
    packs = sum(
        times for cell, times in Counter(sample).items() if len(cell) <= _LONGEST_CELL and split_pack(cell)[0] > 1
    )
    return packs >= max(2, _LEAST_SHARE * len(sample))


def respelled(cell: str) -> str:
    """With its count last and without plurals, which would otherwise be learned in place of the count.

    >>> respelled("24 x 330ml Cans"), respelled("330ml can (pack of 24)"), respelled("1 x 330ml can")
    ('330ml can 24 multipack', '330ml can 24 multipack', '330ml can')
    """
    count, item = split_pack(cell) if len(cell) <= _LONGEST_CELL else (1, cell)
    item = item.lower()
    item = _PLURAL.sub("", _PLURAL_IN_ES.sub("", item))
    return f"{item} {count} {PACK_UNIT}" if count > 1 else item or cell
