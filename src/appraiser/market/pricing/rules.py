"""The limits on a price change, from options and from a TOML file with values by category or vendor."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from appraiser.market.pricing.endings import Grid
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log

#: The sections of a rules file, and what each goes by. A later one overrules an earlier one.
_SECTIONS = {"category": "category", "brand": "brand", "vendor": "brand"}
_CATEGORY_SEPARATOR = re.compile(r"[,>|]")


@dataclass(frozen=True)
class Rules:
    """What holds for one listing. Shares are fractions."""

    max_change: float = 0.1
    min_margin: float = 0.0
    #: Above the market's median, or None for its lowest offer.
    position: float | None = 0.0
    #: None keeps the shop's own endings.
    round: Grid | None = None
    only: str | None = None
    fill: bool = False


@dataclass(frozen=True)
class RuleBook:
    general: Rules = field(default_factory=Rules)
    #: By section and then by name, the values that differ there.
    exceptions: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    where: str | None = None
    #: Names of columns.
    floor: str | None = None
    ceiling: str | None = None
    cost: str | None = None

    @classmethod
    def read(cls, path: Path | None, options: Mapping[str, Any]) -> Self:
        """An option that is not None overrules the whole file."""
        stated = _keys_with_underscores(_load(path)) if path else {}
        options = {name: value for name, value in options.items() if value is not None}
        names = {key: options.pop(key, stated.pop(key, None)) for key in ("where", "floor", "ceiling", "cost")}
        if wrong := [key for key, name in names.items() if not isinstance(name, str | None)]:
            raise AppraiserError(f"{wrong[0]} in {path} must be text in quotes: a column's name, or a condition.")
        given, exceptions = _parsed(options, "--{}"), {}
        for section in filter(stated.__contains__, _SECTIONS):
            tables = stated.pop(section)
            if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
                raise AppraiserError(f'In {path}, rules by {section} stand under a name, as in [{section}."Acme"].')
            exceptions[section] = {
                name.strip().casefold(): _parsed(table, f"{{}} for {section} {name!r} in {path}") | given
                for name, table in tables.items()
            }
        return cls(Rules(**_parsed(stated, f"{{}} in {path}") | given), exceptions, **names)

    def by_row(self, listings: pl.DataFrame) -> list[Rules]:
        """For listings with `category` and `brand`. A category may be a path or a list, as in "Bikes > Road, Sale"."""
        kinds, found = listings.select("category", "brand").rows(), {}
        unused = {(section, name) for section, tables in self.exceptions.items() for name in tables}
        for category, brand in set(kinds):
            names = {"category": [*_CATEGORY_SEPARATOR.split(category or ""), category or ""], "brand": [brand or ""]}
            rules = self.general
            for section, tables in self.exceptions.items():
                for name in (name.strip().casefold() for name in names[_SECTIONS[section]]):
                    rules = replace(rules, **tables.get(name, {}))
                    unused.discard((section, name))
            found[category, brand] = rules
        for section, name in sorted(unused):
            log.warning(f"No listing has the {section} {name!r}, so its rules are not used.")
        return [found[kind] for kind in kinds]


def _load(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise AppraiserError(f"Cannot read the rules in {path}: {error}") from error


def _keys_with_underscores(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in values.items()}


def _parsed(values: Mapping[str, Any], place: str) -> dict[str, Any]:
    """`place` says where a value stands, with {} for its name."""
    parsed = {}
    for key, value in _keys_with_underscores(values).items():
        name = place.replace("{}", key.replace("_", "-"), 1)
        if key not in _PARSERS:
            raise AppraiserError(f"{name} is no rule. The rules are {', '.join(_PARSERS).replace('_', '-')}.")
        try:
            parsed[key] = _PARSERS[key](value)
        except ValueError as expected:
            raise AppraiserError(f"{name} is {value!r}, but must be {expected}.") from None
    return parsed


def _share(value: Any, least: float, most: float) -> float:
    """From "10%", "10" or the number 0.1. The text "0.5" could be either kind."""
    found = re.fullmatch(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)) ?(%?)", str(value).strip().replace(",", "."))
    if found and not found[2] and 0 < abs(figure := float(found[1])) < 1:
        if isinstance(value, str):
            raise ValueError(f"written with a sign: {figure:g}% or {100 * figure:g}%")
        share = figure
    else:
        share = float(found[1]) / 100 if found else float("nan")
    if not least <= share <= most:
        raise ValueError(f"a percentage from {least:.0%} to {most:.0%}")
    return share


def _position(value: Any) -> float | None:
    try:
        return None if str(value).strip().lower() == "lowest" else _share(value, -0.9, 10)
    except ValueError as expected:
        raise ValueError(f"lowest, or {expected}") from None


def _only(value: Any) -> str | None:
    if (direction := str(value).lower()) not in ("raise", "lower", "both"):
        raise ValueError("raise, lower or both")
    return None if direction == "both" else direction


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "max_change": lambda value: _share(value, 0, 10),
    "min_margin": lambda value: _share(value, 0, 0.99),
    "position": _position,
    "round": lambda value: Grid.parse(str(value)),
    "only": _only,
    "fill": _switch,
}
