"""Writing files so that nothing is ever lost."""

import glob
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.locks import locked, locked_folder

#: What `fit` and `test` write their scores to.
LEADERBOARD = "leaderboard.json"
_STAGE = ".unfinished-"
# polars and XlsxWriter wrap the system's error in their own, and keep only its words.
_NO_ROOM = re.compile("No space left on device|File too large|Disk quota exceeded|Disc quota exceeded|not enough space")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path`, or the file that it links to, only if the block finishes."""
    target = _destination(path)
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    with locked(target.with_name(f".{target.name}.lock"), path):
        for left_by_a_kill in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.partial"):
            left_by_a_kill.unlink(missing_ok=True)
        try:
            if target.exists():
                scratch.touch(0o600, exist_ok=False)  # the file that it replaces may be private
            yield scratch
            with scratch.open("r+b" if os.name == "nt" else "rb") as written:  # Windows syncs only what it may write
                os.fsync(written.fileno())
            if target.exists():
                _copy_permissions(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def _destination(path: Path) -> Path:
    """The file that a write to `path` replaces or creates."""
    target = Path(os.path.realpath(path))
    if target.is_symlink() or (path.exists() and not path.is_file()):  # only a loop of links resolves to a link
        raise AppraiserError(f"{path} is not a regular file. Choose another name for the output.")
    if path.is_symlink() and not target.parent.is_dir():
        raise AppraiserError(f"{path} links into {target.parent}, which does not exist. Mend or delete the link.")
    return target


def _copy_permissions(old: Path, new: Path) -> None:
    """The mode and the access lists and, as far as this user may give a file away, the group and the owner."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)
    shutil.copystat(old, new)
    os.utime(new)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def refuse_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Stop before a job writes over a file that it reads, whatever links lead there."""
    target = _destination(output)
    for path in inputs:
        if target.samefile(path) if target.exists() and path.exists() else target == Path(os.path.realpath(path)):
            raise AppraiserError(f"{output} is an input of this job. Choose another name for the output.")


def check_folder(folder: Path, outputs: Iterable[str], inputs: Sequence[Path]) -> None:
    """Find out before the work, not after it, if the outputs cannot go there."""
    if folder.exists() and not folder.is_dir():
        raise AppraiserError(f"{folder} is a file. The output is a folder, so choose another name.")
    names: dict[Path, str] = {}
    for name in outputs:
        refuse_overwrite(folder / name, inputs)
        if (other := names.setdefault(_destination(folder / name), name)) != name:
            raise AppraiserError(f"{other} and {name} in {folder} are links to one file. Delete a link.")


def make_folder(folder: str | Path, outputs: Iterable[str], inputs: Sequence[Path]) -> Path:
    """Check the output folder, create it, and see that it can be written to."""
    folder = Path(folder).expanduser()
    check_folder(folder, outputs, inputs)
    Path(os.path.realpath(folder)).mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


@contextmanager
def replacing(folder: Path, names: Sequence[str], *, last_marks_complete: bool = False) -> Iterator[Path]:
    """Yield a scratch folder. Once the block has written all `names` there, they replace those in `folder` in order.

    With `last_marks_complete`, the last file is absent while the others are replaced.
    """
    check_folder(folder, names, ())
    folder = Path(os.path.realpath(folder)) if folder.is_symlink() else folder
    with needing_room(folder), locked_folder(folder):
        for left_by_a_kill in folder.glob(f"{_STAGE}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_STAGE, dir=folder) as stage, ExitStack() as stack:
            yield Path(stage)
            scratches = {name: stack.enter_context(atomic(folder / name)) for name in reversed(names)}
            for name, scratch in scratches.items():
                shutil.move(Path(stage, name), scratch)  # a link may lead to another disk
            if last_marks_complete and (marker := _destination(folder / names[-1])).exists():
                _copy_permissions(marker, scratches[names[-1]])
                marker.unlink()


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
