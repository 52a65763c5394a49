"""Rows of totals and subtotals, known by their words and by adding up the rows above them."""

import re

import numpy as np
import polars as pl

from appraiser.tables import cells
from appraiser.tables.headers import is_figure

_SUBTOTAL = (
    r"sub[- ]?tota\w+|sous[- ]total|zwischensumme|teilergebnis|tussentotaal|delsumma|mellemsum|välisumma|mezisoučet"
    r"|ara toplam|подытог|итого|小[计計]|소계"
)
_TOTAL = (
    rf"{_SUBTOTAL}|(?:grand )?tota(?:ls?|le|li|lt|al|ux)(?: g[eé]n?[eé]?ral)?|(?:gesamt|end|total)?sum(?:me|ma|a)?"
    r"|som[am]a?|(?:ins)?gesamt|(?:gesamt)?ergebnis|razem|ogółem|celkem|összesen|yhteensä|i alt|(?:genel )?toplam"
    r"|jumlah|tổng(?: cộng)?|всего|разом|σύνολο|المجموع|الإجمالي|कुल|รวม|[合总總][计計]|합계|총계"
)
_HAS_TOTAL = rf"(?i)(?:^|[^\p{{Latin}}])(?:{_TOTAL})(?:$|[^\p{{Latin}}])"
_is_total = re.compile(rf"(?i)\W*(?:{_TOTAL})\W*").fullmatch
_has_subtotal = re.compile(rf"(?i){_SUBTOTAL}").search
_MOST_LABELS, _LONGEST_LABEL = 2, 80
#: With no word to go by, fewer rows than this could add up by chance: the more so if the last row is a full one.
_FEWEST_ADDED, _FEWEST_ADDED_IF_FULL = 6, 20
_HALF_A_CENT = 0.00501


def total_rows(table: pl.DataFrame) -> list[int]:
    """The positions of the totals among rows that are not empty. A product named "Total care kit" is none."""
    if table.height < 2 or table.width < 2:
        return []
    totals = _worded_totals(table)
    if (label_count := len(_labels(table, table.height - 1))) <= _MOST_LABELS:
        is_sparse = label_count < max(len(_labels(table, row)) for row in (0, 1))
        for name, cell in table.row(-1, named=True).items():
            if cell is not None and is_figure(str(cell)):
                totals |= _closing_sums(_amounts(table[name]), _FEWEST_ADDED if is_sparse else _FEWEST_ADDED_IF_FULL)
    return sorted(totals)


def _labels(table: pl.DataFrame, row: int) -> list[str]:
    texts = (cell.strip() for cell in table.row(row) if isinstance(cell, str))
    return [text for text in texts if text and not is_figure(text)]


def _amounts(column: pl.Series) -> np.ndarray:
    is_comma = column.dtype == pl.String and column.str.contains(r",\d\d?\D*$").any()
    return np.nan_to_num(cells.numbers(column, "," if is_comma else ".").to_numpy(), posinf=0, neginf=0)


def _worded_totals(table: pl.DataFrame) -> set[int]:
    """Rows with a word for a total and little else, if the word leaves no doubt or a figure is the sum above it."""
    text = pl.selectors.string()
    if not table.select(text).width:
        return set()
    short = pl.when(text.str.len_bytes() <= _LONGEST_LABEL).then(text)
    worded = table.select(pl.any_horizontal(short.str.contains(_HAS_TOTAL))).to_series().arg_true()
    candidates = {row: labels for row in worded if 0 < len(labels := _labels(table, row)) <= _MOST_LABELS}
    totals: list[int] = []
    amounts: dict[str, np.ndarray] = {}
    for row, labels in candidates.items():
        figures = [name for name, cell in table.row(row, named=True).items() if is_figure(str(cell))]
        amounts |= {name: _amounts(table[name]) for name in figures if name not in amounts}
        is_sparse = len(labels) < len(_labels(table, row - 1 if row else 1))
        sums = [_is_sum(amounts[name], row, totals, fewest=1 if is_sparse else 2) for name in figures]
        is_large = any(_is_large(amounts[name], row) for name in figures)
        if any(map(_has_subtotal, labels)):
            is_certain = is_sparse or is_large
        else:
            is_closing = row == table.height - 1 and len(labels) == 1
            is_certain = any(map(_is_total, labels)) and (is_closing or (is_sparse and (is_large or not figures)))
        if is_certain or (any(sums) and (is_sparse or all(sums))):
            totals.append(row)
    return set(totals)


def _is_large(amounts: np.ndarray, row: int) -> bool:
    """Whether a row's amount could be a sum: it is at least that of the two rows above."""
    return bool(row > 1 and (amounts[row - 2 : row] > 0).all() and amounts[row] >= amounts[row - 2 : row].sum())


def _is_sum(amounts: np.ndarray, row: int, totals: list[int], fewest: int) -> bool:
    """Whether a row's amount is that of the listings since the top or since one of the earlier `totals`."""
    above = amounts[:row].copy()
    above[totals] = 0
    starts = [start for start in (0, *(total + 1 for total in totals)) if row - start >= fewest]
    sums = np.cumsum(above[::-1])[::-1][starts]
    return bool(amounts[row] > 0 and (abs(sums - amounts[row]) < _HALF_A_CENT).any())


def _closing_sums(amounts: np.ndarray, fewest: int) -> set[int]:
    """Totals in any language: each adds up the rows since the one before, and the last one ends the table."""
    if amounts[-1] <= 0 or not (abs(np.cumsum(amounts[-2::-1]) / amounts[-1] - [[1], [2]]) < 1e-9).any():
        return set()  # the last row is neither a sum of those above it, nor of them and their subtotals
    totals, group, overall, size = set(), 0.0, 0.0, 0
    for row, amount in enumerate(amounts.tolist()):
        closes_group = size > 1 and abs(amount - group) < _HALF_A_CENT
        if amount > 0 and (closes_group or (row == len(amounts) - 1 and abs(amount - overall) < _HALF_A_CENT)):
            totals.add(row)
            group, size = 0.0, 0
        else:
            group, overall, size = group + amount, overall + amount, size + (amount != 0)
    is_convincing = len(amounts) - 1 in totals and np.count_nonzero(amounts) - len(totals) >= fewest
    return totals if is_convincing else set()
