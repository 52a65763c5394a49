"""A repricing, as a screenful for a terminal and as a short offline report."""

import shutil
from collections.abc import Iterator

import polars as pl

from appraiser.market.pricing.changes import Repricing
from appraiser.tables.formatting import clip
from appraiser.views.gaps import format_gap
from appraiser.views.origin import Origin, whereabouts
from appraiser.views.price_changes import DEMAND, PriceChanges

_MOST_LINES = 10


def render_repricing(repricing: Repricing, origin: Origin) -> str:
    from appraiser.views.pages import render  # a run without -o needs no templates

    values = {"changes": PriceChanges(repricing), "origin": origin, "demand": DEMAND}
    return render("repricing.html", title="Appraiser: new prices", gap=format_gap, whereabouts=whereabouts, **values)


def summary(repricing: Repricing) -> str:
    """The prices to check, the counts, the largest moves, and why prices were kept."""
    changes = PriceChanges(repricing)
    sections = [
        ("Check these yourself. Each price, or its offer, may have a slipped decimal point:", _suspects(changes)),
        ("", [_tally(changes)]),
        ("Largest moves, one for each product:", _moves(changes, changes.largest)),
        ("Filled:", _moves(changes, changes.filled)),
        ("Kept, because of:", [f"{count:7,}  {rule}" for rule, count in changes.rules("kept")]),
        ("", [DEMAND]),
    ]
    texts = (f"{heading}\n" * bool(heading) + "\n".join(lines) for heading, lines in sections if lines)
    return "\n\n".join(texts)


def _tally(changes: PriceChanges) -> str:
    actions, listings = changes.counts, changes.listings
    counts = {action: actions[action] for action in ("raised", "lowered", "filled")}
    counts |= {"to check": actions["check"], "kept by a rule": actions["kept"], "without a price": changes.unpriced}
    counts["with no evidence for a move"] = listings - sum(counts.values())
    tally = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return f"Of {listings:,} listing{'s' * (listings != 1)}: {tally}."


def _suspects(changes: PriceChanges) -> list[str]:
    lines = []
    for row in changes.to_check.head(_MOST_LINES).to_dicts():
        figures = f"  {clip(row['place']):<10} {changes.money(row['price']):>10}"
        lines += [_line(figures, row["name"]), _line(" " * len(figures), row["evidence"])]
    return [*lines, *_rest(changes.to_check)]


def _moves(changes: PriceChanges, rows: pl.DataFrame) -> list[str]:
    lines = []
    for row in rows.head(_MOST_LINES).to_dicts():
        old, new = changes.money(row["price"]), changes.money(row["new"])
        move = "" if row["percent"] is None else format_gap(row["percent"] / 100)
        lines.append(_line(f"  {clip(row['place']):<10} {old:>10} → {new:>10} {move:>6}", row["name"]))
    return [*lines, *_rest(rows)]


def _line(figures: str, text: str | None) -> str:
    """The user's text takes the rest of the terminal's width."""
    room = shutil.get_terminal_size().columns - len(figures) - 2
    return f"{figures}  {clip(text or '', max(room, 20))}"


def _rest(rows: pl.DataFrame) -> Iterator[str]:
    if len(rows) > _MOST_LINES:
        yield f"  … and {len(rows) - _MOST_LINES:,} more"
