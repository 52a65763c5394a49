from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from appraiser.cli.options import Files, Jobs, Scheduler, Seed, TableOptions, option, output_option
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log


@dataclass
class RecipeOptions:
    """Changes to a `Recipe`, under the names of its fields. None leaves the preset's value."""

    min_price: Annotated[float | None, option("Leave out cheaper items.", "PRICE")] = None
    max_price: Annotated[float | None, option("Leave out dearer items.", "PRICE")] = None
    min_chars: Annotated[int | None, option("Leave out texts of fewer characters.", "N", min=1)] = None
    max_chars: Annotated[int | None, option("Leave out texts of more characters.", "N", min=1)] = None
    min_tokens: Annotated[int | None, option("Leave out texts of fewer tokens.", "N", min=0)] = None
    max_tokens: Annotated[int | None, option("Cut texts to N tokens. Default: 512.", "N", min=1, max=10**7)] = None
    tokenizer: Annotated[str | None, option("A Hub model or a folder. Default: count words.", "NAME")] = None
    balance: Annotated[int | None, option("Keep at most this many items a price bucket or label.", "N", min=1)] = None
    bucket_width: Annotated[float | None, option("The width of a price bucket. Default: 1.", "PRICE")] = None
    balance_below: Annotated[float | None, option("Keep every item from this price up.", "PRICE")] = None
    dominant_weight: Annotated[
        float | None, option("The commonest category's weight in a full bucket. Default: 0.2.", "WEIGHT")
    ] = None
    currency: Annotated[str | None, option("The currency for prompts. Default: the file's, else $.", "SIGN")] = None
    split: Annotated[
        Literal["group", "random", "time"] | None,
        option("How rows are held out. Default: time for dated prices, else group."),
    ] = None
    validation_share: Annotated[float, option("The share for validation.", "SHARE", min=0, max=1)] = 0.1
    test_share: Annotated[float, option("The share for the test.", "SHARE", min=0, max=1)] = 0.1


def curate(
    files: Files,
    *,
    output: Annotated[Path, output_option("The folder to write.")],
    preset: Annotated[Literal["course"] | None, option("Start from the pricer course's recipe.")] = None,
    recipe_options: RecipeOptions,
    push: Annotated[str | None, option("Upload to this Hugging Face dataset, privately.", "REPO")] = None,
    public: Annotated[bool, typer.Option("--public", help="Let anyone see what --push uploads.")] = False,
    table_options: TableOptions,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Make a clean dataset: train, validation and test files, fine-tuning prompts and a card."""
    from appraiser.datasets import hub
    from appraiser.datasets.recipe import Recipe
    from appraiser.jobs.curate import FILES, curate
    from appraiser.views.inspection import print_curated

    recipe = Recipe.preset(preset, **vars(recipe_options), seed=seed)
    if public and not push:
        raise AppraiserError("--public needs --push REPO.")
    if push:
        hub.check_access(push)
    print_curated(curate(files, output, table_options.choices(), recipe, scheduler))
    log.info(f"Wrote {output}. Its card is {output / 'card.html'}.")
    if push:
        log.info(f"Uploaded to {hub.push(output, FILES, push, public=public)}")
