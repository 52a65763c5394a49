import json
import os
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserError
from appraiser.curate import Choices, prepare, split
from appraiser.evaluation.language_models import llm_predictions
from appraiser.jobs.catalogue import catalogue
from appraiser.llm import Settings
from appraiser.model import Model

RAG = Settings("scripted", rag=True, blend_rows=30)


@pytest.fixture(scope="module")
def listings():
    """Synthetic listings, each with a price that no other has, and that it gives away in two places."""
    table = catalogue(300).unique("title", maintain_order=True)
    price = (pl.col("price").floor() * 1000 + pl.int_range(pl.len())).round(2)
    return table.with_columns(price=price).with_columns(
        list_price=pl.col("price") * 1.25, description=pl.format("{} Only ${}!", "description", "price")
    )


@pytest.fixture(scope="module")
def fitted(listings):
    train, test = split(prepare(listings))
    return test, {"model": Model.train(train), "train": train}


def oracle(table, target):
    """A script that knows the answer for the listing that it is asked about."""
    answers = dict(table.select("title", target).iter_rows())
    return lambda prompt: str(answers[re.search(r"\?\n\n(.*)", prompt)[1]])


def test_prompts_show_training_prices_and_never_a_test_price(server, fitted):
    test, learned = fitted
    llm_predictions(RAG, test, **learned)
    figures = {float(figure) for prompt in server.prompts for figure in re.findall(r"[0-9]+(?:\.[0-9]+)?", prompt)}
    assert not figures & {*test.targets, *test.table["list_price"]}
    assert len(figures & set(learned["train"].targets)) > len(test)


def test_a_row_that_the_model_learned_is_not_its_own_comparable(server, fitted):
    rows = fitted[1]["train"].take(np.arange(20))
    answers = llm_predictions(RAG, rows, model=fitted[1]["model"])
    assert [each.name for each in answers] == ["scripted", "scripted + retrieval"]
    truth = oracle(rows.table, "price")
    assert not any(f"${float(truth(prompt)):.2f}" in prompt for prompt in server.prompts)


def test_the_blend_trusts_a_model_that_knows_better(server, fitted, listings):
    test, learned = fitted
    server.script = oracle(listings, "price")
    for predictions in llm_predictions(RAG, test, **learned):
        assert predictions.answers == pytest.approx(test.targets.to_list())
    assert predictions.extras["weight"] == 1


@pytest.mark.parametrize("reply", ["$0.01", "I cannot say."])
def test_the_blend_ignores_a_useless_model(server, fitted, reply):
    test, learned = fitted
    server.script = lambda prompt: reply
    blend = llm_predictions(RAG, test, **learned)[-1]
    assert blend.extras["weight"] <= 0.05
    assert np.median(blend.answers / learned["model"].engine.estimates(test.features)) == pytest.approx(1)


def test_the_blends_weight_does_not_come_from_test_rows(server, fitted):
    test, learned = fitted
    knows_test_rows, titles = oracle(test.table, "price"), test.table["title"].to_list()
    server.script = lambda prompt: knows_test_rows(prompt) if any(title in prompt for title in titles) else "$0.01"
    _, retrieval, blend = llm_predictions(RAG, test, **learned)
    assert retrieval.answers == test.targets.to_list()
    assert blend.extras["weight"] == 0


def test_labels_are_offered_read_and_blended(server, listings):
    table = listings.select("title", "condition")
    train, test = split(prepare(table, Choices("condition")))
    knows = oracle(table, "condition")
    server.script = lambda prompt: f"I would say **{knows(prompt).upper()}**."
    for predictions in llm_predictions(RAG, test, model=Model.train(train), train=train):
        assert predictions.answers == test.targets.to_list()
    assert all(label in server.prompts[0] for label in table["condition"].unique())


def test_settings_shape_the_prompt(server, fitted):
    llm_predictions(
        Settings("scripted", currency="€", hint="Prices are from 2019.", words=2), fitted[0].take(np.arange(1))
    )
    question, text, hint, _ = server.prompts[0].split("\n\n")
    assert question.endswith("nearest euro?")
    assert text.split() == fitted[0].table["title"][0].split()[:2]
    assert hint == "Prices are from 2019."


def test_retrieval_needs_a_model(server, fitted):
    with pytest.raises(AppraiserError, match="--model"):
        llm_predictions(RAG, fitted[0])
    assert not server.requests


def test_the_extras_are_not_imported_until_a_model_is_named():
    code = (
        "import sys, appraiser.cli, appraiser.evaluation.language_models, appraiser.jobs.finetune; print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "torch", "transformers", "peft", "platformdirs"} & set(imported)


def test_fit_puts_every_predictor_on_one_leaderboard_and_the_key_nowhere(cli, server, listings, tmp_path):
    listings.write_csv(tmp_path / "listings.csv")
    options = ["--llm-option", "rates=2,10", "--llm-option", "max_tokens=20", "--ladder", "none"]
    done = cli("fit", tmp_path / "listings.csv", "--llm", "scripted", "--rag", *options, "-o", tmp_path / "out")
    board = json.loads((tmp_path / "out" / "leaderboard.json").read_text())
    models = {entry["name"]: entry for entry in board["models"]}
    assert models.keys() >= {"appraiser", "scripted", "scripted + retrieval", "appraiser + scripted"}
    assert models["scripted"]["cost_per_1000"] == pytest.approx(0.25)
    assert f"{len(server.requests)} requests with about" in done.stderr
    assert {request["max_tokens"] for request in server.requests} == {20}

    key = os.environ["OPENAI_API_KEY"]
    assert server.keys == {f"Bearer {key}"}
    assert key not in done.stdout + done.stderr
    assert not any(key.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_refusals_are_counted_failures(cli, server, listings, tmp_path):
    listings.head(12).select("title", "price").write_csv(tmp_path / "listings.csv")
    knows = oracle(listings, "price")
    server.script = lambda prompt: "I'm sorry, I can't." if listings["title"][0] in prompt else knows(prompt)
    done = cli("test", tmp_path / "listings.csv", "--llm", "scripted", "--json")
    entry = next(entry for entry in json.loads(done.stdout)["models"] if entry["name"] == "scripted")
    assert entry["failures"] == 1
    assert "no usable answer for 1 of 12 rows" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rag"], "Name one with --llm"),
        (["--llm", "scripted", "--llm-option", "rates=2"], "two numbers"),
        (["--llm", "scripted", "--llm-option", "concurrency=0"], "above zero"),
        (["--llm", "scripted", "--llm-option", "stream=true"], "cannot be set"),
    ],
)
def test_bad_options_are_refused_before_anything_is_sent(cli, server, options, message):
    assert message in cli("test", "listings.csv", *options, status=2).stderr
    assert not server.requests
