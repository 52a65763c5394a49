"""The errors that a user can act on."""

import re
from collections.abc import Mapping
from importlib import import_module
from numbers import Integral
from types import ModuleType

# An option, or else the `repr` of a user's text, which names none.
_OPTION = re.compile(r"""(?<![\w-])--(?P<option>[a-z]+(?:-[a-z]+)*)|(?<!\w)(?P<mark>["'])(?:\\.|[^\\])*?(?P=mark)""")


class AppraiserError(ValueError):
    """A problem with the user's input or setup. The message names the cause and what to do next."""

    def __init__(self, *args: object, suggested: Mapping[str, str] | None = None) -> None:
        super().__init__(*args)
        self.suggested = suggested or {}

    @property
    def options(self) -> dict[str, list[str]]:
        """The options that the message names, each with any value that is suggested for it.

        Values are never read from the message, since it may quote a file.

        >>> AppraiserError("'--net' is unclear. Give --decimal or --target.", suggested={"decimal": ","}).options
        {'decimal': [','], 'target': []}
        """
        named = filter(None, (found["option"] for found in _OPTION.finditer(str(self))))
        return {option: [self.suggested[option]] if option in self.suggested else [] for option in named}


class MissingExtraError(AppraiserError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {error.name}. Install appraiser with the extra {extra}. In a clone: pip install ".[{extra}]"'
        ) from error


def check_count(name: str, count: int | None) -> None:
    if count is not None and not (isinstance(count, Integral) and count > 0):
        raise AppraiserError(f"The {name} must be a whole number above zero, not {count!r}.")
