import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser.tables.details import rank, size, weight
from appraiser.tables.text import as_text, is_map


def measured(measure, details):
    return as_text(pl.Series("details", [json.dumps(details)])).to_frame().select(measure(pl.col("details"))).item()


def test_a_map_gives_one_text_however_it_is_stored():
    details = {"Brand": "Åsa", "Size": '5" wide'}
    columns = [
        pl.Series([details]),
        pl.Series([details], dtype=pl.Map(pl.String, pl.String)),
        pl.Series(
            [{key: json.dumps(value).encode() for key, value in details.items()}], dtype=pl.Map(pl.String, pl.Binary)
        ),
        pl.Series([json.dumps(details)]),
        pl.Series([repr(details)]),
    ]
    assert {as_text(column).item() for column in columns} == {'Brand: Åsa\nSize: 5" wide'}
    assert all(map(is_map, columns))
    assert not is_map(pl.Series(["{not a map}", "lamp"]))


@given(st.lists(st.text("ab <>/p&;\"'[]{}é\n", max_size=8), max_size=4))
def test_a_list_and_its_json_give_one_text(items):
    assert (
        as_text(pl.Series([items], dtype=pl.List(pl.String))).item() == as_text(pl.Series([json.dumps(items)])).item()
    )


@given(st.text("ab <>/p&;\"'[]{}:,1\n", max_size=20))
def test_a_cell_reads_the_same_alone_and_in_a_long_column(cell):
    assert as_text(pl.Series([cell] * 40)).to_list() == as_text(pl.Series([cell])).to_list() * 40


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<ul><li>Oak</li><li>tin &amp; <b>br</b>ass</li></ul><style>p{}</style>", "Oak\ntin & brass"),
        ("one<br>two<script>run()</script>", "one\ntwo"),
        ("fits sizes <10 and >4, R&D", "fits sizes <10 and >4, R&D"),
        ("[New] lamp", "[New] lamp"),
        ('["cut short', '["cut short'),
    ],
)
def test_html_becomes_text_and_text_stays(cell, text):
    assert as_text(pl.Series([cell])).item() == text


def test_empty_lists_and_categories_with_nulls():
    assert as_text(pl.Series([[], None], dtype=pl.List(pl.String))).to_list() == [None, None]
    assert as_text(pl.Series(["a", None], dtype=pl.Categorical)).to_list() == ["a", None]


@pytest.mark.parametrize(
    ("measure", "details", "value"),
    [
        (weight, {"Item Weight": "1,200 Grams"}, 2.6455),
        (weight, {"Item Weight": "8 ounces"}, 0.5),
        (weight, {"weight": "1,5 kg"}, 3.3069),
        (weight, {"Item Weight": "250 Hundredths Pounds"}, 2.5),
        (weight, {"Package Dimensions": "8 x 4 x 1 inches; 4 Ounces"}, 0.25),
        (weight, {"Maximum Weight": "300 Pounds", "Item Weight": "9 Pounds"}, 9),
        (weight, {"Item Weight": "3 gallons"}, None),
        (size, {"Product Dimensions": "3.35 x 0.59 x 6.18 inches"}, 6.18),
        (size, {"Product Dimensions": '20"L x 2"W'}, 20),
        (size, {"Size": "127 x 254 cm"}, 100),
        (size, {"Size": "Large"}, None),
        (rank, {"Best Sellers Rank": {"Home": 103048, "Lamps": 12}}, 103048),
        (rank, {"Best Sellers Rank": "#1,234 in Home"}, 1234),
        (rank, {"Crank length": "170 mm", "Author Frank": "3"}, None),
    ],
)
def test_measures_come_in_one_unit(measure, details, value):
    assert measured(measure, details) == (value and pytest.approx(value, abs=1e-4))
