import pickle

import numpy as np
import pytest

from appraiser.curate.tasks import LABEL, NUMBER, PRICE, task_named


@pytest.mark.parametrize(
    ("task", "value", "effects"),
    [
        (PRICE, "$12.50", ["+0.4%", "-25%", "×4.0"]),
        (NUMBER, "12.5", ["+0.004", "-0.25", "+3"]),
        (LABEL, "12.5", ["+0.4 points", "-25.0 points", "+300.0 points"]),
    ],
)
def test_values_and_effects_in_words(task, value, effects):
    assert task.format_value(12.5, "$") == value
    assert [task.format_effect(effect) for effect in (0.004, -0.25, 3)] == effects


def test_half_the_price_is_as_bad_as_double_on_the_learning_scale():
    truth, guesses = np.array([10.0, 10.0]), np.array([5.0, 20.0])
    assert PRICE.scaled_losses(truth, guesses) == pytest.approx([np.log(2)] * 2)
    assert PRICE.relative_losses(truth, guesses).tolist() == [0.5, 1]
    assert NUMBER.relative_losses(truth, guesses).tolist() == [5, 10]


def test_only_prices_must_be_above_zero():
    numbers = np.array([2, 0, -1, np.nan, np.inf])
    assert PRICE.is_usable(numbers).tolist() == [True, False, False, False, False]
    assert NUMBER.is_usable(numbers).tolist() == [True, True, True, False, False]


def test_a_task_sent_to_a_worker_is_the_same_task():
    assert pickle.loads(pickle.dumps(PRICE)) == task_named("price") != NUMBER
