"""The folder that holds every piece of work."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import needing_room
from appraiser.runtime.progress import log
from appraiser.server.workbench.work import RECORD, Record, Work

_ID = re.compile("[a-z0-9-]+")


class NoSuchWorkError(LookupError):
    pass


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.folder.mkdir(0o700, parents=True, exist_ok=True)

    @contextmanager
    def creating(self, name: str) -> Iterator[Work]:
        """A new piece of work, which is deleted if the block fails."""
        now = datetime.now()
        folder = self.folder / f"{now:%Y-%m-%d}-{secrets.token_hex(3)}"
        folder.mkdir(0o700, parents=True)
        work = Work(folder, Record(1, name, now.isoformat(" ", "seconds")))
        try:
            with needing_room(folder):
                work.save()
                yield work
        except BaseException:
            work.delete()
            raise

    def open(self, id: str) -> Work:
        folder = self.folder / id
        if not _ID.fullmatch(id):
            raise NoSuchWorkError(id)
        try:
            if folder.is_symlink():
                raise NoSuchWorkError(id)
            return Work(folder, msgspec.json.decode((folder / RECORD).read_bytes(), type=Record))
        except OSError as error:
            raise NoSuchWorkError(id) from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise AppraiserError(
                f"{folder / RECORD} is damaged, or is not from this version of Appraiser: {error}. It is left as it is."
            ) from error

    def newest_first(self) -> list[Work]:
        found = []
        for record in self.folder.glob(f"*/{RECORD}"):
            try:
                found.append(self.open(record.parent.name))
            except AppraiserError as error:
                log.warning(str(error))
            except NoSuchWorkError:
                continue
        return sorted(found, key=lambda work: work.record.created, reverse=True)
