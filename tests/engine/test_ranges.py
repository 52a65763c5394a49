"""Ranges, quantiles and means hold for products, however few there are and however many variants each has."""

import numpy as np
import polars as pl
import pytest

from appraiser import AppraiserError, AppraiserRegressor
from appraiser.jobs.catalogue import catalogue


def fit(shop):
    return AppraiserRegressor().fit(shop.drop("price", "product_id"), shop["price"], shop["product_id"])


def is_in_range(model, rows):
    appraisal = model.appraise(rows.drop("price", "product_id", strict=False))
    return rows["price"].is_between(appraisal["low"], appraisal["high"]).to_list()


@pytest.mark.parametrize(("products", "draws"), [(15, 40), (60, 20)])
def test_ranges_hold_for_new_products_and_for_new_variants(products, draws, shop_with_variants):
    new, variants = [], []
    for seed in range(draws):
        shop = shop_with_variants(products, seed)
        is_asked = pl.col("size") == "size 2"
        model = fit(shop.filter(~is_asked))
        new += is_in_range(model, shop_with_variants(60, 99 + seed).unique("product_id", maintain_order=True))
        variants += is_in_range(model, shop.filter(is_asked))
    assert 0.76 < np.mean(new) < 0.86 and 0.76 < np.mean(variants) < 0.9


def test_ranges_hold_after_25_plain_rows(unseen):
    shops = [catalogue(80, seed).unique("description", maintain_order=True)[:25] for seed in range(2, 32)]
    held = [is_in_range(AppraiserRegressor().fit(shop.drop("price"), shop["price"]), unseen[:150]) for shop in shops]
    assert 0.76 < np.mean(held) < 0.86


def test_fourteen_products_give_no_range_however_many_rows_they_have(shop_with_variants):
    shop = shop_with_variants(14, 0)
    appraisal = fit(shop).appraise(["Desk Lamp"], quantiles=[0.1], expected=True)
    assert len(shop) > 40 and appraisal["estimate"][0] > 0
    assert appraisal.select("low", "high", "q10", "expected").row(0) == (None,) * 4


def test_an_unfamiliar_listing_gets_a_wider_range(shop_model, unseen):
    features = shop_model.plan.features(unseen[:50])
    usual, doubted = (shop_model.engine.appraise(features, cautions=pl.Series([cause] * 50)) for cause in (None, "why"))
    assert doubted["estimate"].equals(usual["estimate"]) and doubted["unfamiliar"].all()
    assert (doubted["high"] / doubted["low"] > 2 * usual["high"] / usual["low"]).mean() > 0.9


def test_quantiles_and_means_hold_for_skewed_prices(shop, unseen):
    random, draws = np.random.default_rng(0), []
    for _ in range(3):
        prices, truth = (rows["price"] * np.exp(random.gamma(2, 0.25, len(rows))) for rows in (shop, unseen))
        model = AppraiserRegressor().fit(shop.drop("price"), prices)
        draws.append(model.appraise(unseen, quantiles=[0.1, 0.9], expected=True).with_columns(truth=truth))
    appraisal = pl.concat(draws)
    truth = appraisal["truth"]
    assert [(truth < appraisal[name]).mean() for name in ("q10", "q90")] == pytest.approx([0.1, 0.9], abs=0.03)
    assert appraisal["estimate"].sum() < 0.93 * truth.sum()
    assert appraisal["expected"].sum() == pytest.approx(truth.sum(), rel=0.05)


def test_a_quantile_is_a_share(shop_model):
    with pytest.raises(AppraiserError, match="between 0 and 1"):
        shop_model.appraise("Desk Lamp", quantiles=[1.5])
