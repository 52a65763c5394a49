"""Writing files so that nothing is ever lost."""

import glob
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from appraiser.runtime.errors import AppraiserError

#: What `fit` and `test` write their scores to.
LEADERBOARD = "leaderboard.json"
_STAGE = ".unfinished-"
# polars and XlsxWriter wrap the system's error in their own, and keep only its words.
_NO_ROOM = re.compile("No space left on device|File too large|Disk quota exceeded|Disc quota exceeded|not enough space")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    if path.exists() and not path.is_file():
        raise AppraiserError(f"{path} is not a regular file. Choose another name for the output.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def clear_leftovers(path: Path) -> None:
    """Delete the scratch files of writers of `path` that were killed."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
        scratch.unlink(missing_ok=True)


def refuse_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Stop before a job writes over a file that it reads, whatever links lead there."""
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise AppraiserError(f"{output} is an input of this job. Choose another name for the output.")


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


@contextmanager
def needing_room(output: Path) -> Iterator[None]:
    """Name `output` if the block runs out of room, whichever library was writing."""
    try:
        yield
    except Exception as error:
        if reason := _NO_ROOM.search(str(error)):
            raise AppraiserError(
                f"Could not write {output}: {reason[0]}. What was there before is unchanged. Make room and run again."
            ) from error
        raise
