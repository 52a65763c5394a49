"""What a page is about and where its rows are, for a reader who was only handed the page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from appraiser.curate import Plan
from appraiser.market.headings import headed_as
from appraiser.tables import cells
from appraiser.tables.formatting import clip
from appraiser.tables.places import short_names
from appraiser.tables.reading import FILE_COLUMN
from appraiser.tables.sources import files_behind
from appraiser.views.text import sentence, shown

_MOST_FILES = 5


@dataclass(frozen=True)
class Origin:
    """It holds names, and never a path of the machine that made it."""

    files: Sequence[str] = ()
    target: str | None = None
    test_files: Sequence[str] = ()
    market_files: Sequence[str] = ()
    encoder: str | None = None
    made: date = field(default_factory=date.today)

    @property
    def facts(self) -> dict[str, str]:
        facts = {
            "Data": listed(self.files),
            "Tested on": listed(self.test_files),
            "Market": listed(self.market_files),
            "Target": shown(self.target or "", 60),
            "Encoder": shown(self.encoder or ""),
            "Made": f"{self.made} by appraiser {version('appraiser')}",
        }
        return {name: fact for name, fact in facts.items() if fact}

    def to_json(self) -> dict[str, Any]:
        files = {"files": self.files, "test_files": self.test_files, "market_files": self.market_files}
        return files | {"encoder": self.encoder, "made": str(self.made), "version": version("appraiser")}


def file_names(data: Any) -> list[str]:
    """Empty for a frame."""
    return list(dict.fromkeys(short_names([str(path.absolute()) for path in files_behind(data)])))


def without_folder(name: str) -> str:
    """The name of a pretrained model, which may be given as its folder."""
    return Path(name).name if Path(name).is_absolute() or Path(name).expanduser().exists() else name


def listed(files: Sequence[str]) -> str:
    others = len(files) - _MOST_FILES
    return ", ".join(shown(name, 80) for name in files[:_MOST_FILES]) + f" and {others:,} more" * (others > 0)


def row_ids(table: pl.DataFrame, plan: Plan) -> pl.Series:
    """Each row's cell in the column that identifies rows best, after that column's name. Null where there is none."""
    unused = [name for name, role in plan.roles.items() if role == "id" and name in table and name != FILE_COLUMN]
    named = [name for name in headed_as("id", table.columns) if name not in (plan.target, plan.title)]
    columns = {name: cells.text(table[name]) for name in [*named, *unused]}
    # A shop's other bookkeeping, such as "Published", has the same role and few values.
    telling = [name for name in columns if name in (*named, plan.group) or 2 * columns[name].n_unique() > len(table)]
    if not telling:
        return pl.Series(dtype=pl.String).clear(len(table))
    best = max(telling, key=lambda name: columns[name].drop_nulls().n_unique())
    return f"{clip(best, 24)} " + columns[best]


def whereabouts(place: str, identifier: str | None) -> str:
    """
    >>> whereabouts("row 12", "sku A-7"), whereabouts("row 12", None)
    ('row 12 · sku A-7', 'row 12')
    """
    return sentence(place) + (f" · {sentence(identifier, 90)}" if identifier else "")


def whereabouts_of(places: pl.DataFrame, rows: np.ndarray, table: pl.DataFrame, plan: Plan) -> list[str]:
    """For a `table` of the `rows` at these positions among `places`, which are as `locate` gives them."""
    return list(map(whereabouts, places["place"].gather(rows), row_ids(table, plan)))
