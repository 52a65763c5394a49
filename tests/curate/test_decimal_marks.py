import polars as pl
import pytest

from appraiser import tables
from appraiser.curate import Choices, prepare, replay
from appraiser.jobs.inspect import inspect
from appraiser.runtime.errors import AppraiserError

POINTS = ["1.250", "2.499", "10.400"]
THOUSANDS, DECIMALS = [1250, 2499, 10400], [1.25, 2.499, 10.4]


def table(**columns):
    return pl.DataFrame(columns).with_columns(title=pl.format("Oak chair no {}", pl.int_range(pl.len())))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"price": POINTS, "tank": ["17,5", "9", "10,6"]}, THOUSANDS),
        ({"price": POINTS, "tank": ["17.5", "9", "10.6"]}, DECIMALS),
        ({"price (Rp)": POINTS}, THOUSANDS),
        ({"price": POINTS, "currency": ["CLP"] * 3}, THOUSANDS),
        ({"price": POINTS, "currency": ["KWD"] * 3}, DECIMALS),
        ({"price": [f"{cell} €" for cell in POINTS], "rating": ["4.5"] * 3}, THOUSANDS),
        ({"price": ["Rp 850.000", "Rp 1.5 jt"]}, [850_000, 1_500_000]),
        ({"price": [f"{cell} €" for cell in [*POINTS * 10, "12.50"]]}, [*THOUSANDS * 10, 12.5]),
        ({"price": [*POINTS, "850"]}, [*THOUSANDS, 850]),
        ({"price": [cell.replace(".", ",") for cell in POINTS]}, THOUSANDS),
        ({"price": ["1,799 €", "1,859 €"], "km": ["1,5", "2"]}, [1.799, 1.859]),
    ],
)
def test_the_evidence_settles_three_digits_after_a_separator(columns, expected):
    assert prepare(table(**columns)).targets.to_list() == expected


def test_without_evidence_the_user_settles_it():
    with pytest.raises(AppraiserError, match=r"1\.250 is ambiguous.*--decimal ',' if it means 1250"):
        prepare(table(price=POINTS))
    assert prepare(table(price=POINTS), Choices(decimal=".")).targets.to_list() == DECIMALS
    rated = table(price=POINTS, rating=["4.5", "3.5", "4"])
    assert replay(rated, prepare(rated, Choices(decimal=",")).plan).targets.to_list() == THOUSANDS


def test_an_open_input_column_follows_the_prices():
    prices = ["9,50", "12,00", "7,25"]
    assert prepare(table(price=prices, mileage=POINTS)).features["mileage"].to_list() == THOUSANDS


def test_each_of_many_files_has_its_own_mark(tmp_path):
    for number in range(30):
        price = "1.500" if number == 7 else "1500.00"
        table(price=[price] * 3).write_csv(tmp_path / f"{number:02}.csv")
    assert set(prepare(tables.read(tmp_path)).targets) == {1500}
    plan = inspect([tmp_path], Choices()).plan
    assert set(plan.targets(tables.read(tmp_path))) == {1500}


def test_a_price_for_another_period_is_left_out():
    assert prepare(table(price=["$900/mo", "$950 pcm", "$800", "$200/week"])).targets.to_list() == [900, 950, 800]
    assert prepare(table(price=["$9,000", "$8,500", "$299/mo"])).targets.to_list() == [9000, 8500]


def test_currencies_are_told_apart_by_meaning():
    assert prepare(table(price=["5"] * 30 + ["6 gbp"])).plan.currency is None
    assert prepare(table(price=["5 zł", "6 zł", "PLN 7"])).plan.currency == "zł"
    with pytest.raises(AppraiserError, match="mixes currencies"):
        prepare(table(price=["18 лв.", "9 €"]))
