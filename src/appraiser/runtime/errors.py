"""The errors that a user can act on."""

from importlib import import_module
from numbers import Integral
from types import ModuleType


class AppraiserError(ValueError):
    """A problem with the user's input or setup. The message names the cause and what to do next."""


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
