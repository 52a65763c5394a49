"""Each use of a language model beside the engine, on the same test rows. docs/language-models.md has the commands."""

from pathlib import Path

import typer

import appraiser
from appraiser.curate import prepare, replay
from appraiser.evaluation.language_models import llm_predictions
from appraiser.evaluation.leaderboard import ENGINE, Predictions
from appraiser.evaluation.test_set import TestSet, sample_rows
from appraiser.jobs.finetune import finetuned_predictions
from appraiser.llm import Settings
from appraiser.model import Model
from appraiser.runtime.progress import show_on_terminal
from appraiser.views.leaderboard import print_leaderboard


def main(table: Path, tuned: Path, model: str, base_url: str, rows: int = 250, words: int = 20) -> None:
    """TABLE is a folder with train.parquet and test.parquet, and TUNED was fine-tuned on its training file."""
    show_on_terminal()
    train = prepare(appraiser.read(table / "train.parquet"))
    test = sample_rows(replay(appraiser.read(table / "test.parquet"), train.plan), rows, seed=0)
    engine = Model.train(train)
    brief = {"temperature": 0, "max_tokens": 64}
    settings = Settings(model, base_url, rag=True, parameters=brief, concurrency=16, words=words, blend_rows=40)
    answers = llm_predictions(settings, test, model=engine, train=train)
    answers += [finetuned_predictions(tuned, test, untuned=untuned) for untuned in (True, False)]
    predictions = [
        Predictions("median", [train.targets.median()] * len(test)),
        Predictions(ENGINE, engine.engine.estimates(test.features)),
        *answers,
    ]
    board = TestSet.of_dataset(test).rank(predictions, constant="median")
    print_leaderboard(board)
    contender = answers[-1].name
    for rival in board.scored:
        if rival.name != contender:
            ratio = board[contender].loss / rival.loss
            print(f"{contender}: {ratio:.2f} times the error of {rival.name} ({board.verdict(contender, rival.name)})")


if __name__ == "__main__":
    typer.run(main)
