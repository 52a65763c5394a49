"""What an encoder adds to a fit, and that all else works with it."""

import json
import logging
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import appraiser
from appraiser import AppraiserClassifier, AppraiserError, AppraiserRegressor
from appraiser.engine.learners import embedding

INPUTS = ["title", "condition"]


def log_error(estimates, table):
    return np.abs(np.log(np.asarray(estimates) / table["price"].to_numpy())).mean()


@pytest.fixture(scope="module")
def model(encoder, listings):
    return appraiser.fit(listings(80).drop("label"), encoder=encoder, ladder="none").model


def test_prices_of_unseen_words_are_learned_from_complete_rows_and_bare_titles(model, listings):
    alone, new = appraiser.fit(listings(80).drop("label"), ladder="none").model, listings(200, seed=1)
    for asked in (new[INPUTS], new["title"].to_list()):
        assert log_error(model.predict(asked)["estimate"], new) < 0.6 * log_error(alone.predict(asked)["estimate"], new)


def test_the_report_names_the_encoder_without_its_path(encoder, listings, tmp_path):
    appraiser.fit(listings(300).drop("label"), encoder=encoder, ladder="none", output=tmp_path)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"<dt>Encoder</dt> <dd>{Path(encoder).name}</dd>" in report
    assert json.loads((tmp_path / "leaderboard.json").read_text())["encoder"] == Path(encoder).name
    assert str(encoder) not in report


def test_labels_are_learned(encoder, listings):
    train, new = listings(60), listings(200, seed=1)
    alone, helped = (AppraiserClassifier(encoder=each).fit(train[INPUTS], train["label"]) for each in (None, encoder))
    assert alone.score(new[INPUTS], new["label"]) < 0.7
    assert helped.score(new[INPUTS], new["label"]) > 0.95


def test_a_class_is_known_by_its_name(encoder, listings):
    train, new = listings(100), listings(200, seed=1)
    rare = train["label"][0]
    train = pl.concat([train.filter(pl.col("label") != rare), train[:1].with_columns(title=pl.lit("unheard of"))])
    fitted = AppraiserClassifier(encoder=encoder).fit(train["title"].to_list(), train["label"])
    assert np.mean(fitted.predict(new.filter(label=rare)["title"].to_list()) == rare) > 0.9


def test_rows_beyond_the_sample_teach_the_stacker_too(encoder, listings, monkeypatch):
    monkeypatch.setattr(embedding, "_MOST_ROWS", 40)
    train, new = listings(100), listings(200, seed=1)
    fitted = AppraiserClassifier(encoder=encoder).fit(train[INPUTS], train["label"])
    assert fitted.score(new[INPUTS], new["label"]) > 0.95


def test_an_encoder_that_knows_nothing_does_no_harm(encoder, shop, unseen):
    train, new = shop[:400], unseen[:1000]
    alone, helped = (
        log_error(AppraiserRegressor(encoder=each).fit(train.drop("price"), train["price"]).predict(new), new)
        for each in (None, encoder)
    )
    assert helped < 1.03 * alone


def test_a_table_without_text_is_fitted_without_it(encoder):
    numbers = np.random.default_rng(0).random((40, 2)) + 1
    alone, helped = (AppraiserRegressor(encoder=each).fit(numbers, numbers[:, 0]) for each in (None, encoder))
    assert np.array_equal(alone.predict(numbers), helped.predict(numbers))


def test_an_answer_depends_on_no_other_row_and_on_no_number_of_threads(encoder, listings):
    train, new = listings(60), listings(300, seed=2)[INPUTS]
    one, two = (AppraiserClassifier(encoder=encoder, n_jobs=jobs).fit(train[INPUTS], train["label"]) for jobs in (1, 2))
    together = one.predict_proba(new)
    assert np.array_equal(two.predict_proba(new), together)
    assert np.array_equal(np.vstack([one.predict_proba(new[row]) for row in range(5)]), together[:5])


def test_estimators_are_cloned_and_pickled(encoder, listings):
    train = listings(40)
    fitted = AppraiserRegressor(encoder=str(encoder)).fit(train[INPUTS], train["price"])
    for other in (pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(train[INPUTS], train["price"])):
        assert np.array_equal(other.predict(train[INPUTS]), fitted.predict(train[INPUTS]))


def test_reasons_name_a_word_that_only_the_encoder_knows(model, listings):
    seen = set(" ".join(listings(80)["title"]).split())
    dear = next(
        word for word in " ".join(listings(200, seed=1).sort("price")["title"][-20:]).split() if word not in seen
    )
    (explanation,) = model.explain([{"title": f"{dear} thing", "condition": "new"}])
    assert explanation.reasons[0].text == dear and explanation.reasons[0].effect > 0


def test_the_server_answers_as_the_model_does(model, listings, tmp_path):
    testclient = pytest.importorskip("fastapi.testclient")
    from appraiser.server.app import create_app

    new = listings(5, seed=1)[INPUTS]
    client = testclient.TestClient(create_app(appraiser.load(model.save(tmp_path))), base_url="http://localhost")
    answers = client.post("/predict?explain=true", json=new.to_dicts()).json()
    assert [answer["estimate"] for answer in answers] == model.predict(new)["estimate"].to_list()


def test_a_cluster_gives_the_same_fit_and_audit(model, encoder, listings):
    distributed, table = pytest.importorskip("distributed"), listings(80).drop("label")
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as cluster:
        fitted = appraiser.fit(table, encoder=encoder, ladder="none", scheduler=cluster.scheduler_address).model
        audited = appraiser.audit(table, encoder=encoder, scheduler=cluster.scheduler_address)
    assert fitted.appraise(table).equals(model.appraise(table))
    assert audited.equals(appraiser.audit(table, encoder=encoder))
    assert log_error(audited["estimate"], table) < log_error(appraiser.audit(table)["estimate"], table)


def test_a_fit_that_would_gain_says_so_once(encoder, shop, caplog):
    def hints(table, **options):
        caplog.clear()
        with caplog.at_level(logging.INFO, "appraiser"):
            appraiser.fit(table, ladder="none", **options)
        return caplog.text.count("--encoder")

    assert hints(shop[:60]) == 1
    assert hints(shop[:60], encoder=encoder) == hints(shop[:1200]) == 0
    assert hints(pl.DataFrame({"size": range(60), "price": np.arange(60) % 7 + 1.5})) == 0


def test_the_default_encoder_knows_english(cli, tmp_path):
    pytest.importorskip("onnxruntime")
    things = {
        "food": "bread cheese apple rice soup pasta butter carrot cake honey",
        "clothes": "shirt sock jacket hat glove skirt scarf coat boot sweater",
    }
    rows = [{"text": f"a new {word}", "label": label} for label, words in things.items() for word in words.split()]
    try:
        AppraiserClassifier(encoder=True).fit([row["text"] for row in rows], [row["label"] for row in rows])
    except AppraiserError as error:
        if "the Hub did not give it" not in str(error):
            raise
        pytest.skip("the Hub cannot be reached")
    pl.DataFrame(rows).write_csv(tmp_path / "things.csv")
    cli("fit", "--encoder", "things.csv", "--target", "label", "--ladder", "none", "-o", "out", cwd=tmp_path)
    answers = appraiser.load(tmp_path / "out").predict(["a new banana", "a new pizza", "a new blouse", "a new jeans"])
    assert answers["estimate"].to_list() == ["food", "food", "clothes", "clothes"]
