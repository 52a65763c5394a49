"""The baselines whose point is that a person can see inside them."""

import json

import numpy as np
import polars as pl
import pytest

from appraiser import Item
from appraiser.baselines import (
    HandMadeRegressor,
    LinearRuleClassifier,
    OneRuleClassifier,
    WordTreeClassifier,
    commonest_brands,
)

DETAILS = [
    {"Item Weight": "8 ounces", "Brand": "Dell", "Best Sellers Rank": {"Computers": 1000, "3D Printers": 20}},
    {"Item Weight": "1,200 Grams", "Brand": "Acme", "Best Sellers Rank": "#1,500 in Toys (See Top 100) #7 in Kites"},
    {"Brand": "sony"},
]


@pytest.mark.parametrize(
    "listings",
    [
        [Item("Thing", details=details) for details in DETAILS],
        pl.DataFrame({"title": "Thing", "details": [json.dumps(details) for details in DETAILS]}),
    ],
    ids=["items", "frame"],
)
def test_the_hand_made_features(listings):
    model = HandMadeRegressor({"brand_length": lambda item: len(item.details["Brand"])}, {"is_acme": ["ACME"]})
    table = model.fit(listings, [1, 2, 3]).feature_table(listings)
    assert table["weight"].to_list() == [0.5, pytest.approx(2.6455, abs=1e-3), None]
    assert table.select("rank", "rank_min", "rank_max").rows() == [(510, 20, 1000), (753.5, 7, 1500), (None,) * 3]
    assert table.select("is_top_electronics_brand", "is_acme", "brand_length").rows() == [
        (1, 0, 4),
        (0, 1, 4),
        (1, 0, 4),
    ]


def test_a_gap_takes_the_training_mean():
    model = HandMadeRegressor().fit(pl.DataFrame({"size": [1.0, 2.0, 6.0]}), [10, 20, 60])
    assert model.coefficients_ == {"size": pytest.approx(10)}
    assert model.predict(pl.DataFrame({"size": [None, 4.0]})) == pytest.approx([30, 40])


def test_effects_tell_a_useful_feature_from_noise():
    random = np.random.default_rng(0)
    X = pl.DataFrame({"size": random.uniform(1, 9, 200), "luck": random.normal(size=200)})
    y = 5 * X["size"].to_numpy() + random.normal(size=200)
    effects = HandMadeRegressor().fit(X, y).effects(X, y)
    assert effects.select("feature", "helped").rows() == [("size", True), ("luck", False)]
    assert effects["coefficient"][0] == pytest.approx(5, abs=0.1)


def test_a_feature_function_cannot_see_the_price():
    items = [Item("Thing", price) for price in (1, 2, 3)]
    model = HandMadeRegressor({"peek": lambda item: item.price}).fit(items, [1, 2, 3])
    assert model.predict(items) == pytest.approx([2, 2, 2])


def test_brands_are_counted_from_a_column():
    table = pl.DataFrame({"name": list("abcd"), "brand_name": ["HP", None, "Oak", "HP"]})
    assert commonest_brands(table) == [("HP", 2), ("Oak", 1)]


@pytest.mark.parametrize("baseline", [LinearRuleClassifier(), OneRuleClassifier()], ids=repr)
def test_following_the_printed_rule_gives_the_same_labels(baseline):
    random = np.random.default_rng(0)
    X = pl.DataFrame({"text": random.choice(["good film", "bad film"], 300), "year": random.integers(1990, 2020, 300)})
    y = np.where(
        5 * (X["text"] == "good film").to_numpy() + X["year"].to_numpy() > random.normal(2007, 3, 300), "y", "n"
    )
    condition, answers = baseline.fit(X, y).rule_.removeprefix("if ").split(": ", 1)
    expression = answers.replace("else:", f"if {condition} else")
    followed = [eval(expression, {"year": year, "has": text.split().__contains__}) for text, year in X.rows()]
    assert followed == baseline.predict(X).tolist()


def test_rules_for_many_labels_name_each():
    texts, labels = ["red apple", "green pear", "blue plum"] * 5, ["a", "b", "c"] * 5
    linear, tree = (baseline.fit(texts, labels) for baseline in (LinearRuleClassifier(), WordTreeClassifier()))
    assert linear.score(texts, labels) == tree.score(texts, labels) == 1
    assert all(repr(label) in linear.rule_ and repr(label) in tree.tree_ for label in "abc")
