"""Fit appraiser and its peers on synthetic catalogues of growing size, whose vocabulary keeps growing too.

python benchmarks/scale.py 12000 120000 1200000 --against tfidf mercari --limit 300
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from compare import add_peer_options, chosen_peers, compare

TEST_ROWS = 10_000


def generate(rows: int, table: Path) -> None:
    from appraiser.jobs.catalogue import catalogue

    table.mkdir()
    catalogue(rows).write_parquet(table / "train.parquet")
    catalogue(TEST_ROWS, seed=1).write_parquet(table / "test.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+")
    add_peer_options(parser)
    arguments = parser.parse_args()
    # Tables are made in another process, because a child's peak memory starts at its parent's.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        tables = [Path(scratch) / f"{rows:,} rows" for rows in arguments.sizes]
        list(maker.map(generate, arguments.sizes, tables))
        compare(tables, chosen_peers(arguments), arguments.peers, arguments.limit)


if __name__ == "__main__":
    main()
