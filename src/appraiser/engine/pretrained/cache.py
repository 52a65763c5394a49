"""Vectors kept on disk, so that no text is encoded twice."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np

from appraiser.runtime.errors import import_extra
from appraiser.runtime.progress import log

#: Of vectors. The oldest make room for new ones.
MOST_BYTES = 2**29


class VectorCache:
    """One SQLite file, which threads and processes share. It holds hashes of the texts, and never the texts."""

    def __init__(self, checksum: str) -> None:
        self._file = Path(import_extra("platformdirs", "encoder").user_cache_dir("appraiser")) / "vectors" / "1.sqlite"
        self._checksum = checksum

    def get(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        found = {}
        with suppress(OSError, sqlite3.Error), self._transaction() as database:
            for text in texts:
                if row := database.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(text)]).fetchone():
                    found[text] = np.frombuffer(row[0], np.float16)
        return found

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        rows = [(self._key(text), vector.tobytes()) for text, vector in vectors.items()]
        with suppress(OSError, sqlite3.Error), self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            most_rows = MOST_BYTES // len(rows[0][1])
            database.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [most_rows])

    def _key(self, text: str) -> bytes:
        return blake2b(f"{self._checksum} {text}".encode(), digest_size=16).digest()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, timeout=30)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # all of it can be made again
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
                database.execute("BEGIN")
                yield database
        except (OSError, sqlite3.Error) as error:
            _say_unusable(self._file, str(error))
            raise


@cache
def _say_unusable(file: Path, cause: str) -> None:
    log.warning(f"Going on without the cache of vectors, {file}: {cause}. It is safe to delete.")
