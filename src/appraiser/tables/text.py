"""Any cell as plain text: lists, detail maps, JSON in a string, and HTML."""

import re
from collections.abc import Callable

import polars as pl

from appraiser.tables import nested

_HTML = (
    r"</[a-zA-Z][a-zA-Z0-9]*>|<[a-zA-Z][a-zA-Z0-9]* [a-zA-Z-]+=|<(?:br|BR|hr|p|P|li) ?/?>"
    r"|&(?:[a-zA-Z]{2,8}|#[0-9]{2,6}|#x[0-9a-fA-F]{2,5});"
)
_NESTED = r"""^(?:\{\s*["'}]|\[\s*["'{\[\]])"""
_is_html, _is_nested = re.compile(_HTML).search, re.compile(_NESTED).match
_BLOCK_TAG = re.compile(r"(?i)(?=</?(?:br|hr|p|div|li|[uo]l|d[dt]|t[dhr]|table|h[1-6]|section|blockquote)\b)")
# Below this many cells, a pass in polars to find the few that need work costs more than it saves.
_FEW_CELLS = 16


def as_text(column: pl.Series) -> pl.Series:
    """A column of any type as plain text, null where nothing is left. A map gives one "key: value" a line.

    The text does not depend on how a file stores the value: a map and its JSON spelling give the same.

    >>> as_text(pl.Series(['{"Brand": "Ash", "Fits": ["A4", "A5"]}', "<p>Oak &amp; tin</p>", "[]"])).to_list()
    ['Brand: Ash\\nFits: A4, A5', 'Oak & tin', None]
    """
    if column.dtype == pl.List(pl.String):
        joined = column.list.join("\n")
        return _rewrite(joined, f"^$|{_HTML}", _without_html)
    if nested.holds_objects(column):
        return pl.Series(column.name, [_without_html(nested.as_lines(cell)) for cell in column.to_list()], pl.String)
    return _rewrite(column.cast(pl.String), f"^$|{_NESTED}|{_HTML}", _plain)


def is_map(column: pl.Series) -> bool:
    """Whether most cells are detail maps, however they are stored."""
    if column.dtype == pl.String:
        cells = column.drop_nulls()
        return 2 * cells.str.contains(r"""^\{\s*["'}]""").sum() > len(cells)
    return isinstance(column.dtype, pl.Map | pl.Struct)


def _rewrite(cells: pl.Series, pattern: str, change: Callable[[str], str | None]) -> pl.Series:
    """Apply `change`, which leaves alone any cell without `pattern`."""
    if len(cells) < _FEW_CELLS:
        return pl.Series(cells.name, [change(cell) if cell else None for cell in cells.to_list()], pl.String)
    rows = cells.str.contains(pattern).arg_true()
    if rows.is_empty():
        return cells
    return cells.clone().scatter(rows, pl.Series(list(map(change, cells.gather(rows).to_list())), dtype=pl.String))


def _plain(cell: str) -> str | None:
    return _without_html(nested.as_lines(nested.parse(cell)) if _is_nested(cell) else cell)


def _without_html(text: str) -> str | None:
    if ("<" in text or "&" in text) and _is_html(text):
        from selectolax.lexbor import LexborHTMLParser

        page = LexborHTMLParser(_BLOCK_TAG.sub("\n", text))
        page.strip_tags(["script", "style"])
        lines = (" ".join(line.split()) for line in page.text().splitlines())
        text = "\n".join(filter(None, lines))
    return text or None
