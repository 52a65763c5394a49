"""What a Tester found, as charts, text and files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import plotly.graph_objects as go

from appraiser.evaluation.evaluator import Evaluation
from appraiser.runtime.outputs import LEADERBOARD, make_folder, replacing
from appraiser.tables import write
from appraiser.views.drift import remarks_on_test
from appraiser.views.leaderboard import as_json, as_plain_text
from appraiser.views.pages import charts_page
from appraiser.views.scored_rows import labels_chart, scored_rows_chart

OUTPUTS = (LEADERBOARD, "items.csv", "chart.html")


@dataclass(frozen=True, repr=False)
class Results(Evaluation):
    """`chart` is that of the first predictor given."""

    #: The files that were read, which `save` never writes over.
    inputs: Sequence[Path] = ()

    @property
    def chart(self) -> go.Figure:
        return self._chart(self.name)

    def save(self, folder: str | Path) -> None:
        """Write leaderboard.json, items.csv and chart.html."""
        charts = [self._chart(entry.name) for entry in self.leaderboard.entries if entry.name in self.replies]
        notes, warnings = remarks_on_test(self.leaderboard)
        page = charts_page(f"Guesses of {self.test_set.target}", charts, " ".join(notes), warnings)
        with replacing(make_folder(folder, OUTPUTS, self.inputs), OUTPUTS) as stage:
            (stage / LEADERBOARD).write_text(as_json(self.leaderboard) + "\n", encoding="utf-8")
            write(self.table, stage / "items.csv")
            (stage / "chart.html").write_text(page, encoding="utf-8")

    def _chart(self, name: str) -> go.Figure:
        if self.test_set.task.has_classes:
            return labels_chart(self.leaderboard, name)
        rows = [self.scorer(row, *reply) for row, reply in self.replies[name].items()]
        return scored_rows_chart(rows, self.scorer, self.leaderboard[name], self.test_set.target)

    def __repr__(self) -> str:
        return as_plain_text(self.leaderboard) + "\n".join(remarks_on_test(self.leaderboard).warnings)

    def _repr_html_(self) -> str:
        return self.chart.to_html(full_html=False)
