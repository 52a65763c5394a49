"""When something happened: a date, a timestamp, or a week, month or year, which counts as its first day."""

import re

import polars as pl

from appraiser.tables import dates
from appraiser.tables.cells import filled

UNIX, YEAR = "%s", "%Y"
_SECONDS_A_DAY = 86_400
# From 1973 to 2033, in seconds or in thousandths, millionths or billionths of one.
_UNIX = r"^(1[0-9]{9}|[1-9][0-9]{8})(?:[0-9]{3}){0,3}(?:\.[0-9]+)?$"
_YEAR = "((?:19|20)[0-9]{2})"
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
#: The clock and the zone between the day and the year, as in "Dec 16 12:30:00 PST 2014".
_CLOCK_BEFORE_YEAR = r"^([A-Za-z]+ +[0-9]{1,2}) [0-9]{1,2}:[0-9]{2}.* ([0-9]{4})$"
#: For each spelling, its pattern, and how to rewrite that as a day in the format that follows.
_AS_DAY = {
    "%Y%m%d": (rf"^{_YEAR}([0-9]{{4}})(?:[T_ -]?[0-9]{{4,6}}Z?|\.0)?$", "${1}${2}", "%Y%m%d"),
    "%Y-%m": (rf"^{_YEAR}(?:[-/M]([0-9]{{1,2}})|([0-9]{{2}}))$", "${1}-${2}${3}-1", dates.ISO),
    "%m/%Y": (rf"^([0-9]{{1,2}})[-/.]{_YEAR}$", "${2}-${1}-1", dates.ISO),
    "%B %Y": (rf"^([A-Za-z]{{3,9}})[-/., ]+{_YEAR}$", "1 ${1} ${2}", "%d %B %Y"),
    "%B-%y": (r"^([A-Za-z]{3,9})-([0-9]{2})$", "1 ${1} ${2}", "%d %B %y"),
    "%Y-Www": (rf"^{_YEAR}[-_ ]?[Ww]([0-9]{{1,2}})$", "${1}-${2}-1", "%G-%V-%u"),
    YEAR: (rf"^{_YEAR}(?:\.0)?$", "${1}-1-1", dates.ISO),
}

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_PARTS = {
    "Y": "(?P<year>(?:19|20)[0-9]{2})",
    "y": "(?P<year>[0-9]{2})",
    "M": "(?P<month>0?[1-9]|1[0-2])",
    "m": "(?P<month>0[1-9]|1[0-2])",
    "B": f"(?<![a-z])(?P<month>{_MONTHS})",
    "D": "(?P<day>0?[1-9]|[12][0-9]|3[01])",
    "d": "(?P<day>0[1-9]|[12][0-9]|3[01])",
    "_": "[-_., ]+",
}
_CLOCK = "[T_ -][0-2][0-9](?:[-_.:h]?[0-5][0-9]){1,2}Z?"
#: How the names of files write a date, the most exact first, and the same date as a cell would have it.
_IN_NAMES = {
    "{Y}{_}{M}{_}{D}": "{year}-{month}-{day}",
    "{Y}{m}{d}(?:[0-9]{{4}}|[0-9]{{6}})?": "{year}-{month}-{day}",
    "(?P<first>[0-9]{{1,2}}){_}(?P<second>[0-9]{{1,2}}){_}{Y}": "{first}/{second}/{year}",
    "{D}(?:{_})?{B}(?:{_})?{Y}": "{day} {month} {year}",
    "{B}(?:{_})?{D}{_}{Y}": "{day} {month} {year}",
    "(?P<first>[0-3][0-9])(?P<second>[0-3][0-9]){Y}": "{first}/{second}/{year}",
    "{d}[.]{m}[.]{y}": "{day}.{month}.{year}",
    "{Y}(?:{_})?(?:k?w|week)(?:{_})?(?P<week>[0-9]{{1,2}})": "{year}-W{week}",
    "(?<![a-z])(?:k?w|week)(?:{_})?(?P<week>[0-9]{{1,2}}){_}{Y}": "{year}-W{week}",
    "{B}(?:{_})?{Y}": "{month} {year}",
    "{Y}(?:{_})?{B}(?![a-z])": "{month} {year}",
    "{Y}(?:{_})?{m}": "{year}-{month}",
    "{m}{_}{Y}": "{year}-{month}",
    "(?P<seconds>1[0-9]{{9}})(?:[0-9]{{3}})?": "{seconds}",
    "{Y}": "{year}",
}


def formats(column: pl.Series, is_named_as_date: bool) -> list[str]:
    """As `dates.formats`, of text. Bare numbers count only if the column's name vouches for them."""
    cells = pl.select(_day(pl.lit(column.drop_nulls()))).to_series()
    if cells.is_empty() or (not is_named_as_date and cells.str.contains(r"^[0-9.]+$").all() and _are_numbers(cells)):
        return []
    if found := dates.formats(cells, is_named_as_date):
        return found
    read = cells.to_frame("cell").select(**{each: _years(pl.col("cell"), each) for each in (*_AS_DAY, UNIX)}).count()
    most, spelling = max(zip(read.row(0), read.columns, strict=True))
    return [spelling] if most >= 0.9 * len(cells) else []


def parse(text: pl.Series, spelling: str = dates.ISO) -> pl.Series:
    """Years with a fraction, from cells in `spelling` or in any other that cannot swap day and month.

    Where `spelling` says nothing of their order, the remaining cells are read if they settle it themselves.

    >>> cells = pl.Series(["Tue Dec 16 2014 12:30:00 GMT-0800 (PST)", "1706659200", "Mar 2024", "2024-W10"])
    >>> pl.select(dates.as_iso(pl.lit(parse(cells)))).to_series().to_list()
    ['2014-12-16', '2024-01-31', '2024-03-01', '2024-03-04']
    """
    days = pl.select(_day(pl.lit(text))).to_series()
    years = pl.Series(dtype=pl.Float64).clear(len(text))
    for each in dict.fromkeys((spelling, dates.ISO, *_AS_DAY, UNIX)):
        if years.null_count() > days.null_count():
            years = years.fill_null(pl.select(_years(pl.lit(days), each)).to_series())
    if years.null_count() > days.null_count() and not dates.may_swap(spelling):
        unread = days.filter(years.is_null())
        if len(own := dates.formats(unread.filter(filled(unread)), False)) == 1:
            years = years.fill_null(dates.parse(days, own[0]))
    return years


def in_names(files: pl.Series) -> pl.Series:
    """The date in each file's name or, failing that, in its nearest folder's, as text for `formats` and `parse`.

    >>> in_names(pl.Series(["export_20240304.xlsx", "March 2024.csv", "shop.csv"])).to_list()
    ['2024-03-04', 'March 2024', None]
    """
    found = {name: _in_path(name) for name in files.drop_nulls().unique()}
    return files.replace_strict(found, default=None, return_dtype=pl.String)


def without_dates(path: str) -> str:
    """What the paths of one shop's exports have in common.

    >>> without_dates("shop2/rival_2024-03-04T0930.csv"), without_dates("shop2/Rival March 2024.xlsx")
    ('shop2 rival', 'shop2 rival')
    """
    path = re.sub(r"(?:\.[a-zA-Z]{2,7}){1,2}$", "", path)
    for pattern in _IN_NAMES:
        path = re.sub(f"(?<![0-9]){pattern.format(**_PARTS)}(?:{_CLOCK})?(?![0-9])", " ", path, flags=re.IGNORECASE)
    return " ".join(re.findall(r"[^\W_]+", path.lower()))


def _in_path(path: str) -> str | None:
    for name in reversed(re.split(r"[/\\]", path)):
        for pattern, cell in _IN_NAMES.items():
            if found := re.search(f"(?<![0-9]){pattern.format(**_PARTS)}(?![0-9])", name, re.IGNORECASE):
                return cell.format(**found.groupdict())
    return None


def _are_numbers(cells: pl.Series) -> bool:
    return not cells.cast(pl.Float64, strict=False).has_nulls()


def _day(text: pl.Expr) -> pl.Expr:
    """The day as it is written, whatever the zone, in a spelling that `dates` knows."""
    text = text.str.strip_chars().str.replace(_WEEKDAY, "").str.replace(_CLOCK_BEFORE_YEAR, "${1} ${2}")
    text = text.str.replace(r"(?:,| at)? +[0-9]{1,2}:[0-9]{2}.*$", "").str.replace(r"([0-9])(?:st|nd|rd|th)\b", "${1}")
    text = text.str.replace(rf"^{_YEAR}[.年] ?([0-9]{{1,2}})[.月] ?([0-9]{{1,2}})[.日]?$", "${1}-${2}-${3}")
    return text.str.replace(r"^([A-Za-z]+)\.? +([0-9]{1,2}),? +([0-9]{4})$", "${1} ${2}, ${3}")


def _years(cell: pl.Expr, spelling: str) -> pl.Expr:
    if spelling == UNIX:
        return dates.from_days(cell.str.extract(_UNIX).cast(pl.Float64) // _SECONDS_A_DAY)
    if spelling not in _AS_DAY:
        return dates.years(cell, spelling)
    pattern, day, day_format = _AS_DAY[spelling]
    days = pl.when(cell.str.contains(pattern)).then(cell.str.replace(pattern, day))
    return dates.from_days(days.str.to_date(day_format, strict=False).cast(pl.Float64))
