import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.llm_options import LlmOptions
from appraiser.cli.options import Files, Jobs, Json, Seed, TableOptions, option, output_option
from appraiser.runtime.progress import log

_INTERRUPTED = 130


def test(
    files: Files,
    *,
    model: Annotated[list[Path] | None, option("A folder that fit or finetune wrote.", "DIR")] = None,
    function: Annotated[list[str] | None, option("A function from an Item to a guess.", "MODULE:NAME")] = None,
    guesses: Annotated[list[str] | None, option("A column of guesses for each predictor, row for row.", "FILE")] = None,
    llm_options: LlmOptions,
    size: Annotated[
        int | None, option("Score at most this many. Default: 250 with --function or --llm.", "ROWS", min=1)
    ] = None,
    workers: Annotated[int, option("Call a function on this many items at once.", min=1)] = 1,
    green: Annotated[tuple[float, float], option("An error under either is a hit.", "AMOUNT SHARE")] = (40, 0.2),
    yellow: Annotated[tuple[float, float], option("An error under either is a near miss.", "AMOUNT SHARE")] = (80, 0.4),
    table_options: TableOptions,
    output: Annotated[Path | None, output_option("Write the scores, every guess and charts here.")] = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Score models, functions and guesses on the same rows. Combine and repeat them freely."""
    settings = llm_options.settings()

    from appraiser.jobs.test import score_file
    from appraiser.views.leaderboard import as_json

    # What a user's function prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr if json else sys.stdout):
        results = score_file(
            files,
            table_options.choices(),
            models=model or (),
            functions=function or (),
            guesses=guesses or (),
            llm=settings,
            size=size,
            output=output,
            workers=workers,
            green=green,
            yellow=yellow,
            seed=seed,
            quiet=json,
        )
    if json:
        print(as_json(results.leaderboard))
    if output:
        log.info(f"Wrote leaderboard.json, items.csv and chart.html to {output}.")
    if results.interrupted:
        raise typer.Exit(_INTERRUPTED)
