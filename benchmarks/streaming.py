"""Time `appraiser predict` on synthetic files of growing size, and show that its memory does not grow with them.

    python benchmarks/streaming.py 200000 1000000 10000000

Each size runs as a fresh process, CSV in and Parquet out. The ratios are to the first size.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

ROWS_A_BATCH = 100_000


def generate(rows: int, path: Path, columns: list[str] | None, first_seed: int) -> None:
    from appraiser.jobs.catalogue import catalogue

    with path.open("wb") as file:
        for seed, start in enumerate(range(0, rows, ROWS_A_BATCH), first_seed):
            batch = catalogue(min(ROWS_A_BATCH, rows - start), seed)
            batch.select([*columns, "price"] if columns else batch.columns).write_csv(file, include_header=not start)


def run(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "appraiser", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"appraiser {arguments[0]} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--train", type=int, default=5000, help="rows to fit the model on")
    parser.add_argument("--columns", nargs="+", help="keep only these columns of the catalogue, such as title")
    arguments = parser.parse_args()
    # Files are made in another process, because a child's peak memory starts at its parent's.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        listings, model, priced = (Path(scratch) / name for name in ("listings.csv", "model", "priced.parquet"))
        maker.submit(generate, arguments.train, listings, arguments.columns, 0).result()
        run("fit", listings, "--ladder", "none", "-o", model)
        run("predict", model, listings, "-o", priced)  # compiles whatever is not yet cached
        first = None
        for rows in arguments.sizes:
            maker.submit(generate, rows, listings, arguments.columns, 1).result()
            seconds, megabytes = run("predict", model, listings, "-o", priced)
            first = first or (seconds / rows, megabytes)
            print(
                f"{rows:>12,} rows {listings.stat().st_size / 1e6:7,.0f} MB of CSV {seconds:7.1f} s "
                f"{rows / seconds:8,.0f} rows/s {megabytes:6,.0f} MB peak "
                f"({seconds / rows / first[0]:.2f}x the time a row, {megabytes / first[1]:.2f}x the memory)",
                flush=True,
            )


if __name__ == "__main__":
    main()
