"""The engine's results on the test rows, cut in the ways that show where it is weak."""

from typing import Any

import polars as pl

from appraiser.curate import names
from appraiser.evaluation.products import coverages, typical
from appraiser.views.findings import Findings

Rows = list[dict[str, Any]]

_BANDS = 5
_LONGEST_LIST = 12


def misses(findings: Findings) -> pl.DataFrame:
    """The appraisal, with each row's `title`, `place`, `truth`, `group`, and how far off it is.

    `miss` is what a reader is told: a share of a price, an amount of another number, or 1 for a wrong label.
    `severity` ranks the rows: on it half the price is as bad as double, and a confident wrong label is worst.
    """
    board = findings.leaderboard
    rows = findings.appraisal.with_columns(
        title=pl.Series(board.titles, dtype=pl.String),
        place=pl.Series(findings.places, dtype=pl.String),
        truth=findings.test.targets,
        group=board.products,
    )
    estimates, confidence = rows["estimate"].to_numpy(), rows.get_column("probability", default=1)
    return rows.with_columns(
        miss=board.task.relative_losses(board.truth, estimates),
        severity=pl.Series(board.task.scaled_losses(board.truth, estimates)) * confidence,
    )


def _slices(rows: pl.DataFrame, name: pl.Series) -> Rows:
    """How the numeric `misses` of each `name` did, by product. `covered` is null if the model gives no ranges."""
    slices = []
    for (value,), part in rows.with_columns(name=name).group_by("name"):
        shares, estimates = coverages(part), part["estimate"]
        slices.append(
            {
                "name": value,
                "rows": len(part),
                "typical": typical(part["miss"].to_numpy(), part["group"].to_numpy()),
                "covered": shares.mean() if len(shares) else None,
                "least": estimates.min(),
                "most": estimates.max(),
            }
        )
    return slices


def by_band(rows: pl.DataFrame) -> Rows:
    """Bands of the estimate, which a user knows. In bands of the truth even a perfect range would seem to fail."""
    bands = (rows["estimate"].rank("min") - 1) * _BANDS // len(rows)
    return sorted(_slices(rows, bands), key=lambda band: band["name"])


def category_column(findings: Findings) -> str | None:
    """The category column that says what kind of thing a row is, or else the one with the fewest values."""
    table = findings.test.features
    columns = [name for name, role in findings.test.plan.inputs.items() if role == "category" and name in table]
    columns = [name for name in columns if table[name].n_unique() > 1]
    fewest = min(columns, key=lambda name: table[name].n_unique(), default=None)
    return names.best_named(columns, names.CATEGORY) or fewest


def by_category(rows: pl.DataFrame, categories: pl.Series) -> Rows:
    named = categories.cast(pl.String).fill_null("(empty)").alias("name")
    largest = named.value_counts().sort("count", "name", descending=[True, False])["name"].head(_LONGEST_LIST).to_list()
    is_shown = named.is_in(largest)
    return sorted(_slices(rows.filter(is_shown), named.filter(is_shown)), key=lambda row: largest.index(row["name"]))


def worst(rows: pl.DataFrame) -> Rows:
    """The largest misses, one for each group of duplicates."""
    ranked = rows.filter(pl.col("severity") > 0).sort("severity", descending=True, maintain_order=True)
    return ranked.unique("group", keep="first", maintain_order=True).head(10).to_dicts()


def calibration(rows: pl.DataFrame) -> pl.DataFrame:
    """For each tenth of stated probability: its rows, their mean probability, and the share that were right."""
    tenth = (pl.col("probability") * 10).floor().clip(0, 9).alias("tenth")
    tenths = rows.group_by(tenth).agg(rows=pl.len(), stated=pl.mean("probability"), right=1 - pl.mean("miss"))
    return tenths.sort("tenth")


def class_balance(findings: Findings, rows: pl.DataFrame) -> Rows:
    """The commonest training labels, their share, and how many of their test rows the engine found."""
    shares = findings.train.targets.rename("truth").value_counts(normalize=True, name="share")
    found = rows.group_by("truth").agg(found=1 - pl.mean("miss"))
    balance = shares.join(found, on="truth", how="left").sort("share", "truth", descending=[True, False])
    return balance.head(_LONGEST_LIST).to_dicts()
