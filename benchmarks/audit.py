"""How many moved decimal points an audit catches, and how many untouched products it flags.

python benchmarks/audit.py FILE... [--products N] [--draws N]
"""

import argparse
import logging

import numpy as np

import appraiser
from appraiser.curate import prepare

SLIPPED_SHARE = 0.02


def draw(dataset, products, random):
    """For each moved price whether it was caught, and for each untouched product whether it was flagged."""
    chosen = dataset.take(np.isin(dataset.groups, random.permutation(np.unique(dataset.groups))[:products]))
    factors = random.choice([0.1, 10, 1], len(chosen), p=[SLIPPED_SHARE / 2, SLIPPED_SHARE / 2, 1 - SLIPPED_SHARE])
    table = chosen.table.with_columns((chosen.targets * factors).round(4))
    verdicts = appraiser.audit(table, target=dataset.plan.target)["verdict"].to_numpy()
    caught = (verdicts == np.where(factors > 1, "overpriced", "underpriced"))[factors != 1]
    untouched = np.setdiff1d(chosen.groups, chosen.groups[factors != 1])
    return caught, np.isin(untouched, chosen.groups[verdicts != "ok"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--products", type=int, help="audit this many random products of each file")
    parser.add_argument("--draws", type=int, default=1)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for file in options.files:
        dataset = prepare(appraiser.read(file))
        draws = [draw(dataset, options.products, np.random.default_rng(seed)) for seed in range(options.draws)]
        caught, flagged = map(np.concatenate, zip(*draws, strict=True))
        print(f"{file}: caught {caught.mean():.1%} of {len(caught)}, flagged {flagged.mean():.1%} of {len(flagged):,}")


if __name__ == "__main__":
    main()
