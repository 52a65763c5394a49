"""One piece of work: a folder of plain files, and a record of the choices and of what the workbench made there."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest
from itertools import count
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal

import msgspec

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic, write_text
from appraiser.tables.sources import TABLE_SUFFIXES

#: The folders for uploads.
Kind = Literal["listings", "competitors", "new-listings"]
#: By option, as the command line names it, its values.
Options = dict[str, list[str]]

RECORD, MARKS = "work.json", "marks.csv"
#: What the screens show, and the files of jobs that are under way.
PRIVATE = ".workbench"
UPLOAD_SUFFIXES = sorted({*TABLE_SUFFIXES, ".txt", ".db"})
_LONGEST_STEM = 50
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?= *(?:\.|$))")


class Record(msgspec.Struct, forbid_unknown_fields=True):
    #: The format. It tells this file from another program's, and from a newer one, which saving would cut short.
    appraiser_work: Literal[1]
    name: str
    created: str
    #: By step.
    options: dict[str, Options] = {}
    #: The files that the workbench made, and so may replace or delete.
    made: list[str] = []


@dataclass
class Work:
    folder: Path
    record: Record

    @property
    def id(self) -> str:
        return self.folder.name

    def save(self) -> None:
        write_text(self.path(RECORD), msgspec.json.format(msgspec.json.encode(self.record)).decode() + "\n")

    def path(self, name: str) -> Path:
        """A place in the folder that no link leads out of."""
        path = self.folder / name
        if Path(os.path.realpath(path)) != path or not path.is_relative_to(self.folder):
            raise AppraiserError(f"{path} is a link or lies behind one, and the workbench follows none. Move it away.")
        return path

    def files(self, kind: Kind) -> list[str]:
        return [name for name in self.record.made if name.startswith(f"{kind}/") and (self.folder / name).is_file()]

    def digest(self, name: str) -> str:
        """Of a file's content, so that it is the same in a copy of the work."""
        status = (self.folder / name).stat()
        return _digest(self.folder / name, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    def claim(self, names: Iterable[str]) -> None:
        """Record files before they are written. One that is there already, and is not ours, is never written over."""
        new = [name for name in names if name not in self.record.made]
        if taken := [name for name in new if self.path(name).exists()]:
            raise AppraiserError(
                f"{self.folder / taken[0]} was not made by the workbench, which will not replace it. Move it away."
            )
        self.record.made += new
        self.save()

    def place_for(self, kind: Kind, label: str) -> Path:
        """Where a new upload goes."""
        stem, suffix = stem_and_suffix(label)
        names = (f"{kind}/{stem}{f' ({copy})' * (copy > 1)}{suffix}" for copy in count(1))
        name = next(name for name in names if not os.path.lexists(self.folder / name))
        self.path(kind).mkdir(exist_ok=True)
        self.claim([name])
        return self.path(name)

    def store(self, kind: Kind, uploads: Sequence[tuple[str, BinaryIO]]) -> list[str]:
        """All or none, and their names. A file that is there already is not added, or its rows would count twice."""
        before = set(self.record.made)
        try:
            return [self._store(kind, label, content) for label, content in uploads]
        except BaseException:
            self.remove(set(self.record.made) - before)
            raise

    def _store(self, kind: Kind, label: str, content: BinaryIO) -> str:
        path = self.place_for(kind, label)
        with atomic(path) as scratch, scratch.open("wb") as stream:
            shutil.copyfileobj(content, stream)
        name, wanted = f"{kind}/{path.name}", "{}/{}{}".format(kind, *stem_and_suffix(label))
        if name != wanted and wanted in self.files(kind) and self.digest(name) == self.digest(wanted):
            self.remove([name])
            return wanted
        return name

    def remove(self, names: Iterable[str]) -> None:
        """Delete those that the workbench made, and the folders that this empties."""
        self._unlink(names)
        self.save()

    def _unlink(self, names: Iterable[str]) -> None:
        for name in set(names).intersection(self.record.made):
            with suppress(AppraiserError):  # the user has put a link there
                if (path := self.path(name)).is_file():
                    path.unlink()
                _remove_if_empty(path.parent)
            self.record.made.remove(name)

    def delete(self) -> None:
        """The folder stays if it holds anything else. Nothing is written, so it works on a full disk."""
        self._unlink(self.record.made)
        shutil.rmtree(self.folder / PRIVATE, ignore_errors=True)
        self.path(RECORD).unlink(missing_ok=True)
        _remove_if_empty(self.folder)


@lru_cache(maxsize=4096)
def _digest(file: Path, status: tuple[int, ...]) -> str:
    with file.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def stem_and_suffix(label: str) -> tuple[str, str]:
    r"""A sender's name for a file, made harmless. Its extension and any date in it say how the file is read.

    >>> stem_and_suffix("..\\../-my*prices 2024-03-04.CSV.gz")
    ('my_prices 2024-03-04', '.csv.gz')
    """
    name = PurePosixPath(label.replace("\\", "/")).name
    found = re.fullmatch(r"(.*?)((?:\.[a-z]{1,7})?\.gz|\.\w+)", name, re.IGNORECASE | re.DOTALL)
    if not found or f".{found[2].lower().rpartition('.')[2]}" not in UPLOAD_SUFFIXES:
        raise AppraiserError(
            f"“{name[:80]}” is not a kind of file that can be read. Save it as CSV or Excel, and add it again."
        )
    stem = re.sub(r"[^\w .()-]|(?<= )-(?=-)", "_", found[1])  # in a message, " --x" would pass for an option
    if len(stem) > _LONGEST_STEM:  # a date stands at either end
        stem = f"{stem[: _LONGEST_STEM // 2]}_{stem[-_LONGEST_STEM // 2 :]}"
    return _WINDOWS_DEVICE.sub(r"\1_", stem.lstrip(" ._-")) or "file", found[2].lower()
