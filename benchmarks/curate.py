"""Time `appraiser curate` against a plain json.loads + regex loop on raw Amazon metadata.

    python benchmarks/curate.py meta_Appliances.jsonl
    python benchmarks/curate.py amazon-2023-meta.jsonl.gz --copies 100

`--copies` makes a synthetic file from a small one, with other titles in each copy. Both sides run as fresh processes.
The loop cleans text with the product's own patterns and writes the same nine files. It is spared the product's other
work: finding roles and leaks, near-duplicates (it matches equal titles only), checkpoints and the card.
"""

import argparse
import gzip
import html
import json
import os
import re
import subprocess
import sys
import time
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

MIN_PRICE, MAX_PRICE, MIN_CHARS, MAX_WORDS = 0.5, 999.49, 301, 160
QUESTION = "How much does this cost to the nearest dollar?"


def for_python(pattern: str) -> re.Pattern[str]:
    """A pattern of Rust's regex crate, respelled for `re`."""
    return re.compile(pattern.replace(r"(?-u:\b)", r"\b").replace("(?i-u:", "(?i:").replace(r"\p{Sc}", "[$€£¥₹]"))


def plain_loop(source: Path, output: Path) -> None:
    import polars as pl

    from appraiser.datasets.recipe import BOILERPLATE, CLUTTER
    from appraiser.tables.money import MONEY

    money, boilerplate, clutter = map(for_python, (MONEY, BOILERPLATE, CLUTTER))
    tags, spaces = re.compile(r"<[^>]+>"), re.compile(r"[ \t]{2,}")
    splits: dict[str, list[dict]] = {"train": [], "validation": [], "test": []}
    with source.open(encoding="utf-8") as lines:
        for line in lines:
            record = json.loads(line)
            price = record["price"]
            if not isinstance(price, float | int) or not MIN_PRICE <= price <= MAX_PRICE:
                continue
            details = boilerplate.sub("", "\n".join(f"{key}: {value}" for key, value in record["details"].items()))
            parts = [record["title"], *record["features"], *record["description"], *record["categories"], details]
            text = html.unescape(tags.sub(" ", "\n".join(filter(None, parts))))
            text = spaces.sub(" ", clutter.sub(" ", money.sub(" ", text))).strip()
            if len(text) < MIN_CHARS:
                continue
            text = " ".join(text.split(" ")[:MAX_WORDS])
            item = {"title": record["title"], "category": record["main_category"], "details": details, "text": text}
            tenth = zlib.crc32(str(record["title"]).lower().encode()) % 10
            splits[{0: "validation", 1: "test"}.get(tenth, "train")].append(item | {"price": price})

    output.mkdir()
    for name, items in splits.items():
        pl.DataFrame(items).write_parquet(output / f"{name}.parquet")
        with (output / f"{name}.jsonl").open("w") as plain, (output / f"{name}.chat.jsonl").open("w") as chat:
            for item in items:
                asked, answer = f"{QUESTION}\n\n{item['text']}", f"{round(item['price'])}.00"
                print(json.dumps({"prompt": f"{asked}\n\nPrice is $", "completion": answer}), file=plain)
                turns = [{"role": "user", "content": asked}, {"role": "assistant", "content": f"Price is ${answer}"}]
                print(json.dumps({"messages": turns}), file=chat)


def multiply(source: Path, copies: int, destination: Path) -> None:
    with (gzip.open if source.suffix == ".gz" else open)(source, "rb") as lines, destination.open("wb") as out:
        for row, line in enumerate(lines):
            for copy in range(copies):
                out.write(line.replace(b'"title": "', b'"title": "Line%d Series%d ' % (copy, row), 1) if copy else line)


def measure(name: str, command: list[object], output: Path) -> float:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} failed.")
    items = sum(sum(1 for _ in path.open("rb")) for path in output.glob("*.chat.jsonl"))
    print(f"{name:<11}{seconds:7.2f} s{usage.ru_maxrss / 1024:7,.0f} MB{items:10,} items")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--loop-into", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.loop_into:
        return plain_loop(arguments.file, arguments.loop_into)
    with TemporaryDirectory() as scratch:
        source, ours, theirs = (Path(scratch) / name for name in ("meta.jsonl", "ours", "theirs"))
        multiply(arguments.file, arguments.copies, source)
        print(f"{source.stat().st_size / 1e6:,.0f} MB of JSON Lines")
        limits = ["--min-price", MIN_PRICE, "--max-price", MAX_PRICE, "--min-chars", MIN_CHARS, "--currency", "$"]
        command = ["-m", "appraiser", "curate", source, "-o", ours, *limits, "--max-tokens", MAX_WORDS]
        product = measure("appraiser", command, ours)
        loop = measure("plain loop", [__file__, source, "--loop-into", theirs], theirs)
    return print(f"appraiser is {loop / product:.1f} times as fast")


if __name__ == "__main__":
    main()
