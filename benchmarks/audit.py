"""How many moved decimal points an audit catches, and how many untouched prices it flags.

python benchmarks/audit.py FILE... [--seed N]
"""

import argparse

import numpy as np
import polars as pl

import appraiser

SLIPPED_SHARE = 0.02


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="tables with a numeric column named price")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for file in options.files:
        table, random = appraiser.read(file), np.random.default_rng(options.seed)
        slipped = random.permutation(len(table))[: round(SLIPPED_SHARE * len(table))]
        factors = np.ones(len(table))
        factors[slipped] = random.choice([0.1, 10], len(slipped))
        verdicts = appraiser.audit(table.with_columns(pl.col("price") * factors))["verdict"].to_numpy()
        caught = verdicts[slipped] == np.where(factors[slipped] > 1, "overpriced", "underpriced")
        flagged = np.isin(verdicts[factors == 1], ["overpriced", "underpriced"])
        print(f"{file}: caught {caught.mean():.1%} of {len(slipped)}, flagged {flagged.mean():.1%} of the rest")


if __name__ == "__main__":
    main()
