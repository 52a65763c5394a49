"""One file's bytes, out of gzip or zip, and its text in blocks of whole rows."""

import codecs
import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import chardet
import numpy as np

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import limits
from appraiser.tables.sources import tables_among

ZIP_MAGIC, _GZIP_MAGIC = b"PK\x03\x04", b"\x1f\x8b"
_CHUNK_BYTES = 4 * limits.MB
# What spreadsheets and editors save today. Leaving out the rest keeps a short file from passing for one of them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp949", "big5hkscs"),
)
_UNSURE, _TIE = 0.05, 0.85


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

    def chunks(self, size: int = _CHUNK_BYTES) -> Iterator[bytes]:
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


@dataclass(frozen=True)
class Block:
    """Whole rows of a text file. Where the file is plain UTF-8, only their place is kept, for a worker to read."""

    file: File
    first_line: int
    is_last: bool
    content: bytes | tuple[Path, int, int]

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        path, start, size = self.content
        with path.open("rb") as stream:
            stream.seek(start)
            return stream.read(size)

    def line(self, offset: int) -> str:
        """Where the line `offset` lines into this block is, for a message."""
        return f"{self.file}, line {self.first_line + offset}"


def _count_lines(text: bytes | bytearray) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # several times as fast as bytes.count


def _encoding(start: bytes) -> str | None:
    """In a few words, a sign such as £ fits several code pages about equally badly. The commonest wins such a tie."""
    # chardet has no option for this: `no_match_encoding` applies only when nothing fits, and alone it reads £5 as Ł5.
    ranked = chardet.detect_all(start, ignore_threshold=True, max_bytes=_CHUNK_BYTES, include_encodings=_ENCODINGS)
    best = ranked[0]["confidence"]
    tied = [each["encoding"] for each in ranked if best < _UNSURE and each["confidence"] >= _TIE * best]
    return "Windows-1252" if "Windows-1252" in tied else ranked[0]["encoding"]


class Text:
    """A text file as UTF-8, to be read once. `head` is its start, from which a reader learns the layout."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._chunks = file.chunks()
        first = next(self._chunks, b"")
        encoding = _encoding(first)
        self._encoding = "utf-8" if encoding in (None, "ascii") else codecs.lookup(encoding).name
        if not self._encoding.startswith("utf"):
            log.info(f"Reading {file} as {encoding}.")
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._lines_decoded = 0
        self._ends_lines_with_return = b"\n" not in first
        self._start = len(codecs.BOM_UTF8) if self._encoding == "utf-8-sig" else 0
        self._is_verbatim = self._encoding.startswith("utf-8") and not (file.is_packed or self._ends_lines_with_return)
        self.head = self._decode(first)

    def _decode(self, chunk: bytes) -> bytes:
        try:
            text = self._decoder.decode(chunk, final=not chunk).encode()
        except UnicodeDecodeError as error:
            line = self._lines_decoded + chunk.count(b"\n", 0, error.start) + 1
            raise AppraiserError(
                f"{self.file}, line {line}: this is not {self._encoding} text. Save the table as CSV UTF-8 or xlsx."
            ) from error
        self._lines_decoded += _count_lines(text)
        return text.replace(b"\r", b"\n") if self._ends_lines_with_return else text

    def chunks(self) -> Iterator[bytes]:
        yield self.head
        yield from map(self._decode, self._chunks)
        yield self._decode(b"")

    def blocks(self, size: int, rows_end: Callable[[bytearray, int], int], skip: int = 0) -> Iterator[Block]:
        """Blocks of about `size` bytes, from `skip` bytes in. `rows_end(text, limit)` finds where whole rows end."""
        line, start, pending = 1 + self.head.count(b"\n", 0, skip), self._start + skip, bytearray()

        def block(content: bytearray, is_last: bool) -> Block:
            place = (self.file.path.resolve(), start, len(content))
            return Block(self.file, line, is_last, place if self._is_verbatim else bytes(content))

        for chunk in self.chunks():
            pending += chunk[skip:]
            skip = 0
            while len(pending) > size:
                end = rows_end(pending, size) or rows_end(pending, len(pending))
                if not end and len(pending) > limits.ROW_BYTES:
                    raise AppraiserError(
                        f"{self.file}, line {line}: the row is longer than the limit of "
                        f"{limits.ROW_BYTES // limits.MB} MB. Look for a quote that is never closed."
                    )
                if end in (0, len(pending)):
                    break
                rows = pending[:end]
                yield block(rows, is_last=False)
                line, start = line + _count_lines(rows), start + end
                del pending[:end]
        yield block(pending, is_last=True)
