"""What a Tester found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import plotly.graph_objects as go
import polars as pl

from appraiser.evaluation.leaderboard import Leaderboard
from appraiser.evaluation.predictors import Reply
from appraiser.evaluation.test_set import AnswerKey
from appraiser.evaluation.trials import Judge
from appraiser.runtime.outputs import LEADERBOARD, make_folder, replacing
from appraiser.tables import as_table, write
from appraiser.views.leaderboard import as_json, as_plain_text
from appraiser.views.pages import charts_page
from appraiser.views.trials import labels_chart, trials_chart

OUTPUTS = (LEADERBOARD, "items.csv", "chart.html")


@dataclass(frozen=True, repr=False)
class Results:
    """`scores`, `failures` and `chart` are those of the first predictor given."""

    leaderboard: Leaderboard
    key: AnswerKey
    judge: Judge
    replies: Mapping[str, Mapping[int, Reply]]
    #: Whether Ctrl-C cut the run short, so that only the rows that every predictor had done were scored.
    interrupted: bool = False
    #: The files that were read, which `save` never writes over.
    inputs: Sequence[Path] = ()

    @property
    def name(self) -> str:
        return next(iter(self.replies))

    @property
    def scores(self) -> dict[str, float]:
        return self.leaderboard[self.name].scores

    @property
    def failures(self) -> int:
        return self.leaderboard[self.name].failures

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each predictor and item. `row` counts from 1 among the rows that were given."""
        table = as_table(
            [
                {"model": name, "row": int(self.key.positions[row]) + 1, **self.judge(row, *reply)._asdict()}
                for name, replies in self.replies.items()
                for row, reply in replies.items()
            ]
        )
        return table.rename({"error": "loss"}).drop("sle") if self.key.task.has_classes else table

    @property
    def chart(self) -> go.Figure:
        return self._chart(self.name)

    def save(self, folder: str | Path) -> None:
        """Write leaderboard.json, items.csv and chart.html."""
        charts = [self._chart(entry.name) for entry in self.leaderboard.entries if entry.name in self.replies]
        with replacing(make_folder(folder, OUTPUTS, self.inputs), OUTPUTS) as stage:
            (stage / LEADERBOARD).write_text(as_json(self.leaderboard) + "\n", encoding="utf-8")
            write(self.table, stage / "items.csv")
            (stage / "chart.html").write_text(charts_page(f"Guesses of {self.key.target}", charts), encoding="utf-8")

    def _chart(self, name: str) -> go.Figure:
        if self.key.task.has_classes:
            return labels_chart(self.leaderboard, name)
        trials = [self.judge(row, *reply) for row, reply in self.replies[name].items()]
        return trials_chart(trials, self.judge, self.leaderboard[name], self.key.target)

    def __repr__(self) -> str:
        return as_plain_text(self.leaderboard)

    def _repr_html_(self) -> str:
        return self.chart.to_html(full_html=False)
