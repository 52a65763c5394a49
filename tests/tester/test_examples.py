import runpy
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_learned_rule_has_the_least_loss_that_a_linear_rule_can():
    example = runpy.run_path(str(EXAMPLES / "will_they_like_it.py"))
    assert example["by_hand"].scores["total_loss"] == 2
    assert example["by_learning"].scores["total_loss"] == 1

    signs = np.where(np.array(example["liked"]) == "yes", 1, -1)
    points = np.column_stack([example["ages"], example["lengths"], np.ones(5)])
    separating_line = linprog(np.zeros(3), -signs[:, None] * points, -np.ones(5), bounds=(None, None))
    assert not separating_line.success


def test_the_price_ladder_improves_from_random_to_the_engine(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["price_ladder.py"])
    board = runpy.run_path(str(EXAMPLES / "price_ladder.py"))["results"].leaderboard
    assert board.entries[-1].name == "random"
    assert board.verdict(board.entries[0].name, "appraiser") == "tied"
    assert not any(entry.failures for entry in board.entries)
