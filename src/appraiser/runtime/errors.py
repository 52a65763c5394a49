"""The errors that a user can act on."""

import re
from importlib import import_module
from numbers import Integral
from types import ModuleType

# An option with any quoted value that follows it, or else a quotation of the user's text, which names no option.
_OPTION = re.compile(
    r"""(?<![\w-])--(?P<option>[a-z]+(?:-[a-z]+)*)(?: (?P<quote>["'])(?P<value>(?:\\.|[^\\])*?)(?P=quote))?"""
    r"""|(?<!\w)(?P<mark>["']).*?(?P=mark)"""
)


class AppraiserError(ValueError):
    """A problem with the user's input or setup. The message names the cause and what to do next."""

    @property
    def options(self) -> dict[str, list[str]]:
        """The options that settle it, each with the values that the message quotes for it.

        They are read from the message, so that a page and a terminal always offer the same.

        >>> AppraiserError("'--net' is unclear. Give --decimal ',' or --decimal '.', or another --target.").options
        {'decimal': [',', '.'], 'target': []}
        """
        named: dict[str, list[str]] = {}
        for found in _OPTION.finditer(str(self)):
            if option := found["option"]:
                named.setdefault(option, []).extend([found["value"].replace('\\"', '"')] if found["value"] else [])
        return named


class MissingExtraError(AppraiserError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {error.name}. In the appraiser folder, run: pip install ".[{extra}]"'
        ) from error


def check_count(name: str, count: int | None) -> None:
    if count is not None and not (isinstance(count, Integral) and count > 0):
        raise AppraiserError(f"The {name} must be a whole number above zero, not {count!r}.")
