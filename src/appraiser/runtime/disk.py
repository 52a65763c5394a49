"""One message for a full disk, whichever library was writing when it filled."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from appraiser.runtime.errors import AppraiserError

# polars and XlsxWriter wrap the system's error in their own, and keep only its words.
_NO_ROOM = re.compile("No space left on device|File too large|Disk quota exceeded|Disc quota exceeded|not enough space")


@contextmanager
def needing_room(output: Path) -> Iterator[None]:
    """Name `output` if the block runs out of room."""
    try:
        yield
    except Exception as error:
        if reason := _NO_ROOM.search(str(error)):
            raise AppraiserError(
                f"Could not write {output}: {reason[0]}. What was there before is unchanged. Make room and run again."
            ) from error
        raise
