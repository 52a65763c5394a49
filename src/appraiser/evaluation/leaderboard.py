"""Any number of predictors, scored on the same rows and ranked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.evaluation.calibration import calibration
from appraiser.evaluation.drift import Drift, find_drift
from appraiser.evaluation.metrics import GREEN, SHARES_OF_ROWS, Margin, measure, metric_names
from appraiser.evaluation.noise import Resampler, Verdict, judge
from appraiser.evaluation.products import product_weights
from appraiser.runtime.errors import AppraiserError

ENGINE = "appraiser"
#: Beside a model that learned from a market too.
WITHOUT_MARKET = "without_market"
_OPPOSITE: dict[Verdict, Verdict] = {"better": "worse", "tied": "tied", "worse": "better"}


@dataclass(eq=False)
class Predictions:
    """What a predictor answered for each row, or the `problem` that kept it from answering at all."""

    name: str
    answers: Sequence[Any] | np.ndarray = field(default=(), repr=False)
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    #: What else the leaderboard should show, ready for JSON: a rule, coefficients, tokens and cost.
    extras: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    #: The rows that never reached the predictor, through no fault of its own.
    unreached: Sequence[int] = field(default=(), repr=False)
    #: The low and high of each row's range, from a model of ours.
    ranges: np.ndarray | None = field(default=None, repr=False)


@dataclass(eq=False, kw_only=True)
class Entry(Predictions):
    """A row of the leaderboard: predictions with their scores."""

    #: The answers as read, with NaN or None where the predictor failed. None if there is a `problem`.
    guesses: np.ndarray | None = field(repr=False)
    failed: np.ndarray = field(repr=False)
    #: Each row's absolute error or 0-1 loss, with failures charged.
    losses: np.ndarray | None = field(default=None, repr=False)
    #: Keyed by `metric_names`. A metric that these rows leave undefined is absent.
    scores: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    versus_next: Verdict | None = None
    versus_constant: Verdict | None = None
    #: How far the gain's interval reaches to either side. `versus_constant` says whether that leaves out zero.
    gain_reach: float = np.inf
    resampled_loss: np.ndarray = field(default_factory=lambda: np.array([np.inf]), repr=False)
    #: Looked for only where there are `ranges`: of another predictor, a shift says nothing about the market.
    drift: Drift | None = None

    @property
    def failures(self) -> int:
        return int(self.failed.sum())

    @property
    def loss(self) -> float:
        """The mean absolute error, or the share of wrong labels."""
        return float(self.resampled_loss[0])


class Leaderboard:
    """Scores `predictions` against `truth` and ranks them by mean loss, best first.

    `constant` names those that gains are measured from. Rows that share a value in `groups` are resampled together,
    and count as one row if `by_product`. In bias, coverage and drift, each of `products` (or else of `groups`) counts
    once. Drift is looked for within the values of `categories` too. `left_out` counts the test rows that are
    not scored, by the reason.
    """

    def __init__(
        self,
        target: str,
        task: Task,
        truth: Sequence[Any] | np.ndarray,
        predictions: Sequence[Predictions],
        *,
        constant: str,
        titles: Sequence[str] | None = None,
        groups: np.ndarray | None = None,
        products: np.ndarray | None = None,
        categories: pl.DataFrame | None = None,
        currency: str | None = None,
        hit: Margin = GREEN,
        by_product: bool = False,
        left_out: Mapping[str, int] | None = None,
        seed: int = 0,
    ) -> None:
        if not len(truth):
            raise AppraiserError(f"There are no rows with a usable {target} to score.")
        if repeated := [name for name, count in Counter(each.name for each in predictions).items() if count > 1]:
            raise AppraiserError(f"Two predictors are named {repeated[0]!r}. Give each a name of its own.")
        self.target, self.task, self.currency, self.hit = target, task, currency, hit
        self.truth: np.ndarray = np.asarray(truth).astype(task.dtype)
        self.titles = [""] * len(truth) if titles is None else list(titles)
        self.groups = np.arange(len(truth)) if groups is None else np.asarray(groups)
        self.products = self.groups if products is None else products
        self.by_product, self._categories = by_product, categories
        self.left_out = {reason: int(rows) for reason, rows in (left_out or {}).items() if rows}
        self._resampler = Resampler(self.groups, seed, product_weights(self.groups) if by_product else None)
        # The constant comes first among equals: a model that only matches it has not earned the higher place.
        self.entries = sorted(map(self._score, predictions), key=lambda entry: (entry.loss, entry.name != constant))
        self.constant = self[constant]
        for entry in self.scored:
            self._compare_with_constant(entry)
        for entry, following in pairwise(self.scored):
            entry.versus_next = self.verdict(entry.name, following.name)

    def __getitem__(self, name: str) -> Entry:
        return {entry.name: entry for entry in self.entries}[name]

    @property
    def scored(self) -> list[Entry]:
        """The entries that have a result."""
        return [entry for entry in self.entries if entry.problem is None]

    def verdict(self, name: str, rival: str) -> Verdict:
        """Whether one predictor is better than another by more than noise."""
        if rival == self.constant.name:
            return self[name].versus_constant or "tied"
        if name == self.constant.name:
            return _OPPOSITE[self.verdict(rival, name)]
        return self._resampler.verdict(self[name].resampled_loss, self[rival].resampled_loss)

    def confusion(self, name: str) -> tuple[list[Any], np.ndarray]:
        """The labels, and the count of rows for each true label (down) and guess (across). None is a failure."""
        guesses = self[name].guesses
        pairs = Counter(zip(self.truth, guesses, strict=True)) if guesses is not None else Counter()
        known = sorted(set(self.truth), key=lambda label: (isinstance(label, str), label))
        labels = list(dict.fromkeys([*known, *(guess for _, guess in pairs)]))
        return labels, np.array([[pairs[actual, guess] for guess in labels] for actual in labels])

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "task": self.task.name,
            "currency": self.currency,
            "rows": len(self.truth),
            "left_out": self.left_out,
            "unit": "product" if self.by_product else "row",
            "constant": self.constant.name,
            "models": [self._entry_json(entry) for entry in self.entries],
        }

    def _entry_json(self, entry: Entry) -> dict[str, Any]:
        row: dict[str, Any] = {
            "name": entry.name,
            **{metric: entry.scores.get(metric) for metric in metric_names(self.task)},
            "intervals": {metric: list(interval) for metric, interval in entry.intervals.items()},
            "versus_next": entry.versus_next,
            "versus_constant": entry.versus_constant,
            "failures": entry.failures,
            "fit_seconds": entry.fit_seconds,
            "predict_seconds": entry.predict_seconds,
            "problem": entry.problem,
            "drift": entry.drift.to_json() if entry.drift else None,
        }
        if self.task.has_classes and entry.problem is None:
            labels, counts = self.confusion(entry.name)
            cells = zip(*counts.nonzero(), strict=True)
            row["confusion"] = [{"truth": labels[i], "guess": labels[j], "rows": int(counts[i, j])} for i, j in cells]
        return row | {name: value for name, value in entry.extras.items() if name not in row}

    def _score(self, predictions: Predictions) -> Entry:
        entry = Entry(**vars(predictions), guesses=None, failed=np.zeros(len(self.truth), dtype=bool))
        if entry.problem is not None:
            return entry
        if len(entry.answers) != len(self.truth):
            raise AppraiserError(f"{entry.name} gave {len(entry.answers):,} guesses for {len(self.truth):,} rows.")
        measured = measure(self.task, self.truth, entry.answers, self.hit)
        entry.guesses, entry.failed, entry.losses = measured.guesses, measured.failed, measured.losses
        entry.resampled_loss = self._resampler.means(measured.losses[:, None])[:, 0]
        for metric, values in measured.formula(self._resampler.means(measured.terms)).items():
            self._record(entry, metric, values)
        if not self.task.has_classes:
            self._record_calibration(entry, measured.guesses, measured.losses)
        if entry.ranges is not None:
            entry.drift = find_drift(self.task, self.truth, measured.guesses, self.products, self._categories)
        return entry

    def _record_calibration(self, entry: Entry, guesses: np.ndarray, losses: np.ndarray) -> None:
        for metric, figure in calibration(self.task, self.truth, guesses, losses, entry.ranges, self.products).items():
            if np.isfinite(figure.value):
                entry.scores[metric] = figure.value
            if np.isfinite(figure).all():
                entry.intervals[metric] = figure.low, figure.high

    def _compare_with_constant(self, entry: Entry) -> None:
        """The gain, its interval, and the verdict that the interval gives.

        Every predictor is tried against the constant, so they share one chance in twenty of a lucky pass. The engine
        gets half of that chance, so that its verdict does not depend on the length of the ladder.
        """
        if not self.constant.loss:
            if entry is not self.constant:
                entry.versus_constant = self._resampler.verdict(entry.resampled_loss, self.constant.resampled_loss)
            return
        gain = entry.scores["gain"] = 1 - entry.loss / self.constant.loss
        if entry is self.constant or entry.losses is None or self.constant.losses is None:
            entry.intervals["gain"] = 0.0, 0.0
            return
        tries = 1 if len(self.scored) <= 2 else 2 if entry.name == ENGINE else 2 * (len(self.scored) - 2)
        reach = entry.gain_reach = self._resampler.gain_reach(entry.losses, self.constant.losses, tries)
        entry.versus_constant = judge(gain, reach)
        if np.isfinite(reach):
            entry.intervals["gain"] = gain - reach, min(gain + reach, 1.0)

    def _record(self, entry: Entry, metric: str, values: np.ndarray) -> None:
        if np.isfinite(values[0]):
            entry.scores[metric] = float(values[0])
            find = self._resampler.share_interval if metric in SHARES_OF_ROWS else self._resampler.interval
            if interval := find(values):
                entry.intervals[metric] = interval
