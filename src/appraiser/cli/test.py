import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.llm_options import BaseUrl, Llm, LlmOptions, Rag, llm_settings
from appraiser.cli.options import Drop, Files, Group, Jobs, Json, Keep, Seed, Target, TaskName
from appraiser.runtime.progress import log

_INTERRUPTED = 130


def test(
    files: Files,
    model: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder that fit or finetune wrote.")
    ] = None,
    function: Annotated[
        list[str] | None, typer.Option(metavar="MODULE:NAME", help="A function from an Item to a guess.")
    ] = None,
    guesses: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A column of guesses for each predictor, row for row.")
    ] = None,
    llm: Llm = None,
    base_url: BaseUrl = None,
    rag: Rag = False,
    llm_option: LlmOptions = None,
    size: Annotated[
        int | None,
        typer.Option(min=1, metavar="ROWS", help="Score at most this many. Default: 250 with --function or --llm."),
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Call a function on this many items at once.")] = 1,
    green: Annotated[
        tuple[float, float], typer.Option(metavar="AMOUNT SHARE", help="An error under either is a hit.")
    ] = (40, 0.2),
    yellow: Annotated[
        tuple[float, float], typer.Option(metavar="AMOUNT SHARE", help="An error under either is a near miss.")
    ] = (80, 0.4),
    target: Target = None,
    task: TaskName = None,
    keep: Keep = None,
    drop: Drop = None,
    group: Group = None,
    where: Annotated[str | None, typer.Option(metavar="CONDITION", help="Score only the matching rows.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write the scores, every guess and charts here."),
    ] = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Score models, functions and guesses on the same rows. Combine and repeat them freely."""
    settings = llm_settings(llm, base_url, rag, llm_option)

    from appraiser.curate import Choices
    from appraiser.jobs.score_file import score_file
    from appraiser.views.leaderboard import as_json

    # What a user's function prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr if json else sys.stdout):
        results = score_file(
            files,
            Choices(target, task, keep or (), drop or (), group, where),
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
