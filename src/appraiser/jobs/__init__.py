"""What a user asks for. The command line, the Python API and the server all call these."""

from os import PathLike
from pathlib import Path
from typing import Any

from appraiser.tables import paths


def files_behind(*data: Any) -> list[Path]:
    """The files among arguments that may also be frames or records."""
    sources = [each for given in data for each in (given if isinstance(given, list | tuple) else [given])]
    return [path for source in sources if isinstance(source, str | PathLike) for path in paths(source)]
