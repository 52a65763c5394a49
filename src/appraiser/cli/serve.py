from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Jobs, option
from appraiser.runtime.errors import AppraiserError, import_extra


def serve(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="The folder that fit wrote. Without it: the workbench.")
    ] = None,
    workspace: Annotated[
        Path | None, option("Where the workbench keeps its work. Default: appraiser-work.", "FOLDER")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the workbench's link.")] = False,
    port: Annotated[int | None, option("0 picks a free one. Default: 8000.", min=0, max=65535)] = None,
    host: Annotated[str, option("Any address other than loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, option("Answer only requests that bear this secret.", envvar="APPRAISER_TOKEN")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Do the whole job in a browser, or serve one model as a web page and an HTTP API."""
    if folder and workspace:
        raise AppraiserError("Give either DIR, to serve that model, or --workspace, for the workbench.")
    server = import_extra("appraiser.server.run", "serve")
    if folder:
        server.run(folder, host, port, token)
    else:
        server.run_workbench((workspace or Path("appraiser-work")).expanduser(), host, port, token, not no_browser)
