"""Arguments that several commands share."""

from typing import Annotated

import typer

from appraiser.runtime.threads import limit_threads


def _apply_jobs(jobs: int | None) -> int | None:
    if jobs:
        limit_threads(jobs)
    return jobs


Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, globs or amazon:CATEGORY.")]
Target = Annotated[str | None, typer.Option(metavar="COL", help="The column to predict. Default: the selling price.")]
TaskName = Annotated[
    str | None, typer.Option("--task", metavar="price|number|label", help="What the target is. Default: detected.")
]
Keep = Annotated[list[str] | None, typer.Option(metavar="COL", help="Use this column even if it looks like a leak.")]
Drop = Annotated[list[str] | None, typer.Option(metavar="COL", help="Never use this column.")]
Group = Annotated[
    str | None, typer.Option(metavar="COL", help="Rows that share this column's value stay on one side of a split.")
]
Where = Annotated[
    str | None, typer.Option(metavar="CONDITION", help="Learn only from matching rows, such as \"currency = 'EUR'\".")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, callback=_apply_jobs, help="Use at most this many threads. Default: all cores.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
