"""Output folders: checked before the work, and filled with all of their files or with none."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from appraiser.runtime.disk import needing_room
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic, clear_leftovers, refuse_overwrite
from appraiser.tables import paths

LEADERBOARD = "leaderboard.json"
_STAGE = ".unfinished-"


def files_behind(*data: Any) -> list[Path]:
    """The files among arguments that may also be frames or records."""
    sources = [each for given in data for each in (given if isinstance(given, list | tuple) else [given])]
    return [path for source in sources if isinstance(source, str | PathLike) for path in paths(source)]


def make_folder(folder: str | Path, outputs: Iterable[str], inputs: Sequence[Path]) -> Path:
    """Create the output folder, and find out before the work, not after it, if the outputs cannot go there."""
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise AppraiserError(f"{folder} is a file. The output is a folder, so choose another name.")
    for name in outputs:
        refuse_overwrite(folder / name, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


@contextmanager
def replacing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield a scratch folder. Once the block has written all `names` there, they replace those in `folder` in order."""
    folder.mkdir(parents=True, exist_ok=True)
    with needing_room(folder), tempfile.TemporaryDirectory(prefix=_STAGE, dir=folder) as stage, ExitStack() as stack:
        yield Path(stage)
        for name in reversed(names):
            Path(stage, name).replace(stack.enter_context(atomic(folder / name)))
    for name in names:
        clear_leftovers(folder / name)
    for left_by_a_kill in folder.glob(f"{_STAGE}*"):
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
