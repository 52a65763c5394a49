"""Does any baseline beat the engine, and what does the ladder cost beside the engine's own fit?

python benchmarks/ladder.py [--full] [--shuffled] FOLDER...

Each folder holds train.parquet and test.parquet. --shuffled permutes the targets, so that nothing can be learned.
"""

import argparse
from pathlib import Path

import polars as pl

import appraiser
from appraiser.evaluation.leaderboard import ENGINE

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("folders", nargs="+", type=Path)
parser.add_argument("--full", action="store_true")
parser.add_argument("--shuffled", action="store_true")
options = parser.parse_args()

print("| Table | Engine's loss | Best baseline | Its loss | Engine is | Beat the constant | Ladder / engine fit time |")
print("|---|---|---|---|---|---|---|")
for folder in options.folders:
    train, test = (pl.read_parquet(folder / f"{part}.parquet") for part in ("train", "test"))
    target = "price" if "price" in train.columns else "label"
    if options.shuffled:
        train, test = (table.with_columns(pl.col(target).shuffle(seed=0)) for table in (train, test))
    board = appraiser.fit(train, test=test, target=target, ladder="full" if options.full else "quick").leaderboard
    engine, others = board[ENGINE], [entry for entry in board.scored if entry.name != ENGINE]
    seconds = sum(other.fit_seconds + other.predict_seconds for other in others)
    winners = sum(entry.versus_constant == "better" for entry in board.entries)
    print(
        f"| {folder.name} | {engine.loss:,.5g} | {others[0].name} | {others[0].loss:,.5g} "
        f"| {board.verdict(ENGINE, others[0].name)} | {winners} of {len(others)} "
        f"| {seconds / engine.fit_seconds:.2f} |",
        flush=True,
    )
