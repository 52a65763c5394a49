import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser.tables import money


def parsed(*cells):
    column = pl.Series("cell", cells, pl.String)
    return (
        column.to_frame().select(money.amounts(pl.col("cell"), money.decimal_mark(column).mark)).to_series().to_list()
    )


def masked(text):
    return " ".join(pl.select(money.mask(pl.lit(text))).item().split())


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("$1,299.00", 1299),
        ("1.299,00 €", 1299),
        ("₹1,29,999", 129999),
        ("265,0", 265),
        ("69.71 gbp", 69.71),
        ("$10,300 ", 10300),
        ("1\u202f299,5 zł", 1299.5),
        ("CHF 1'299.–", 1299),
        ("Rs. 499/-", 499),
        ("R$ 12,90", 12.9),
        ("US $5", 5),
        ("$5 USD", 5),
        ("￥１２８０", 1280),
        ("1.250.000₫", 1250000),
        ("$.99", 0.99),
        ("1.2E+03", 1200),
        ("0,125", 0.125),
        ("-$5", -5),
        ("(5.50)", -5.5),
        ("5.50-", -5.5),
        ("−5", -5),
    ],
)
def test_an_amount_is_read_as_typed(cell, amount):
    assert parsed(cell) == [amount]


@pytest.mark.parametrize("cell", ["None", "—", "", "inf", "NaN", "1e999", "5-10", "2024-01-05", "1.2.3", "12 kg", "5%"])
def test_other_cells_are_no_amount(cell):
    assert parsed(cell) == [None]


@given(
    st.lists(st.integers(1, 10**11), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", "."), ("", ",")]),
    st.sampled_from(["{}", "${}", "{} €", "EUR {}", "{}kr", " £ {} "]),
)
def test_any_spelling_of_cents_reads_back(cents, marks, template):
    spelling = str.maketrans(dict(zip(",.", marks, strict=True)))
    cells = [template.format(f"{amount / 100:,.2f}".translate(spelling)) for amount in cents]
    assert parsed(*cells) == [amount / 100 for amount in cents]


@given(st.lists(st.text("0123456789.,-+()$€e ", max_size=10), max_size=6))
def test_no_cell_breaks_the_parser(cells):
    assert all(amount is None or abs(amount) < float("inf") for amount in parsed(*cells))


def test_the_column_settles_what_one_cell_cannot():
    assert parsed("1.299", "12,50") == [1299, 12.5]
    assert parsed("1.299", "12.50") == [1.299, 12.5]
    assert parsed("12.50", "13.50", "14,50") == [12.5, 13.5, 14.5]


@pytest.mark.parametrize("cells", [["1.299", "2.450"], ["1,299", "2,450"], ["1.299 €", "850 €"]])
def test_true_ambiguity_is_said(cells):
    assert not money.decimal_mark(pl.Series(cells)).is_sure


@pytest.mark.parametrize("cells", [["$1,299", "$2,450"], ["1,299", "850"], ["12", "13"]])
def test_the_usual_thousands_comma_is_no_doubt(cells):
    assert money.decimal_mark(pl.Series(cells)) == money.DecimalMark(".")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("was $1,299.99 new", "was new"),
        ("size 8 $20 firm", "size 8 firm"),
        ("nur 1 299,00 € heute", "nur heute"),
        ("asking 40 dollars", "asking"),
        ("MRP 499, Rs. 399", ","),
        ("List Price: 12.99", "List"),
        ("$10-15 each, $5k total", "each, total"),
        ("售价128元包邮", "售价 包邮"),
        ("Audi RS 3, PHP 7 book, 16 GB, 2 europe maps", "Audi RS 3, PHP 7 book, 16 GB, 2 europe maps"),
    ],
)
def test_money_is_masked_and_other_numbers_stay(text, left):
    assert masked(text) == left
