"""What `inspect` found, as plain data for a view to draw."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from appraiser.curate.dataset import Tally
from appraiser.curate.plan import Plan

_MOST_VALUES = 200_000


@dataclass(frozen=True)
class Distribution:
    """How often each value of a target occurs. Prices repeat, so this stays small and exact for any number of rows."""

    counts: pl.DataFrame = field(default_factory=pl.DataFrame)

    def including(self, values: pl.Series) -> Distribution:
        counts = values.to_frame("value").with_columns(count=pl.lit(1, pl.Int64))
        counts = pl.concat([self.counts, counts]) if self.counts.width else counts
        if len(self.counts) > _MOST_VALUES and values.dtype.is_float():
            counts = counts.with_columns(pl.col("value").round_sig_figs(5))
        return Distribution(counts.group_by("value").sum().sort("value"))

    def quantile(self, share: float) -> float:
        ends = self.counts["count"].cum_sum().to_numpy()
        place = share * (ends[-1] - 1)
        low, high = self.counts["value"].gather(np.searchsorted(ends, [np.floor(place), np.ceil(place)], side="right"))
        return float(low + (high - low) * (place % 1))

    def histogram(self, log: bool, bins: int = 10) -> list[tuple[float, float, int]]:
        """Each bin's two ends and its count."""
        values = self.counts["value"].to_numpy()
        edges = (np.geomspace if log else np.linspace)(values[0], values[-1], min(bins, len(values)) + 1)
        counts, _ = np.histogram(values, edges, weights=self.counts["count"].to_numpy())
        return list(zip(edges[:-1].tolist(), edges[1:].tolist(), counts.tolist(), strict=True))

    def commonest(self, limit: int) -> dict[Any, int]:
        return dict(self.counts.sort("count", descending=True, maintain_order=True).head(limit).iter_rows())


@dataclass(frozen=True)
class Inspection:
    plan: Plan
    tally: Tally
    distribution: Distribution

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.plan.target,
            "task": self.plan.task.name,
            "currency": self.plan.currency,
            "rows_read": self.tally.rows_read,
            "rows_used": self.tally.rows_used,
            "median": None if self.plan.task.has_classes else self.distribution.quantile(0.5),
            "title": self.plan.title,
            "date": self.plan.date,
            "inputs": list(self.plan.inputs),
            "columns": self.plan.roles,
            "reasons": {name: reason for name, reason in self.plan.reasons.items() if reason},
            "dropped_rows": dict(self.tally.dropped.most_common()),
        }
