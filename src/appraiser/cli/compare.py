import sys
from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Jobs, Scheduler, Seed, option, output_option
from appraiser.runtime.progress import log


def compare(
    mine: Annotated[str, typer.Argument(metavar="MINE", help="My listings: a file, a folder or a glob.")],
    files: Annotated[list[str], typer.Argument(metavar="MARKET...", help="Competitors' files, folders or globs.")],
    *,
    more_of_mine: Annotated[
        list[str] | None, typer.Option("--mine", metavar="FILE", help="Another file of my listings. Repeat for more.")
    ] = None,
    output: Annotated[Path | None, output_option("Write every row of mine with its match here.", "OUT")] = None,
    report: Annotated[Path | None, option("Write the HTML report here. Default: beside OUT.", "FILE")] = None,
    pairs: Annotated[Path | None, option("Write every candidate pair here, to check and mark.", "FILE")] = None,
    marks: Annotated[Path | None, option("A file of pairs, some of them marked right or wrong.", "FILE")] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="MINE_COL=MARKET_COL", help="These columns hold the same thing. Repeat for more."
        ),
    ] = None,
    rates: Annotated[list[str] | None, option("What a currency is worth in mine. Repeat for more.", "EUR=1.08")] = None,
    target: Annotated[str | None, option("My price column. Default: what the buyer pays.", "COL")] = None,
    drop: Annotated[list[str] | None, option("Never use this column, in any file.", "COL")] = None,
    where: Annotated[str | None, option('Use only matching rows, such as "stock > 0".', "CONDITION")] = None,
    decimal: Annotated[
        str | None, option("The decimal mark of prices such as 1.299. Default: detected.", ".|,")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find my products in competitors' files, and compare the prices."""
    from appraiser.curate import Choices
    from appraiser.jobs.compare import Request, compare_files, write_rows
    from appraiser.model import options
    from appraiser.views.standing import summary

    if output and not report:
        report = output.parent / f"{output.stem}.report.html"
    request = Request(
        [mine, *(more_of_mine or ())],
        files,
        Choices(target=target, drop=drop or (), where=where, decimal=decimal),
        options.pairs(rename or (), "--map"),
        options.rates(rates or ()),
        marks,
        output=output,
        pairs=pairs,
        report=report,
        seed=seed,
        scheduler=scheduler,
    )
    comparison = compare_files(request)
    if output or sys.stdout.isatty():
        print(summary(comparison))
        log.info(f"Wrote every row with its match to {output}." if output else "Use -o to write every row's match.")
    else:
        write_rows(request, comparison)
        log.info(summary(comparison))
    if report:
        log.info(f"Wrote the report to {report}.")
    if pairs:
        log.info(f"Wrote the candidate pairs to {pairs}. Mark any right or wrong, and hand the file back with --marks.")
