"""The parts of a workbook's zip file, and how they refer to each other."""

import io
import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import limits
from appraiser.tables.files import ZIP_MAGIC, open_archive
from appraiser.tables.xlsx.markup import attribute, elements, first

WORKBOOK = "xl/workbook.xml"


class Package:
    """A workbook of another kind, .xls or .ods, has no `sheets` here."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self._members: dict[str, zipfile.ZipInfo] = {}
        if content.startswith(ZIP_MAGIC):
            self._archive = open_archive(io.BytesIO(content), name)
            limits.check_whole(sum(member.file_size for member in self._archive.infolist()), name)
            self._members = {_part_name(member.filename): member for member in self._archive.infolist()}

    @property
    def parts(self) -> list[str]:
        return list(self._members)

    def text(self, part: str) -> str:
        """Empty if there is no such part."""
        try:
            return self._archive.read(self._members[part]).decode() if part in self._members else ""
        except (UnicodeDecodeError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise self._damaged(error) from error

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind, such as "table", that a part refers to, by the reference's id."""
        folder, name = posixpath.split(part)
        return {
            attribute(link, "Id"): _part_name(posixpath.join(folder, attribute(link, "Target")))
            for link in elements(self.text(f"{folder}/_rels/{name}.rels"), "Relationship")
            if attribute(link, "Type").endswith(f"/{kind}")
        }

    @cached_property
    def sheets(self) -> dict[str, str]:
        """Each sheet's part, by the sheet's name."""
        parts = self.related(WORKBOOK, "worksheet")
        links = {attribute(tag, "name"): attribute(tag, r"\w+:id") for tag in elements(self.text(WORKBOOK), "sheet")}
        return {name: parts[link] for name, link in links.items() if link in parts}

    @property
    def styles(self) -> str:
        return next(iter(self.related(WORKBOOK, "styles").values()), "")

    @property
    def is_calculated_on_opening(self) -> bool:
        return attribute(first(self.text(WORKBOOK), "calcPr"), "fullCalcOnLoad") in ("1", "true")

    def save(self, path: Path, new_texts: Mapping[str, str | None]) -> None:
        """A copy in which some parts have a new text or, given None, are left out. All others keep their bytes."""
        with zipfile.ZipFile(path, "w") as copy:
            for part, member in self._members.items():
                entry = zipfile.ZipInfo(member.filename, member.date_time)
                entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, member.file_size
                if part in new_texts:
                    if (text := new_texts[part]) is not None:
                        copy.writestr(entry, text)
                    continue
                try:
                    with self._archive.open(member) as old, copy.open(entry, "w") as new:
                        shutil.copyfileobj(old, new)
                except (EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
                    raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> AppraiserError:
        return AppraiserError(f"{self.name} is damaged or cut short: {error}.")


def _part_name(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).lstrip("/").lower()
