"""Writing the splits of a curated dataset: Parquet, and the two shapes of JSON Lines that fine-tuning takes."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from appraiser.curate.item import Wording

SPLITS = ("train", "validation", "test")
SPLIT_FILES = tuple(f"{split}.{kind}" for split in SPLITS for kind in ("parquet", "jsonl", "chat.jsonl"))
ITEM_COLUMNS = ("title", "category", "details", "text")


def write_splits(
    batches: Iterable[pl.DataFrame], wording: Wording, answer: str, files: Mapping[str, Path], scratch: Path
) -> None:
    """Send each item to the files of its `split`. `files` has a path for each of SPLIT_FILES."""
    pieces: dict[str, list[Path]] = {split: [] for split in SPLITS}
    with ExitStack() as stack:
        lines = {name: stack.enter_context(files[name].open("wb")) for name in SPLIT_FILES if name.endswith("jsonl")}
        for index, batch in enumerate(batches):
            for number, split in enumerate(SPLITS):
                items = batch.filter(pl.col("split") == number)
                pieces[split].append(scratch / f"{split}-{index}.piece")
                items.select(*ITEM_COLUMNS, pl.col("target").alias(answer)).write_ipc(pieces[split][-1])
                items = items.select("text", completion=wording.completions(items["target"]))
                pairs = items.select(wording.test_prompt(pl.col("text")).alias("prompt"), "completion")
                pairs.write_ndjson(lines[f"{split}.jsonl"])
                items.select(messages=_messages(wording)).write_ndjson(lines[f"{split}.chat.jsonl"])
    for split, paths in pieces.items():
        pl.scan_ipc(paths, glob=False).sink_parquet(
            files[f"{split}.parquet"], row_group_size=20_000, compression_level=1
        )


def _messages(wording: Wording) -> pl.Expr:
    return pl.concat_list(
        pl.struct(role=pl.lit("user"), content=f"{wording.question}\n\n" + pl.col("text")),
        pl.struct(role=pl.lit("assistant"), content=wording.lead_in + pl.col("completion")),
    )
