"""Time every command from a cold process, and every Python and HTTP entry point warm, on tables of several sizes.

    python benchmarks/entry_points.py 200 5000 120000
    python benchmarks/entry_points.py 200 5000 --file listings.csv

The rows are synthetic, or the first of --file, whose target must be a price. In brackets is the ratio to the peer in
the same run: a scikit-learn TF-IDF and ridge pipeline that is fitted on the same rows and predicts them.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import pandas as pd
import polars as pl
from contenders import pipeline, timed
from serve import COMMAND, served

import appraiser
from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.server.schema import MOST_LISTINGS

#: What `predict --text` cannot do without. typer also imports pydantic, once it has an argument to read.
LIBRARIES = "import numpy, polars, numba, safetensors.numpy, typer"


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)


def commands(file: Path, folder: Path) -> dict[str, Callable[[], object]]:
    model = folder / "model"
    arguments = {
        "inspect": [file],
        "fit": [file, "-o", model],
        "predict": [model, file, "-o", folder / "priced.csv"],
        "test": [file, "--model", model],
        "audit": [file, "-o", folder / "audited.csv"],
        "curate": [file, "-o", folder / "dataset"],
    }
    return {f"`appraiser {name}`": partial(run, *COMMAND, name, *own) for name, own in arguments.items()}


def calls(file: Path, folder: Path, port: int) -> dict[str, Callable[[], object]]:
    table, model = appraiser.read(file), appraiser.load(folder / "model")
    dataset, estimator = prepare(table), appraiser.AppraiserRegressor()
    read = model.plan.features(table)  # JSON with a cell that gives no number would be refused
    listings = table.select(pl.when(read[name].is_not_null()).then(name) for name in model.plan.inputs).to_dicts()
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)
    model.explain(table.head(1))

    def post_listings() -> None:
        for start in range(0, len(listings), MOST_LISTINGS):
            client.post("/predict", json=listings[start : start + MOST_LISTINGS]).raise_for_status()

    return {
        "`read`": lambda: appraiser.read(file),
        "`fit`": lambda: appraiser.fit(table),
        "`load`": lambda: appraiser.load(folder / "model"),
        "`predict`": lambda: model.predict(table),
        "`explain`, 5,000 rows at most": lambda: model.explain(table.head(5000)),
        "`Tester`, constant guess": lambda: appraiser.Tester.test(lambda item: 1.0, table, size=len(table), quiet=True),
        "`audit`": lambda: appraiser.audit(table),
        "Estimator's `fit`": lambda: estimator.fit(dataset.features, dataset.targets),
        "Estimator's `predict`": lambda: estimator.predict(dataset.features),
        "`POST /predict`": post_listings,
        "`POST /predict/file`": lambda: client.post(
            "/predict/file", files={"file": (file.name, file.read_bytes())}
        ).raise_for_status(),
    }


def peer_seconds(file: Path) -> float:
    dataset = prepare(appraiser.read(file))
    X = pd.DataFrame(dataset.features.to_dict(as_series=False))
    return timed(lambda: pipeline(X, dataset.targets.to_numpy(), is_price=True)(X))[1]


def sweep(file: Path, folder: Path) -> dict[str, float]:
    seconds = {"The peer": peer_seconds(file)}
    seconds |= {name: timed(work)[1] for name, work in commands(file, folder).items()}
    with served(folder / "model") as (port, _):
        return seconds | {name: timed(work)[1] for name, work in calls(file, folder, port).items()}


def compare_start_up(name: str, own: list[object], peer: str) -> None:
    pairs = [(timed(run, *COMMAND, *own)[1], timed(run, sys.executable, "-c", peer)[1]) for _ in range(9)]
    ours, theirs = map(median, zip(*pairs, strict=True))
    print(f"{name}: {ours:.3f} s, {ours / theirs:.2f} times `python -c {peer!r}`")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--file", type=Path)
    arguments = parser.parse_args()
    table = appraiser.read(arguments.file) if arguments.file else catalogue(max(arguments.sizes), seed=7)
    with TemporaryDirectory() as scratch:
        folder, columns = Path(scratch), []
        file = folder / "listings.csv"
        appraiser.fit(table.head(200), output=folder / "model")  # imports and compiling
        compare_start_up("appraiser --help", ["--help"], "pass")
        for peer in LIBRARIES, f"{LIBRARIES}, pydantic.main":
            compare_start_up("appraiser predict --text", ["predict", folder / "model", "--text", "oak desk"], peer)
        for size in arguments.sizes:
            table.head(size).write_csv(file)
            columns.append(sweep(file, folder))
    print(f"\n| Seconds | {' | '.join(f'{min(size, len(table)):,} rows' for size in arguments.sizes)} |")
    print("|---|" + "--:|" * len(columns))
    for name in columns[0]:
        cells = (f"{column[name]:.3g} ({column[name] / column['The peer']:.3g})" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
