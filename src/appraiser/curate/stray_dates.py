"""Typos and placeholders among the dates of prices, which would otherwise pass for the oldest or newest date."""

import numpy as np

from appraiser.runtime.progress import log
from appraiser.tables import dates

_FEWEST_DATED_ROWS = 10
#: A typo such as 2042 for 2024 lies at least this many years from the other dates, in no more rows than these.
_TYPO_YEARS, _TYPO_ROWS, _TYPO_SHARE = 0.5, 2, 0.005
#: A placeholder such as 1900-01-01 lies further off, and may fill many rows.
_PLACEHOLDER_YEARS, _PLACEHOLDER_SHARE = 20, 1 / 3


def strays(times: np.ndarray) -> np.ndarray:
    """Whether each time is one of a few that lie further from the rest than the rest span.

    >>> strays(np.array([*np.linspace(2023, 2024, 10), 2204])).nonzero()
    (array([10]),)
    """
    kept = np.sort(times[~np.isnan(times)])
    if len(kept) < _FEWEST_DATED_ROWS:
        return np.zeros(len(times), bool)
    most_typos, most_placeholders = max(_TYPO_ROWS, _TYPO_SHARE * len(kept)), _PLACEHOLDER_SHARE * len(kept)
    while len(kept) >= _FEWEST_DATED_ROWS:
        gaps = np.diff(kept)
        few, rest = sorted(np.split(kept, [gaps.argmax() + 1]), key=len)
        span = np.ptp(np.quantile(rest, [0.1, 0.9], method="nearest"))  # the rest may hold strays too
        is_typo = len(few) <= most_typos and gaps.max() > _TYPO_YEARS
        is_placeholder = len(few) <= most_placeholders and gaps.max() > _PLACEHOLDER_YEARS
        if gaps.max() <= span or not (is_typo or is_placeholder):
            break
        kept = rest
    return (times < kept[0]) | (times > kept[-1])


def without_strays(times: np.ndarray, column: str) -> np.ndarray:
    """The times with NaN for the strays, which a warning names."""
    if (is_stray := strays(times)).any():
        count, example = is_stray.sum(), dates.as_date(times[is_stray][0])
        first, last = (dates.as_date(end(times[~is_stray])) for end in (np.nanmin, np.nanmax))
        which = f"{example} counts" if count == 1 else f"{count:,} dates such as {example} count"
        note = f"In {column!r}, {which} as empty: the other dates are from {first} to {last}."
        log.warning(note, extra={"topic": f"stray dates of {column}"})
    return np.where(is_stray, np.nan, times)
