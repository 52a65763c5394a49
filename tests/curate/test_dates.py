"""The date on which a price was seen, on synthetic tables."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import appraiser
from appraiser import AppraiserError
from appraiser.curate import Choices, Plan, overlap, prepare, replay, split
from appraiser.curate.splits import assign
from appraiser.tables import as_table, dates

#: Mondays that are the first of their month, so that weeks and months lose nothing.
DAYS = [date(2018, 1, 1), date(2019, 4, 1), date(2020, 6, 1), date(2021, 11, 1), date(2023, 5, 1)]
DAY = pl.Series(DAYS * 120)


def days_of(times):
    return pl.select(dates.as_iso(pl.lit(pl.Series(times, nan_to_null=True))).str.to_date()).to_series()


@pytest.mark.parametrize(
    "name",
    [
        "sold",
        "datesold",
        "PurchDate",
        "SoldAt",
        "saledate",
        "DATE",
        "Week",
        "timestamp",
        "scraped_at",
        "dateCrawled",
        "posting_date",
        "Verkaufsdatum",
        "fecha_venta",
        "Datum",
        "дата_продажи",
        "成交日期",
        "วันที่",
        "week_ending",
    ],
)
def test_a_name_can_say_that_the_price_was_seen_then(shop, name):
    dataset = prepare(shop.with_columns(DAY.alias(name)))
    plan = Plan.from_json(dataset.plan.to_json())
    assert (plan.date, plan.roles[name]) == (name, "observed")
    assert name not in plan.inputs and plan.missing(shop) == []
    assert days_of(dataset.take(np.array([1, 4])).times).to_list() == [DAYS[1], DAYS[4]]
    assert np.isnan(plan.times(shop)).all()


@pytest.mark.parametrize(
    "name",
    [
        "released",
        "ReleaseDate",
        "published_at",
        "last_review",
        "date_first_available",
        "Erstzulassung",
        "expiry",
        "CreatedAt",
        "when",
    ],
)
def test_other_dates_describe_the_product(shop, name):
    dataset = prepare(shop.with_columns(DAY.alias(name)))
    assert (dataset.plan.date, dataset.times, dataset.plan.inputs[name]) == (None, None, "date")


def test_the_rows_of_a_recurring_product_settle_a_name_that_does_not_say(shop):
    sales = shop[np.arange(600) // 5]
    assert prepare(sales.with_columns(when=DAY)).plan.date == "when"
    assert prepare(sales.with_columns(when=DAY.sort())).plan.date is None
    assert prepare(sales.with_columns(released=DAY)).plan.date is None


def test_a_shop_exports_own_dates_are_bookkeeping(shop):
    export = shop[np.arange(600) // 5].select("title", handle="title", variant_price="price", created_at=DAY)
    assert prepare(export).plan.date is None


def test_the_sale_beats_the_listing_and_options_overrule_both(shop):
    table = shop.with_columns(listed=DAY - timedelta(9), sold=DAY, released=DAY - timedelta(99))
    plan = prepare(table).plan
    assert plan.date == "sold" and "listed" not in plan.inputs and "released" in plan.inputs
    assert prepare(table, Choices(date="Released")).plan.date == "released"
    assert prepare(table, Choices(date="none")).plan.inputs["sold"] == "date"
    assert prepare(table, Choices(drop="sold")).plan.date is None
    assert prepare(table, Choices(target="year", task="number")).plan.date is None
    assert prepare(table, Choices(target="year", task="number", date="sold")).plan.date == "sold"
    assert prepare(shop.with_columns(sold=DAYS[0])).plan.date is None


@pytest.mark.parametrize(
    "cells",
    [
        *map(DAY.dt.strftime, ["%a %b %d %Y 12:30:00 GMT-0800 (PST)", "%a, %d %b %Y 23:59:00 +0100", "%Y年%m月%d日"]),
        *map(DAY.dt.strftime, ["%a %b %d 08:00:00 PST %Y", "%Y%m%dT000000", "%Y-%m", "%b %Y", "%m/%Y", "%G-W%V"]),
        *(DAY.dt.epoch(unit) for unit in ("s", "ms")),
        DAY.dt.epoch("s").cast(pl.Float64) + 0.5,
        DAY.dt.epoch("d") + 25_569,
        DAY.dt.strftime("%Y%m%d").cast(pl.Int64),
        DAY.cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo"),
    ],
    ids=lambda cells: str(cells[1]),
)
def test_spellings_are_read_by_name_and_by_option(shop, cells):
    table = shop.select(pl.lit(cells).alias("sale_date"), about="title", price="price")
    for dataset in prepare(table), prepare(table.rename({"sale_date": "x1"}), Choices(date="x1")):
        assert days_of(dataset.times).equals(DAY)
        assert dataset.plan.title == "about"


def test_bare_numbers_need_a_name_that_vouches_for_them(shop):
    assert prepare(shop.rename({"year": "YrSold"})).plan.date == "YrSold"
    assert prepare(shop.with_columns(order_no=DAY.dt.epoch("s"), sales=DAY.dt.epoch("d") + 25_569)).plan.date is None
    assert days_of(prepare(shop, Choices(date="year")).times).dt.year().to_list() == shop["year"].to_list()


def test_an_unread_date_is_named(shop, caplog):
    plan = prepare(shop.with_columns(sold=DAY)).plan
    times = plan.times(pl.DataFrame({"sold": ["Mar 2024", None, "last week"]}))
    assert days_of(times).to_list() == [date(2024, 3, 1), None, None]
    assert "'last week' count as empty" in caplog.text


@pytest.mark.parametrize(
    ("columns", "choices", "message"),
    [
        (["title"], Choices(date="title"), "dates are needed"),
        (["title", "category"], Choices(target="category", date="sold"), "--split time"),
        (["title"], Choices(date="sold", keep="sold"), "both --date and --keep"),
        (["title"], Choices(date="price"), "is the target"),
        (["title"], Choices(date="sold", where="sold > '2023-01-01'"), "no history"),
        ([], Choices(), "--date none"),
    ],
)
def test_a_date_that_cannot_serve_is_refused(shop, columns, choices, message):
    with pytest.raises(AppraiserError, match=message):
        prepare(shop.select(*columns, "price", sold=DAY), choices)


def write_exports(folder, products, name, days):
    for week, day in enumerate(days):
        path = folder / day.strftime(name)
        path.parent.mkdir(exist_ok=True)
        products.with_columns(stock=pl.int_range(pl.len()).shuffle(week) + week).write_csv(path)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "prices-%Y-%m-%d.csv",
        "export_%Y%m%d_1200.csv",
        "%G-W%V.csv",
        "%d.%m.%Y.csv",
        "%m-%d-%Y.csv",
        "%d%b%Y.csv",
        "%Y-%m-%d/shop.csv",
    ],
)
def test_the_names_of_weekly_exports_date_their_rows(shop, tmp_path, name, caplog):
    mondays = [date(2024, 3, 4), date(2024, 3, 11)]
    last = write_exports(tmp_path, shop.head(50), name, mondays)
    dataset = prepare(appraiser.read(tmp_path))
    assert days_of(dataset.times).to_list() == [mondays[0]] * 50 + [mondays[1]] * 50
    assert len(set(dataset.groups)) == 50 and not caplog.text
    assert split(dataset)[1].rows.tolist() == list(range(50, 100))
    if "/" not in name:
        assert set(days_of(replay(as_table(last, name_file=True), dataset.plan).times)) == {mondays[1]}


def test_names_that_leave_day_and_month_open_say_so(shop, tmp_path, caplog):
    write_exports(tmp_path, shop.head(50), "%d.%m.%Y.csv", [date(2024, 2, 1), date(2024, 3, 1)])
    assert days_of(prepare(appraiser.read(tmp_path)).times).max() == date(2024, 3, 1)
    assert "could be DD/MM/YYYY or MM/DD/YYYY" in caplog.text


@pytest.mark.parametrize(("name", "is_dated"), [("sales %Y.csv", True), ("%B %Y.csv", True), ("wine-%Y.csv", False)])
def test_a_year_in_a_files_name_needs_a_word_beside_it(shop, tmp_path, name, is_dated):
    write_exports(tmp_path, shop.head(50), name, DAYS)
    assert prepare(appraiser.read(tmp_path)).plan.is_dated_by_files == is_dated


@pytest.mark.parametrize("key", ["title", "sort"])
def test_a_product_is_one_group_however_many_exports_list_it(shop, key):
    products = shop.head(6).select("price", pl.col("title").str.head(7).alias(key))
    weeks = pl.DataFrame({"week": [DAYS[0] + timedelta(7 * week) for week in range(120)]})
    table = products.join(weeks, how="cross").with_columns(stock=pl.int_range(720).shuffle(0) + 5)
    dataset = prepare(table)
    assert len(set(dataset.groups)) == 6
    assert overlap(*split(dataset)) == 0 < overlap(*split(dataset, "random"))
    undated = table.drop("week").head(9)
    assert overlap(dataset, replay(undated, dataset.plan)) == 9
    assert overlap(dataset, replay(undated.with_columns(pl.col("price") + 1), dataset.plan)) == 0


@given(st.lists(st.integers(0, 12), min_size=20), st.lists(st.just(np.nan), max_size=20), st.integers(0, 9))
def test_no_row_is_later_than_one_of_a_later_part(days, undated, seed):
    times = np.array(days + undated, float)
    parts = assign(np.arange(len(times)), [0.1, 0.1], "time", seed, times)
    assert not parts[len(days) :].any()
    in_order = parts[np.lexsort((parts, np.nan_to_num(times, nan=-1)))]
    assert set(parts) == {0, 1, 2} and (np.diff(in_order) >= 0).all()


@pytest.mark.parametrize(
    "wild",
    [[date(2204, 3, 1)], [date(2032, 3, 1)], [date(1900, 1, 1), date(2099, 12, 31)], [date(1970, 1, 1)] * 100],
)
def test_typos_and_placeholders_count_as_no_date(shop, caplog, wild):
    dataset = prepare(shop.with_columns(sold=DAY.clone().scatter(list(range(len(wild))), wild)))
    assert np.flatnonzero(np.isnan(dataset.times)).tolist() == list(range(len(wild)))
    assert str(wild[0]) in caplog.text
    assert "as empty: the other dates are from 2018-01-01 to 2023-05-01" in caplog.text


def test_recent_sales_after_a_long_pause_keep_their_dates(shop):
    sold = pl.Series([date(2019, 1, 1 + row % 28) for row in range(590)] + [date(2024, 5, 1)] * 10)
    assert not np.isnan(prepare(shop.with_columns(sold=sold)).times).any()


def test_a_typo_makes_no_history_of_a_single_date(shop):
    assert prepare(shop.with_columns(sold=pl.Series([date(2024, 5, 1)] * 599 + [date(2204, 5, 1)]))).plan.date is None


def test_another_spelling_is_read_if_it_settles_day_and_month(shop):
    plan = prepare(shop.with_columns(sold=DAY)).plan
    times = plan.times(pl.DataFrame({"sold": ["25/12/2024", "03/04/2024", ""]}))
    assert days_of(times).to_list() == [date(2024, 12, 25), date(2024, 4, 3), None]
    assert np.isnan(plan.times(pl.DataFrame({"sold": ["03/04/2024"]}))).all()


def test_an_id_stays_one_across_exports_unless_it_alone_tells_products_apart():
    rows = [
        {"sku": f"K{item:04}", "store_id": item % 3, "title": f"Oak lamp {item}", "date": day, "price": 5.5 + item % 7}
        for day in DAYS
        for item in range(30)
    ]
    exports = pl.DataFrame(rows)
    assert set(prepare(exports).plan.inputs) == {"title", "store_id"}
    assert "sku" in prepare(exports, Choices(keep=["sku"])).plan.inputs
    assert "sku" in prepare(exports.with_columns(pl.col("title").str.head(10))).plan.inputs
