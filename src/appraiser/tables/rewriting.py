"""Giving a file back with its edits: as it was saved, if the output has its format, and else converted."""

import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from appraiser.runtime.outputs import refuse_overwrite
from appraiser.tables import delimited_rewriting, parquet, records_rewriting
from appraiser.tables.columns import append_columns
from appraiser.tables.edits import Edit, Edits, Rewriter
from appraiser.tables.files import File, files_in
from appraiser.tables.reading import format_of
from appraiser.tables.styles import with_values
from appraiser.tables.writing import check_output, print_csv, replacing_file, write, write_verbatim
from appraiser.tables.xlsx import editing

#: By format: the extensions that keep it, and what finds the rewriter, if a file of that format suits the extension.
_REWRITERS: dict[str, tuple[Sequence[str], Callable[[File, str], Rewriter | None]]] = {
    "delimited": ((".csv", ".tsv"), delimited_rewriting.rewriter),
    "records": ((".json", ".jsonl"), records_rewriting.rewriter),
    "parquet": ((".parquet",), lambda *_: parquet.rewrite),
    "workbook": ((".xlsx", ".xlsm"), editing.rewriter),
}


@dataclass(frozen=True)
class Original:
    """The one file that a job read, whose format its output has. An output of None is a pipe, which takes CSV."""

    file: File
    rewrite: Rewriter
    output: Path | None

    @classmethod
    def among(cls, inputs: Sequence[Path], output: Path | None) -> "Original | None":
        files, suffix = (
            [file for path in inputs for file in files_in(path)],
            output.suffix.lower() if output else ".csv",
        )
        if len(files) != 1 or (found := _REWRITERS.get(format_of(files[0]))) is None:
            return None
        suffixes, find_rewriter = found
        rewrite = find_rewriter(files[0], suffix) if suffix in suffixes else None
        return cls(files[0], rewrite, output) if rewrite else None

    def write(self, batches: Iterable[Edit]) -> None:
        if self.output:
            with replacing_file(self.output) as scratch:
                self._write(batches, scratch)
            return
        with TemporaryDirectory(prefix="appraiser-") as folder:
            self._write(batches, copy := Path(folder, "rows.csv"))
            with copy.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)
        sys.stdout.flush()

    def _write(self, batches: Iterable[Edit], path: Path) -> None:
        edits = Edits(self.file, batches)
        self.rewrite(self.file, edits, path)
        edits.check_all_taken()


def check_target(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written or is an input, before any long work."""
    check_output(output)
    refuse_overwrite(output, inputs)


def write_back(inputs: Sequence[Path], table: pl.DataFrame, edit: Edit, output: Path | None) -> None:
    """Write `table`, which `as_table` read from `inputs` (none for a frame), with an edit. None is standard output."""
    if output:
        check_target(output, inputs)
    if original := Original.among(inputs, output):
        original.write([edit])
        return
    table = table.with_columns(with_values(table[values.name], values, edit.mark) for values in edit.replaced)
    table = append_columns(table, edit.added)
    if output:
        (write if edit.added.width else write_verbatim)(table, output)
    else:
        print_csv(table)
