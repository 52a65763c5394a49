"""What reading columns out of typed text does to the error: python benchmarks/typed_text.py TRAIN_FILE...

A fifth of each file is held out. Its rows are priced from the bare title, and from the title with other cells typed
around it, each by the same model with and without its cues.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

import appraiser
from appraiser import curate
from appraiser.model import Model


def typed(row: dict, plan: curate.Plan, chance: random.Random) -> str:
    """Years and the first category before the title, and two in three of the other short cells after it."""
    before, after = [], []
    for place, (name, cues) in enumerate(plan.cues.items()):
        if (cell := row[name]) is None or str(cell).lower() in row[plan.title].lower():
            continue
        if "year" in cues.signs:
            before.insert(0, f"{cell:.0f}")
        elif cues.unit:
            unit = "miles" if cues.unit == "mi" else cues.unit
            after.append(
                f"{cell / 1000:.0f}k {unit}" if cell > 20_000 and chance.random() < 0.5 else f"{cell:,g} {unit}"
            )
        elif place == 0 and not cues.span:
            before.append(cell)
        elif len(str(cell)) <= 25 and chance.random() < 2 / 3:
            after.append(f"{name.replace('_', ' ')} {cell:g}" if cues.span else cell.lower())
    return ", ".join([" ".join([*before, row[plan.title]]), *after])


def log_error(model: Model, texts: list[str], prices: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.log(model.appraise(texts)["estimate"].to_numpy() / prices) ** 2)))


print("| Table | Bare title | with cues | Typed out | with cues |\n|---|--:|--:|--:|--:|")
for file in sys.argv[1:]:
    dataset = curate.prepare(appraiser.read(file))
    is_held_out = curate.folds(dataset, 5, 0) == 0
    model = Model.train(dataset.take(~is_held_out))
    test = dataset.take(is_held_out & dataset.features[model.plan.title].is_not_null().to_numpy())
    without_cues = replace(model, plan=msgspec.structs.replace(model.plan, cues={}))
    rows, chance = test.features.to_dicts(), random.Random(0)
    texts = [row[model.plan.title] for row in rows], [typed(row, model.plan, chance) for row in rows]
    errors = [log_error(each, text, test.targets.to_numpy()) for text in texts for each in (without_cues, model)]
    print(f"| {Path(file).parent.name} | " + " | ".join(f"{error:.3f}" for error in errors) + " |", flush=True)
