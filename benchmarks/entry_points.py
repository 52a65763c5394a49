"""Time every command from a cold process, and every Python and HTTP entry point warm, on tables of several sizes.

    python benchmarks/entry_points.py 200 5000 120000
    python benchmarks/entry_points.py 200 5000 --file listings.csv --only 'compare|reprice'

The rows are synthetic, and so is their competitor. With --file, whose target must be a price, they are its first rows
and the competitor sells half of them 10% dearer. In brackets is the ratio to the peer in the same run: a scikit-learn
TF-IDF and ridge pipeline that is fitted on the same rows and predicts them. "One row" is the median over 200 further
rows, which no model has seen.
"""

import argparse
import logging
import re
import subprocess
import sys
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import pandas as pd
import polars as pl
from contenders import pipeline, timed
from serve import COMMAND, post, served

import appraiser
from appraiser.curate import Plan, prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor
from appraiser.server.schema import MOST_LISTINGS

#: What `predict --text` cannot do without. typer also imports pydantic, once it has an argument to read.
LIBRARIES = "import numpy, polars, numba, safetensors.numpy, typer"
UNSEEN = 200
LONG_SECONDS = 6
RATIOS = [
    ("`appraiser fit`", "Estimator's `fit`"),
    ("`audit`", "Estimator's `fit`"),
    ("`fit`, dated", "`fit`"),
    ("`explain`, 5,000 rows at most", "`predict`, 5,000 rows at most"),
    ("`POST /predict`, in arrays of 1,000", "`predict`"),
    ("One row: `predict` of a dict", "One row: estimator's `predict`"),
    ("One row: `predict` of a frame", "One row: estimator's `predict`"),
    ("One row: `predict` with a market", "One row: `predict` of a dict"),
]
#: Each entry point's name, and what measures its seconds.
Timers = dict[str, Callable[[], float]]


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)


def once(work: Callable, *arguments: object) -> float:
    return timed(work, *arguments)[1]


def steadied(timer: Callable[[], float]) -> float:
    """The median of three runs, or a single run that is long."""
    first = timer()
    return first if first > LONG_SECONDS else median([first, timer(), timer()])


def each(work: Callable, rows: list) -> float:
    return median(once(work, row) for row in rows)


def commands(file: Path, market: Path, folder: Path) -> Timers:
    model, out = folder / "model", ["-o", folder / "out.csv"]
    arguments = {
        "inspect": [file],
        "fit": [file, "-o", folder / "fitted"],
        "fit --market": [market, file, "-o", folder / "fitted"],
        "predict": [model, file, *out],
        "predict --explain": [model, file, *out],
        "test": [file, "--model", model],
        "audit": [file, *out],
        "compare": [file, market, *out],
        "reprice --market": [market, file, *out],
        "reprice --model": [model, file, *out],
        "curate": [file, "-o", folder / "dataset"],
    }
    return {f"`appraiser {name}`": partial(once, run, *COMMAND, *name.split(), *own) for name, own in arguments.items()}


def calls(table: pl.DataFrame, rows: list[dict], file: Path, market: Path, folder: Path) -> Timers:
    model, dataset, offers = appraiser.load(folder / "model"), prepare(table), appraiser.read(market)
    days = pl.date_range(date(2022, 1, 1), date(2023, 12, 31), eager=True)
    dated = table.with_columns(sold_on=days.sample(len(table), with_replacement=True, seed=0))
    estimator = cache(lambda: appraiser.AppraiserRegressor().fit(dataset.features, dataset.targets))
    quoting = cache(lambda: appraiser.fit(table, market=offers, ladder="none").model)
    model.explain(table.head(1))
    batches = {
        "`read`": lambda: appraiser.read(file),
        "`fit`": lambda: appraiser.fit(table),
        "`fit`, dated": lambda: appraiser.fit(dated, date="sold_on"),
        "`load`": lambda: appraiser.load(folder / "model"),
        "`predict`": lambda: model.predict(table),
        "`predict`, 5,000 rows at most": lambda: model.predict(table.head(5000)),
        "`explain`, 5,000 rows at most": lambda: model.explain(table.head(5000)),
        "`Tester`, constant guess": lambda: appraiser.Tester.test(lambda item: 1.0, table, size=len(table), quiet=True),
        "`audit`": lambda: appraiser.audit(table),
        "`compare`": lambda: appraiser.compare(table, offers),
        "`reprice` with a market": lambda: appraiser.reprice(table, market=offers),
        "`reprice` with a model": lambda: appraiser.reprice(table, model=model),
        "Estimator's `fit`": lambda: estimator.cache_clear() or estimator(),
    }
    frames = list(dataset.plan.features(pl.DataFrame(rows, infer_schema_length=None)).iter_slices(1))
    return {name: partial(once, work) for name, work in batches.items()} | {
        "Estimator's `predict`": lambda: once(estimator().predict, dataset.features),
        "One row: estimator's `predict`": lambda: each(estimator().predict, frames),
        "One row: `predict` of a frame": lambda: each(model.predict, frames),
        "One row: `predict` of a dict": lambda: each(model.predict, rows),
        "One row: `predict` with a market": lambda: each(quoting().predict, rows),
    }


def routes(listings: list[dict], rows: list[dict], file: Path, port: int) -> Timers:
    def send(bodies: list, path: str = "/predict") -> list[float]:
        connection = HTTPConnection("127.0.0.1", port)
        post(connection, listings[0], "/predict?explain=true")  # the first request loads compiled code
        return [once(post, connection, body, path) for body in bodies]

    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)
    arrays = [listings[start : start + MOST_LISTINGS] for start in range(0, len(listings), MOST_LISTINGS)]
    upload = {"file": (file.name, file.read_bytes())}
    return {
        "`POST /predict`, in arrays of 1,000": lambda: sum(send(arrays)),
        "`POST /predict/file`": partial(once, lambda: client.post("/predict/file", files=upload).raise_for_status()),
        "One row: `POST /predict`": lambda: median(send(rows)),
        "One row: `POST /predict?explain=true`": lambda: median(send(rows, "/predict?explain=true")),
        "One row: `POST /page/answer`": partial(
            each, lambda row: client.post("/page/answer", json=row).raise_for_status(), rows
        ),
    }


def dearer_half(table: pl.DataFrame) -> pl.DataFrame:
    dataset = prepare(table)
    return dataset.table.with_columns((1.1 * dataset.targets).round(2).alias(dataset.plan.target)).gather_every(2)


def peer_seconds(table: pl.DataFrame) -> float:
    dataset = prepare(table)
    X = pd.DataFrame(dataset.features.to_dict(as_series=False))
    return once(lambda: pipeline(X, dataset.targets.to_numpy(), is_price=True)(X))


def as_json(table: pl.DataFrame, plan: Plan) -> list[dict]:
    read = plan.features(table)  # JSON with a cell that gives no number would be refused
    return table.select(pl.when(read[name].is_not_null()).then(name) for name in plan.inputs).to_dicts()


def sweep(file: Path, market: Path, unseen: pl.DataFrame, folder: Path, only: str) -> dict[str, float]:
    table = appraiser.read(file)
    plan = appraiser.fit(table, ladder="none", output=folder / "model").model.plan
    listings, rows = as_json(table, plan), as_json(unseen, plan)
    with served(folder / "model") as (port, _):
        timers = commands(file, market, folder) | calls(table, rows, file, market, folder)
        timers |= routes(listings, rows, file, port)
        chosen = {name: steadied(timer) for name, timer in timers.items() if re.search(only, name)}
    return {"The peer": steadied(partial(peer_seconds, table))} | chosen


def print_start_up(model: Path) -> None:
    text = ["predict", model, "--text", "oak desk"]
    for own, peer in (["--help"], "pass"), (text, LIBRARIES), (text, f"{LIBRARIES}, pydantic.main"):
        pairs = [(once(run, *COMMAND, *own), once(run, sys.executable, "-c", peer)) for _ in range(9)]
        ours, theirs = map(median, zip(*pairs, strict=True))
        print(f"Start-up of appraiser {own[0]}: {ours:.3f} s, {ours / theirs:.2f} times `python -c {peer!r}`")


def print_table(corner: str, sizes: list[int], rows: dict[str, list[str]]) -> None:
    print(f"\n| {corner} | {' | '.join(f'{size:,} rows' for size in sizes)} |\n|---|{'--:|' * len(sizes)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--file", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="time the entry points whose names match")
    arguments = parser.parse_args()
    table = appraiser.read(arguments.file) if arguments.file else catalogue(max(arguments.sizes) + UNSEEN, seed=7)
    table, unseen = table.head(-UNSEEN), table.tail(UNSEEN)
    logging.disable()
    rival = dearer_half if arguments.file else partial(competitor, seed=8)
    sizes, columns = [min(size, len(table)) for size in arguments.sizes], []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        file, market = folder / "listings.csv", folder / "market.csv"
        appraiser.fit(table.head(200), market=rival(table.head(200)), output=folder / "model")  # imports and compiling
        for size in sizes:
            table.head(size).write_csv(file)
            rival(table.head(size)).write_csv(market)
            columns.append(sweep(file, market, unseen, folder, arguments.only))
            if size == sizes[0] and re.search(arguments.only, "Start-up"):
                print_start_up(folder / "model")
    timings = columns[0]
    seconds = {name: [f"{of[name]:.3g} ({of[name] / of['The peer']:.3g})" for of in columns] for name in timings}
    print_table("Seconds", sizes, seconds)
    pairs = [pair for pair in RATIOS if set(pair) <= set(timings)]
    print_table("Ratio", sizes, {f"{a} ÷ {b}": [f"{of[a] / of[b]:.2f}" for of in columns] for a, b in pairs})


if __name__ == "__main__":
    main()
