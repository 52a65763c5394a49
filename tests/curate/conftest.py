import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def shop():
    """600 synthetic listings, all different, whose price follows their year and their kind."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 7)) for _ in range(3000)]
    kinds, years = random.integers(3, size=600), random.integers(2000, 2025, size=600)
    return pl.DataFrame(
        {
            "title": [" ".join(random.choice(words, 6)) for _ in range(600)],
            "description": [" ".join(random.choice(words, 30)) for _ in range(600)],
            "category": np.array(["lamps", "desks", "sofas"])[kinds],
            "year": years,
            "price": np.round(20 * 3.0**kinds * 1.08 ** (years - 2000) * random.lognormal(0, 0.15, 600), 2),
        }
    )


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=600)
