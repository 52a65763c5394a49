"""Pricing files of any size, a shard at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from appraiser.model import FILE_NAME, Model, load
from appraiser.runtime.checkpoints import checkpoints
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.executor import executor
from appraiser.runtime.outputs import LEADERBOARD, refuse_overwrite
from appraiser.runtime.progress import collected, log, progress
from appraiser.tables import Shard, Source, concat, layouts, paths, shards, write
from appraiser.tables.writing import Parts, check_output, print_csv

_ROWS_SHOWN, _ROWS_EXPLAINED = 40, 5

Piece = Shard | pl.DataFrame


@dataclass(frozen=True)
class Request:
    """What to price, with which model, and how."""

    model: Path
    sources: Sequence[Source] = ()
    texts: Sequence[str] = ()
    level: float = 0.8
    round_to: float | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        if bool(self.sources) == bool(self.texts):
            raise AppraiserError('Give either files to price or --text "a listing\'s title".')


def predict_to_file(request: Request, output: Path, scheduler: str | None = None) -> int:
    """Write every row with its estimate, and return how many there were. A rerun skips the shards that finished."""
    check_output(output)
    model = load(request.model)
    inputs = [request.model / FILE_NAME if request.model.is_dir() else request.model]
    inputs += paths(*request.sources) if request.sources else []
    refuse_overwrite(output, [*inputs, request.model / LEADERBOARD])
    with executor(scheduler) as pool, checkpoints(output, inputs, request) as kept:
        files = collected(kept.map(pool, _price, _pieces(request, model), shared=(model, request)), "Pricing")
        with progress(f"Writing {output}"):
            write(Parts(files), output)
        return sum(pl.scan_ipc(file, glob=False).select(pl.len()).collect().item() for file in files)


def predict_to_pipe(request: Request, scheduler: str | None = None) -> None:
    """Print every row with its estimate as CSV."""
    model = load(request.model)
    with executor(scheduler) as pool:
        print_csv(pool.map(_price, _pieces(request, model), shared=(model, request)))


def predict_to_terminal(request: Request) -> None:
    """Show the first rows with their estimates. The rest are not priced, since nobody would see them."""
    from appraiser.views.rows import print_explanation, print_rows

    model = load(request.model)
    limit = _ROWS_EXPLAINED if request.explain else _ROWS_SHOWN
    table = pl.DataFrame()
    for piece in _pieces(request, model):
        table = concat([table, _read(piece).head(limit + 1)])
        if table.height > limit:
            break
    shown = layouts.inherit(table.head(limit))
    priced = model.predict(shown, level=request.level, round_to=request.round_to)
    if request.explain:
        for row, explanation in zip(priced.iter_slices(1), model.explain(shown), strict=True):
            print_rows(row, model.plan)
            print_explanation(explanation, model.plan)
    else:
        print_rows(priced, model.plan, limit=limit)
    if table.height > limit:
        log.info(f"These are the first {limit} rows. Use -o to write them all to a file.")


def _pieces(request: Request, model: Model) -> Iterator[Piece]:
    """The shards to price. Each file's first is read here, to name its missing columns before the work starts."""
    if request.texts:
        yield model.table(list(request.texts))
        return
    file = None
    for shard in shards(*request.sources):
        if shard.file == file:
            yield shard
            continue
        file, table = shard.file, shard.read()
        model.plan.note_missing(table, str(file))
        yield table


def _read(piece: Piece) -> pl.DataFrame:
    return piece.read() if isinstance(piece, Shard) else piece


def _price(shared: tuple[Model, Request], piece: Piece) -> pl.DataFrame:
    model, request = shared
    return model.predict(_read(piece), level=request.level, round_to=request.round_to, explain=request.explain)
