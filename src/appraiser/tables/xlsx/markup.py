"""Finding and changing tags in a part's text. A parser would write the rest back in a spelling of its own."""

import html
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

#: Some programs write <x:row> for <row>.
PREFIX = r"(?:[A-Za-z0-9_]+:)?"
_ATTRIBUTE = r"""\s{name}\s*=\s*(?:"([^"]*)"|'([^']*)')"""
_REFERENCE = re.compile(r"[A-Z]{1,3}[1-9][0-9]{0,6}(?::[A-Z]{1,3}[1-9][0-9]{0,6})?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Range(NamedTuple):
    """A block of cells, counted from 0, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def at(cls, reference: str) -> "Range | None":
        from xlsxwriter.utility import xl_cell_to_rowcol  # slow to import, and most jobs open no workbook

        if not _REFERENCE.fullmatch(reference):
            return None
        first, _, last = reference.partition(":")
        return cls(*xl_cell_to_rowcol(first), *xl_cell_to_rowcol(last or first))

    def moved(self, down: int, across: int) -> "Range":
        return Range(self.top + down, self.left + across, self.bottom + down, self.right + across)

    def __str__(self) -> str:
        from xlsxwriter.utility import xl_range

        return xl_range(*self)


@cache
def column_number(letters: str) -> int:
    """1 for A, 27 for AA."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))


@cache
def element(name: str) -> re.Pattern[str]:
    """The pattern of a whole element that holds none of its own name. One left open runs to the end of the text."""
    return re.compile(rf"(?s)<{PREFIX}{name}(?:\s[^<>]*?)?(?:/>|>.*?(?:</{PREFIX}{name}>|\Z))")


def elements(xml: str, name: str) -> Iterator[str]:
    return (found[0] for found in element(name).finditer(xml))


def first(xml: str, name: str) -> str:
    return next(elements(xml, name), "")


def changed(xml: str, name: str, change: Callable[[str], str], count: int = 0) -> str:
    return element(name).sub(lambda found: change(found[0]), xml, count)


def prefix_of(xml: str) -> str:
    """The prefix, with its colon, of a part's elements."""
    root = re.search(rf"<({PREFIX})\w", xml)
    return root[1] if root else ""


def attribute(tag: str, name: str, default: str = "") -> str:
    found = re.search(_ATTRIBUTE.format(name=name), tag[: tag.find(">")])
    return html.unescape(found[1] or found[2] or "") if found else default


def number(tag: str, name: str) -> int:
    """0 if the attribute is absent or damaged."""
    digits = attribute(tag, name)
    return int(digits) if digits.isdecimal() else 0


def with_attributes(tag: str, **values: object) -> str:
    """An element with attributes set, or removed where the value is None."""
    end = tag.index(">")
    end -= tag[end - 1] == "/"
    opening = tag[:end]
    for name, value in values.items():
        opening = re.sub(_ATTRIBUTE.format(name=name), "", opening)
        opening += "" if value is None else f' {name}="{html.escape(str(value))}"'
    return opening + tag[end:]


def with_content(tag: str, content: str) -> str:
    opening = tag[: tag.index(">")].removesuffix("/")
    return f"{opening}>{content}</{opening[1:].split()[0]}>"


def with_children(tag: str, children: list[str]) -> str:
    """An element that lists others, and says how many."""
    return with_attributes(with_content(tag, "".join(children)), count=len(children))


def content_of(tag: str) -> str:
    return tag[tag.find(">") + 1 : tag.rfind("<")]


def spelled(text: str) -> str:
    r"""Text with what XML cannot hold in a workbook's own escapes.

    >>> spelled("a\x07 _x0041_")
    'a_x0007_ _x005F_x0041_'
    """
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
