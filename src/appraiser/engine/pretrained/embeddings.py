"""Rows as an encoder reads them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from appraiser.engine.features.cells import Cells, Columns
from appraiser.engine.pretrained.encoder import Encoder


class Embeddings(NamedTuple):
    encoder: Encoder

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        columns: Columns,
        column_weights: np.ndarray,
        cells: Cells,
        copies: Cells,
        labels: Sequence[object],
        jobs: int | None,
    ) -> Self:
        return cls(encoder)
