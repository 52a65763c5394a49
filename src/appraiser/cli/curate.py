from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from appraiser.cli.options import Drop, Files, Group, Jobs, Keep, Scheduler, Seed, Target, TaskName, Where
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log


def _option(help: str, metavar: str = "N", **limits: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, **limits)


def curate(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    preset: Annotated[Literal["course"] | None, typer.Option(help="Start from the pricer course's recipe.")] = None,
    min_price: Annotated[float | None, _option("Leave out cheaper items.", "PRICE")] = None,
    max_price: Annotated[float | None, _option("Leave out dearer items.", "PRICE")] = None,
    min_chars: Annotated[int | None, _option("Leave out texts of fewer characters.", min=1)] = None,
    max_chars: Annotated[int | None, _option("Leave out texts of more characters.", min=1)] = None,
    min_tokens: Annotated[int | None, _option("Leave out texts of fewer tokens.", min=0)] = None,
    max_tokens: Annotated[int | None, _option("Cut texts to this many tokens. Default: 512.", min=1, max=10**7)] = None,
    tokenizer: Annotated[str | None, _option("A Hub model or a folder. Default: count words.", "NAME")] = None,
    balance: Annotated[int | None, _option("Keep at most this many items a price bucket or label.", min=1)] = None,
    bucket_width: Annotated[float | None, _option("The width of a price bucket. Default: 1.", "PRICE")] = None,
    balance_below: Annotated[float | None, _option("Keep every item from this price up.", "PRICE")] = None,
    dominant_weight: Annotated[
        float | None, _option("The commonest category's weight in a full bucket. Default: 0.2.", "WEIGHT")
    ] = None,
    currency: Annotated[str | None, _option("The currency for prompts. Default: the file's, else $.", "SIGN")] = None,
    split: Annotated[Literal["group", "random", "time"], typer.Option(help="How rows are held out.")] = "group",
    validation_share: Annotated[float, _option("The share for validation.", "SHARE", min=0, max=1)] = 0.1,
    test_share: Annotated[float, _option("The share for the test.", "SHARE", min=0, max=1)] = 0.1,
    push: Annotated[str | None, _option("Upload to this Hugging Face dataset, privately.", "REPO")] = None,
    public: Annotated[bool, typer.Option("--public", help="Let anyone see what --push uploads.")] = False,
    target: Target = None,
    task: TaskName = None,
    keep: Keep = None,
    drop: Drop = None,
    group: Group = None,
    where: Where = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Make a clean dataset: train, validation and test files, fine-tuning prompts and a card."""
    from appraiser.curate import Choices
    from appraiser.datasets import hub
    from appraiser.datasets.recipe import Recipe
    from appraiser.jobs.curate import FILES, curate
    from appraiser.views.inspection import print_curated

    recipe = Recipe.preset(
        preset,
        min_price=min_price,
        max_price=max_price,
        min_chars=min_chars,
        max_chars=max_chars,
        min_tokens=min_tokens,
        max_tokens=max_tokens,
        tokenizer=tokenizer,
        balance=balance,
        bucket_width=bucket_width,
        balance_below=balance_below,
        dominant_weight=dominant_weight,
        currency=currency,
        split=split,
        validation_share=validation_share,
        test_share=test_share,
        seed=seed,
    )
    if public and not push:
        raise AppraiserError("--public needs --push REPO.")
    if push:
        hub.check_access(push)
    print_curated(curate(files, output, Choices(target, task, keep or (), drop or (), group, where), recipe, scheduler))
    log.info(f"Wrote {output}. Its card is {output / 'card.html'}.")
    if push:
        log.info(f"Uploaded to {hub.push(output, FILES, push, public=public)}")
