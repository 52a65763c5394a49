"""Explanations as text, for the `reasons` and `comparables` columns."""

from dataclasses import replace

import polars as pl

from appraiser.curate import Plan
from appraiser.engine.explanation import Comparable, Explanation, Reason
from appraiser.tables.dates import as_date


def in_words(explanations: list[Explanation], plan: Plan) -> pl.DataFrame:
    effect = plan.task.format_effect
    reasons = ("; ".join(f"{r.column}: {r.text} ({effect(r.effect)})" for r in e.reasons) for e in explanations)
    comparables = ("; ".join(_comparable_in_words(c, plan) for c in e.comparables) for e in explanations)
    return pl.DataFrame([pl.Series("reasons", reasons, pl.String), pl.Series("comparables", comparables, pl.String)])


def with_dates_written(explanations: list[Explanation], plan: Plan) -> list[Explanation]:
    """The engine knows a date as a number of years."""
    columns = {name for name, role in plan.inputs.items() if role == "date"}

    def written(reason: Reason) -> Reason:
        return replace(reason, text=str(as_date(float(reason.text)))) if reason.column in columns else reason

    return (
        [replace(each, reasons=list(map(written, each.reasons))) for each in explanations] if columns else explanations
    )


def _comparable_in_words(comparable: Comparable, plan: Plan) -> str:
    shop = f", {comparable.shop}" if hasattr(comparable, "shop") else ""
    price = plan.format_exact(comparable.value)
    if comparable.date:
        price += f" on {comparable.date}, now {plan.format_exact(comparable.value_now)}"
    return f"{comparable.title} ({price}, {comparable.similarity:.0%} alike{shop})"
