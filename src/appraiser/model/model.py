"""A fitted model as users hold it: the plan that reads their tables, and the engine behind it."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from appraiser.curate import Dataset, Plan
from appraiser.engine import explanation
from appraiser.engine.explanation import Explanation
from appraiser.engine.features.cells import Columns
from appraiser.engine.stack.engine import Engine
from appraiser.model.file import read_model, write_model
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.threads import Executor
from appraiser.tables import append_columns, as_table
from appraiser.tables.sources import TABLE_SUFFIXES

FILE_NAME = "model.safetensors"
#: Prices have this many significant digits: more than any estimate deserves, and few enough to read in a spreadsheet.
_DIGITS = 7


@dataclass(frozen=True, repr=False)
class Model:
    """`listings` is a title, a dict, a list of either, a pandas or polars frame, or a file's name."""

    plan: Plan
    engine: Engine

    @classmethod
    def train(cls, dataset: Dataset, seed: int = 0, pool: Executor | None = None) -> Model:
        from appraiser.engine.stack.fitting import fit_engine

        targets, plan = dataset.targets.to_numpy(), dataset.plan
        return cls(plan, fit_engine(dataset.features, targets, plan.task, plan.inputs, dataset.groups, seed, pool=pool))

    def __repr__(self) -> str:
        rows = len(self.engine.listings.values)
        return f"<Model of {self.plan.target!r} from {rows:,} rows of {list(self.plan.inputs)}>"

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write `folder/model.safetensors`. It holds the training rows' titles and targets, to show as comparables."""
        path = Path(folder) / FILE_NAME
        write_model(self.engine, self.plan.to_json(), path)
        return path

    def table(self, listings: Any) -> pl.DataFrame:
        if isinstance(listings, str) and Path(listings).suffix.lower() not in TABLE_SUFFIXES:
            listings = [listings]
        elif _is_column(listings):
            listings = list(listings)
        if isinstance(listings, list | tuple) and all(isinstance(title, str) for title in listings):
            if self.plan.title is None:
                raise AppraiserError(f"This model reads no text. Give it these columns: {', '.join(self.plan.inputs)}.")
            return pl.DataFrame({self.plan.title: listings}, {self.plan.title: pl.String})
        return as_table(listings)

    def predict(
        self, listings: Any, level: float = 0.8, round_to: float | None = None, explain: bool = False
    ) -> pl.DataFrame:
        """Every given row and column, and then those of `appraise`."""
        table = self.table(listings)
        return append_columns(table, self.appraise(table, level, round_to, explain))

    def appraise(
        self, listings: Any, level: float = 0.8, round_to: float | None = None, explain: bool = False
    ) -> pl.DataFrame:
        """`estimate`, `low`, `high` and `unfamiliar`; for labels `estimate`, `probability` and `unfamiliar`.

        `round_to=0.99` gives prices that end in .99. `explain` adds `reasons` and `comparables`, as text.
        """
        if round_to is not None and not self.plan.task.is_positive:
            raise AppraiserError(f"Only prices can be rounded, and this model predicts a {self.plan.task.name}.")
        features = self._features(listings)
        appraisal = self.engine.appraise(features, level)
        if self.plan.task.is_positive:
            appraisal = appraisal.with_columns(pl.col(pl.Float64).round_sig_figs(_DIGITS))
        if round_to is not None:
            appraisal = _shop_prices(appraisal, round_to)
        return appraisal.hstack(self._in_words(explanation.explain(self.engine, features))) if explain else appraisal

    def explain(self, listings: Any) -> list[Explanation]:
        """For each listing, the most comparable training listings and the words and fields that moved its estimate."""
        return explanation.explain(self.engine, self._features(listings))

    def _features(self, listings: Any) -> pl.DataFrame:
        table = self.table(listings)
        if table.height:
            self.plan.missing(table)
        return self.plan.features(table)

    def _in_words(self, explanations: list[Explanation]) -> pl.DataFrame:
        effect = self.plan.task.format_effect
        reasons = ("; ".join(f"{r.column}: {r.text} ({effect(r.effect)})" for r in e.reasons) for e in explanations)
        comparables = (
            "; ".join(f"{c.title} ({self.plan.format_value(c.value)}, {c.similarity:.0%} alike)" for c in e.comparables)
            for e in explanations
        )
        return pl.DataFrame(
            [pl.Series("reasons", reasons, pl.String), pl.Series("comparables", comparables, pl.String)]
        )


def load(source: str | PathLike[str]) -> Model:
    """Open the model that `fit` wrote, given its folder or its file."""
    path = Path(source) / FILE_NAME if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise AppraiserError(f"There is no model at {path}. Make one with: appraiser fit FILE -o {source}")
    engine, plan = read_model(path)
    try:
        model = Model(Plan.from_json(plan), engine)
        no_rows = model.plan.features(pl.DataFrame())
        if Columns.of(no_rows, model.plan.inputs)[:2] != engine.columns[:2] or model.plan.task != engine.task:
            raise ValueError("it does not match the engine")
    except (AttributeError, LookupError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise AppraiserError(f"{path} is damaged: its plan cannot be read. Copy it again, or fit again.") from error
    return model


def _is_column(listings: Any) -> bool:
    """A pandas Series is a column of titles, unless its index holds names: then it is one row."""
    if hasattr(listings, "iloc"):
        return listings.ndim == 1 and not any(isinstance(name, str) for name in listings.index[:1])
    return isinstance(listings, pl.Series) or getattr(listings, "ndim", 0) == 1


def _shop_prices(appraisal: pl.DataFrame, ending: float) -> pl.DataFrame:
    """Prices that end in `ending`: .99 gives 19.99 and 99 gives 1,299. The range only ever widens."""
    if not 0 <= ending < 1e9:
        raise AppraiserError(f"Round to an ending such as .99, .95, 0 or 99, not {ending}.")
    step = 10.0 ** len(str(int(ending))) if ending >= 1 else 1.0

    def rounded(name: str, how: np.ufunc) -> pl.Series:
        prices = appraisal[name].to_numpy()
        ended = (how((prices - ending) / step) * step + ending).round(6)
        # A price below the first such ending keeps its value: 0.10 must not become 0.99.
        return pl.Series(name, np.where(prices < (ending or step), prices, ended), nan_to_null=True)

    return appraisal.with_columns(rounded("estimate", np.rint), rounded("low", np.floor), rounded("high", np.ceil))
