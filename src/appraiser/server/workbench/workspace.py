"""The folder that holds every piece of work."""

import re
import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from appraiser.server.workbench.work import RECORD, Record, Work

_ID = re.compile("[a-z0-9-]+")


class NoSuchWorkError(LookupError):
    pass


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.folder.mkdir(0o700, parents=True, exist_ok=True)

    def create(self, name: str) -> Work:
        now = datetime.now()
        folder = self.folder / f"{now:%Y-%m-%d}-{secrets.token_hex(3)}"
        folder.mkdir(0o700, parents=True)
        work = Work(folder, Record(name, now.isoformat(" ", "seconds")))
        work.save()
        return work

    def open(self, id: str) -> Work:
        folder = self.folder / id
        if not _ID.fullmatch(id):
            raise NoSuchWorkError(id)
        try:
            if folder.is_symlink():
                raise NoSuchWorkError(id)
            return Work(folder, msgspec.json.decode((folder / RECORD).read_bytes(), type=Record))
        except (OSError, msgspec.DecodeError) as error:
            raise NoSuchWorkError(id) from error

    def newest_first(self) -> list[Work]:
        found = []
        for record in self.folder.glob(f"*/{RECORD}"):
            with suppress(NoSuchWorkError):
                found.append(self.open(record.parent.name))
        return sorted(found, key=lambda work: work.record.created, reverse=True)
