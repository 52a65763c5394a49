"""From a table to a dataset whose score is honest: target, column roles, leaks, duplicates and splits."""

from appraiser.curate.choices import Choices
from appraiser.curate.dataset import Dataset, prepare, replay
from appraiser.curate.item import Item, Wording
from appraiser.curate.plan import Plan
from appraiser.curate.splits import folds, overlap, recurring, split, usual_split

__all__ = [
    "Choices",
    "Dataset",
    "Item",
    "Plan",
    "Wording",
    "folds",
    "overlap",
    "prepare",
    "recurring",
    "replay",
    "split",
    "usual_split",
]
