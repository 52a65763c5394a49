"""Synthetic sales whose prices move, and the answers for one date or another."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import appraiser
from appraiser import AppraiserError
from appraiser.curate import Choices, prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.market.history import PriceHistory
from appraiser.model import Model

FIRST, NEWEST = date(2021, 1, 1), date(2023, 12, 31)


def sold(listings, rise=0.15):
    """Over three years, with log prices that rise so much a year up to the catalogue's own at the newest date."""
    days = np.linspace(0, (NEWEST - FIRST).days, len(listings)).round()
    prices = pl.col("price") * (rise * pl.lit(pl.Series(days - days[-1])) / 365.25).exp()
    return listings.with_columns(sold=pl.Series([FIRST + timedelta(day) for day in days]), price=prices.round(2))


def ratio(estimates, truth):
    return float((estimates / truth).median())


@pytest.fixture(scope="module")
def sales(shop):
    return sold(shop)


@pytest.fixture(scope="module")
def model(sales):
    return Model.train(prepare(sales))


def test_an_undated_listing_is_priced_as_of_the_newest_date_and_says_so(model, unseen, caplog):
    with caplog.at_level("INFO", "appraiser"):
        answer = model.predict(unseen.drop("price"))
    assert ratio(answer["estimate"], unseen["price"]) == pytest.approx(1, abs=0.04)
    assert 0.75 < unseen["price"].is_between(answer["low"], answer["high"]).mean() < 0.87
    assert set(answer["as_of"]) == {"2023-12-31"}
    assert "as of 2023-12-31" in caplog.text and "lacks" not in caplog.text
    assert answer.equals(model.predict(unseen.drop("price"), as_of=NEWEST))


def test_a_dated_listing_is_priced_as_of_its_date_unless_another_is_asked_for(model, unseen):
    past = sold(unseen)
    answer = model.appraise(past)
    assert answer["as_of"].equals(past["sold"].cast(pl.String))
    for third in slice(1000), slice(-1000, None):
        assert ratio(answer["estimate"][third], past["price"][third]) == pytest.approx(1, abs=0.04)
    assert model.appraise(past, as_of="31 December 2023").equals(model.appraise(unseen))
    assert model.appraise(unseen[:5], values={"sold": "2021-06-01"}).equals(
        model.appraise(unseen[:5], as_of="2021-06-01")
    )


def test_beyond_the_data_the_trend_is_damped_and_the_range_widens(model, unseen):
    days = [NEWEST + timedelta(days) for days in (0, 150, 365, 3650)] + [date(9999, 1, 1)]
    answers = pl.concat(model.appraise(unseen[:1], as_of=day, quantiles=(0.1, 0.9), expected=True) for day in days)
    rises = (answers["estimate"] / answers["estimate"][0]).log()
    assert rises.is_sorted() and 0.04 < rises[2] < 0.15 and rises[-1] < 0.25
    for low, high in ("low", "high"), ("q10", "q90"), ("estimate", "expected"):
        widths = answers[high] / answers[low]
        assert (widths.diff() * answers[low]).min() > -0.02  # both ends are rounded to cents
        assert widths[3] > 1.1 * widths[0] and widths.is_finite().all()
    assert answers["caution"].str.contains("far from the training prices' dates").to_list() == [
        None,
        None,
        True,
        True,
        True,
    ]


def test_comparables_have_their_date_and_their_price_then_and_now(model, sales, unseen):
    (explanation,) = model.explain(unseen[:1])
    for comparable in explanation.comparables:
        assert len(sales.filter(title=comparable.title, sold=comparable.date, price=comparable.value))
        years = (NEWEST - comparable.date).days / 365.25
        assert np.log(comparable.value_now / comparable.value) == pytest.approx(0.15 * years, abs=0.05)
    (earlier,) = model.explain(unseen[:1], as_of=FIRST)
    effect = next(reason.effect for reason in earlier.reasons if reason.column == "sold")
    assert np.log1p(effect) == pytest.approx(-0.45, abs=0.05)
    assert earlier.comparables[0].value_now == pytest.approx(
        (1 + effect) * explanation.comparables[0].value_now, abs=0.02
    )
    assert f"on {explanation.comparables[0].date}, now" in model.appraise(unseen[:1], explain=True)["comparables"][0]


def test_a_listing_is_a_training_row_only_on_its_own_date(model, sales):
    assert model.has_seen(sales[:50]).all() and not model.has_seen(sales[:50].drop("sold")).any()
    assert model.appraise(sales[:5])["caution"].str.contains("training row").all()


def test_a_saved_model_answers_alike_through_the_command(model, unseen, cli, tmp_path):
    model.save(tmp_path)
    sold(unseen[:40]).write_parquet(tmp_path / "new.parquet")
    for options, as_of in ((), None), (("--as-of", "2024-06-01"), "2024-06-01"):
        cli("predict", tmp_path, tmp_path / "new.parquet", "--explain", "-o", tmp_path / "out.parquet", *options)
        assert pl.read_parquet(tmp_path / "out.parquet").equals(
            model.predict(sold(unseen[:40]), explain=True, as_of=as_of)
        )


def test_the_server_takes_a_date_in_a_listing_or_in_the_query(model, unseen):
    testclient = pytest.importorskip("fastapi.testclient")
    from appraiser.server.app import create_app

    client, listing = testclient.TestClient(create_app(model), base_url="http://localhost"), unseen.row(0, named=True)
    expected = model.appraise(unseen[:1], as_of="2022-03-04").row(0, named=True)
    assert client.post("/predict", json=listing | {"sold": "2022-03-04"}).json() == expected
    assert client.post("/predict?as_of=2022-03-04", json=listing).json() == expected
    assert client.post("/predict", json=listing | {"sold": "soon"}).json()["detail"][0]["loc"][-1] == "sold"
    comparable = client.post("/predict?explain=true", json=listing).json()["comparables"][0]
    assert date.fromisoformat(comparable["date"]) <= NEWEST and comparable["value_now"] > 0


def test_a_date_that_cannot_be_used_is_refused(model, shop_model):
    with pytest.raises(AppraiserError, match="such as 2025-12-31"):
        model.predict("Oak desk", as_of="next week")
    with pytest.raises(AppraiserError, match="--date COL"):
        shop_model.predict("Oak desk", as_of="2024-01-01")


def test_without_drift_the_dates_change_no_estimate(shop, shop_model, unseen):
    steady = Model.train(prepare(sold(shop, rise=0)))
    assert not steady.history.moves
    assert steady.appraise(unseen).drop("as_of").equals(shop_model.appraise(unseen))


def test_selling_dearer_things_is_no_rise_in_prices(shop):
    usual = pl.col("price").log().mean().over("category") + np.random.default_rng(0).normal(0, 0.5, len(shop))
    sales = sold(shop.sort(usual), rise=0)
    assert sales["price"][-500:].median() > 2 * sales["price"][:500].median()
    assert np.allclose(PriceHistory.fit(prepare(sales)).curves()[0].levels, 1, atol=0.06)


def test_a_segment_that_moves_on_its_own_gets_its_own_index(shop):
    history = PriceHistory.fit(prepare(sold(shop, rise=pl.when(category="Home").then(0.3).otherwise(0))))
    starts = {curve.name: curve.levels[0] for curve in history.curves(count=20)[1:]}
    assert np.log(starts.pop("category: home")) == pytest.approx(-0.9, abs=0.2)
    assert starts and np.allclose(list(starts.values()), 1, atol=0.15)


def test_slipped_points_and_undated_rows_move_no_index(sales):
    row = pl.int_range(pl.len())
    messy = sales.with_columns(
        price=pl.when((row > 1950) & (row % 10 == 0)).then(pl.col("price") * 100).otherwise("price"),
        sold=pl.when(row % 20 != 7).then("sold"),
    )
    clean, found = (PriceHistory.fit(prepare(table)).curves()[0].levels for table in (sales, messy))
    assert np.allclose(found, clean, rtol=0.03)


@pytest.mark.parametrize("weeks", [2, 6])
def test_a_product_s_own_last_price_leads(weeks):
    products, random, exports = catalogue(400).unique("title", maintain_order=True), np.random.default_rng(0), []
    for week in range(weeks):
        changes = np.where(random.random(len(products)) < 0.15, random.lognormal(0, 0.25, len(products)), 1)
        products = products.with_columns(price=(pl.col("price") * changes).round(2))
        exports.append(products.with_columns(scraped=FIRST + timedelta(7 * week)))
    answer = Model.train(prepare(pl.concat(exports))).appraise(products)
    misses = (answer["estimate"] / products["price"]).log().abs().filter(changes != 1)
    assert misses.median() < np.median(np.abs(np.log(changes[changes != 1]))) / 4


def test_older_rows_lose_weight_only_where_what_is_dear_has_changed(sales):
    random = np.random.default_rng(0)
    finish = random.choice(["matte", "gloss"], len(sales))
    fashion = np.where(finish == "matte", 1, -1) * np.linspace(-0.5, 0.5, len(sales))
    changed = sales.with_columns(
        title=pl.col("title") + " " + pl.Series(finish), price=pl.col("price") * np.exp(fashion)
    )
    assert PriceHistory.fit(prepare(sales)).half_life is None
    assert PriceHistory.fit(prepare(changed)).half_life < 1.1


def test_a_product_s_own_date_is_a_reason_as_a_date(shop):
    listings = sold(shop[:400], rise=0.5).rename({"sold": "released"})
    (explanation,) = Model.train(prepare(listings)).explain(listings[:1])
    assert [reason.text for reason in explanation.reasons if reason.column == "released"] == [str(FIRST)]


def test_a_number_moves_by_differences(shop, unseen):
    scores = sold(shop[:800], rise=0).with_columns(score=pl.col("price").log() - 5 + pl.int_range(800) / 400)
    model = Model.train(prepare(scores.drop("price"), Choices("score", "number", date="sold")))
    then, now = (model.appraise(unseen[:20], as_of=day)["estimate"] for day in (FIRST, NEWEST))
    assert np.allclose(now - then, 2, atol=0.15)


def test_an_audit_judges_a_price_as_of_its_own_date():
    verdicts = appraiser.audit(sold(catalogue(400), rise=1.0))["verdict"]
    assert (verdicts != "ok").mean() < 0.03


def test_a_log_of_few_products_gives_ranges_for_those_products_alone():
    products, random = (
        catalogue(60).unique("description", maintain_order=True)["title", "price"],
        np.random.default_rng(0),
    )
    log = products[random.integers(8, size=900)].with_columns(pl.col("price") * random.lognormal(0, 0.1, 900))
    model, later = Model.train(prepare(sold(log[:600]))), log[600:]
    answer = model.appraise(later)
    assert 0.72 < later["price"].is_between(answer["low"], answer["high"]).mean() < 0.92
    assert model.appraise("Walnut chess board")["low"].item() is None
