"""Explanations as text, for the `reasons` and `comparables` columns."""

import polars as pl

from appraiser.curate import Plan
from appraiser.engine.explanation import Comparable, Explanation


def in_words(explanations: list[Explanation], plan: Plan) -> pl.DataFrame:
    effect = plan.task.format_effect
    reasons = ("; ".join(f"{r.column}: {r.text} ({effect(r.effect)})" for r in e.reasons) for e in explanations)
    comparables = ("; ".join(_comparable_in_words(c, plan) for c in e.comparables) for e in explanations)
    return pl.DataFrame([pl.Series("reasons", reasons, pl.String), pl.Series("comparables", comparables, pl.String)])


def _comparable_in_words(comparable: Comparable, plan: Plan) -> str:
    shop = f", {comparable.shop}" if hasattr(comparable, "shop") else ""
    price = plan.format_exact(comparable.value)
    if comparable.date:
        price += f" on {comparable.date}, now {plan.format_exact(comparable.value_now)}"
    return f"{comparable.title} ({price}, {comparable.similarity:.0%} alike{shop})"
