"""Rows as an encoder reads them: one text each. It depends on the row alone, so every fit finds the same vector."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from appraiser.engine.features.cells import Cells, folded
from appraiser.engine.pretrained.encoder import Encoder

#: In bytes. A longer cell comes last, so that the encoder's limit on tokens does not cut off a brand or a category.
_SHORT_CELL = 80
#: In bytes. No more than this fits into that limit.
_LONGEST_TEXT = 3000


class Embeddings(NamedTuple):
    encoder: Encoder
    #: For each training row and then each partial copy, as [row, dimension].
    vectors: np.ndarray
    #: For each class's name. Zeros if it is no word.
    names: np.ndarray

    @classmethod
    def of(cls, encoder: Encoder, cells: Cells, copies: Cells, labels: Sequence[object], jobs: int | None) -> Self:
        texts = texts_of(cells, is_partial=False) + texts_of(copies, is_partial=True)
        return cls(encoder, encoder.vectors(texts, jobs), encoder.vectors(list(map(_in_words, labels))))


def texts_of(cells: Cells, is_partial: bool) -> list[str]:
    """The title and then the other text cells. A partial row is read by its title alone."""
    texts, width = [], 1 if is_partial else None
    for starts, ends in zip(cells.starts[:, :width].tolist(), cells.ends[:, :width].tolist(), strict=True):
        title, *others = (cells.text[start:end].tobytes() for start, end in zip(starts, ends, strict=True))
        others.sort(key=lambda cell: len(cell) > _SHORT_CELL)
        texts.append(b". ".join(filter(None, [title, *others]))[:_LONGEST_TEXT].decode(errors="ignore"))
    return texts


def _in_words(label: object) -> str:
    """
    >>> [_in_words(label) for label in ("Card_arrival", "B", "17", True)]
    ['card arrival', '', '', '']
    """
    is_word = isinstance(label, str) and sum(map(str.isalpha, label)) > 1
    return folded(str(label).replace("_", " ")) if is_word else ""
