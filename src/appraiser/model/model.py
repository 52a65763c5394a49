"""A fitted model as users hold it: the plan that reads their tables, and the engine behind it."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from appraiser.curate import Dataset, Plan
from appraiser.curate.cues import learn_cues
from appraiser.engine import explanation
from appraiser.engine.explanation import Comparable, Explanation
from appraiser.engine.features.cells import Columns
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.seen import warn_of_seen_rows
from appraiser.model.cautions import cautions
from appraiser.model.corrected import CorrectedMarket, ShopComparable
from appraiser.model.correction import Correction
from appraiser.model.file import read_model, write_model
from appraiser.model.listings import Listings, files_of, read_listings
from appraiser.model.market import QuotedMarket
from appraiser.model.rounding import rounded
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.threads import Executor
from appraiser.tables import append_columns
from appraiser.tables.edits import Edit
from appraiser.tables.rewriting import write_back
from appraiser.tables.separators import separated_by

FILE_NAME = "model.safetensors"


@dataclass(frozen=True, repr=False)
class Model:
    """`listings` is a title, a dict, a list of either, a pandas or polars frame, or a file's name."""

    plan: Plan
    #: It learned from my rows alone.
    engine: Engine
    market: CorrectedMarket | None = None

    @classmethod
    def train(cls, dataset: Dataset, seed: int = 0, pool: Executor | None = None) -> Model:
        from appraiser.engine.stack.fitting import fit_engine

        targets = dataset.targets.to_numpy()
        plan = replace(dataset.plan, cues=learn_cues(dataset.plan, dataset.features))
        return cls(plan, fit_engine(dataset.features, targets, plan.task, plan.inputs, dataset.groups, seed, pool=pool))

    def with_market(self, quoted: QuotedMarket, dataset: Dataset, seed: int = 0, pool: Executor | None = None) -> Model:
        """The model of `dataset` that starts from the market's prices, or this one if they do not help."""
        correction = Correction.fit(dataset, quoted.quotes.take(dataset.rows), seed, pool)
        market = CorrectedMarket(self.engine, quoted.market, correction) if correction else None
        return Model(self.plan, self.engine, market)

    def __repr__(self) -> str:
        rows = len(self.engine.listings.values)
        offers = f" and {len(self.market.market.offers):,} offers" if self.market else ""
        return f"<Model of {self.plan.target!r} from {rows:,} rows of {list(self.plan.inputs)}{offers}>"

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write `folder/model.safetensors`. It holds the training rows' titles and targets, and any market's offers."""
        path = Path(folder) / FILE_NAME
        write_model(self.engine, self.plan.to_json(), path, self.market)
        return path

    def read(self, listings: Any, **options: Any) -> Listings:
        """Listings as the other methods read them. `read_listings` has the options."""
        require_polars_threads()
        return listings if isinstance(listings, Listings) else read_listings(self.plan, listings, **options)

    def predict(
        self,
        listings: Any,
        level: float = 0.8,
        round_to: float | None = None,
        explain: bool = False,
        *,
        quantiles: Sequence[float] = (),
        expected: bool = False,
        values: Mapping[str, Any] | None = None,
        rename: Mapping[str, str] | None = None,
        sep: str | None = None,
        output: str | PathLike[str] | None = None,
    ) -> pl.DataFrame:
        """Every given row and column, the columns that were read out of bare titles, and then those of `appraise`.

        `values` sets columns in every row, and `rename` maps the listings' column names to the model's. `output` is
        written as by `appraiser predict -o`, and `sep` names a CSV file's separator.
        """
        with separated_by(sep):
            read = self.read(listings, values=values, rename=rename)
            appraisal = self.appraise(read, level, round_to, explain, quantiles=quantiles, expected=expected)
            if output is not None:
                given, added = read.table[:, : read.given_width], read.additions(read.understood_columns, appraisal)
                write_back(files_of(self.plan, listings), given, Edit(added), Path(output))
        warn_of_seen_rows(appraisal)
        return append_columns(read.filled(read.understood_columns), appraisal)

    def appraise(
        self,
        listings: Any,
        level: float = 0.8,
        round_to: float | None = None,
        explain: bool = False,
        *,
        quantiles: Sequence[float] = (),
        expected: bool = False,
        **reading: Any,
    ) -> pl.DataFrame:
        """`estimate`, `low`, `high`, `unfamiliar` and `caution`. Labels have a `probability` in place of the range.

        `round_to=0.99` gives prices that end in .99. `explain` adds `reasons` and `comparables`, as text.
        `quantiles=(0.1, 0.9)` adds `q10` and `q90`, and `expected` adds the mean, where `estimate` is the median.
        The rows of a shop's export that sell nothing, such as a product's further images, get nulls.
        """
        if round_to is not None and not self.plan.task.is_positive:
            raise AppraiserError(f"Only prices can be rounded, and this model predicts a {self.plan.task.name}.")
        read = self._quoted(self.read(listings, **reading))
        causes = cautions(read, self.plan, self.engine)
        appraisal = self._appraise(read, level, quantiles=quantiles, expected=expected, cautions=causes)
        if self.plan.task.is_positive:
            appraisal = rounded(appraisal, self.plan.target_spec.decimals, round_to)
        if explain:
            appraisal = appraisal.hstack(self._in_words(self.explain(read)))
        is_listing = self.plan.is_listing(read.aligned)
        return appraisal if is_listing.all() else appraisal.select(pl.when(is_listing).then(pl.all()))

    def appraise_rows(self, rows: Dataset, level: float = 0.8) -> pl.DataFrame:
        """Unrounded, for rows that the plan has read already."""
        return self._appraise(self._quoted(Listings(rows.table, rows.table, rows.features, {}, 0)), level)

    def _quoted(self, read: Listings) -> Listings:
        if self.market is None or read.quotes is not None:
            return read
        return dataclasses.replace(read, quotes=self.market.market.quote(read.aligned, read.features))

    def _appraise(self, read: Listings, level: float, **asked: Any) -> pl.DataFrame:
        if self.market and read.quotes:
            return self.market.appraise(read.features, read.quotes, level, **asked)
        return self.engine.appraise(read.features, level, **asked)

    def explain(self, listings: Any, **reading: Any) -> list[Explanation]:
        """For each listing, the most comparable training listings and the words and fields that moved its estimate."""
        read = self._quoted(self.read(listings, **reading))
        if self.market and read.quotes:
            explanations = self.market.explain(read.features, read.quotes)
        else:
            explanations = explanation.explain(self.engine, read.features)
        explained = zip(explanations, self.plan.is_listing(read.aligned), strict=True)
        return [found if is_listing else Explanation([], []) for found, is_listing in explained]

    def _in_words(self, explanations: list[Explanation]) -> pl.DataFrame:
        effect = self.plan.task.format_effect
        reasons = ("; ".join(f"{r.column}: {r.text} ({effect(r.effect)})" for r in e.reasons) for e in explanations)
        comparables = ("; ".join(map(self._comparable_in_words, e.comparables)) for e in explanations)
        return pl.DataFrame(
            [pl.Series("reasons", reasons, pl.String), pl.Series("comparables", comparables, pl.String)]
        )

    def _comparable_in_words(self, comparable: Comparable) -> str:
        shop = f", {comparable.shop}" if isinstance(comparable, ShopComparable) else ""
        price = self.plan.format_exact(comparable.value)
        return f"{comparable.title} ({price}, {comparable.similarity:.0%} alike{shop})"


def load(source: str | PathLike[str]) -> Model:
    """Open the model that `fit` wrote, given its folder or its file."""
    require_polars_threads()
    path = Path(source) / FILE_NAME if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise AppraiserError(f"There is no model at {path}. Make one with: appraiser fit FILE -o {source}")
    engine, plan, market = read_model(path)
    try:
        model = Model(Plan.from_json(plan), engine, market)
        no_rows = model.plan.features(pl.DataFrame())
        if (
            Columns.of(no_rows, model.plan.inputs)[:2] != engine.columns[:2]
            or model.plan.task != engine.task
            or model.plan.title not in (None, *engine.columns.texts)
        ):
            raise ValueError("it does not match the engine")
        if not set(model.plan.cues) <= set(model.plan.inputs):
            raise ValueError("its cues are for other columns")
    except (AttributeError, LookupError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise AppraiserError(f"{path} is damaged: its plan cannot be read. Copy it again, or fit again.") from error
    return model
