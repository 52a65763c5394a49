"""The `appraiser` command. Modules here only parse arguments, and import their jobs late so that help is instant."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from appraiser.errors import AppraiserError
from appraiser.progress import printable, show_on_terminal

app = typer.Typer(
    help="Learn what things cost from their listings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(show_on_terminal)
for name in ("demo", "inspect", "fit", "predict", "audit", "test", "curate", "finetune", "serve"):
    if find_spec(f"appraiser.cli.{name}"):
        app.command(name)(getattr(import_module(f"appraiser.cli.{name}"), name))


def main() -> None:
    try:
        app(prog_name="appraiser")
    except (AppraiserError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
