"""The project's own parsers on texts put together from the pieces that they look for.

A longer hunt: python -m pytest --hypothesis-profile fuzz -m hypothesis
"""

import math

import numpy as np
import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st

from appraiser.engine.features.cells import cells_of
from appraiser.engine.features.quantities import fit_quantities
from appraiser.llm.replies import read_label, read_number, read_price
from appraiser.tables import money
from appraiser.tables.cells import finite, quantities
from appraiser.tables.details import MEASURES
from appraiser.tables.prices import Prices

FIGURES = ["0", "1", "25", "000", "1999", "9" * 19, "9" * 400, "٣", "５", "²", "½", "e", "e99", "e-9", "inf", "nan"]
MARKS = [*".,'’ \xa0\u202f\n\t\0-−–+()/:;#x×%\"<>*`\\", ": ", " - ", " to ", " and ", "/-"]
MONEY = [*"$€₹¢元đk", "US$", "usd", "EUR", "Rs.", "kr", "zł", "lakh", "million", "cents", "dollars", "İ", "ß", "ſ"]
UNITS = ["kg", "lbs", " Ounces", "GB", "mi.", "sq ft", "m²", "inches", "Item Weight: ", "Dimensions: ", "Rank: #"]
WORDS = ["between ", "price is ", "answer", "about ", "not ", "sorry", "<think>", "</think>", "yes", "no", "1. "]
TEXT = st.lists(st.sampled_from(FIGURES) | st.sampled_from([*MARKS, *MONEY, *UNITS, *WORDS]), max_size=9).map("".join)
CELLS = st.lists(TEXT, min_size=1, max_size=12)


def are_numbers(values):
    return all(value is None or math.isfinite(value) for value in values)


@given(CELLS)
def test_amounts_are_finite_or_missing(cells):
    column = pl.Series("cell", cells)
    amounts = pl.select(money.amounts(pl.lit(column), money.decimal_mark(column).mark)).to_series()
    assert len(amounts) == len(cells) and are_numbers(amounts)
    assert len(Prices(column).currencies) == len(cells) and are_numbers(Prices(column).amounts())


@given(TEXT, TEXT, st.sampled_from(["$731", "731 €", "Rs. 731", "731 dollars"]))
def test_a_price_in_any_surroundings_is_masked(before, after, price):
    assert "731" not in pl.select(money.mask(pl.lit(f"{before}; {price}; {after}"))).item()


@given(CELLS, st.sampled_from(".,"), st.sampled_from(["", "kg", "mi", "seats"]))
@example(["", "1e-100"], ".", "")
def test_a_quantity_reads_the_same_alone_and_in_a_column(cells, mark, unit):
    def read(cells):
        return pl.select(finite(pl.lit(quantities(pl.Series("weight_lb", cells), mark, unit)))).to_series().to_list()

    assert read(cells) == [value for cell in cells for value in read([cell])]


@given(CELLS)
@example(["Rank: #" + "9" * 400])
def test_measures_in_details_are_finite_or_missing(cells):
    for measure in MEASURES.values():
        assert are_numbers(pl.select(measure(pl.lit(pl.Series(cells)))).to_series())


@given(CELLS)
def test_numbers_inside_text_rank_between_nought_and_one(cells):
    table = cells_of([cells], np.empty((len(cells), 0)))
    learned = fit_quantities(table)
    ranks = learned.ranks_of(learned.values(table))
    assert np.isfinite(learned.quantiles).all() and not ((ranks <= 0) | (ranks >= 1)).any()


@given(TEXT)
def test_a_reply_gives_a_valid_answer_or_none(reply):
    price = read_price(reply)
    assert are_numbers([price, read_number(reply)]) and (price is None or price > 0)
    assert read_label(reply, ["yes", "no", 1]) in ("yes", "no", 1, None)
