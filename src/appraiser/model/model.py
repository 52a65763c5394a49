"""A fitted model as users hold it: the plan that reads their tables, and the engine behind it."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from appraiser.curate import Dataset, Plan
from appraiser.curate.cues import learn_cues
from appraiser.engine import explanation
from appraiser.engine.explanation import Explanation
from appraiser.engine.features.cells import Columns
from appraiser.engine.learners.embedding import encoder_among
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.listings import Sales
from appraiser.engine.stack.seen import is_among, warn_of_seen_rows
from appraiser.model.cautions import cautions
from appraiser.model.file import read_model, write_model
from appraiser.model.listings import Listings, files_of, read_listings
from appraiser.model.rounding import rounded
from appraiser.model.wording import in_words, with_dates_written
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.forks import require_polars_threads
from appraiser.runtime.threads import Executor
from appraiser.tables import append_columns
from appraiser.tables.edits import Edit
from appraiser.tables.rewriting import write_back
from appraiser.tables.separators import separated_by

# Most models have neither a market nor dates, and start sooner without their code.
if TYPE_CHECKING:
    from appraiser.market.history import PriceHistory
    from appraiser.model.corrected import CorrectedMarket
    from appraiser.model.dated import Dating
    from appraiser.model.market import QuotedMarket

FILE_NAME = "model.safetensors"


@dataclass(frozen=True, repr=False)
class Model:
    """`listings` is a title, a dict, a list of either, a pandas or polars frame, or a file's name."""

    plan: Plan
    #: It learned from my rows alone and, if they have a history, from their prices at the newest date.
    engine: Engine
    market: CorrectedMarket | None = None
    history: PriceHistory | None = None

    @classmethod
    def train(
        cls,
        dataset: Dataset,
        seed: int = 0,
        pool: Executor | None = None,
        encoder: Encoder | None = None,
        out_of_fold: bool = False,
    ) -> Model:
        """With `out_of_fold` the model appraises the dataset's own rows alone, as if their products were new."""
        from appraiser.engine.stack.fitting import fit_engine
        from appraiser.market.history import PriceHistory

        history, targets, weights, sales = PriceHistory.fit(dataset), dataset.targets.to_numpy(), None, None
        if history and dataset.times is not None:
            sales = Sales(np.nan_to_num(dataset.times), targets, history.brought_to_newest(dataset).targets.to_numpy())
            targets, weights = sales.values_now, history.weights(dataset)
        plan = dataset.plan.with_cues(learn_cues(dataset.plan, dataset.features))
        rows = dataset.features, targets, plan.task, plan.inputs, dataset.groups
        engine = fit_engine(
            *rows, seed, pool=pool, weights=weights, sales=sales, encoder=encoder, out_of_fold=out_of_fold
        )
        return cls(plan, engine, history=history)

    def with_market(self, quoted: QuotedMarket, dataset: Dataset, seed: int = 0, pool: Executor | None = None) -> Model:
        """The model of `dataset` that starts from the market's prices, or this one if they do not help."""
        from appraiser.model.corrected import CorrectedMarket
        from appraiser.model.correction import Correction

        dataset = self.history.brought_to_newest(dataset) if self.history else dataset
        encoder = encoder_among(self.engine.learners)
        correction = Correction.fit(dataset, quoted.quotes.take(dataset.rows), seed, pool, encoder)
        market = CorrectedMarket(self.engine, quoted.market, correction) if correction else None
        return dataclasses.replace(self, market=market)

    def __repr__(self) -> str:
        rows = len(self.engine.listings.values)
        offers = f" and {len(self.market.market.offers):,} offers" if self.market else ""
        return f"<Model of {self.plan.target!r} from {rows:,} rows of {list(self.plan.inputs)}{offers}>"

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write `folder/model.safetensors`. It holds the training rows' titles and targets, and any market's offers."""
        path = Path(folder) / FILE_NAME
        write_model(self.engine, self.plan.to_json(), path, self.market, self.history)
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
        as_of: date | str | None = None,
        sep: str | None = None,
        output: str | PathLike[str] | None = None,
    ) -> pl.DataFrame:
        """Every given row and column, the columns that were read out of bare titles, and then those of `appraise`.

        `values` sets columns in every row, and `rename` maps the listings' column names to the model's. `output` is
        written as by `appraiser predict -o`, and `sep` names a CSV file's separator. `as_of` is the date for which a
        dated model prices every row, in place of the row's own or the newest training date.
        """
        with separated_by(sep):
            read = self.read(listings, values=values, rename=rename, as_of=as_of)
            appraisal = self.appraise(read, level, round_to, explain, quantiles=quantiles, expected=expected)
            if output is not None:
                given, added = read.table[:, : read.given_width], read.additions(read.understood_columns, appraisal)
                write_back(files_of(self.plan, listings), given, Edit(added), Path(output))
        warn_of_seen_rows(appraisal)
        self.note_undated(read)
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
        A dated model adds `as_of`. The rows of a shop's export that sell nothing, such as a product's further images,
        get nulls.
        """
        if round_to is not None and not self.plan.task.is_positive:
            raise AppraiserError(f"Only prices can be rounded, and this model predicts a {self.plan.task.name}.")
        read = self._quoted(self.read(listings, **reading))
        causes = cautions(read, self.plan, self.engine)
        appraisal = self._appraise(read, level, quantiles=quantiles, expected=expected, cautions=causes)
        if self.plan.task.is_positive:
            appraisal = rounded(appraisal, self.plan.target_spec.decimals, round_to)
        if dating := self._dating(read):
            appraisal = appraisal.with_columns(dating.as_of())
        if explain:
            appraisal = appraisal.hstack(in_words(self.explain(read), self.plan))
        is_listing = self.plan.is_listing(read.aligned)
        return appraisal if is_listing.all() else appraisal.select(pl.when(is_listing).then(pl.all()))

    def appraise_rows(self, rows: Dataset, level: float = 0.8) -> pl.DataFrame:
        """Unrounded, for rows that the plan has read already."""
        return self._appraise(
            self._quoted(Listings(rows.table, rows.table, rows.features, {}, 0, times=rows.times)), level
        )

    def _quoted(self, read: Listings) -> Listings:
        if self.market is None or read.quotes is not None:
            return read
        return dataclasses.replace(read, quotes=self.market.market.quote(read.aligned, read.features))

    def _appraise(self, read: Listings, level: float, **asked: Any) -> pl.DataFrame:
        if self.market and read.quotes:
            appraisal = self.market.appraise(read.features, read.quotes, level, times=read.times, **asked)
        else:
            appraisal = self.engine.appraise(read.features, level, times=read.times, **asked)
        dating = self._dating(read)
        return dating.appraisal(appraisal, level, asked.get("quantiles", ())) if dating else appraisal

    def _dating(self, read: Listings) -> Dating | None:
        if self.history is None or read.times is None:
            return None
        from appraiser.model.dated import Dating

        return Dating(self.history, read.features, read.times)

    def note_undated(self, read: Listings) -> None:
        if dating := self._dating(read):
            dating.note_undated()

    def has_seen(self, listings: Any) -> np.ndarray:
        """Whether each listing was a training row."""
        read = self.read(listings, source=None)
        return is_among(self.engine.listings.hashes, self.engine.columns.read(read.features), read.times)

    def explain(self, listings: Any, **reading: Any) -> list[Explanation]:
        """For each listing, the most comparable training listings and the words and fields that moved its estimate."""
        read = self._quoted(self.read(listings, **reading))
        if self.market and read.quotes:
            explanations = self.market.explain(read.features, read.quotes)
        else:
            explanations = explanation.explain(self.engine, read.features)
        explanations = with_dates_written(explanations, self.plan)
        if dating := self._dating(read):
            explanations = dating.explanations(explanations, self.plan)
        explained = zip(explanations, self.plan.is_listing(read.aligned), strict=True)
        return [found if is_listing else Explanation([], []) for found, is_listing in explained]


def load(source: str | PathLike[str]) -> Model:
    """Open the model that `fit` wrote, given its folder or its file."""
    require_polars_threads()
    path = Path(source) / FILE_NAME if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise AppraiserError(f"There is no model at {path}. Make one with: appraiser fit FILE -o {source}")
    engine, plan, market, history = read_model(path)
    try:
        model = Model(Plan.from_json(plan), engine, market, history)
        no_rows = model.plan.features(pl.DataFrame())
        if (
            Columns.of(no_rows, model.plan.inputs)[:2] != engine.columns[:2]
            or model.plan.task != engine.task
            or (history and model.plan.date not in model.plan.columns)
            or model.plan.title not in (None, *engine.columns.texts)
        ):
            raise ValueError("it does not match the engine")
        if not set(model.plan.cues) <= set(model.plan.inputs):
            raise ValueError("its cues are for other columns")
    except (AttributeError, LookupError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise AppraiserError(f"{path} is damaged: its plan cannot be read. Copy it again, or fit again.") from error
    return model
