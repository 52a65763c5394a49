"""Arguments that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from appraiser.runtime.threads import limit_threads

if TYPE_CHECKING:
    from appraiser.curate import Choices


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: a parameter whose type is a dataclass becomes one option for each field.

    A command that reads `files` gets `--sep`, which holds for every file that it opens.
    """
    declared = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: each.annotation for name, each in declared.items() if is_dataclass(each.annotation)}
    options: list[inspect.Parameter] = []
    for name, parameter in declared.items():
        options += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
    if "files" in declared:
        options.append(inspect.Parameter("sep", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Separator))

    def run(**values: Any) -> None:
        from appraiser.tables.separators import separated_by

        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        with separated_by(values.pop("sep", None)):
            command(**values)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    vars(run)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in options])
    return run


def option(help: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, **limits)


def output_option(help: str, metavar: str = "DIR") -> Any:
    return typer.Option("--output", "-o", help=help, metavar=metavar)


def _apply_jobs(jobs: int | None) -> int | None:
    if jobs:
        limit_threads(jobs)
    return jobs


Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, globs or amazon:CATEGORY.")]
Seed = Annotated[int, option("The same seed gives the same result.", min=0, max=2**31 - 1)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[int | None, option("Use at most this many threads. Default: all cores.", min=1, callback=_apply_jobs)]
Separator = Annotated[str | None, option("The separator of CSV files, such as ';' or tab. Default: detected.", "SIGN")]
Scheduler = Annotated[str | None, option("Run on this Dask scheduler's workers.", "ADDRESS")]


@dataclass
class TableOptions:
    """What to predict, and from which columns and rows."""

    target: Annotated[str | None, option("The column to predict. Default: the selling price.", "COL")] = None
    task: Annotated[str | None, option("What the target is. Default: detected.", "price|number|label")] = None
    keep: Annotated[list[str] | None, option("Use this column even if it looks like a leak.", "COL")] = None
    drop: Annotated[list[str] | None, option("Never use this column.", "COL")] = None
    group: Annotated[str | None, option("Rows that share this column's value stay on one side of a split.", "COL")] = (
        None
    )
    where: Annotated[str | None, option("Use only matching rows, such as \"currency = 'EUR'\".", "CONDITION")] = None
    decimal: Annotated[str | None, option("The decimal mark of prices such as 1.299. Default: detected.", ".|,")] = None
    date: Annotated[str | None, option("When each price was seen: sold or listed. Default: detected.", "COL|none")] = (
        None
    )

    def choices(self) -> "Choices":
        from appraiser.curate import Choices

        return Choices(**vars(self))
