"""How well and how fast `compare` finds one shop's products in another's, beside string_grouper and any script.

python benchmarks/matching.py FOLDER... [--without-partner 0.67]    each has mine.parquet, market.parquet and pairs.csv
python benchmarks/matching.py --synthetic 2500 22000 [--script match_sketch.py] [--alone]

Each contender is a process of its own that reads the two files. A script is given the folder, and is only timed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from appraiser.jobs.catalogue import COLOURS, ENDINGS, FINISHES, KINDS, SYLLABLES

STRING_GROUPER = """
import pandas as pd
from string_grouper import match_most_similar
mine, market = (pd.read_parquet(f"{side}.parquet") for side in ("mine", "market"))
own, offered = (shop["title" if "title" in shop else "name"].fillna("") for shop in (mine, market))
found = match_most_similar(offered, own, min_similarity=0.5)["most_similar_index"]
mine = mine.assign(match="same", match_id=found.map(market["id"].astype(str)))
mine.dropna(subset="match_id").to_csv("out.csv")
"""
CONTENDERS = {
    "appraiser": ["-m", "appraiser", "compare", "mine.parquet", "market.parquet", "-o", "out.csv"],
    "string_grouper": ["-c", STRING_GROUPER],
}


def synthetic_shops(own_rows, market_rows):
    """Two shops that word their titles differently. Two thirds of my products are in the market."""
    random, count = np.random.default_rng(0), market_rows + own_rows // 3

    def pick(choices):
        return pl.Series(list(choices)).gather(random.integers(len(choices), size=count))

    products = pl.DataFrame({
        "brand": pick(SYLLABLES) + pick(SYLLABLES) + pick(ENDINGS),
        "line": pick(SYLLABLES) + pick(SYLLABLES) + pick(SYLLABLES),
        "letters": pick("ABCDEFGHKLMNPRSTXZ") + pick("ABCDEFGHKLMNPRSTXZ"),
        "digits": random.integers(100, 9999, count),
        "kind": pick([kind.name for kind in KINDS]),
        "finish": pick(FINISHES),
        "colour": pick(COLOURS),
        "price": random.lognormal(4, 1, count).round(2),
    }).with_row_index("id")  # fmt: skip
    mine = products[-own_rows:].select(
        "id",
        "price",
        title=pl.format("{} {} {}-{} {} {}, {}", "brand", "line", "letters", "digits", "finish", "kind", "colour"),
    )
    market = products[:market_rows].select(
        id=pl.format("offer-{}", "id"),
        title=pl.format("{} {} {} ({}) {}{}", "brand", "kind", "line", "colour", "letters", "digits"),
        price=(pl.col("price") * random.lognormal(0, 0.15, market_rows)).round(2),
    )
    pairs = mine.filter(pl.col("id") < market_rows).select(mine="id", market=pl.format("offer-{}", "id"))
    return mine, market.sample(fraction=1, shuffle=True, seed=0), pairs


def real_shops(folder, without_partner):
    mine, market = (pl.read_parquet(folder / f"{side}.parquet") for side in ("mine", "market"))
    pairs = pl.read_csv(folder / "pairs.csv")
    gone = pairs.sample(fraction=without_partner, seed=0)["market"].implode()
    return mine, market.filter(~pl.col("id").is_in(gone)), pairs.filter(~pl.col("market").is_in(gone))


def run(arguments, folder):
    """Wall seconds, and the most memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def scores(found, pairs):
    truth = pairs.select(id="mine", match_id="market", is_right=True).cast({"id": pl.String, "match_id": pl.String})
    found = found.join(truth, on=["id", "match_id"], how="left").with_columns(pl.col("is_right").fill_null(False))
    same = found.filter(match="same")["is_right"]
    text = f"F1 {200 * same.sum() / (len(same) + len(pairs)):.1f}, precision {same.mean():.1%}"
    if "match_probability" in found:
        near_90 = found.filter(pl.col("match_probability").cast(pl.Float64).is_between(0.8, 0.97))["is_right"]
        text += f", right {near_90.sum()} of {len(near_90)} given 80-97%"
    return text


def measure(name, mine, market, pairs, contenders):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        mine.write_parquet(folder / "mine.parquet")
        market.write_parquet(folder / "market.parquet")
        pairs.write_csv(folder / "pairs.csv")
        ours = None
        for contender, arguments in contenders.items():
            seconds, memory = run(arguments, folder)
            ours = ours or seconds
            out = folder / "out.csv"
            scored = scores(pl.read_csv(out, infer_schema=False), pairs) if out.exists() else "not scored"
            print(f"{name}, {contender}: {scored}; {seconds:.1f} s ({seconds / ours:.2f} of ours), {memory:.2f} GB")
            out.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--without-partner", type=float, default=0, help="the share of true offers to remove")
    parser.add_argument("--synthetic", nargs=2, type=int, metavar=("MINE", "MARKET"))
    parser.add_argument("--script", type=Path)
    parser.add_argument("--alone", action="store_true", help="run no other contender")
    options = parser.parse_args()
    contenders = CONTENDERS | ({options.script.stem: [options.script.resolve(), "."]} if options.script else {})
    if options.alone:
        contenders = {"appraiser": CONTENDERS["appraiser"]}
    for folder in options.folders:
        measure(folder.name, *real_shops(folder, options.without_partner), contenders)
    if options.synthetic:
        measure("synthetic", *synthetic_shops(*options.synthetic), contenders)


if __name__ == "__main__":
    main()
