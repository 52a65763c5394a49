"""Models that released versions wrote, from a synthetic table, give the answers that they gave then."""

import re
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import appraiser
from appraiser.tables.dates import as_date

RELEASED = Path(__file__).with_name("released")
EFFECT = r"\([-+][0-9.]+"


def with_dates(reasons):
    """Format 2's answers give a date among the reasons as a number of years."""
    return re.sub(r"(?<=listed: )[0-9.]+", lambda years: str(as_date(float(years[0]))), reasons)


@pytest.mark.parametrize(
    "answers", sorted(RELEASED.glob("*/*-answers.csv")), ids=lambda path: path.parts[-2] + path.stem
)
def test_a_released_model_gives_the_answers_that_it_gave(answers, monkeypatch, tmp_path):
    task, _, kind = answers.name.removesuffix("answers.csv").partition("-")
    if task == "encoder":
        pytest.importorskip("onnxruntime")
        monkeypatch.setenv("APPRAISER_ENCODER", str(answers.with_name("synthetic-encoder")))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model, then = appraiser.load(answers.with_name(task)), pl.read_csv(answers)
    now = model.predict(answers.with_name(f"{kind}listings.csv"), explain=True)
    then = then.with_columns(pl.col("reasons").map_elements(with_dates, pl.String))
    outputs = then.columns[then.columns.index("estimate") :]
    now, then = (each[outputs].with_columns(pl.col(pl.String).fill_null("")) for each in (now, then))
    # Another processor may round an effect's last digit the other way.
    effects = [
        each["reasons"].str.extract_all(EFFECT).explode().str.strip_chars("(").cast(float) for each in (now, then)
    ]
    assert_series_equal(*effects, rel_tol=0.011)
    now, then = (each.with_columns(pl.col("reasons").str.replace_all(EFFECT, "(")) for each in (now, then))
    assert_frame_equal(now, then, rel_tol=1e-4, abs_tol=1e-5)
