"""The settings that depend on the task and the size of the table. Nothing is searched for at fit."""

from dataclasses import dataclass

from appraiser.curate.tasks import Task

#: From here on there are rows enough for fewer networks and passes.
_LARGE_TABLE = 20_000


@dataclass(frozen=True)
class Recipe:
    longest_phrase: int
    #: Each block gets this much of the mean weight on top of its own: a small sample underrates rare tokens.
    block_floor: float
    dropout: float
    networks: int
    epochs: int
    #: What the model file may weigh. The networks keep as many features as fit.
    most_bytes: float


def recipe_for(task: Task, row_count: int) -> Recipe:
    is_large = row_count > _LARGE_TABLE
    # Labels hang on phrases ("not at all good"), and their networks are quick to grow too sure.
    phrase, floor, dropout, epochs = (3, 3.0, 0.55, 4) if task.has_classes else (2, 0.1, 0.1, 6)
    return Recipe(
        longest_phrase=phrase,
        block_floor=floor,
        dropout=dropout,
        networks=4 if is_large else 6,
        epochs=epochs * 2 // 3 if is_large else max(epochs, min(40, 12_000 // row_count)),
        most_bytes=47e6 * max(row_count / _LARGE_TABLE, 1) ** 0.62,
    )
