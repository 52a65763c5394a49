from pathlib import Path
from typing import Annotated, Literal

import typer

from appraiser.cli.llm_options import BaseUrl, Llm, LlmOptions, Rag, llm_settings
from appraiser.cli.options import Drop, Files, Group, Jobs, Json, Keep, Scheduler, Seed, Target, TaskName, Where
from appraiser.runtime.progress import log


def fit(
    files: Files,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the model, leaderboard and report go.")
    ] = Path("appraiser-model"),
    target: Target = None,
    task: TaskName = None,
    keep: Keep = None,
    drop: Drop = None,
    group: Group = None,
    where: Where = None,
    test: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Score on this file instead of holding out a fifth.")
    ] = None,
    split: Annotated[
        Literal["group", "random", "time"],
        typer.Option(help="Hold out whole groups of duplicates, any rows, or the newest."),
    ] = "group",
    size: Annotated[
        int | None,
        typer.Option(min=1, metavar="ROWS", help="Score at most this many. Default: all, or 250 with --llm."),
    ] = None,
    ladder: Annotated[
        Literal["quick", "full", "none"], typer.Option(help="Which baselines to score. Full adds a learning curve.")
    ] = "quick",
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop any baseline that takes longer than this.")
    ] = None,
    llm: Llm = None,
    base_url: BaseUrl = None,
    rag: Rag = False,
    llm_option: LlmOptions = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a model, score it beside the baselines, and write a report."""
    settings = llm_settings(llm, base_url, rag, llm_option)

    from appraiser.jobs.fit import fit
    from appraiser.views.leaderboard import as_json, print_findings

    result = fit(
        files,
        target=target,
        task=task,
        keep=keep or (),
        drop=drop or (),
        group=group,
        where=where,
        test=test or None,
        split=split,
        size=size,
        ladder=ladder,
        time_limit=time_limit,
        seed=seed,
        scheduler=scheduler,
        llm=settings,
        output=output,
    )
    if json:
        print(as_json(result.leaderboard))
    else:
        print_findings(result.findings)
    log.info(f"Wrote model.safetensors, leaderboard.json and report.html to {output}.")
