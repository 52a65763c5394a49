"""How much a market's prices cut the log error of a model of few own rows, and what an unrelated market costs.

python benchmarks/market.py MINE MARKET... [--rows 100 300] [--seeds N]
"""

import argparse
import logging

import numpy as np

import appraiser
from appraiser.curate import Choices, prepare, split
from appraiser.model import Model
from appraiser.model.market_training import MarketFiles


def draw(dataset, market, rows, seed):
    """On the products that were left out: both log errors, the ranges' coverage, and whether the market was used."""
    train, test = split(dataset, test_share=1 - rows / len(dataset), seed=seed)
    alone = Model.train(train, seed)
    model = alone.with_market(market, train, seed)
    truth, appraisals = test.targets, [each.appraise_rows(test) for each in (alone, model)]
    errors = [(each["estimate"] / truth).log().abs().mean() for each in appraisals]
    return *errors, truth.is_between(appraisals[1]["low"], appraisals[1]["high"]).mean(), model.market is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mine")
    parser.add_argument("markets", nargs="+", help="each is tried on its own")
    parser.add_argument("--rows", type=int, nargs="+", default=[100], help="learn from this many rows of mine")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    table = appraiser.read(options.mine)
    dataset = prepare(table)
    for file in options.markets:
        market = MarketFiles(file, {}, {}).learn(table, dataset.plan, Choices(), seed=0, pool=None)
        for rows in options.rows:
            draws = [draw(dataset, market, rows, seed) for seed in range(options.seeds)]
            alone, error, coverage, used = np.mean(draws, axis=0)
            print(
                f"{file}, {rows} rows: log error {alone:.3f} alone and {error:.3f} with it ({error / alone - 1:+.1%}), "
                f"coverage {coverage:.1%}, used in {used:.0%} of the draws",
                flush=True,
            )


if __name__ == "__main__":
    main()
