"""What a plan says about one column."""

from dataclasses import dataclass

INPUT_ROLES = ("text", "category", "number", "date")


@dataclass(frozen=True)
class Use:
    """What is done with one column, and why."""

    #: target, text, category, number, date, id, url, leak or empty.
    role: str
    reason: str = ""
    mark: str = "."
    #: The unit that the cells were typed with. Figures in another of its kind are converted.
    unit: str = ""
    #: The sizes of the training numbers other than zero, which tell a misread one from a usual one.
    smallest: float = 0.0
    largest: float = 0.0
    is_whole: bool = False
    date_format: str = ""
    is_map: bool = False
    #: The numbers taken out of a detail map.
    measures: tuple[str, ...] = ()
    is_dropped: bool = False
