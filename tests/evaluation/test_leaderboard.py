import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from appraiser import AppraiserError
from appraiser.curate.tasks import LABEL, NUMBER, PRICE
from appraiser.evaluation.leaderboard import Leaderboard, Predictions

prices = st.integers(1, 1_000_000).map(lambda cents: cents / 100)
price_pairs = st.lists(st.tuples(prices, prices), min_size=2, max_size=30)
label_pairs = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1, max_size=30)


def board(truth, task=PRICE, groups=None, **answers):
    constant = [truth[0] if task.has_classes else np.median(truth)] * len(truth)
    predictions = [Predictions(name, guesses) for name, guesses in {"constant": constant, **answers}.items()]
    return Leaderboard("target", task, truth, predictions, constant="constant", groups=groups)


@given(price_pairs)
def test_price_metrics_agree_with_scikit_learn(pairs):
    truth, guesses = np.transpose(pairs)
    scores = board(truth, model=guesses)["model"].scores
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(truth, guesses))
    assert scores["mse"] == pytest.approx(metrics.mean_squared_error(truth, guesses))
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(truth, guesses))
    assert scores["rmsle"] == pytest.approx(metrics.root_mean_squared_log_error(truth, guesses))
    assert scores["mape"] == pytest.approx(metrics.mean_absolute_percentage_error(truth, guesses))
    assert scores["smape"] == pytest.approx(np.mean(2 * abs(truth - guesses) / (truth + guesses)))
    if len(set(truth)) > 1:
        assert scores["r2"] == pytest.approx(metrics.r2_score(truth, guesses), abs=1e-9, rel=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(label_pairs)
def test_label_metrics_agree_with_scikit_learn(pairs):
    truth, guesses = np.transpose(pairs)
    leaderboard = board(truth, LABEL, model=guesses)
    scores = leaderboard["model"].scores
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, guesses))
    assert scores["f1"] == pytest.approx(metrics.f1_score(truth, guesses, average="macro"))
    assert scores["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth, guesses), abs=1e-9)
    assert scores["total_loss"] == metrics.zero_one_loss(truth, guesses, normalize=False)
    labels, counts = leaderboard.confusion("model")
    assert (counts == metrics.confusion_matrix(truth, guesses, labels=labels)).all()


@given(price_pairs, st.sampled_from([None, float("nan"), float("inf"), -1, "dear"]))
def test_a_failure_never_improves_a_score(pairs, failure):
    truth, guesses = np.transpose(pairs)
    guesses = guesses.clip(truth.min(), truth.max())
    leaderboard = board(truth, tries=guesses, quits=[failure, *guesses[1:]])
    tries, quits = leaderboard["tries"].scores, leaderboard["quits"].scores
    assert leaderboard["quits"].failures == 1
    assert all(quits[name] >= tries[name] - 1e-9 for name in ("mae", "mse", "rmsle", "mape", "smape"))
    assert all(quits[name] <= tries[name] for name in ("hit_rate", "within_20"))


@given(price_pairs, st.sampled_from([2**-10, 2**14]))
def test_the_leading_scores_hold_in_any_currency(pairs, rate):
    truth, guesses = np.transpose(pairs)
    here, abroad = (board(truth * unit, model=guesses * unit)["model"] for unit in (1, rate))
    assert here.versus_constant == abroad.versus_constant
    assert all(here.scores.get(name) == abroad.scores.get(name) for name in ("gain", "within_20"))


def test_a_hit_is_under_40_or_under_a_fifth():
    scores = board([10, 10, 1000, 1000], model=[49, 50, 1199, 1200])["model"].scores
    assert (scores["hit_rate"], scores["within_20"]) == (0.5, 0.25)


def test_numbers_may_be_negative_and_undefined_metrics_are_null():
    leaderboard = board([-5, 0, 5], NUMBER, model=[-4, 0, 7])
    row = json.loads(json.dumps(leaderboard.to_json(), allow_nan=False))["models"][0]
    assert (row["name"], row["mae"], row["failures"], row["rmsle"], row["mape"]) == ("model", 1, 0, None, None)


def test_labels_are_read_as_the_truth_spells_them():
    entry = board([1, -1, 1, -1], LABEL, model=["+1", -1.0, np.int64(1), None])["model"]
    assert list(entry.guesses) == [1, -1, 1, None]
    assert (entry.scores["accuracy"], entry.failures) == (0.75, 1)


@pytest.mark.parametrize("rows", [200, 6000])
def test_intervals_match_the_standard_error(rows):
    errors = np.random.default_rng(0).exponential(10, rows)
    low, high = board(np.full(rows, 50), model=50 + errors)["model"].intervals["mae"]
    assert high - low == pytest.approx(2 * 1.96 * errors.std() / rows**0.5, rel=0.12)


def test_six_right_out_of_six_is_not_certainty():
    interval = board(list("ababab"), LABEL, model=list("ababab"))["model"].intervals["accuracy"]
    assert interval == pytest.approx(tuple(stats.binomtest(6, 6).proportion_ci(method="wilson")))


def test_a_small_steady_lead_is_better_and_a_noisy_one_is_tied():
    random = np.random.default_rng(0)
    truth, errors = random.uniform(100, 900, 300), random.exponential(20, 300)
    leaderboard = board(truth, a=truth + errors * 0.95, b=truth + errors, c=truth + random.permutation(errors) * 1.01)
    assert [(entry.name, entry.versus_next) for entry in leaderboard.entries] == [
        ("a", "better"),
        ("b", "tied"),
        ("c", "better"),
        ("constant", None),
    ]


def test_copies_of_a_row_are_not_more_evidence():
    random = np.random.default_rng(1)
    truth, errors = np.full(600, 100.0), random.exponential(10, 12)
    answers = {"a": truth + errors.repeat(50), "b": truth + errors[::-1].repeat(50) * 1.3}
    assert board(truth, **answers)["a"].versus_next == "better"
    assert board(truth, groups=np.arange(12).repeat(50), **answers)["a"].versus_next == "tied"


def test_rounding_is_no_lead():
    truth = np.full(50, 5.0)
    assert board(truth, model=np.nextafter(truth, 6))["model"].versus_constant == "tied"


def test_many_lucky_guessers_are_rarely_called_better():
    random = np.random.default_rng(0)
    boards = [
        board(random.integers(2, size=100), LABEL, **{name: random.integers(2, size=100) for name in "abcdefg"})
        for _ in range(40)
    ]
    assert sum(any(entry.versus_constant == "better" for entry in each.entries) for each in boards) <= 2


def test_a_predictor_without_a_result_comes_last():
    predictions = [Predictions("broken", problem="no gensim"), Predictions("median", [2, 2])]
    leaderboard = Leaderboard("price", PRICE, [1, 3], predictions, constant="median")
    assert [(row["name"], row["mae"], row["problem"]) for row in leaderboard.to_json()["models"]] == [
        ("median", 1, None),
        ("broken", None, "no gensim"),
    ]


def test_the_wrong_number_of_guesses_is_refused():
    with pytest.raises(AppraiserError, match="model gave 1 guesses for 2 rows"):
        board([1, 2], model=[1])
