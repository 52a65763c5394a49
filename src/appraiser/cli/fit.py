from pathlib import Path
from typing import Annotated, Literal

from appraiser.cli.encoder_option import EncoderName, encoder_choice
from appraiser.cli.llm_options import LlmOptions
from appraiser.cli.market_options import MarketOptions
from appraiser.cli.options import Files, Jobs, Json, Scheduler, Seed, TableOptions, option, output_option
from appraiser.runtime.progress import log


def fit(
    files: Files,
    *,
    output: Annotated[Path, output_option("Where the model, leaderboard and report go.")] = Path("appraiser-model"),
    market_options: MarketOptions,
    table_options: TableOptions,
    encoder: EncoderName = None,
    test: Annotated[list[str] | None, option("Score on this file instead of holding out a fifth.", "FILE")] = None,
    split: Annotated[
        Literal["group", "random", "time"] | None,
        option(
            "Hold out whole groups of duplicates, any rows, or the newest. Default: time for dated prices, else group."
        ),
    ] = None,
    size: Annotated[
        int | None, option("Score at most this many. Default: all, or 250 with --llm.", "ROWS", min=1)
    ] = None,
    ladder: Annotated[
        Literal["quick", "full", "none"], option("Which baselines to score. Full adds a learning curve.")
    ] = "quick",
    time_limit: Annotated[float | None, option("Stop any baseline that takes longer than this.", "SECONDS")] = None,
    llm_options: LlmOptions,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a model, score it beside the baselines, and write a report."""
    settings = llm_options.settings()

    from appraiser.jobs.fit import fit
    from appraiser.views.leaderboard import findings_as_json, print_findings

    result = fit(
        files,
        **market_options.arguments(),
        **vars(table_options),
        encoder=encoder_choice(encoder),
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
        print(findings_as_json(result.findings))
    else:
        print_findings(result.findings)
    log.info(f"Wrote model.safetensors, leaderboard.json and report.html to {output}.")
