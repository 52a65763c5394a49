"""Making the writers of one output take turns."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log

WAIT_SECONDS = 60.0


@contextmanager
def locked(lock_file: Path, output: Path) -> Iterator[None]:
    """Hold the lock while the block runs. The system releases that of a writer that is killed."""
    from filelock import FileLock, Timeout

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info(f"Waiting for another job that is writing {output}.")
        try:
            lock.acquire(WAIT_SECONDS)
        except Timeout:
            raise AppraiserError(
                f"Another job is still writing {output} after {WAIT_SECONDS:g} seconds. "
                "Let it finish, or choose another name for the output."
            ) from None
    try:
        yield
    finally:
        # filelock tries again if the file that it locked has been deleted. Windows refuses, and deletes on release.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def locked_folder(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / ".appraiser.lock", folder)
