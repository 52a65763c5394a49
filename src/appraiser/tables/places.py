"""Where each row of a table stands in the user's files, so that a row that is listed can be looked up."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from appraiser.tables.decoding import Text
from appraiser.tables.delimited import listing_numbers
from appraiser.tables.files import File, files_in
from appraiser.tables.reading import format_of, shards
from appraiser.tables.sources import files_behind, paths
from appraiser.tables.workbooks import open_sheet


def locate(data: Any, height: int) -> pl.DataFrame:
    """For each of the `height` rows that `as_table` gives for `data`: its `row`, and its `place` in words.

    A place is "row 12" as a spreadsheet shows it, or "record 11" in JSON and XML, after the file's name if
    there are several. A frame, a Parquet file and a database are numbered as if they were saved as a sheet.
    """
    given = files_behind(data)
    files = [file for path in paths(*given) for file in files_in(path)] if given else []
    if len(files) < 2:
        return places_in(files[0] if files else None, height)
    names = short_names(list(map(str, files)))
    return pl.concat(
        places_in(file).with_columns(place=pl.lit(f"{name}, ") + pl.col("place"))
        for file, name in zip(files, names, strict=True)
    )


def places_in(file: File | None, height: int | None = None) -> pl.DataFrame:
    """As `locate`, for one file or a frame. A `height` saves counting the records."""
    noun = "row"
    if file is None:
        rows = np.arange(height or 0) + 2
    elif (kind := format_of(file)) == "workbook":
        sheet = open_sheet(file)
        rows = sheet.rows + sheet.header.end + 1
    elif kind == "delimited":
        rows = listing_numbers(Text(file))
    else:
        if height is None:
            height = sum(shard.read().height for shard in shards(file.path) if shard.file == file)
        noun, first = ("record", 1) if kind in ("records", "feed") else ("row", 2)
        rows = np.arange(height) + first
    return pl.DataFrame({"row": rows}, {"row": pl.Int64}).with_columns(place=pl.format(noun + " {}", "row"))


def file_and_row(places: pl.Series) -> pl.DataFrame:
    """The two parts of each place. The `file` is null unless there are several.

    >>> file_and_row(pl.Series(["row 7", "a, b.json, record 1"])).rows()
    [(None, 7), ('a, b.json', 1)]
    """
    parts = places.str.extract_groups(r"(?s)^(?:(?<file>.*), )?\w+ (?<row>\d+)$").struct.unnest()
    return parts.cast({"row": pl.Int64})


def short_names(locations: Sequence[str]) -> list[str]:
    """Files' names, with only as many of their folders as tell them apart.

    >>> short_names(["/home/ann/a.csv", "b.csv"]), short_names(["/home/ann/2024/a.csv", "/home/ann/2025/a.csv"])
    (['a.csv', 'b.csv'], ['2024/a.csv', '2025/a.csv'])
    """
    parts, depth = [PurePath(location).parts for location in locations], 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [PurePath(*each[-depth:]).as_posix() for each in parts]
