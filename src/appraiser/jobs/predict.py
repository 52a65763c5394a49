"""Pricing files of any size, a shard at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from appraiser.model import FILE_NAME, Model, load
from appraiser.model.listings import Listings
from appraiser.runtime.checkpoints import Checkpoints, checkpoints
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.executor import executor
from appraiser.runtime.outputs import LEADERBOARD, refuse_overwrite
from appraiser.runtime.progress import collected, log, progress
from appraiser.tables import Shard, Source, append_columns, concat, paths, shards, write
from appraiser.tables.columns import shared_names
from appraiser.tables.edits import Edit
from appraiser.tables.rewriting import Original
from appraiser.tables.separators import chosen_separator
from appraiser.tables.sources import files_behind
from appraiser.tables.writing import Parts, check_output, print_csv

_ROWS_SHOWN, _ROWS_EXPLAINED = 40, 5
#: So many of a file's rows show what its columns hold.
_PROBE_ROWS = 200

Piece = Shard | pl.DataFrame | list[str]
Shared = tuple[Model, "Request", Collection[str]]


@dataclass(frozen=True)
class Request:
    """What to price, with which model, and how."""

    model: Path
    sources: Sequence[Source] = ()
    texts: Sequence[str] = ()
    level: float = 0.8
    round_to: float | None = None
    explain: bool = False
    quantiles: Sequence[float] = ()
    expected: bool = False
    values: Mapping[str, str] = field(default_factory=dict)
    rename: Mapping[str, str] = field(default_factory=dict)
    as_of: str | None = None

    def __post_init__(self) -> None:
        if bool(self.sources) == bool(self.texts):
            raise AppraiserError('Give either files to price or --text "a listing\'s title".')
        if self.texts and self.rename:
            raise AppraiserError("--map renames the columns of files. Beside --text, use --set COL=VALUE.")

    def read(self, model: Model, piece: Piece) -> Listings:
        listings = piece.read() if isinstance(piece, Shard) else piece
        return model.read(listings, values=self.values, rename=self.rename, as_of=self.as_of, source=None)

    def appraise(self, model: Model, listings: Listings, explain: bool) -> pl.DataFrame:
        return model.appraise(
            listings, self.level, self.round_to, explain, quantiles=self.quantiles, expected=self.expected
        )


def predict_to_file(request: Request, output: Path, scheduler: str | None = None) -> int:
    """Write every row with its estimate, and return how many there were. A rerun skips the shards that finished."""
    check_output(output)
    model = load(request.model)
    inputs = [request.model / FILE_NAME if request.model.is_dir() else request.model]
    inputs += paths(*request.sources) if request.sources else []
    refuse_overwrite(output, [*inputs, request.model / LEADERBOARD])
    with checkpoints(output, inputs, (request, chosen_separator.get())) as kept:
        return _predict(request, model, output, kept, scheduler)


def predict_to_pipe(request: Request, scheduler: str | None = None) -> None:
    """Print every row with its estimate as CSV."""
    with TemporaryDirectory(prefix="appraiser-") as folder:
        _predict(request, load(request.model), None, Checkpoints(Path(folder)), scheduler)


def _predict(request: Request, model: Model, output: Path | None, kept: Checkpoints, scheduler: str | None) -> int:
    original = Original.among(files_behind(list(request.sources)), output)
    with executor(scheduler) as pool:
        files = collected(kept.map(pool, _additions if original else _price, *_work(request, model)), "Pricing")
    with progress(f"Writing {output}") if output else nullcontext():
        if original:
            # A column that only some shards gained is one that the others have.
            names = shared_names(map(pl.read_ipc_schema, files))
            original.write(Edit(part[names]) for part in Parts(files))
        elif output:
            write(Parts(files), output)
        else:
            print_csv(Parts(files))
    return sum(pl.scan_ipc(file, glob=False).select(pl.len()).collect().item() for file in files)


def predict_to_terminal(request: Request) -> None:
    """Show the first rows with their estimates. The rest are not priced, since nobody would see them."""
    from appraiser.views.rows import print_explanation, print_rows, print_understood

    model = load(request.model)
    limit = _ROWS_EXPLAINED if request.explain else _ROWS_SHOWN
    rows = list(request.texts[: limit + 1]) or _first_rows(request, model, limit + 1)
    listings = request.read(model, rows[:limit])
    appraisal = request.appraise(model, listings, explain=False)
    priced = append_columns(listings.aligned, appraisal)
    asked = [name for name in appraisal.columns[len(model.plan.task.outputs) :] if name != "as_of"]
    model.note_undated(listings)
    if request.explain:
        for row, explanation in enumerate(model.explain(listings)):
            print_rows(priced[row], model.plan, asked=asked)
            print_understood([listings.understood.get(row, {})], model.plan)
            print_explanation(explanation, model.plan)
    else:
        print_rows(priced, model.plan, limit=limit, asked=asked)
        print_understood([listings.understood.get(row, {}) for row in range(len(priced))], model.plan)
    if len(rows) > limit:
        log.info(f"These are the first {limit} rows. Use -o to write them all to a file.")


def _first_rows(request: Request, model: Model, count: int) -> pl.DataFrame:
    table = pl.DataFrame()
    for piece in _shards(request, model):
        table = concat([table, (piece.read() if isinstance(piece, Shard) else piece).head(count)])
        if table.height >= count:
            break
    return table


def _work(request: Request, model: Model) -> tuple[Iterator[Piece], Shared]:
    """The pieces, and what they share. All get the same columns out of their titles: those that the first gives."""
    pieces: Iterator[Piece] = iter([list(request.texts)]) if request.texts else _shards(request, model)
    first = next(pieces)
    probe = request.read(model, first.head(_PROBE_ROWS) if isinstance(first, pl.DataFrame) else first)
    model.note_undated(probe)
    if probe.understood and isinstance(first, pl.DataFrame) and len(first) > _PROBE_ROWS:
        probe = request.read(model, first)
    return chain([first], pieces), (model, request, probe.understood_columns)


def _shards(request: Request, model: Model) -> Iterator[Shard | pl.DataFrame]:
    """Each file's first shard is read here, to name its missing columns before the work starts."""
    file = None
    for shard in shards(*request.sources, name_file=model.plan.is_dated_by_files):
        if shard.file == file:
            yield shard
            continue
        file, table = shard.file, shard.read()
        probe = request.read(model, table.head(_PROBE_ROWS))
        model.plan.note_missing(probe.aligned, str(file), probe.understood_columns)
        yield table


def _price(shared: Shared, piece: Piece) -> pl.DataFrame:
    model, request, filled = shared
    listings = request.read(model, piece)
    return append_columns(listings.filled(filled), request.appraise(model, listings, request.explain))


def _additions(shared: Shared, piece: Piece) -> pl.DataFrame:
    model, request, filled = shared
    listings = request.read(model, piece)
    return listings.additions(filled, request.appraise(model, listings, request.explain))
