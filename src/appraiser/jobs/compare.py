"""Finding my products in competitors' files, and what they charge for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.curate import Choices
from appraiser.market.alignment import read_shops
from appraiser.market.comparison import Comparison, compare_shops
from appraiser.market.marks import holds_marks, locate, pairs_table, read_marks
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.executor import executor
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.outputs import make_folder, needing_room, write_text
from appraiser.tables import as_table, write
from appraiser.tables.edits import Edit
from appraiser.tables.places import locate as locate_rows
from appraiser.tables.rewriting import check_target, write_back
from appraiser.tables.separators import separated_by
from appraiser.tables.sources import files_behind
from appraiser.views.origin import Origin, file_names


@dataclass(frozen=True)
class Request:
    """What to compare, how to read it, and what to write."""

    mine: Any
    market: Any
    choices: Choices = field(default_factory=Choices)
    rename: Mapping[str, str] = field(default_factory=dict)
    rates: Mapping[str, float | str] = field(default_factory=dict)
    marks: Any = None
    output: Path | None = None
    pairs: Path | None = None
    report: Path | None = None
    seed: int = 0
    scheduler: str | None = None
    #: Whether a model of the market prices the similar listings.
    estimates: bool = True

    @property
    def inputs(self) -> list[Path]:
        return files_behind(self.mine, self.market, self.marks)


def compare(
    mine: Any,
    market: Any,
    *,
    target: str | None = None,
    drop: Sequence[str] = (),
    where: str | None = None,
    decimal: str | None = None,
    rename: Mapping[str, str] | None = None,
    rates: Mapping[str, float] | None = None,
    marks: Any = None,
    pairs: str | Path | None = None,
    report: str | Path | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    sep: str | None = None,
    output: str | Path | None = None,
) -> pl.DataFrame:
    """Every row of `mine` with its `match` in `market`, the market's price and range, and the `gap` to that price.

    Each side is files, a frame or dicts, and `market` may be a list of frames. `rename` pairs my columns with the
    market's, and `rates={"EUR": 1.08}` converts prices to my currency. `output`, `pairs` and `report` are written
    as by `appraiser compare`, and `marks` is a file or frame of such pairs, marked right or wrong.
    """
    require_polars_threads()
    request = Request(
        mine,
        market,
        Choices(target=target, drop=drop, where=where, decimal=decimal),
        rename or {},
        rates or {},
        marks,
        output=None if output is None else Path(output),
        pairs=None if pairs is None else Path(pairs),
        report=None if report is None else Path(report),
        seed=seed,
        scheduler=scheduler,
    )
    with separated_by(sep):
        return compare_files(request).table


def compare_files(request: Request) -> Comparison:
    _check_outputs(request)
    table = as_table(request.mine)
    return compare_table(request, table, locate_rows(request.mine, len(table))["place"])


def compare_table(request: Request, table: pl.DataFrame, places: pl.Series) -> Comparison:
    """For my rows, and their places, as they were read from `request.mine`."""
    marked = None if request.marks is None else read_marks(request.marks)
    own_files = files_behind(request.mine)
    label = own_files[0].name if len(own_files) == 1 else "mine"
    theirs = _competitors(request)
    mine, market = read_shops(table, theirs, request.choices, request.rename, request.rates, label, places)
    located = None if marked is None else locate(marked, mine, market)
    marks = None if located is None else located.drop("line").unique(maintain_order=True)
    with executor(request.scheduler) as pool:
        comparison = compare_shops(mine, market, marks, pool, request.seed, request.estimates)
    comparison = replace(comparison, places=places)
    if request.output:
        write_rows(request, comparison)
    if request.pairs:
        refuse_lost_marks(request.pairs)
        write(pairs_table(comparison, marked, located), request.pairs)
    if request.report:
        from appraiser.views.comparison import render_comparison  # plotly is slow to import

        origin = Origin(
            file_names(request.mine), _price_column(comparison), market_files=file_names(_competitors(request))
        )
        with needing_room(request.report):
            write_text(request.report, render_comparison(comparison, origin))
    return comparison


def write_rows(request: Request, comparison: Comparison) -> None:
    """Give my file back with the added columns, on standard output if the request names no other."""
    write_back(files_behind(request.mine), comparison.mine.table, Edit(comparison.added), request.output)


def _competitors(request: Request) -> Any:
    """The market without my own file and the marks, which a folder or a glob may take in too."""
    files, own = files_behind(request.market), {path.resolve() for path in files_behind(request.mine, request.marks)}
    others = [path for path in files if path.resolve() not in own]
    if len(others) in (0, len(files)):
        return request.market
    given = request.market if isinstance(request.market, list | tuple) else [request.market]
    return [*others, *(each for each in given if not files_behind(each))]


def _price_column(comparison: Comparison) -> str | None:
    return next((name for roles in comparison.mine.roles.values() for name in roles.get("price", ())), None)


def _check_outputs(request: Request) -> None:
    outputs = [path for path in (request.output, request.pairs) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise AppraiserError(f"{request.output} is named for both the rows and the pairs. Choose two names.")
    for path in outputs:
        refuse_lost_marks(path)
        check_target(path, request.inputs)
    if report := request.report:
        if report.suffix.lower() not in (".html", ".htm"):
            raise AppraiserError(f"The report is a web page. End its name in .html, as in {report.stem}.html.")
        make_folder(report.parent, [report.name], [*request.inputs, *outputs])


def refuse_lost_marks(path: Path) -> None:
    if holds_marks(path):
        raise AppraiserError(
            f"{path} holds your marks, and is never written over. Hand it back with --marks, "
            "and choose another name for the output: new pairs repeat the marks."
        )
