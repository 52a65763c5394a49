from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Jobs, Seed, option, output_option
from appraiser.runtime.progress import printable


def finetune(
    dataset: Annotated[Path, typer.Argument(metavar="DIR", help="A folder written by `appraiser curate`.")],
    base: Annotated[str, option("A causal language model: a Hub name or a folder.", "NAME")],
    output: Annotated[Path, output_option("Where the tuned adapter goes.")],
    epochs: Annotated[float, option("Passes over the training rows. 0.5 is half of them.")] = 1.0,
    batch_size: Annotated[int, option("Rows a step. Lower it if memory runs out.")] = 16,
    learning_rate: Annotated[float, option("The peak learning rate.")] = 2e-4,
    rank: Annotated[int, option("The size of the LoRA adapter.")] = 16,
    checks: Annotated[int, option("How many times to measure the validation loss.")] = 10,
    validation_rows: Annotated[int, option("Measure it on at most this many rows.")] = 500,
    bfloat16: Annotated[bool | None, option("Compute in bfloat16. Default: on a GPU that has it.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Fine-tune a language model on a curated dataset. Repeat the command to resume an interrupted run."""
    from appraiser.jobs.finetune import finetune
    from appraiser.llm import Tuning

    tuning = Tuning(base, epochs, batch_size, learning_rate, rank, checks, validation_rows, bfloat16, seed)
    losses = finetune(dataset, tuning, output).validation_loss
    print(f"Validation loss: {losses[0]:.3f} untuned, {min(losses):.3f} tuned.")
    print(printable(f"Score it with: appraiser test {dataset / 'test.parquet'} --model {output}"))
