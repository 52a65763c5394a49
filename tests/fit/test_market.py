"""Learning from the market, on a synthetic shop and its synthetic competitor."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from safetensors import safe_open
from safetensors.numpy import save_file

import appraiser
from appraiser import AppraiserError
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor
from appraiser.model.file import checksum

LISTINGS = catalogue(900)
IS_MINE = LISTINGS["title"].str.replace(r", \w+$", "").rank("dense") % 8 == 0
MINE, OTHERS, RIVAL = LISTINGS.filter(IS_MINE), LISTINGS.filter(~IS_MINE), competitor(LISTINGS, seed=1)


def log_error(estimates, listings=OTHERS):
    return np.abs(np.log(np.asarray(estimates) / listings["price"].to_numpy())).mean()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("market")


@pytest.fixture(scope="module")
def fitted(folder):
    RIVAL.write_csv(rival := folder / "rival.csv")
    result = appraiser.fit(MINE, market=rival, ladder="none", output=folder)
    rival.unlink()
    return result


@pytest.fixture(scope="module")
def by_barcode():
    """The market is a feed of barcodes and prices, a fifth below mine."""
    listings = LISTINGS[:300].with_columns(ean=pl.Series([f"{4006381330000 + 7919 * row}" for row in range(300)]))
    feed = listings.select("ean", pl.col("price") * 0.8)
    return appraiser.fit(listings[:100], market=feed, test=listings[100:200], ladder="none").model, listings[200:]


def test_a_market_halves_the_error_and_the_ranges_hold(fitted):
    answers, alone = fitted.predict(OTHERS), fitted.model.engine.estimates(fitted.model.read(OTHERS).features)
    assert log_error(answers["estimate"]) < 0.5 * log_error(alone)
    assert 0.72 < answers["price"].is_between(answers["low"], answers["high"]).mean() < 0.9


def test_the_ladder_and_the_report_say_what_was_gained(fitted, folder):
    assert fitted.leaderboard.verdict("appraiser", "without_market") == "better"
    assert "from your rows alone" in repr(fitted)
    assert "from your rows alone" in (folder / "report.html").read_text(encoding="utf-8")
    assert json.loads((folder / "leaderboard.json").read_text(encoding="utf-8"))["uses_market"]


def test_the_saved_model_needs_no_market_file_and_no_row_depends_on_the_batch(fitted, folder):
    model, rows = appraiser.load(folder), OTHERS[:12]
    options = {"explain": True, "quantiles": [0.1], "expected": True}
    one_by_one = pl.concat(model.appraise(row, **options) for row in rows.drop("price").to_dicts())
    assert_frame_equal(one_by_one, fitted.model.appraise(rows, **options))
    assert model.appraise(rows.clear()).is_empty()
    assert model.appraise([{"title": None}, {"title": "Desk Lamp"}])["unfamiliar"].to_list() == [True, False]


def test_comparables_say_whose_they_are_and_reasons_name_the_offer(fitted):
    explanations = fitted.explain(OTHERS[:20])
    assert {each.shop for found in explanations for each in found.comparables} == {"mine", "rival.csv"}
    assert any(each.column == "rival.csv" for found in explanations for each in found.reasons)


def test_what_only_the_market_sells_is_familiar_and_priced_per_unit_at_my_level():
    whisky = {"Product name": "Glenfarrow QZ-718 single malt whisky, pack of 6", "Our price": "$300.00"}
    rival = pl.concat([RIVAL, pl.DataFrame([whisky])], how="diagonal")
    dearer = MINE.with_columns(pl.col("price") * 3)
    model = appraiser.fit(dearer, market=rival, test=OTHERS[:20], ladder="none").model
    known, unknown = model.appraise(["Glenfarrow QZ-718 single malt whisky", "zxqv jjkw plomb"]).to_dicts()
    assert 110 < known["estimate"] < 210
    assert (known["unfamiliar"], unknown["unfamiliar"]) == (False, True)


def test_barcodes_find_offers_through_the_server_too(by_barcode):
    testclient = pytest.importorskip("fastapi.testclient")
    from appraiser.server.app import create_app

    model, listings = by_barcode
    estimates = model.appraise(listings)["estimate"]
    assert np.median(np.abs(np.log(estimates / listings["price"]))) < 0.02
    body = listings[:5].drop("price").with_columns(pl.col("ean").cast(pl.Int64)).to_dicts()
    client = testclient.TestClient(create_app(model), base_url="http://localhost")
    answers = client.post("/predict?explain=true", json=body).json()
    assert [answer["estimate"] for answer in answers] == estimates[:5].to_list()
    assert answers[0]["comparables"][0]["shop"] == "mine"


def test_an_unrelated_market_is_not_used(tmp_path):
    random = np.random.default_rng(0)
    grapes = random.choice(["merlot", "syrah", "riesling"], 300)
    wines = [{"title": f"chateau {row} {grape}", "price": random.lognormal(3)} for row, grape in enumerate(grapes)]
    result = appraiser.fit(MINE, market=wines, test=OTHERS, ladder="none")
    assert "did not help" in repr(result)
    alone = appraiser.fit(MINE, test=OTHERS, ladder="none")
    assert_frame_equal(result.predict(OTHERS), alone.predict(OTHERS))
    with safe_open(result.model.save(tmp_path), "numpy") as file:
        assert not any(key.startswith("market/") for key in file.keys())  # noqa: SIM118


def test_an_audit_finds_slips_that_my_rows_alone_would_pass(cli, tmp_path):
    factors = np.where(np.arange(len(MINE)) % 20 == 0, 4, 1)
    MINE.with_columns((pl.col("price") * factors).round(2)).write_csv(mine := tmp_path / "mine.csv")
    RIVAL.with_columns(pl.col("Our price").str.replace("$", "€", literal=True)).write_csv(rival := tmp_path / "r.csv")
    cli("audit", mine, "--market", rival, "--map", "title=Product name", "-o", tmp_path / "out.csv")
    verdicts = pl.read_csv(tmp_path / "out.csv")["verdict"].to_numpy()
    assert (verdicts[factors > 1] == "overpriced").mean() > 0.8
    assert (verdicts[factors == 1] == "ok").mean() > 0.93
    assert (appraiser.audit(mine)["verdict"].to_numpy()[factors > 1] == "overpriced").mean() < 0.5
    with pytest.raises(AppraiserError, match="input"):
        appraiser.audit(mine, market=rival, output=rival)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"market": LISTINGS}, "your own listings"),
        ({"market": RIVAL, "target": "category"}, "teaches prices"),
        ({"market": RIVAL[:5]}, "needs 10 prices"),
        ({"rates": {"EUR": 1.08}}, "--market FILE"),
    ],
)
def test_a_market_that_cannot_teach_is_refused(options, message):
    with pytest.raises(AppraiserError, match=message):
        appraiser.fit(MINE, **options)


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("market/offers", lambda array: array[:-9]),
        ("market/scores/absolute", lambda array: array * np.nan),
        ("market/engine/rows/title_starts", lambda array: array + 1),
        ("market/pattern/features/vocabulary/token_terms", lambda array: array + 10**7),
    ],
)
def test_a_damaged_market_is_refused(fitted, folder, tmp_path, key, damage):
    with safe_open(folder / "model.safetensors", "numpy") as file:
        header, arrays = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    arrays[key] = damage(arrays[key])
    save_file(arrays, tmp_path / "model.safetensors", header | {"checksum": checksum(header["contents"], arrays)})
    with pytest.raises(AppraiserError, match="damaged"):
        appraiser.load(tmp_path)
