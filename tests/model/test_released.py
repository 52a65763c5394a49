"""Models that released versions wrote, from a synthetic table, give the answers that they gave then."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import appraiser

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize(
    "answers", sorted(RELEASED.glob("*/*-answers.csv")), ids=lambda path: path.parts[-2] + path.stem
)
def test_a_released_model_gives_the_answers_that_it_gave(answers):
    task, _, kind = answers.name.removesuffix("answers.csv").partition("-")
    model, then = appraiser.load(answers.with_name(task)), pl.read_csv(answers)
    now = model.predict(answers.with_name(f"{kind}listings.csv"), explain=True)
    outputs = then.columns[then.columns.index("estimate") :]
    now, then = (each[outputs].with_columns(pl.col(pl.String).fill_null("")) for each in (now, then))
    assert_frame_equal(now, then, rel_tol=1e-4)
