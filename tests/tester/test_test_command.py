import json
import re

import polars as pl
import pytest

import appraiser
from appraiser.curate import Choices
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.test import score_file


def test_the_course_table(cli, real_data):
    course = real_data / "course"
    published = re.findall(r"\| (\w+) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+%) \|", (real_data / "README.md").read_text())
    lines = cli("test", course / "items.csv", "--guesses", course / "guesses.csv").stdout.splitlines()
    printed = {line.split()[0]: line.split() for line in lines if line.strip()}
    assert len(published) == 12
    for name, *figures in published:
        assert set(figures) <= set(printed[name])


def test_a_model_a_function_and_guesses_share_one_leaderboard(cli, tmp_path):
    appraiser.fit(catalogue(300), ladder="none", output=tmp_path / "model")
    table = catalogue(60, seed=1)
    table.with_columns(pl.col("price").shift(1).shift(-1)).reverse().write_csv(tmp_path / "test.csv")
    table.reverse().select("title", person=pl.format("${}", pl.col("price") + 1)).write_csv(tmp_path / "guesses.csv")
    (tmp_path / "pricers.py").write_text("def by_weight(item):\n    print('hmm')\n    return 20 * item['weight_kg']\n")
    options = "--model model --function pricers:by_weight --guesses guesses.csv --json -o scores"
    board = json.loads(cli("test", "test.csv", *options.split(), cwd=tmp_path).stdout)

    rows = {row["name"]: row for row in board["models"]}
    assert (board["target"], board["task"], board["rows"]) == ("price", "price", 59)
    assert rows.keys() == {"appraiser", "by_weight", "person", "median"}
    assert rows["person"]["mae"] == pytest.approx(1)
    assert rows["by_weight"]["mae"] == pytest.approx((20 * table["weight_kg"] - table["price"])[:-1].abs().mean())
    assert rows["appraiser"]["versus_constant"] == "better"
    assert json.loads((tmp_path / "scores" / "leaderboard.json").read_text()) == board
    assert pl.read_csv(tmp_path / "scores" / "items.csv")["row"].to_list() == list(range(2, 61)) * 3


def test_a_model_tested_on_its_own_rows_gets_a_warning(tmp_path, caplog):
    appraiser.fit(catalogue(300), ladder="none", output=tmp_path / "model")
    for seed, is_seen in ((1, False), (0, True)):
        catalogue(300, seed=seed).write_csv(path := tmp_path / "test.csv")
        score_file([str(path)], Choices(), models=[tmp_path / "model"], quiet=True)
        assert ("flatters" in caplog.text) == is_seen


def test_ctrl_c_prints_the_rows_done_and_exits_with_130(cli, tmp_path):
    catalogue(30).write_csv(tmp_path / "test.csv")
    (tmp_path / "slow.py").write_text(
        "import signal\nasked = []\ndef guess(item):\n    asked.append(item)\n"
        "    return 5 if len(asked) < 4 else signal.raise_signal(signal.SIGINT)\n"
    )
    done = cli("test", tmp_path / "test.csv", "--function", f"{tmp_path / 'slow.py'}:guess", status=130)
    assert "scored on 3 rows" in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--function nowhere:guess", "Cannot load nowhere:guess"),
        ("--guesses short.csv", "2 guesses for 30 rows"),
        ("--function builtins:id -o .", "is an input of this job"),
    ],
)
def test_mistakes_get_one_message(cli, tmp_path, options, message):
    catalogue(30).write_csv(tmp_path / "items.csv")
    (tmp_path / "short.csv").write_text("me\n1\n2\n")
    assert message in cli("test", "items.csv", *options.split(), cwd=tmp_path, status=2).stderr
