import json
import re
import subprocess
import sys

import polars as pl
import pytest

import appraiser
from appraiser import AppraiserError
from appraiser.jobs.catalogue import catalogue


def names(result):
    return {entry.name for entry in result.leaderboard.entries}


@pytest.fixture(scope="module")
def fitted():
    return appraiser.fit(catalogue(600))


def test_the_quick_ladder_is_the_default(fitted):
    assert names(fitted) == {"random", "mean", "median", "features_linear", "tfidf_ridge", "appraiser"}
    assert fitted.leaderboard["appraiser"].versus_constant == "better"
    assert fitted.leaderboard.entries[-1].name == "random"
    assert "tfidf_ridge" in repr(fitted)
    assert "tfidf_ridge" in fitted._repr_html_()


def test_held_out_rows_touch_nothing_in_training(fitted):
    train, test = fitted.findings.train, fitted.findings.test
    assert (len(train) + len(test), len(test)) == (600, pytest.approx(120, abs=3))
    assert not set(train.groups) & set(test.groups)
    assert set(fitted.leaderboard["median"].guesses) == {train.targets.median()}


def test_the_saved_model_has_learned_the_held_out_rows_too(fitted, tmp_path):
    fitted.save(tmp_path)
    row = fitted.findings.test.table[0]
    model = appraiser.load(tmp_path)
    assert model.explain(row)[0].comparables[0].value == row["price"].item()
    assert model.predict(row).equals(fitted.predict(row))


def test_a_test_file_is_never_learned_and_its_overlap_is_reported(caplog):
    train, new = catalogue(200), catalogue(40, seed=1)
    result = appraiser.fit(train, test=pl.concat([new, train[:10]]), ladder="none")
    assert (names(result), result.findings.overlap) == ({"appraiser", "median"}, 10)
    assert "10 of 50 test rows duplicate" in caplog.text
    assert result.predict(new)["estimate"].to_numpy() == pytest.approx(
        result.leaderboard["appraiser"].guesses[:40].round(2)
    )


def test_the_full_ladder_adds_every_baseline_and_a_learning_curve():
    result = appraiser.fit(catalogue(400), test=catalogue(100, seed=1), ladder="full")
    assert len(result.leaderboard.scored) == 12
    rows, errors = zip(*result.findings.learning_curve, strict=True)
    assert rows == pytest.approx([50, 100, 200, 400], abs=3)
    assert errors[0] > errors[-1] == result.leaderboard["appraiser"].loss


@pytest.mark.parametrize("target", ["price", "category"])
def test_with_shuffled_targets_nothing_is_called_better_than_the_constant(target):
    table = catalogue(500).with_columns(pl.col(target).shuffle(seed=0))
    board = appraiser.fit(table, target=target).leaderboard
    assert "better" not in {entry.versus_constant for entry in board.entries}


def test_labels_have_their_own_ladder():
    table = catalogue(300).with_columns(dear=pl.col("price") > 70).drop("price")
    result = appraiser.fit(table, target="dear", ladder="full")
    names = {"majority", "one_rule", "linear_rule", "decision_tree", "tfidf_linear", "nb_svm", "appraiser"}
    assert {entry.name for entry in result.leaderboard.scored} == names
    assert result.leaderboard["linear_rule"].extras["rule"].endswith("> 0: True else: False")
    assert result.predict("Touring Bicycle")["estimate"].dtype == pl.Boolean


def test_a_target_may_be_negative():
    table = catalogue(300).with_columns(margin=pl.col("price").log() - 4).drop("price")
    board = appraiser.fit(table, target="margin").leaderboard
    assert (board.task.name, board["appraiser"].versus_constant) == ("number", "better")
    assert board["tfidf_ridge"].guesses.min() < 0


def test_a_file_too_small_is_told_how_many_rows_will_do():
    distinct = catalogue(200).unique("description", maintain_order=True)
    with pytest.raises(AppraiserError, match=r"At least \d+ rows") as refusal:
        appraiser.fit(distinct[:3])
    needed = int(re.search(r"\d+", str(refusal.value))[0])
    assert appraiser.fit(distinct[:needed]).predict("Desk Lamp")["estimate"][0] > 0


@pytest.mark.parametrize("option", [{"ladder": "tall"}, {"split": "even"}, {"time_limit": 0}, {"size": 0}], ids=str)
def test_a_bad_option_is_named(option):
    with pytest.raises(AppraiserError, match=str(*option.values())):
        appraiser.fit(catalogue(50), **option)


def test_an_input_is_never_written_over(tmp_path):
    catalogue(50).write_json(path := tmp_path / "leaderboard.json")
    before = path.read_bytes()
    for output in (tmp_path, path):
        with pytest.raises(AppraiserError, match=r"[Cc]hoose another name"):
            appraiser.fit(path, output=output)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_the_command_writes_three_files_and_repeats_the_python_result(cli, fitted, tmp_path):
    catalogue(600).write_parquet(tmp_path / "shop.parquet")
    done = cli("fit", tmp_path / "shop.parquet", "-o", tmp_path / "out", "--jobs", 1)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "model.safetensors",
        "leaderboard.json",
        "report.html",
    }
    board = json.loads((tmp_path / "out" / "leaderboard.json").read_text())
    assert (board["target"], board["task"]) == ("price", "price")
    for row in board["models"]:
        assert row["mae"] == pytest.approx(fitted.leaderboard[row["name"]].loss, rel=1e-3)
        assert min(row["rmsle"], row["hit_rate"], row["fit_seconds"]) >= 0
        assert f"{row['rmsle']:.4f}" in done.stdout


def test_a_script_needs_no_main_guard_even_with_a_time_limit(tmp_path):
    (tmp_path / "script.py").write_text(
        "import appraiser\nfrom appraiser.jobs.catalogue import catalogue\nprint('started')\n"
        "result = appraiser.fit(catalogue(100), target='condition', time_limit=60)\n"
        "print(result.leaderboard['tfidf_linear'].problem)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["started", "None"]
