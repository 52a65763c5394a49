"""How values are written, the same on a terminal, in a report and on the served page."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from appraiser.runtime.progress import printable
from appraiser.tables.money import format_money

if TYPE_CHECKING:
    from appraiser.curate import Plan


def clip(text: object, width: int = 120) -> str:
    r"""Users' text as one harmless line of bounded length.

    >>> clip("Desk lamp,\n brass", 14)
    'Desk lamp, br…'
    """
    line = printable(" ".join(str(text).split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def number(value: float) -> str:
    """Three significant digits, but never fewer than the whole part has.

    >>> number(0.012345), number(3.14159), number(12345.6)
    ('0.0123', '3.14', '12,346')
    """
    return f"{value:,.0f}" if abs(value) >= 100 else np.format_float_positional(float(f"{value:.3g}"), trim="-")


def amount(value: Any, plan: Plan) -> str:
    """A value of the target: a price in its currency, another number, or a label."""
    if value is None:
        return ""
    if plan.task.has_classes:
        return clip(value, 40)
    return format_money(value, plan.currency) if plan.task.is_positive else number(value)


def effect(size: float, plan: Plan) -> str:
    """What a reason did: a share of a price, points of a label's probability, or an amount of another number."""
    if plan.task.has_classes:
        return f"{size * 100:+.1f} points"
    if plan.task.is_positive and size >= 2:
        return f"×{1 + size:,.1f}"
    if plan.task.is_positive:
        return f"{size:+.0%}" if abs(size) >= 0.01 else f"{size:+.1%}"
    return ("+" if size > 0 else "") + number(size)
