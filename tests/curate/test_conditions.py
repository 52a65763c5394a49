import polars as pl
import pytest

from appraiser.curate.choices import matching

TABLE = pl.DataFrame(
    {
        "price": ["9 €", "100 € VB", "20,50 €"],
        "Old price": ["10", "99", None],
        "gross": ["900 g", "2 kg", "1 kg"],
        "net": ["800 g", "2500 g", "999 g"],
        "listed": ["31.01.2024", "01.03.2024", "05.05.2023"],
        "sold": ["2024-02-01", "2024-02-28", "2023-07-01"],
        "length": ["ab", "b and c", "10"],
        "make": ["ab", "x", "y"],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('price > "Old price"', [1]),
        ("10 < price", [1, 2]),
        ('ABS(price - "Old price") = 1', [0, 1]),
        ('price / "Old price" BETWEEN 0.5 AND 1', [0]),
        ('COALESCE("Old price", price) > 15', [1, 2]),
        ("price > 10 AND price LIKE '%VB'", [1]),
        ("gross > net", [0, 2]),
        ("listed < sold", [0, 2]),
        ("sold - listed > 30", [2]),
        ("'2024-02-01' > listed", [0, 2]),
        ("listed >= DATE '2024-02-01'", [1]),
        ("EXTRACT(year FROM listed) = 2023", [2]),
        ("length(length) > 2 OR length = 'ab'", [0, 1]),
        ("length = make", [0]),
        ('"Old price" IS NULL', [2]),
        ("price NOT IN (9, 100)", [2]),
    ],
)
def test_columns_compare_as_what_they_hold(condition, rows):
    assert matching(TABLE, condition).arg_true().to_list() == rows
