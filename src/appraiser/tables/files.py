"""One file's bytes, out of gzip or zip."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import limits
from appraiser.tables.sources import tables_among

ZIP_MAGIC, _GZIP_MAGIC = b"PK\x03\x04", b"\x1f\x8b"
CHUNK_BYTES = 4 * limits.MB


@dataclass(frozen=True)
class File:
    """A file on disk, or one member of a zip archive."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def suffix(self) -> str:
        return PurePosixPath((self.member or self.path.name).lower().removesuffix(".gz")).suffix

    @property
    def is_packed(self) -> bool:
        return self.member is not None or _magic(self.path).startswith(_GZIP_MAGIC)

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        """The content, decompressed."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(self.member))
                packed, total = stream, 0
                if stream.peek(2).startswith(_GZIP_MAGIC):
                    stream = stack.enter_context(gzip.open(stream))
                while chunk := stream.read(size):
                    total += len(chunk)
                    limits.check_expansion(packed.tell(), total, str(self))
                    yield chunk
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise AppraiserError(f"{self} is damaged or cut short: {error}.") from error

    def start(self) -> bytes:
        return next(self.chunks(512), b"")

    def whole(self) -> bytes:
        return join_whole(self.chunks(), self)


def _magic(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(4)


def join_whole(chunks: Iterator[bytes], file: File) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        limits.check_whole(len(content), str(file))
    return bytes(content)


def open_archive(source: Any, name: str) -> zipfile.ZipFile:
    """A zip archive or a workbook, once its sizes have been checked."""
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile as error:
        raise AppraiserError(f"{name} is damaged or cut short: {error}.") from error
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise AppraiserError(f"{name} is protected by a password. Unpack it first.")
    limits.check_expansion(sum(each.compress_size for each in members), sum(each.file_size for each in members), name)
    return archive


def files_in(path: Path) -> list[File]:
    """The file itself, or the tables in it if it is an archive."""
    if _magic(path) != ZIP_MAGIC:
        return [File(path)]
    with open_archive(path, str(path)) as archive:
        names = {
            PurePosixPath(member.filename): member.filename for member in archive.infolist() if not member.is_dir()
        }
    if {"[Content_Types].xml", "mimetype"} & set(names.values()):  # a workbook is a zip file too
        return [File(path)]
    if members := tables_among(names):
        return [File(path, names[member]) for member in members]
    raise AppraiserError(f"The archive {path} holds no CSV, TSV, JSON, Parquet or Excel file.")
