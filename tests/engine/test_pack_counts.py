"""Estimates follow a pack's count, however it is spelled."""

from itertools import product

import numpy as np
import pytest

from appraiser import AppraiserRegressor

BRANDS = {"Fizzo": 0.8, "Brewster": 1.5, "Aqualine": 0.5, "Zesty": 1.0, "Northpeak": 2.0}


@pytest.fixture(scope="module", params=["{count} x {size}ml cans", "{size}ml can, pack of {count}"])
def drinks(request):
    titles, prices = [], []
    for brand, flavour, size, count in product(BRANDS, ["cola", "lime", "cherry"], [250, 330, 500], [1, 6, 12, 24]):
        titles.append(f"{brand} {flavour} " + (request.param if count > 1 else "{size}ml can").format(**locals()))
        prices.append(BRANDS[brand] * size / 330 * count)
    return AppraiserRegressor().fit(titles, prices)


@pytest.mark.parametrize(
    ("spelling", "count"),
    [
        *[("330ml can x 24", 24), ("24-pack 330ml can", 24), ("330ml cans 6pk", 6), ("a dozen 330ml cans", 12)],
        *[("330ml can", 1), ("1 x 330ml can", 1)],
    ],
)
def test_the_estimate_follows_the_count(spelling, count, drinks):
    estimates = drinks.predict([f"{brand} cola {spelling}" for brand in BRANDS])
    np.testing.assert_allclose(estimates, count * np.array([*BRANDS.values()]), rtol=0.25)


def test_the_same_pack_is_the_first_comparable_and_another_is_less_alike(drinks):
    same, other = (each.comparables[0] for each in drinks.explain([f"Zesty lime 330ml can x {n}" for n in (24, 18)]))
    assert same.value == 24 and same.similarity > 0.97 and other.similarity < 0.9
