"""How a part of the engine says what it stores. `appraiser.model.file` does the storing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key:
    """The name of a field in the model file. It is part of the format, so it stays when the field is renamed.

    On a field that is itself a part, it is the prefix of that part's keys. An array also has a type and axes, against
    which a file is checked. Axes of one name have one length throughout a model or, if it starts with a dot,
    throughout their part.
    """

    name: str
    dtype: str = ""
    axes: str = ""
    #: The axis that the values point into, once shifted right by `shift` bits.
    indexes: str = ""
    shift: int = 0
    #: The axis that the values cut into consecutive runs.
    bounds: str = ""
    may_be_empty: bool = True
