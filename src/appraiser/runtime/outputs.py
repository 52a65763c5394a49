"""Writing files so that nothing is ever lost."""

import glob
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from appraiser.runtime.errors import AppraiserError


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


def clear_leftovers(path: Path) -> None:
    """Delete the scratch files of writers of `path` that were killed."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
        scratch.unlink(missing_ok=True)


def refuse_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Stop before a job writes over a file that it reads, whatever links lead there."""
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise AppraiserError(f"{output} is an input of this job. Choose another name for the output.")
