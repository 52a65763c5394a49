import sys
from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Drop, Files, Group, Jobs, Keep, Scheduler, Seed, Target, TaskName, Where
from appraiser.runtime.progress import log


def audit(
    files: Files,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write every row with its verdict here.")
    ] = None,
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
    """Find the prices that look wrong, and estimate those that are missing."""
    from appraiser.curate import Choices
    from appraiser.jobs.audit import audit_files
    from appraiser.tables.writing import print_csv
    from appraiser.views.rows import print_audit

    choices = Choices(target, task, keep or (), drop or (), group, where)
    result = audit_files(files, choices, output, seed, scheduler)
    if output or sys.stdout.isatty():
        print_audit(result.table, result.plan, result.flagged)
    else:
        print_csv(result.table)
    if output:
        log.info(f"Wrote every row with its verdict to {output}.")
