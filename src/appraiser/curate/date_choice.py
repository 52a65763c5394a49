"""Finding the date on which each price was seen, as opposed to dates that describe the product."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from appraiser.curate import names
from appraiser.curate.date_names import Event, event_of, vouches_for_numbers
from appraiser.curate.plan import Plan
from appraiser.curate.specs import ColumnSpec
from appraiser.curate.stray_dates import strays
from appraiser.curate.tasks import PRICE
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, dates, shops, timestamps
from appraiser.tables.reading import FILE_COLUMN

_REASONS = {
    Event.SOLD: "named as the date of a sale",
    Event.OBSERVED: "named as the date of an observation",
    Event.LISTED: "named as the date of a listing",
    Event.DATED: "named as the row's date",
    Event.UNKNOWN: "it varies among the rows of one product",
    Event.RECORDED: "it varies among the rows of one product",
}
_LEAST_FILLED = 0.5
_PROBE_CELLS = 200
#: Years under a bare "date" that span more than this are those of coins, paintings or books.
_LONGEST_HISTORY = 30
_FEWEST_RECURRING_ROWS = 10
_LEAST_RECURRING_SHARE = 0.1
_LEAST_VARYING_SHARE = 0.7


class _Candidate(NamedTuple):
    name: str
    event: Event
    #: Two mean that day and month could be swapped.
    formats: list[str]
    times: pl.Series


def with_date(plan: Plan, sample: pl.DataFrame, wanted: str | None, keep: Collection[str]) -> Plan:
    """The plan with the date of its prices, if there is one. `wanted` is a column's name, "none", or None to decide."""
    if (wanted or "").lower() == "none" or (not wanted and plan.task != PRICE):
        return plan
    found = [each for each in _candidates(plan, sample) if each.name not in keep]
    if wanted:
        chosen, why = _named(plan, sample, wanted, keep), "chosen with --date"
    elif found:
        chosen = max(found, key=_preference)
        why = "in the names of the files" if chosen.name == FILE_COLUMN else _REASONS[chosen.event]
    else:
        return plan
    if plan.columns[chosen.name].is_dropped:
        return plan
    if len(chosen.formats) > 1 and plan.columns[chosen.name].role != "date":  # which has had its warning
        dates.warn_of_swap(chosen.name, chosen.formats)
    columns = dict(plan.columns)
    # A new listing has none of these, and the model would take them for the passing of time.
    for other in found:
        if columns[other.name].is_input:
            reason = f"another date of the {plan.task.noun}, beside {chosen.name!r}"
            columns[other.name] = replace(columns[other.name], reason=reason, is_dropped=True)
    reason = f"when the {plan.task.noun} was seen: {why}"
    columns[chosen.name] = ColumnSpec("observed", reason, date_format=chosen.formats[0])
    return replace(plan, columns=columns, date=chosen.name)


def price_times(table: pl.DataFrame, columns: Collection[str], events: Collection[Event]) -> pl.Series:
    """In years, by the one of `columns` that best dates a price with one of `events`. Null if none has such dates."""
    named = [(table[name], event) for name in columns if (event := event_of(name)) in events and name != FILE_COLUMN]
    likely = [(column, event) for column, event in named if _read(column.drop_nulls().head(_PROBE_CELLS), event, True)]
    read = (_read(column, event, vouches_for_numbers(column.name)) for column, event in likely)
    found = [each for each in read if each and each.formats != [timestamps.YEAR]]
    return max(found, key=_preference).times if found else pl.Series(dtype=pl.Float64).clear(len(table))


def file_times(files: pl.Series) -> pl.Series:
    """In years, the dates in files' names. Null unless they tell one export from another."""
    found = _read(files.alias(FILE_COLUMN), Event.OBSERVED, is_vouched_for=True)
    if found and (is_dated := found.times.is_not_null()).any():
        dated = found._replace(times=found.times.filter(is_dated))
        if _is_history(dated, files.filter(is_dated)):
            return found.times
    return pl.Series(dtype=pl.Float64).clear(len(files))


def _preference(candidate: _Candidate) -> tuple[bool, float, int]:
    """A day beats a year. The day of an export beats that of a listing, whose price may have changed since."""
    event = Event.LISTED + 0.5 if candidate.name == FILE_COLUMN else candidate.event
    return candidate.formats != [timestamps.YEAR], event, candidate.times.n_unique()


def _candidates(plan: Plan, sample: pl.DataFrame) -> list[_Candidate]:
    is_shop_export = shops.recognise(sample.columns) is not None
    found = []
    for name, spec in plan.columns.items():
        event = Event.OBSERVED if name == FILE_COLUMN else event_of(name)
        # The prices in a shop's export are all those of the day on which it was made.
        if event == Event.OF_PRODUCT or (is_shop_export and event < Event.OBSERVED):
            continue
        if spec.role in ("target", "empty") or (event < Event.DATED and spec.role == "number"):
            continue
        candidate = _read(sample[name], event, vouches_for_numbers(name))
        if (
            candidate
            and _is_history(candidate, sample[name])
            and (event >= Event.DATED or _varies(candidate, plan, sample))
        ):
            found.append(candidate)
    return found


def _named(plan: Plan, sample: pl.DataFrame, wanted: str, keep: Collection[str]) -> _Candidate:
    name = names.find(wanted, sample.columns, "--date")
    if plan.task.has_classes:
        raise AppraiserError(
            "--date is for prices and other numbers. To test labels on the newest rows, use --split time."
        )
    if name == plan.target:
        raise AppraiserError(f"{name!r} is the target, so it cannot be given to --date.")
    if name in keep or plan.columns[name].is_dropped:
        raise AppraiserError(f"{name!r} is given to both --date and {'--keep' if name in keep else '--drop'}.")
    candidate = _read(sample[name], Event.DATED, is_vouched_for=True)
    if candidate is None:
        example = cells.text(sample[name]).drop_nulls().head(1)
        fault = f"has cells such as {example[0][:40]!r}" if len(example) else "is empty"
        raise AppraiserError(f"--date: {name!r} {fault}, and dates are needed. YYYY-MM-DD always works.")
    if candidate.times.drop_nulls().n_unique() < 2:
        raise AppraiserError(
            f"--date: every price in {name!r} has the same date, which is no history. Leave --date out."
        )
    return candidate


def _read(column: pl.Series, event: Event, is_vouched_for: bool) -> _Candidate | None:
    text, is_file = cells.text(column), column.name == FILE_COLUMN
    if is_file:
        text = timestamps.in_names(text)
    elif not text.drop_nulls().head(20).str.contains(r"^.{0,30}[0-9]{2}").any():
        return None
    if (
        formats := _file_formats(column, text)
        if is_file
        else timestamps.formats(text.filter(cells.filled(text)), is_vouched_for)
    ):
        return _Candidate(column.name, event, formats, timestamps.parse(text, formats[0]))
    return None


def _file_formats(files: pl.Series, named: pl.Series) -> list[str]:
    """Whether days or months come first, from all the names together. Exports tend to be whole weeks apart."""
    slashed = named.filter(named.str.contains("/")).unique()
    if slashed.is_empty():
        return timestamps.formats(named, is_named_as_date=True) or [dates.ISO]
    day_first = files.str.contains(r"[0-9]\.[0-9]{1,2}\.[0-9]").any()
    formats = sorted(dates.formats(slashed, False), key=lambda each: each.startswith("%d") != day_first)
    gaps = {each: np.diff(dates.as_days(dates.parse(slashed, each).drop_nulls().to_numpy())) for each in formats}
    return [each for each in formats if len(slashed) > 1 and not (gaps[each] % 7).any()] or formats


def _is_history(candidate: _Candidate, column: pl.Series) -> bool:
    times = candidate.times.drop_nulls().to_numpy()
    times = times[~strays(times)]
    if len(times) < _LEAST_FILLED * len(candidate.times) or not np.ptp(times):
        return False
    if candidate.formats != [timestamps.YEAR]:
        return True
    if candidate.name == FILE_COLUMN:  # as in sales-2023.csv, and not in bordeaux-2019.csv
        return all(event_of(Path(file).name) >= Event.LISTED for file in column.drop_nulls().unique())
    return candidate.event > Event.DATED or np.ptp(times) <= _LONGEST_HISTORY


def _varies(candidate: _Candidate, plan: Plan, sample: pl.DataFrame) -> bool:
    """Whether products recur, each on several dates. A product's own date is the same in all of its rows."""
    roles = {"category"} if plan.title and candidate.event == Event.UNKNOWN else {"category", "number"}
    key = [
        name for name, role in plan.inputs.items() if name != candidate.name and (role in roles or name == plan.title)
    ]
    if not key:
        return False
    rows = pl.DataFrame({"product": sample[key].hash_rows(), "time": candidate.times}).drop_nulls()
    products = rows.group_by("product").agg(rows=pl.len(), varies=pl.col("time").n_unique() > 1)
    recurring = products.filter(pl.col("rows") > 1)
    has_enough = recurring["rows"].sum() >= max(_FEWEST_RECURRING_ROWS, _LEAST_RECURRING_SHARE * len(rows))
    return has_enough and recurring["varies"].sum() >= _LEAST_VARYING_SHARE * len(recurring)
