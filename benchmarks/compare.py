"""Fit appraiser and its peers on tables in one run, and print error, speed, memory and size with ratios.

    python benchmarks/compare.py TABLES
    python benchmarks/compare.py TABLES/wine --against sketch tfidf autogluon=/path/to/its/python

A table is a folder with train.parquet and test.parquet, whose target is `price` or `label`. Each contender runs in a
process of its own. `pipeline` is built in; the other peers are read from the --peers folder, and those whose libraries
are not installed are skipped. A ratio in brackets is the peer's figure over appraiser's.
"""

import argparse
import json
import statistics
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
#: The library that each peer needs.
PEERS = {
    "pipeline": "sklearn",
    "tfidf": "sklearn",
    "sketch": "pyarrow",
    "skrub": "skrub",
    "mercari": "torch",
    "autogluon": "autogluon",
}
COLUMNS = {
    "rmsle": ("RMSLE", ".4f"),
    "mae": ("Mean error", ",.2f"),
    "accuracy": ("Accuracy", ".2%"),
    "fit_s": ("Fit, s", ".1f"),
    "rows_per_s": ("Rows a second", ",.0f"),
    "one_row_ms": ("One row, ms", ".2f"),
    "peak_mb": ("Peak, MB", ",.0f"),
    "model_mb": ("Model, MB", ".0f"),
    "coverage": ("In range", ".1%"),
    "unfamiliar": ("Unfamiliar", ".1%"),
}


def run(contender: str, table: Path, peers: Path, limit: float) -> dict[str, float] | str:
    """A contender's figures, or why it has none."""
    name, _, python = contender.partition("=")
    command = [python or sys.executable, "-B", str(HERE / "contenders.py"), name, str(table), str(peers)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return f"no result in {limit:.0f} s"
    if done.returncode:
        return "failed: " + (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1][:100]
    return json.loads(done.stdout.splitlines()[-1])


def line(table: Path, name: str, found: dict[str, float] | str, own: dict[str, float] | str) -> str:
    if isinstance(found, str):
        return f"| {table.name} | {name} | {found} |"
    cells = []
    for key, (_, form) in COLUMNS.items():
        ratio = f" ({found[key] / own[key]:.2f})" if found is not own and key in found and key in own else ""
        cells.append(format(found[key], form) + ratio if key in found else "")
    return f"| {table.name} | {name} | {' | '.join(cells)} |"


def compare(tables: list[Path], against: list[str], peers: Path, limit: float) -> None:
    print(f"| Table | Contender | {' | '.join(title for title, _ in COLUMNS.values())} |")
    print("|---|---|" + "--:|" * len(COLUMNS))
    ratios: dict[tuple[str, str], list[float]] = {}
    for table in tables:
        own = run("appraiser", table, peers, limit)
        print(line(table, "appraiser", own, own), flush=True)
        for contender in against:
            name = contender.partition("=")[0]
            if name in ("sketch", "mercari") and "rmsle" not in own:  # these predict no labels
                continue
            found = run(contender, table, peers, limit)
            print(line(table, name, found, own), flush=True)
            for key in ("rmsle", "mae", "fit_s", "rows_per_s", "one_row_ms"):
                if isinstance(found, dict) and isinstance(own, dict) and key in found:
                    ratios.setdefault((name, key), []).append(found[key] / own[key])
    print("\nGeometric means of the peer's figure over appraiser's:")
    for (name, key), found_ratios in sorted(ratios.items()):
        print(
            f"- {name}, {COLUMNS[key][0]}: {statistics.geometric_mean(found_ratios):.3f} on {len(found_ratios)} tables"
        )


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--against", nargs="*", metavar="PEER[=PYTHON]", help="default: every peer that is installed")
    parser.add_argument("--peers", type=Path, default=HERE.parents[1] / "shared" / "peers")
    parser.add_argument("--limit", type=float, default=1200, help="seconds after which a contender is stopped")


def chosen_peers(arguments: argparse.Namespace) -> list[str]:
    if arguments.against is not None:
        return arguments.against
    return [
        name
        for name, library in PEERS.items()
        if find_spec(library) and (name == "pipeline" or arguments.peers.is_dir())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="tables, or folders of tables")
    add_peer_options(parser)
    arguments = parser.parse_args()
    tables = [path.parent for folder in arguments.folders for path in sorted(folder.glob("**/train.parquet"))]
    compare(tables, chosen_peers(arguments), arguments.peers, arguments.limit)


if __name__ == "__main__":
    main()
