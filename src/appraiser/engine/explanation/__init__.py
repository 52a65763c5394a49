"""Why an estimate is what it is: the listings most like it, and what happens when a word or a field is taken away."""

from dataclasses import dataclass

import polars as pl

from appraiser.engine.explanation.comparables import Comparable, comparables
from appraiser.engine.explanation.reasons import Reason, Summary, reasons, summarise
from appraiser.engine.stack.engine import Engine

__all__ = ["Comparable", "Explanation", "Reason", "Summary", "comparables", "explain", "summarise"]


@dataclass(frozen=True)
class Explanation:
    comparables: list[Comparable]
    reasons: list[Reason]


def explain(engine: Engine, features: pl.DataFrame) -> list[Explanation]:
    return list(map(Explanation, comparables(engine, features, 5), reasons(engine, features)))
