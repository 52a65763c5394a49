"""How values are written, the same on a terminal, in a report and on the served page."""

import numpy as np

from appraiser.runtime.progress import printable


def clip(text: object, width: int = 120) -> str:
    r"""Users' text as one harmless line of bounded length.

    >>> clip("Desk lamp,\n brass", 14)
    'Desk lamp, br…'
    """
    line = printable(" ".join(str(text).split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def format_number(value: float) -> str:
    """Three significant digits, but never fewer than the whole part has.

    >>> format_number(0.012345), format_number(3.14159), format_number(12345.6)
    ('0.0123', '3.14', '12,346')
    """
    return f"{value:,.0f}" if abs(value) >= 100 else np.format_float_positional(float(f"{value:.3g}"), trim="-")


def format_share(share: float, sign: str = "") -> str:
    """Whole percentages, with a decimal only under 1%."""
    return f"{share:{sign}.0%}" if abs(share) >= 0.01 else f"{share:{sign}.1%}"


def format_money(value: float, currency: str | None = None, decimals: int | None = None) -> str:
    """An amount for people to read. Large amounts lose their cents, and tiny ones keep two figures.

    Given `decimals`, it has that many, or more where the amount itself has. Only a large whole amount has none.

    >>> format_money(66, "$", 0), format_money(1299.9, "$", 2), format_money(19.99, "$", 0)
    ('$66', '$1,299.90', '$19.99')
    >>> format_money(12.5, "$"), format_money(129999.2, "INR"), format_money(0.0042)
    ('$12.50', 'INR 129,999', '0.0042')
    """
    size = abs(value)
    figure = f"{size:,.0f}" if size >= 999.995 else f"{size:.2g}" if 0 < size < 0.1 else f"{size:.2f}"
    if decimals is not None and (size < 1000 or size % 1):
        figure = f"{size:,.{max(decimals, len(np.format_float_positional(round(size, 9)).partition('.')[2]))}f}"
    prefix = f"{currency} " if currency and currency[-1].isalpha() else currency or ""
    return f"{'-' if value < 0 else ''}{prefix}{figure}"
