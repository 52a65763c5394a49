import polars as pl
import pytest

import appraiser

KETTLE = "Vorwick K200 Electric Kettle"
MINE = pl.DataFrame({"title": [KETTLE], "price": [30.0]})


def market_of(files):
    return appraiser.compare(MINE, files).select("offers", "market_low", "market_high").row(0)


@pytest.mark.parametrize(
    ("prices", "market"),
    [
        ({"rival-2024-03-08.csv": 24, "rival-2024-03-01.csv": 40, "rival_20240201_0930.csv": 50}, (1, 24, 24)),
        ({"2024-02/rival.csv": 40, "2024-03/rival.csv": 24, "other.csv": 28}, (2, 24, 28)),
        ({"rival 25.02.2024.csv": 40, "rival 03.03.2024.csv": 24, "other 25.02.2024.csv": 28}, (2, 24, 28)),
        ({"one/2024-03-01.csv": 40, "two/2024-03-08.csv": 24}, (2, 24, 40)),
        ({"shop1-2024-03-01.csv": 40, "shop2-2024-03-08.csv": 24}, (2, 24, 40)),
        ({"cellar-2019.csv": 40, "cellar-2020.csv": 24}, (2, 24, 40)),
    ],
)
def test_only_a_shops_newest_export_of_an_offer_counts(tmp_path, prices, market):
    for name, price in prices.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"title,price\n{KETTLE},{price}\n")
    assert market_of([tmp_path / name for name in prices]) == market


@pytest.mark.parametrize(
    ("date", "others", "market"),
    [
        ("scraped_at", {}, (1, 24, 24)),
        ("date", {"seller": ["Ash", "Ash", "Elm"]}, (2, 24, 28)),
        ("updated", {"id": ["kx", "kx", "q"]}, (2, 24, 28)),
        ("sold_on", {}, (3, 24, 40)),
        ("released", {"id": ["kx", "kx", "kx"]}, (3, 24, 40)),
    ],
)
def test_a_column_of_dates_tells_an_offers_newest_price(date, others, market):
    days = ["2024-03-01", "2024-03-15", "2024-03-08"]
    assert market_of(pl.DataFrame({"title": KETTLE, "price": [40.0, 24.0, 28.0], date: days, **others})) == market
