from pathlib import Path
from typing import Annotated

import typer

from appraiser.cli.options import Jobs, option
from appraiser.runtime.errors import import_extra


def serve(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that fit wrote.")],
    port: Annotated[int, option("0 picks a free one.", min=0, max=65535)] = 8000,
    host: Annotated[str, option("Any address other than loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, option("Answer only requests that bear this secret.", envvar="APPRAISER_TOKEN")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Serve a model as a web page and an HTTP API."""
    import_extra("appraiser.server.run", "serve").run(folder, host, port, token)
