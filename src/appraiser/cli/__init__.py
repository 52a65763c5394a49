"""The `appraiser` command. Modules here only parse arguments, and import their jobs late so that help is instant."""

import sys

import typer

from appraiser.cli import audit, curate, demo, finetune, fit, inspect, predict, serve, test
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
for command in (
    demo.demo,
    inspect.inspect,
    fit.fit,
    predict.predict,
    audit.audit,
    test.test,
    curate.curate,
    finetune.finetune,
    serve.serve,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="appraiser")
    except (AppraiserError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
