"""A text file as UTF-8 in blocks of whole rows, and text saved as that file was."""

import codecs
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import limits
from appraiser.tables.files import CHUNK_BYTES, File

# What spreadsheets and editors save today. Leaving out the rest keeps a short file from passing for one of them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp949", "big5hkscs"),
)
_MARKED = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_UNSURE, _TIE = 0.05, 0.85


@dataclass(frozen=True)
class Block:
    """Whole rows of a text file. Where the file is plain UTF-8, only their place is kept, for a worker to read."""

    file: File
    first_line: int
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
    import chardet

    # chardet has no option for this: `no_match_encoding` applies only when nothing fits, and alone it reads £5 as Ł5.
    ranked = chardet.detect_all(start, ignore_threshold=True, max_bytes=CHUNK_BYTES, include_encodings=_ENCODINGS)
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
        self._encoding_name = encoding
        self._mark = next((mark for mark in _MARKED if first.startswith(mark)), b"")
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._lines_decoded = 0
        self._ends_lines_with_return = b"\n" not in first
        self._start = len(codecs.BOM_UTF8) if self._encoding == "utf-8-sig" else 0
        self._is_verbatim = self._encoding.startswith("utf-8") and not (file.is_packed or self._ends_lines_with_return)
        self.head = self._decode(first)

    def note_encoding(self) -> None:
        if not self._encoding.startswith("utf"):
            log.info(f"Reading {self.file} as {self._encoding_name}.")

    def save_like(self, pieces: Iterable[str], path: Path) -> None:
        """Write text with this file's encoding, byte-order mark and line ends, or as UTF-8 if it does not fit."""
        newline = "\r" if self._ends_lines_with_return else ""
        with TemporaryFile("w+", encoding="utf-8", newline="", dir=path.parent) as text:

            def save(mark: bytes, encoding: str) -> None:
                text.seek(0)
                path.write_bytes(mark)
                with path.open("a", encoding=encoding, newline=newline) as stream:
                    shutil.copyfileobj(text, stream)

            text.writelines(pieces)
            try:
                save(self._mark, _MARKED.get(self._mark, self._encoding))
            except UnicodeEncodeError as error:
                sign = error.object[error.start]
                log.warning(f"{self._encoding_name} has no {sign!r}, so the output is in UTF-8, unlike {self.file}.")
                save(codecs.BOM_UTF8, "utf-8")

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

        def block(content: bytearray) -> Block:
            place = (self.file.path.resolve(), start, len(content))
            return Block(self.file, line, place if self._is_verbatim else bytes(content))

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
                yield block(rows)
                line, start = line + _count_lines(rows), start + end
                del pending[:end]
        yield block(pending)
