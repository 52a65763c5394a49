"""Giving a file back with its edits: as it was saved, if the output has its format, and else converted."""

from collections.abc import Callable

from appraiser.tables.edits import Rewriter
from appraiser.tables.files import File

#: By the output's extension: finds what rewrites a file, or None if the file has another format.
_REWRITERS: dict[str, Callable[[File], Rewriter | None]] = {}
