"""What a job changes in a file that it gives back: columns after the last, and new figures in some cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables.columns import names_out_of_the_way
from appraiser.tables.files import File


@dataclass(frozen=True)
class Edit:
    """The changes to consecutive listings, row for row with what was read."""

    #: New columns. There may be none.
    added: pl.DataFrame = field(default_factory=pl.DataFrame)
    #: Numbers for existing columns, under the names that reading gave those. A null leaves its cell as it is.
    replaced: pl.DataFrame = field(default_factory=pl.DataFrame)
    #: The decimal mark that those columns were read with. Without it, a column of figures like 1.250 is judged alone.
    mark: str | None = None

    def __len__(self) -> int:
        return max(self.added.height, self.replaced.height)

    def __getitem__(self, rows: slice) -> "Edit":
        added, replaced = (table[rows] if table.width else table for table in (self.added, self.replaced))
        return Edit(added, replaced, self.mark)


class Edits:
    """A file's edits, which come in batches of one size and are taken in another. All have the same columns."""

    def __init__(self, file: File, batches: Iterable[Edit]) -> None:
        self._file, self._batches = file, iter(batches)
        self._pending = next(self._batches, Edit())
        self._noted: set[str] = set()
        self.added_names = self._pending.added.columns

    def take(self, count: int) -> Edit:
        """The edits for the next `count` listings."""
        while len(self._pending) < count:
            if (batch := next(self._batches, None)) is None:
                raise self._changed()
            added, replaced = self._pending.added.vstack(batch.added), self._pending.replaced.vstack(batch.replaced)
            self._pending = Edit(added, replaced, batch.mark)
        taken, self._pending = self._pending[:count], self._pending[count:]
        return taken

    def renamed(self, names: Sequence[str]) -> dict[str, str]:
        """New names for those of the file's columns that are named like an added one."""
        renamed = names_out_of_the_way(names, self.added_names)
        for old, new in renamed.items():
            if old not in self._noted:
                log.warning(f"{self._file} has a column {old!r} already. It is written as {new!r}.")
        self._noted.update(renamed)
        return renamed

    def check_all_taken(self) -> None:
        if len(self._pending) or any(map(len, self._batches)):
            raise self._changed()

    def _changed(self) -> AppraiserError:
        return AppraiserError(f"{self._file} no longer has the rows that were read from it. Run again.")


#: Writes a copy of a file, with the edits and no other change, to a scratch path.
Rewriter = Callable[[File, Edits, Path], None]
