"""What the engine promises about prices and other numbers."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import numpy as np
import polars as pl
import psutil
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from appraiser import AppraiserError, AppraiserRegressor
from appraiser.curate import Choices, prepare
from appraiser.engine.features.regions import region_count
from appraiser.engine.stack.fitting import FEWEST_ROWS
from appraiser.jobs.catalogue import catalogue
from appraiser.model import Model


def fit(table, **settings):
    return AppraiserRegressor(**settings).fit(table.drop("price"), table["price"])


def is_covered(appraisal, truth):
    return ((appraisal["low"] <= truth) & (truth <= appraisal["high"])).to_numpy()


def assert_sound(appraisal):
    low, estimate, high = appraisal.select("low", "estimate", "high").to_numpy().T
    assert ((low > 0) & (low <= estimate) & (estimate <= high) & np.isfinite(high)).all()


@pytest.fixture(scope="module")
def estimator(shop):
    return fit(shop, n_jobs=1)


@pytest.fixture(scope="module")
def appraisal(shop_model, unseen):
    return shop_model.appraise(unseen)


def test_the_error_is_near_the_markets_own_noise(appraisal, unseen, log_error):
    assert 0.13 < log_error(appraisal["estimate"], unseen["price"]) < 0.25  # the noise is 0.14, and the median errs 1.3
    assert_sound(appraisal)


def test_threads_change_nothing(estimator, shop, unseen):
    assert fit(shop, n_jobs=3).appraise(unseen).equals(estimator.appraise(unseen))


def test_the_seed_matters(shop, unseen):
    one, other = (fit(shop[:100], random_state=seed).predict(unseen[:50]) for seed in (0, 1))
    assert (one != other).all()


@pytest.mark.parametrize("unit", [1e-5, 23_456.7])
def test_the_currencys_unit_changes_nothing(unit, shop, unseen):
    one, other = (fit(shop[:400].with_columns(pl.col("price") * times)).appraise(unseen[:300]) for times in (1, unit))
    np.testing.assert_allclose(
        other.select("estimate", "low", "high").to_numpy() / unit,
        one.select("estimate", "low", "high").to_numpy(),
        rtol=1e-9,
    )


def test_the_rest_of_the_batch_changes_nothing(shop_model, unseen):
    is_bare = pl.int_range(pl.len()) % 3 == 0
    mixed = unseen.with_columns(pl.when(~is_bare).then(pl.exclude("title")))
    together = shop_model.appraise(mixed)
    assert_frame_equal(shop_model.appraise(mixed.reverse()).reverse(), together, rel_tol=1e-6)
    alone = pl.concat(shop_model.appraise(mixed[row]) for row in range(0, 3000, 50))
    assert_frame_equal(alone, together[::50], rel_tol=1e-6)


@pytest.mark.parametrize("column", ["price", "category"])
def test_a_sorted_file_scores_as_well_as_a_shuffled_one(column, estimator, shop, unseen, log_error):
    ordered, shuffled = (log_error(m.predict(unseen), unseen["price"]) for m in (fit(shop.sort(column)), estimator))
    assert ordered < 1.05 * shuffled


def test_there_is_no_cliff_where_the_kernel_is_cut_into_regions(unseen, log_error):
    rows = next(rows for rows in count(1000) if region_count(rows) > 1)
    table = catalogue(rows)
    cut, whole = (log_error(fit(part).predict(unseen), unseen["price"]) for part in (table, table[:-1]))
    assert cut < 1.05 * whole


def test_shuffled_prices_give_no_gain_and_honest_ranges(shop, unseen, log_error):
    shop, unseen = (table.with_columns(pl.col("price").shuffle(0)) for table in (shop, unseen))
    appraisal = fit(shop).appraise(unseen)
    ratio = log_error(appraisal["estimate"], unseen["price"]) / log_error(shop["price"].median(), unseen["price"])
    assert 0.99 < ratio < 1.03
    assert is_covered(appraisal, unseen["price"]).mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_ranges_cover_the_level_asked_for(level, shop_model, unseen):
    covered = is_covered(shop_model.appraise(unseen, level=level), unseen["price"])
    assert covered.mean() == pytest.approx(level, abs=0.1 * np.sqrt(level * (1 - level)))


@pytest.fixture(scope="module")
def shop_models(shop_model):
    """Of several shops in one market, since any one model's coverage is a few points of luck."""
    return [shop_model, *(Model.train(prepare(catalogue(2000, seed))) for seed in (2, 3, 4))]


def test_ranges_hold_within_cheap_middle_and_dear_estimates(shop_models, unseen):
    appraisals = [model.appraise(unseen) for model in shop_models]
    covered = np.mean([is_covered(each, unseen["price"])[each["estimate"].arg_sort()] for each in appraisals], axis=0)
    assert [band.mean() for band in np.split(covered, 3)] == pytest.approx([0.8] * 3, abs=0.04)


def test_ranges_hold_for_bare_titles(shop_models, unseen):
    covered = [is_covered(model.appraise(unseen["title"]), unseen["price"]) for model in shop_models]
    assert np.mean(covered) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("level", [0, 1, 80, float("nan")])
def test_a_level_is_a_share(level, shop_model):
    with pytest.raises(AppraiserError, match="between 0 and 1"):
        shop_model.appraise("Desk Lamp", level=level)


def test_too_few_products_for_a_range_give_an_estimate_and_say_how_many_are_needed(shop, unseen, monkeypatch):
    warnings = []
    monkeypatch.setattr("appraiser.runtime.progress.log.warning", warnings.append)
    appraisal = fit(shop[:FEWEST_ROWS]).appraise(unseen[:20], level=0.81)
    assert appraisal.null_count().row(0)[:4] == (0, 20, 20, 0) and (appraisal["estimate"] > 0).all()
    needed = int(re.search(r"needs (\d+) distinct products", warnings[0])[1])
    assert_sound(fit(shop.unique("description", maintain_order=True)[:needed]).appraise(unseen[:20], level=0.81))


def test_a_title_alone_does_as_well_as_with_a_model_of_titles(shop_model, appraisal, shop, unseen, log_error):
    bare, prices = shop_model.appraise(unseen["title"]), unseen["price"]
    specialist = fit(shop.select("title", "price")).predict(unseen.select("title"))
    assert log_error(bare["estimate"], prices) < 1.05 * log_error(specialist, prices)
    assert (bare["high"] / bare["low"]).median() > (appraisal["high"] / appraisal["low"]).median()


@pytest.mark.parametrize("column", ["description", "brand", "condition", "weight_kg"])
def test_ranges_stay_useful_without_a_column(column, shop_model, unseen):
    appraisal = shop_model.appraise(unseen[:1500].drop(column))
    assert_sound(appraisal)
    assert is_covered(appraisal, unseen["price"][:1500]).mean() > 0.7


def test_unseen_categories_are_fine(shop_model, unseen, log_error):
    appraisal = shop_model.appraise(unseen[:500].with_columns(category=pl.lit("Clearance"), brand=pl.lit("Newcomer")))
    assert_sound(appraisal)
    assert log_error(appraisal["estimate"], unseen["price"][:500]) < 0.4


@given(st.text(), st.none() | st.text(), st.none() | st.floats())
@example("1a" * 20_000, "ﷺ" * 20_000, 1e308)
@example("9" * 500 + " cm", "Premium walnut Turntable " * 999, -1e308)
def test_any_listing_gets_a_sound_estimate(shop_model, title, description, weight):
    assert_sound(shop_model.appraise({"title": title, "description": description, "weight_kg": weight}))


def test_numbers_may_be_negative(shop, unseen):
    shop, unseen = (table.with_columns(price=-10 * (pl.col("price") / 50).log()) for table in (shop[:1000], unseen))
    appraisal = fit(shop).appraise(unseen)
    assert appraisal["estimate"].min() < -20 and (appraisal["estimate"] - unseen["price"]).abs().mean() < 2.5
    assert is_covered(appraisal, unseen["price"]).mean() == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("constant", [19.99, 0.0, -3.0])
def test_a_constant_target_is_given_back(constant, shop, unseen):
    appraisal = fit(shop[:60].with_columns(price=constant)).appraise(unseen[:20])
    np.testing.assert_allclose(appraisal.select("estimate", "low", "high").to_numpy(), constant)


@pytest.mark.parametrize("cell", ["", "same", "…", float("nan"), 1.0])
def test_columns_that_say_nothing_give_a_middling_price(cell, shop):
    table = shop[:200].select("price", only=pl.lit(cell))
    appraisal = fit(table).appraise(table[:1])
    assert_sound(appraisal)
    assert table["price"].quantile(0.3) < appraisal["estimate"].item() < table["price"].quantile(0.7)


def test_thousands_of_columns(log_error):
    random = np.random.default_rng(0)
    numbers, words = random.normal(size=(400, 1500)), random.choice(["a", "b", "c"], (500, 400))
    table = pl.DataFrame(numbers).hstack(pl.DataFrame({f"word{place}": column for place, column in enumerate(words)}))
    prices = np.exp(numbers[:, 777])
    guesses = AppraiserRegressor().fit(table[:300], prices[:300]).predict(table[300:])
    assert log_error(guesses, prices[300:]) < 0.8 * log_error(1, prices[300:])


def test_cells_of_100_kilobytes(shop, unseen, log_error):
    padded = (pl.col("description") + " ").repeat_by(1500).list.join("")
    long, asked = shop[:150].with_columns(padded), unseen[:50].with_columns(padded)
    assert long["description"].str.len_bytes().median() > 100_000
    short = log_error(fit(shop[:150]).predict(unseen[:50]), asked["price"])
    assert log_error(fit(long).predict(asked), asked["price"]) < 1.25 * short


def test_a_fit_that_would_not_fit_in_memory_names_the_size_that_would(shop, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=5e8))
    with pytest.raises(AppraiserError, match=r"0\.5 GB is free") as refusal:
        fit(pl.concat([shop] * 500, rechunk=False))
    assert 1000 < int(re.search(r"Up to ([\d,]+) rows", str(refusal.value))[1].replace(",", "")) < 1_000_000


@pytest.mark.parametrize(("ending", "step"), [(0.99, 1), (0, 1), (9, 10), (99, 100)])
def test_shop_prices_have_the_ending_and_ranges_only_widen(ending, step, shop_model, appraisal, unseen):
    rounded = shop_model.appraise(unseen, round_to=ending)
    assert_sound(rounded)
    assert (rounded["low"] <= appraisal["low"]).all() and (rounded["high"] >= appraisal["high"]).all()
    assert (rounded["estimate"] - appraisal["estimate"]).abs().max() <= step / 2 + 0.005
    steps = (rounded["estimate"].filter(appraisal["estimate"] >= step) - ending) / step
    assert len(steps) > 100 and (steps - steps.round()).abs().max() < 1e-6


def test_only_prices_are_rounded(shop_model, shop):
    with pytest.raises(AppraiserError, match="ending such as"):
        shop_model.appraise("Desk Lamp", round_to=-1)
    changes = Model.train(prepare(shop[:60].with_columns(pl.col("price") - 500), Choices("price", "number")))
    with pytest.raises(AppraiserError, match="Only prices"):
        changes.appraise("Desk Lamp", round_to=0.99)


def test_a_file_name_is_read_and_a_pandas_row_is_one_listing(shop_model, unseen, tmp_path):
    pandas = pytest.importorskip("pandas")
    expected = shop_model.appraise(unseen[:3])
    unseen[:3].write_csv(tmp_path / "new.csv")
    assert shop_model.appraise(str(tmp_path / "new.csv")).equals(expected)
    frame = pandas.DataFrame(unseen[:3].to_dicts())
    assert shop_model.appraise(frame.iloc[0]).equals(expected[:1])
    assert shop_model.appraise(frame["title"]).equals(shop_model.appraise(unseen[:3].select("title")))


def test_ranges_hold_where_many_rows_are_identical():
    random = np.random.default_rng(0)
    table = pl.DataFrame({"kind": random.choice(["sofa", "lamp", "rug"], 4000)})
    prices = random.lognormal(3, 1, 4000)
    ranged = AppraiserRegressor().fit(table[:1000], prices[:1000]).appraise(table[1000:])
    assert 0.76 < ((ranged["low"] <= prices[1000:]) & (ranged["high"] >= prices[1000:])).mean() < 0.84


@pytest.mark.parametrize("version", [0, 1])
def test_a_containers_memory_limit_counts(version, shop, tmp_path, monkeypatch):
    limits = [tmp_path / "one", tmp_path / "other"]
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=500_000_000))
    limits[version].write_text("620000000\n")
    monkeypatch.setattr("appraiser.engine.stack.memory._CONTAINER_LIMITS", limits)
    with pytest.raises(AppraiserError, match=r"0\.1 GB is free"):
        fit(shop)


def test_one_wild_number_does_not_flatten_the_rest():
    sizes = np.random.default_rng(0).uniform(-50, 50, 400)
    told = np.append(sizes[:299], 999_999_999)
    guesses = AppraiserRegressor().fit(sizes[:300, None], told).predict(sizes[300:, None])
    assert np.median(np.abs(guesses - sizes[300:])) < 5


def test_fits_at_the_same_time_give_what_they_give_alone(shop, unseen):
    def guesses(rows):
        return fit(shop[:rows]).predict(unseen[:50])

    with ThreadPoolExecutor(2) as pool:
        _, together = pool.map(guesses, (40, 1500))
    np.testing.assert_array_equal(together, guesses(1500))


def test_a_category_that_matters_is_found_among_hundreds_that_do_not():
    random = np.random.default_rng(0)
    values = random.integers(8, size=(900, 200))
    table, truth = pl.DataFrame(values).select(pl.all().cast(pl.String)), values[:, 150] + random.normal(0, 0.3, 900)
    assert AppraiserRegressor(task="number").fit(table[:600], truth[:600]).score(table[600:], truth[600:]) > 0.9
