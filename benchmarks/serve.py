"""The server beside the same model in Python: latency, the cost of explaining, and a crowd of clients.

python benchmarks/serve.py MODEL_DIR LISTINGS_FILE [--clients 32] [--seconds 30]
"""

import argparse
import json
import math
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import psutil

import appraiser

COMMAND = [sys.executable, "-m", "appraiser"]
LISTINGS = 200
Row = dict[str, Any]


@contextmanager
def served(model: Path) -> Iterator[tuple[int, psutil.Process]]:
    with subprocess.Popen([*COMMAND, "serve", model, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
            yield int(address[1]), psutil.Process(server.pid)
        finally:
            server.terminate()


def post(connection: HTTPConnection, listing: Row, path: str = "/predict") -> Row:
    connection.request("POST", path, json.dumps(listing).encode(), {"Content-Type": "application/json"})
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise OSError(f"{response.status}: {body.decode()}")
    return json.loads(body)


def cli_answers(model: Path, listings: list[Row]) -> list[Row]:
    with TemporaryDirectory() as folder:
        given, priced = Path(folder, "listings.json"), Path(folder, "priced.json")
        given.write_text(json.dumps(listings))
        subprocess.run([*COMMAND, "predict", model, given, "-o", priced], check=True, capture_output=True)
        return json.loads(priced.read_text())


def latencies(calls: dict[str, Callable[[Row], Any]], listings: list[Row]) -> dict[str, float]:
    """Each call's median milliseconds. The calls take turns, so that a busy moment slows them all."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for listing in listings:
        for name, call in calls.items():
            start = perf_counter()
            call(listing)
            seconds[name].append(perf_counter() - start)
    return {name: 1000 * median(each) for name, each in seconds.items()}


def compare_latency(folder: Path, port: int, listings: list[Row]) -> None:
    model = appraiser.load(folder)
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        calls = {
            "Python predict": lambda listing: model.appraise(listing).to_dicts(),
            "Python explain": model.explain,
            "HTTP predict": lambda listing: post(connection, listing),
            "HTTP explain": lambda listing: post(connection, listing, "/predict?explain=true"),
        }
        took = latencies(calls, listings)
    for name, milliseconds in took.items():
        print(f"{name:16}{milliseconds:8.2f} ms")
    print(f"HTTP / Python: {took['HTTP predict'] / took['Python predict']:.2f}")
    for way in ("Python", "HTTP"):
        print(f"explain / predict in {way}: {took[f'{way} explain'] / took[f'{way} predict']:.2f}")


def agrees(answer: Row, expected: Row) -> bool:
    return all(
        math.isclose(value, expected[name], rel_tol=1e-5) if isinstance(value, float) else value == expected[name]
        for name, value in answer.items()
    )


def crowd(port: int, server: psutil.Process, cases: list[tuple[Row, Row]], clients: int, seconds: float) -> bool:
    """Whether every request of every client got the command's answer."""
    deadline = perf_counter() + seconds

    def client(first: int) -> list[tuple[str, float]]:
        outcomes = []
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            for turn in count(first):
                if (start := perf_counter()) > deadline:
                    break
                listing, expected = cases[turn % len(cases)]
                try:
                    outcome = "same" if agrees(post(connection, listing), expected) else "different"
                except OSError:
                    outcome = "error"
                    connection.close()
                outcomes.append((outcome, perf_counter() - start))
        return outcomes

    with ThreadPoolExecutor(clients) as pool:
        running = pool.map(client, range(clients))
        megabytes = []
        for _ in range(6):
            sleep(seconds / 6)
            megabytes.append(f"{server.memory_info().rss / 1e6:.0f}")
        outcomes, waits = zip(*(each for outcomes in running for each in outcomes), strict=True)
    print(f"{clients} clients for {seconds:g} s: {len(outcomes):,} requests, {len(outcomes) / seconds:.0f} a second")
    print(f"errors: {outcomes.count('error')}, answers that differ from the command's: {outcomes.count('different')}")
    print(f"wait: median {1000 * median(waits):.0f} ms, 99th percentile {1000 * quantiles(waits, n=100)[-1]:.0f} ms")
    print(f"server memory every {seconds / 6:g} s: {', '.join(megabytes)} MB")
    return set(outcomes) == {"same"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("listings", type=Path)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()

    listings = json.loads(appraiser.read(options.listings).head(LISTINGS).write_json())
    cases = list(zip(listings, cli_answers(options.model, listings), strict=True))
    with served(options.model) as (port, server):
        compare_latency(options.model, port, listings)
        sys.exit(0 if crowd(port, server, cases, options.clients, options.seconds) else 1)


if __name__ == "__main__":
    main()
