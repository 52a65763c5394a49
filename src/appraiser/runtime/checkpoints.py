"""Keeping a long job's finished shards, so that a rerun after an interruption skips them."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.runtime.locks import locked
from appraiser.runtime.outputs import atomic, needing_room
from appraiser.runtime.progress import log
from appraiser.runtime.threads import Executor


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def map(
        self, pool: Executor, function: Callable[..., pl.DataFrame], pieces: Iterable[Any], shared: Any = None
    ) -> Iterator[Path]:
        """As `pool.map`, but each table is kept in an Arrow file, and a piece that has its file is not run again."""
        finished = next(index for index in count() if not self._file(index).exists())
        if finished:
            log.info(f"Resuming an interrupted run: skipping {finished:,} finished shard{'s' * (finished > 1)}.")
        yield from map(self._file, range(finished))
        for index, table in enumerate(pool.map(function, islice(pieces, finished, None), shared), finished):
            with atomic(self._file(index)) as scratch:
                table.write_ipc(scratch, compression="lz4")
            yield self._file(index)

    def _file(self, index: int) -> Path:
        return self.folder / f"{index:06}.arrow"


def fingerprint(inputs: Iterable[Path], settings: object) -> str:
    """It changes with the files, with the `repr` of the settings, and with the program's version."""
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in inputs]
    return hashlib.sha256(repr((version("appraiser"), files, settings)).encode()).hexdigest()[:16]


def kept_table(
    folder: Path, inputs: Iterable[Path], settings: object, compute: Callable[[], pl.DataFrame]
) -> pl.DataFrame:
    """What `compute` gives. `folder` keeps it, until it is asked for with other inputs or settings."""
    file = folder / f"{fingerprint(inputs, settings)}.arrow"
    if file.exists():
        return pl.read_ipc(file.read_bytes())
    table = compute()
    shutil.rmtree(folder, ignore_errors=True)
    with atomic(file) as scratch:
        table.write_ipc(scratch, compression="lz4")
    return table


@contextmanager
def checkpoints(output: Path, inputs: Iterable[Path], settings: object) -> Iterator[Checkpoints]:
    """A hidden folder beside `output`, removed when the block finishes.

    What an earlier run left there is kept only if the inputs and the `repr` of the settings are the same. A second
    job with this output waits its turn.
    """
    home = output.resolve().with_name(f".{output.resolve().name}.shards")
    folder = home / fingerprint(inputs, settings)
    with needing_room(output), locked(home.with_name(f"{home.name}.lock"), output):
        if home.exists() and not folder.exists():
            shutil.rmtree(home)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield Checkpoints(folder)
        except BaseException:
            if not any(folder.iterdir()):
                shutil.rmtree(home)
            raise
        shutil.rmtree(home)
