"""Comparables, reasons, and saying that a listing is unfamiliar."""

import re

import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserClassifier
from appraiser.engine.explanation import summarise
from appraiser.jobs.catalogue import GRADES


@pytest.fixture(scope="module")
def explanations(shop_model, unseen):
    return shop_model.explain(unseen[:200])


def without(word, text):
    return re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", "", text, flags=re.IGNORECASE)


def test_five_distinct_training_listings_are_given_nearest_first(explanations, shop):
    listed = set(shop.select("title", "price").rows())
    for explanation in explanations:
        found = explanation.comparables
        assert len({comparable.title.rpartition(",")[0] for comparable in found}) == len(found) == 5  # colour aside
        assert {(comparable.title, comparable.value) for comparable in found} <= listed
        similarities = [comparable.similarity for comparable in found]
        assert similarities == sorted(similarities, reverse=True) and 0 < similarities[-1] <= similarities[0] <= 1


def test_a_training_listing_is_its_own_nearest_comparable(shop_model, shop):
    nearest = [explanation.comparables[0] for explanation in shop_model.explain(shop[:50])]
    assert [comparable.value for comparable in nearest] == shop["price"][:50].to_list()
    assert min(comparable.similarity for comparable in nearest) > 0.97


def test_reasons_quote_the_listing_strongest_first(explanations, unseen):
    for row, explanation in zip(unseen[:200].to_dicts(), explanations, strict=True):
        sizes = [abs(reason.effect) for reason in explanation.reasons]
        assert sizes and sizes == sorted(sizes, reverse=True)
        assert all(reason.text in str(row[reason.column]) for reason in explanation.reasons)


@pytest.mark.parametrize("columns", [pl.all(), pl.col("title")], ids=["whole rows", "titles"])
def test_removing_the_top_word_moves_the_estimate_the_stated_way(columns, shop_model, unseen):
    table, edited, effects = unseen[:200].select(columns), [], []
    for row, explanation in zip(table.to_dicts(), shop_model.explain(table), strict=True):
        top = next(reason for reason in explanation.reasons if reason.column in ("title", "description"))
        edited.append({name: without(top.text, cell) if isinstance(cell, str) else cell for name, cell in row.items()})
        effects.append(top.effect)
    moves = shop_model.appraise(table)["estimate"] - shop_model.appraise(edited)["estimate"]
    assert np.mean(np.sign(moves.to_numpy()) == np.sign(effects)) >= 0.9


def test_reasons_agree_with_how_the_market_was_made(explanations):
    effects = {
        word: [r.effect for e in explanations for r in e.reasons if r.text == word] for word in (*GRADES, "used")
    }
    assert np.median(effects["Professional"]) > 0.2
    assert np.median(effects["Basic"]) < -0.1 and np.median(effects["used"]) < -0.1


def test_a_label_is_explained_by_the_word_that_decides_it(shop, unseen):
    model = AppraiserClassifier().fit(shop["title"][:500], shop["title"][:500].str.contains("Premium"))
    titles = unseen["title"].filter(unseen["title"].str.contains("Premium"))[:40]
    tops = [explanation.reasons[0] for explanation in model.explain(titles)]
    assert np.mean([top.text == "Premium" and top.effect > 0 for top in tops]) >= 0.9


def test_the_summary_says_what_was_learned(shop_model):
    summary = summarise(shop_model.engine)
    assert sum(summary.column_weights.values()) == pytest.approx(1)
    assert summary.column_weights["title"] > summary.column_weights["warranty_years"]
    effects = {reason.text: reason.effect for reason in summary.words}
    assert effects["bicycle"] > 0 > effects["pot"]
    assert summary.training_loss[-1] < summary.validation_loss[-1] < summary.validation_loss[0]


def test_explanations_are_written_out_as_text(shop_model, unseen, explanations):
    row = shop_model.predict(unseen[:1], explain=True).row(0, named=True)
    assert explanations[0].reasons[0].text in row["reasons"]
    assert row["comparables"].startswith(explanations[0].comparables[0].title)


def test_a_blank_listing_has_no_reasons_or_comparables(shop_model):
    (explanation,) = shop_model.explain("")
    assert explanation.reasons == explanation.comparables == []


@pytest.mark.parametrize(
    "title", ["", "  ", "???", "xqzv jjkw pfft", "二手钢琴", "The Collected Poems of Emily Dickinson"]
)
def test_strange_titles_are_unfamiliar(title, shop_model):
    assert shop_model.appraise(title)["unfamiliar"].item()


def test_few_ordinary_listings_are_unfamiliar(shop_model, unseen):
    assert shop_model.appraise(unseen)["unfamiliar"].mean() < 0.05
    assert shop_model.appraise(unseen["title"])["unfamiliar"].mean() < 0.05


def test_the_first_comparable_has_the_same_name_whatever_the_other_columns_say(shop_model, shop):
    mixed = shop[100:200].with_columns(shop["title"][:100])
    assert [each.comparables[0].title for each in shop_model.explain(mixed)] == mixed["title"].to_list()


def test_unknown_words_make_a_listing_less_alike(shop_model, shop):
    title = shop["title"][0]
    plain, longer = (each.comparables[0] for each in shop_model.explain([title, f"{title} spare hinge"]))
    assert plain.title == longer.title == title and longer.similarity < 0.9 * plain.similarity
