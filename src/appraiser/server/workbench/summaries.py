"""The jobs' results as the screens show them: plain values, and tables under headings that a shop owner knows."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import polars as pl

from appraiser.curate import Plan
from appraiser.curate.summary import Inspection
from appraiser.jobs.audit import Audit
from appraiser.market.comparison import Comparison, full_title
from appraiser.market.pricing.changes import Repricing
from appraiser.server.workbench.controls import in_page_words
from appraiser.tables import append_columns, cells
from appraiser.tables.formatting import clip
from appraiser.tables.places import file_and_row, locate
from appraiser.tables.reading import FILE_COLUMN
from appraiser.views import gaps
from appraiser.views.findings import Findings
from appraiser.views.price_changes import DEMAND, PriceChanges
from appraiser.views.verdict import verdict

#: The column of a table that has its rows' numbers in the user's file.
ROW_NUMBER = "__row__"


def numbered(rows: pl.DataFrame, files: Sequence[str]) -> pl.DataFrame:
    """The first rows of some files, each with its place there."""
    return _at(rows, locate(files, len(rows))["place"].head(len(rows)))


def _at(rows: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    """Among several files, a row's number says little without its file."""
    found = file_and_row(places).rename({"file": "File", "row": ROW_NUMBER})
    if not found["File"].count():
        return _with_first(rows, found.drop("File"))
    return _with_first(rows.drop(FILE_COLUMN, strict=False), found)


def of_inspection(found: Inspection, rows: pl.DataFrame) -> dict[str, Any]:
    plan = found.plan
    columns = [
        {"name": name, "role": spec.role, "why": spec.reason, "is_used": spec.is_input, "example": _example(rows, name)}
        for name, spec in plan.columns.items()
    ]
    shares = () if plan.task.has_classes else (0, 0.5, 1)
    spread = [plan.format_value(found.distribution.quantile(share)) for share in shares]
    return found.to_json() | {"columns": columns, "spread": spread, "is_dated_by_files": plan.is_dated_by_files}


def _example(rows: pl.DataFrame, name: str) -> str:
    filled = cells.text(rows[name].drop_nulls().head(100)).drop_nulls() if name in rows else pl.Series()
    return clip(filled[0], 60) if len(filled) else ""


def with_reasons(rows: pl.DataFrame, reasons: pl.Series) -> pl.DataFrame:
    words = {reason: in_page_words(reason) for reason in reasons.drop_nulls().unique()}
    return _with_first(rows, reasons.replace(words).to_frame("Left out because")) if words else rows


def of_fit(findings: Findings) -> dict[str, Any]:
    found = verdict(findings)
    return asdict(found) | {"details": list(found.details.values())}


def answers_first(rows: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    first = [name for name in (plan.title, *plan.task.outputs) if name and name in rows]
    if plan.task.has_classes:
        rows = rows.with_columns(cells.numbers(rows["probability"]).round(3))
    return rows.select(*(rows[name] for name in dict.fromkeys([*first, *rows.columns])))


def of_audit(audit: Audit) -> dict[str, Any]:
    return {
        "verdicts": dict(audit.added["verdict"].drop_nulls().value_counts().rows()),
        "currency": audit.plan.currency,
        "amounts": ["Your price", "Our estimate", "Likely from", "Likely up to"] if audit.plan.task.is_positive else [],
    }


def audited_rows(audit: Audit) -> pl.DataFrame:
    plan, added = audit.plan, audit.added
    aligned = plan.align(audit.given)
    names = [aligned[plan.title].alias("Listing")] if plan.title else []
    own = plan.targets(aligned).alias("Your price" if plan.task.is_positive else "Your value")
    headings = {"estimate": "Our estimate", "verdict": "Verdict", "low": "Likely from", "high": "Likely up to"}
    headings |= {"probability": "Probability", "caution": "Caution"}
    added = added.with_columns(pl.col("^probability$").round(3))
    answers = [added[name].alias(heading) for name, heading in headings.items() if name in added]
    return _with_first(audit.given, added.select(*names, own, *answers))


def _with_first(rows: pl.DataFrame, first: pl.DataFrame) -> pl.DataFrame:
    """Where two names clash, the user's column is the one that is renamed."""
    return append_columns(first, rows)


def of_comparison(comparison: Comparison) -> dict[str, Any]:
    same = gaps.Gaps.of(comparison, "same")
    return {
        "counts": gaps.counts(comparison),
        "gap": gaps.format_gap(same.median) if len(same) else None,
        "currency": comparison.mine.currency,
        "amounts": ["Your price", "Market price"],
        "percents": ["Gap in %"],
    }


def compared_rows(comparison: Comparison, files: Sequence[str]) -> pl.DataFrame:
    mine = comparison.mine.listings.select(full_title().alias("Product"), pl.col("price").alias("Your price"))
    headings = {
        "Market price": pl.col("market_price").round(2),
        "Gap in %": (100 * pl.col("gap")).round(1),
        "Match": pl.col("match"),
        "Their listing": pl.col("match_title"),
        "Sure in %": (100 * pl.col("match_probability")).round(),
        "Offers": pl.col("offers"),
    }
    return numbered(mine.hstack(comparison.added.select(**headings)), files).drop_nulls("Match")


def of_repricing(repricing: Repricing) -> dict[str, Any]:
    changes = PriceChanges(repricing)
    effects = [
        (name, write(effect.before), write(effect.after))
        for name, effect, write in (
            ("Average margin", changes.margin, "{:.1%}".format),
            ("Stock value", changes.stock_value, changes.total),
            ("Gross profit on the stock", changes.stock_profit, changes.total),
        )
        if effect
    ]
    return {
        "counts": changes.counts,
        "effects": effects,
        "demand": DEMAND,
        "currency": repricing.currency,
        "amounts": ["Old price", "New price"],
        "percents": ["Change in %"],
    }


def changed_rows(repricing: Repricing) -> pl.DataFrame:
    headings = {"product": "Product", "old": "Old price", "new": "New price", "percent": "Change in %"}
    headings |= {"action": "Action", "evidence": "Why", "rule": "Limited by", "id": "Id"}
    log = replace(repricing, rows=repricing.rows.with_columns(row="place")).log
    changes = log.select(*headings).with_columns(pl.col("rule").replace("--where", in_page_words("--where")))
    return _at(changes.rename(headings), log["row"])
