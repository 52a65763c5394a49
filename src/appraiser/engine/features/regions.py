"""Cutting the training rows into regions of like rows, each small enough for an exact kernel."""

from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.features.index import Terms
from appraiser.engine.features.words import mix
from appraiser.engine.keys import Key
from appraiser.engine.native.compiling import compiled, f32, step
from appraiser.engine.native.sparse import chunks
from appraiser.runtime.threads import map_threads

SKETCH_WIDTH = 256
_ROUNDS = 8
_SAMPLE_ROWS = 4000
#: Rows in the table times rows in a region: up to 5,000 rows there is one region, and at 20,000 there are 16.
_WORK = 2.5e7
#: Labels lose nothing by smaller regions.
_WORK_FOR_LABELS = 1e7
_SMALLEST_REGION = 1024


class Regions(NamedTuple):
    """A tree of planes. The plane between regions `i - 1` and `i` splits the run of regions whose middle is `i`."""

    starts: Annotated[np.ndarray, Key("starts", "int64", "regions+1", bounds="rows")]
    normals: Annotated[np.ndarray, Key("normals", "float32", f"regions positions+{SKETCH_WIDTH}")]
    offsets: Annotated[np.ndarray, Key("offsets", "float32", "regions", may_be_empty=False)]

    def locate(self, sketches: np.ndarray) -> np.ndarray:
        return _descend(self, sketches)


def region_count(row_count: int, has_classes: bool = False) -> int:
    """A region of m rows costs m**3. Regions shrink as tables grow, down to a size at which the total is linear."""
    work = _WORK_FOR_LABELS if has_classes else _WORK
    return int(np.ceil(row_count / max(work / row_count, _SMALLEST_REGION)))


def sketch(terms: Terms, positions: np.ndarray) -> np.ndarray:
    """Short dense rows whose distances are about those of the sparse rows and their quantities."""
    sketches = np.zeros((terms.height, SKETCH_WIDTH + len(positions)), np.float32)
    _add_hashed(terms, sketches)
    sketches[:, SKETCH_WIDTH:] = positions.T / 2
    return sketches


def fit_regions(terms: Terms, positions: np.ndarray, count: int, jobs: int | None) -> tuple[Regions, np.ndarray]:
    """The regions, and the order of the rows that makes each a consecutive run."""
    starts, order = np.linspace(0, terms.height, count + 1).astype(np.int64), np.arange(terms.height)
    regions = Regions(starts, np.zeros((count, SKETCH_WIDTH + len(positions)), np.float32), np.zeros(count, np.float32))

    def sketches(rows: np.ndarray) -> np.ndarray:
        """Made anew each time, since all of them would weigh more than the terms."""
        return sketch(terms.take(rows), positions[:, rows])

    def split(run: range) -> list[range]:
        middle = (run.start + run.stop) // 2
        rows, below = order[starts[run.start] : starts[run.stop]], starts[middle] - starts[run.start]
        sample, *others = (rows[part] for part in chunks(len(rows), _SAMPLE_ROWS))
        normal = regions.normals[middle] = _dividing_normal(first := sketches(sample), below / len(rows))
        heights = np.concatenate([first @ normal, *(sketches(part) @ normal for part in others)])
        ranked = np.argsort(heights, kind="stable")
        regions.offsets[middle] = heights[ranked[below - 1 : below + 1]].mean()
        rows[:] = np.concatenate([np.sort(rows[ranked[:below]]), np.sort(rows[ranked[below:]])])
        return [range(run.start, middle), range(middle, run.stop)]

    runs = [range(count)]
    while runs := [run for run in runs if len(run) > 1]:
        runs = [half for halves in map_threads(split, runs, jobs) for half in halves]
    return regions, order


def _dividing_normal(sketches: np.ndarray, share_below: float) -> np.ndarray:
    """Two-means with fixed sizes, started along the first principal component."""
    centred = sketches - sketches.mean(axis=0)
    normal = centred[0]
    for turn in range(2 * _ROUNDS):
        heights = centred @ normal
        if turn >= _ROUNDS:
            heights = (heights > np.quantile(heights, share_below)).astype(np.float32)
        normal = heights @ centred
        normal /= np.linalg.norm(normal) + 1e-12
    return normal


@compiled
def _add_hashed(terms: Terms, sketches: np.ndarray) -> None:
    """A count sketch: each feature adds to one place, with a sign, both picked by its hash."""
    for row in range(len(sketches)):
        for entry in terms.entries[terms.starts[row] : terms.starts[row + 1]]:
            hashed = np.int64(mix(np.uint64(entry >> 8), np.uint64(0)) >> np.uint64(40))
            sketches[row, (hashed >> 1) % SKETCH_WIDTH] += (1 - 2 * (hashed & 1)) * (entry & 255) / 255


@step
def _height(sketches: np.ndarray, row: int, normals: np.ndarray, plane: int) -> float:
    height = f32(0)
    for place in range(min(sketches.shape[1], normals.shape[1])):
        height += sketches[row, place] * normals[plane, place]
    return height


@compiled
def _descend(regions: Regions, sketches: np.ndarray) -> np.ndarray:
    found = np.empty(len(sketches), np.int64)
    for row in range(len(found)):
        low, high = 0, len(regions.offsets)
        while high - low > 1:
            middle = (low + high) // 2
            if _height(sketches, row, regions.normals, middle) < regions.offsets[middle]:
                high = middle
            else:
                low = middle
        found[row] = low
    return found
