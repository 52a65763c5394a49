"""Estimates and their explanations on a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from appraiser.model.corrected import ShopComparable
from appraiser.tables.formatting import clip
from appraiser.views.origin import row_ids
from appraiser.views.text import IsolatedCells, sentence

if TYPE_CHECKING:
    import numpy as np

    from appraiser.curate import Plan
    from appraiser.engine.explanation import Comparable, Explanation

_VERDICT_STYLES = {"overpriced": "red", "underpriced": "yellow", "doubtful": "red"}
_MOST_ROWS_NAMED = 8


def print_rows(
    table: pl.DataFrame, plan: Plan, *, limit: int = 40, places: Sequence[str] | None = None, asked: Sequence[str] = ()
) -> None:
    """Show the first rows of a priced or audited table: what each is, its own value if it has one, and the estimate.

    `places` says where each row is in the user's file, and `asked` names further estimates, such as quantiles.
    """
    shown = plan.align(table).head(limit)
    rows = shown.to_dicts()
    columns: list[tuple[Column, list[Text]]] = []
    if places is not None:
        columns.append(_words("Row", places[:limit]))
        if (ids := row_ids(shown, plan)).count():
            columns.append(_words("Id", ids.fill_null(""), style="dim"))
    columns.append(_words("Listing", (_name(row, plan) for row in rows)))
    # A target that is named like an added column has been moved out of its way.
    moved = f"input_{plan.target}"
    if (own := moved if moved in shown or plan.target in plan.task.outputs else plan.target) in shown:
        columns.append(
            _figures(clip(plan.target, 16), (plan.format_exact(cell) for cell in plan.target_spec.values(shown[own])))
        )
    columns.append(_figures("Estimate", (plan.format_exact(row["estimate"]) for row in rows), style="bold"))
    if plan.task.has_classes:
        columns.append(_figures("Probability", (f"{row['probability']:.0%}" for row in rows)))
    else:
        columns.append(_figures("Range", (_range(row, plan) for row in rows)))
    columns += [_figures(name, (plan.format_exact(row[name]) for row in rows)) for name in asked]
    if plan.date and "as_of" in shown:
        columns.append(_figures("As of", (row["as_of"] or "" for row in rows), style="dim"))
    remarks = [_remark(row) for row in rows]
    if any(remarks):
        columns.append((Column(no_wrap=True), remarks))
    _print_table(columns)
    for heading, is_unfamiliar in ("Unfamiliar", True), ("Caution", False):
        notes = [row["caution"] if row["unfamiliar"] == is_unfamiliar else None for row in rows]
        _print_notes(heading, notes, "magenta", places)
    if table.height > limit:
        Console().print(Text(f"… and {table.height - limit:,} more rows. Use -o to write them all to a file.", "dim"))


def print_understood(understood: Sequence[dict[str, Any]], plan: Plan) -> None:
    """Show, for each row of the table above, the values that were read out of its text."""
    notes = [", ".join(f"{name} = {plan.format_cell(name, cell)}" for name, cell in row.items()) for row in understood]
    _print_notes("Understood", notes, "cyan")


def _print_notes(heading: str, notes: Sequence[str | None], style: str, places: Sequence[str] | None = None) -> None:
    """Each distinct note once, with the rows that it is about: by their `places`, or else counted from 1."""
    about: dict[str, list[str]] = {}
    for note, number in zip(notes, places or map(str, count(1)), strict=False):
        if note:
            about.setdefault(note, []).append(number)
    for note, rows in about.items():
        others = len(rows) - _MOST_ROWS_NAMED
        named = ", ".join(rows[:_MOST_ROWS_NAMED]) + f" and {others} more" * (others > 0)
        which = f" (row{'s' * (len(rows) > 1)} {sentence(named)})" if len(notes) > 1 else ""
        Console().print(Text.assemble((f"{heading}{which}: ", style), sentence(note, 400)))


def print_audit(table: pl.DataFrame, plan: Plan, flagged: np.ndarray, places: pl.DataFrame, limit: int = 20) -> None:
    """Show the flagged rows of an audited table, worst first, and a count of each verdict."""
    worst = flagged[:limit]
    if len(worst):
        print_rows(
            plan.align(table)[worst], plan, places=places["place"].gather(worst).str.strip_prefix("row ").to_list()
        )
    counts = table["verdict"].drop_nulls().value_counts().sort("count", "verdict", descending=True)
    tally = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.iter_rows())
    is_cut = len(worst) < table["verdict"].is_in(list(_VERDICT_STYLES)).sum()
    shown = f" The {len(worst)} worst are shown, without their duplicates." if is_cut else ""
    print(f"Of {len(table):,} rows: {tally}.{shown}")


def print_explanation(explanation: Explanation, plan: Plan) -> None:
    """Show what moved one estimate, and the training listings most like it."""
    if reasons := explanation.reasons:
        effects = [_effect(reason.effect, plan) for reason in reasons]
        _print_table(
            [
                (Column("Effect", justify="right", no_wrap=True), effects),
                _words("Reason", (reason.text for reason in reasons)),
                _words("In", (reason.column for reason in reasons), style="dim"),
            ]
        )
    if comparables := explanation.comparables:
        shops = [comparable.shop for comparable in comparables if isinstance(comparable, ShopComparable)]
        _print_table(
            [
                _figures("Alike", (f"{comparable.similarity:.0%}" for comparable in comparables)),
                _words("Comparable listing", (comparable.title for comparable in comparables)),
                _figures(clip(plan.target, 16), (plan.format_exact(comparable.value) for comparable in comparables)),
                *(_then_and_now(comparables, plan) if plan.date else []),
                *([_words("Shop", shops, style="dim")] if shops else []),
            ]
        )


def _then_and_now(comparables: Sequence[Comparable], plan: Plan) -> list[tuple[Column, list[Text]]]:
    return [
        _figures("On", (str(comparable.date or "") for comparable in comparables), style="dim"),
        _figures("Now", (plan.format_exact(comparable.value_now) for comparable in comparables)),
    ]


def _name(row: dict[str, Any], plan: Plan) -> str:
    """The title, or failing that whatever else the model read."""
    return row.get(plan.title or "") or ", ".join(str(row[name]) for name in plan.inputs if row.get(name) is not None)


def _range(row: dict[str, Any], plan: Plan) -> str:
    return "" if row["low"] is None else f"{plan.format_exact(row['low'])} – {plan.format_exact(row['high'])}"


def _effect(effect: float, plan: Plan) -> Text:
    return Text(plan.task.format_effect(effect), "green" if effect > 0 else "red")


def _remark(row: dict[str, Any]) -> Text:
    # A file that is only being priced may have a verdict column of its own.
    verdict = row.get("verdict")
    words = [Text(str(verdict), _VERDICT_STYLES[verdict])] if verdict in _VERDICT_STYLES else []
    return Text("\n").join(words + [Text("unfamiliar", "magenta")] * bool(row["unfamiliar"]))


# Cells are Text objects, because rich would read a str as markup.
def _words(header: str, cells: Iterable[str], style: str = "") -> tuple[Column, list[Text]]:
    return Column(Text(header), overflow="fold"), [Text(clip(cell, 70), style) for cell in cells]


def _figures(header: str, cells: Iterable[str], style: str = "") -> tuple[Column, list[Text]]:
    return Column(Text(header), justify="right", no_wrap=True), [Text(cell, style) for cell in cells]


def _print_table(columns: Sequence[tuple[Column, list[Text]]]) -> None:
    table = Table(*(column for column, _ in columns), box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for cells in zip(*(cells for _, cells in columns), strict=True):
        table.add_row(*cells)
    Console().print(IsolatedCells(table))
