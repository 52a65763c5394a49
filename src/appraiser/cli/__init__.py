"""The `appraiser` command. Modules here only parse arguments, and import their jobs late so that help is instant."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from appraiser.cli import audit, compare, curate, demo, finetune, fit, inspect, predict, reprice, serve, test
from appraiser.cli.encoder_option import CommandWithEncoder
from appraiser.cli.options import with_option_groups
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log, printable, show_on_terminal

app = typer.Typer(
    help="Learn what things cost from their listings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"appraiser {version('appraiser')}")
        raise typer.Exit


@app.callback()
def _show_notes(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    show_on_terminal()
    said: set[str] = set()

    def is_new(note: logging.LogRecord) -> bool:
        """Each shard and each pass over a file finds the same fault again."""
        topic = getattr(note, "topic", note.getMessage())
        is_repeated = topic in said
        said.add(topic)
        return not is_repeated

    log.filters = [is_new]


for command in (
    demo.demo,
    inspect.inspect,
    fit.fit,
    predict.predict,
    audit.audit,
    compare.compare,
    reprice.reprice,
    test.test,
    curate.curate,
    finetune.finetune,
    serve.serve,
):
    app.command(cls=CommandWithEncoder)(with_option_groups(command))


def main() -> None:
    # Imports make many objects and no garbage. Searching those, then and at exit, is a third of a short command.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write files and pipes in a code page that lacks most of what listings hold.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    try:
        app(prog_name="appraiser")
    except (AppraiserError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except UnicodeEncodeError as error:
        print(f"Error: {error.object[:60]!a} is not {error.encoding} text. Set the terminal to UTF-8.", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
