"""A file in, and the same file out with estimates."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from fastapi import HTTPException, UploadFile
from fastapi.responses import Response

from appraiser.model import Model
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import batches, concat, timestamps
from appraiser.tables.columns import shared_names
from appraiser.tables.edits import Edit
from appraiser.tables.reading import FILE_COLUMN
from appraiser.tables.rewriting import write_back
from appraiser.tables.writing import SUFFIXES

MOST_BYTES = 50_000_000
# A small file can unpack to a large table.
MOST_ROWS, MOST_UNPACKED_BYTES = 200_000, 500_000_000
_MOST_NAMES, _MOST_DOUBTS = 20, 5
_PROBE_ROWS = 20


def appraised(model: Model, upload: UploadFile, reading: dict[str, Any], options: dict[str, Any]) -> Response:
    """Only the extension and date in the sender's file name are used, so it reaches no path and no header."""
    suffix = Path(upload.filename or "").suffix.lower()
    if suffix not in SUFFIXES:
        raise AppraiserError(f"The file's name must end in one of {', '.join(SUFFIXES)}. Save it in such a format.")
    with TemporaryDirectory(prefix="appraiser-") as folder:
        received, result = Path(folder, f"upload{suffix}"), Path(folder, f"appraised{suffix}")
        with received.open("wb") as stream:
            shutil.copyfileobj(upload.file, stream)
        try:
            parts = _read(received)
        except AppraiserError as error:
            raise AppraiserError(str(error).replace(str(received), "The file")) from error
        if model.plan.is_dated_by_files and reading["as_of"] is None and FILE_COLUMN not in parts[0]:
            reading = reading | {"as_of": timestamps.in_names(pl.Series([upload.filename])).item()}
        read = [model.read(part, source=None, **reading) for part in parts]
        missing = model.plan.missing(concat(part.aligned.head(_PROBE_ROWS) for part in read), "The file")
        filled = {name for part in read for name in part.understood_columns}
        added = [part.additions(filled, model.appraise(part, **options)) for part in read]
        names = shared_names(each.columns for each in added)
        write_back([received], concat(parts), Edit(concat(each[names] for each in added)), result)
        doubts = {name: doubt for part in read for name, doubt in model.plan.doubts(part.aligned).items()}
        headers = {
            "Content-Disposition": f'attachment; filename="{result.name}"',
            "Missing-Columns": json.dumps(missing[:_MOST_NAMES]),
            "Doubtful-Cells": json.dumps(list(doubts.values())[:_MOST_DOUBTS]),
        }
        return Response(result.read_bytes(), headers=headers, media_type="application/octet-stream")


def _read(path: Path) -> list[pl.DataFrame]:
    parts = []
    for part in batches(path):
        parts.append(part)
        if sum(map(len, parts)) > MOST_ROWS or sum(each.estimated_size() for each in parts) > MOST_UNPACKED_BYTES:
            limit = f"{MOST_ROWS:,} rows and {MOST_UNPACKED_BYTES // 10**6} MB unpacked"
            raise HTTPException(
                413, f"The file holds more than an upload may: {limit}. Split it, or use appraiser predict."
            )
    return parts
