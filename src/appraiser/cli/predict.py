import sys
from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Jobs, Scheduler, option, output_option
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log


def predict(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that fit wrote, or its model file.")],
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Files, folders, globs or amazon:CATEGORY.")
    ] = None,
    text: Annotated[list[str] | None, option("A listing's title, in place of files. Repeat for more.", "TEXT")] = None,
    output: Annotated[
        Path | None, output_option("A .csv, .tsv, .xlsx, .xlsm, .parquet, .json or .jsonl file.", "OUT")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the reasons and the comparable listings.")] = False,
    level: Annotated[float, option("How often the range holds the truth, such as 0.9 or 90.", "SHARE")] = 0.8,
    round_to: Annotated[
        float | None, typer.Option("--round", metavar="ENDING", help="Shop prices with this ending, such as .99.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="COL=VALUE", help="Give every row this value. Repeat for more.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FILE_COL=MODEL_COL", help="Read a file's column as this one. Repeat for more."),
    ] = None,
    quantiles: Annotated[str, option("Add these quantiles, such as 0.1,0.9.", "SHARES")] = "",
    expected: Annotated[bool, typer.Option("--expected", help="Add the mean, which adds up over a stock.")] = False,
    as_of: Annotated[str | None, option("Price for this date, such as 2025-12-31 or today.", "DATE")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate new listings with a fitted model.

    Every row and column comes back, with the estimate and its range added. Without -o, a terminal gets a table and a
    pipe gets CSV.
    """
    from appraiser.jobs.predict import Request, predict_to_file, predict_to_pipe, predict_to_terminal
    from appraiser.model.options import pairs, shares

    share = level / 100 if level > 1 else level
    if not 0 < share < 1:
        raise AppraiserError(f"--level takes a share such as 0.9 or a percentage such as 90, not {level:g}.")
    request = Request(
        model,
        files or (),
        text or (),
        share,
        round_to,
        explain,
        shares(quantiles, "--quantiles"),
        expected,
        pairs(settings or (), "--set"),
        pairs(rename or (), "--map"),
        as_of,
    )
    if output:
        rows = predict_to_file(request, output, scheduler)
        log.info(f"Wrote {rows:,} row{'s' * (rows != 1)} to {output}.")
    elif sys.stdout.isatty():
        predict_to_terminal(request)
    else:
        predict_to_pipe(request, scheduler)
