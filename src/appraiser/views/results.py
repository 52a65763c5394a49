"""What a Tester found, as charts, text and files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import plotly.graph_objects as go

from appraiser.evaluation.evaluator import Evaluation
from appraiser.runtime.outputs import LEADERBOARD, make_folder, replacing
from appraiser.tables import write
from appraiser.views.confusion import weakest_labels
from appraiser.views.drift import remarks_on_test
from appraiser.views.leaderboard import as_json, as_plain_text
from appraiser.views.origin import Origin
from appraiser.views.pages import charts_page
from appraiser.views.scored_rows import labels_chart, scored_rows_chart

OUTPUTS = (LEADERBOARD, "items.csv", "chart.html")


@dataclass(frozen=True, repr=False)
class Results(Evaluation):
    """`chart` is that of the first predictor given."""

    #: The files that were read, which `save` never writes over.
    inputs: Sequence[Path] = ()
    origin: Origin = field(default_factory=Origin)
    #: Where each row of the test set is in its file, in words. Empty if there is no file.
    places: Sequence[str] = ()

    @property
    def chart(self) -> go.Figure:
        return self._chart(self.name)

    def save(self, folder: str | Path) -> None:
        """Write leaderboard.json, items.csv and chart.html."""
        board = self.leaderboard
        names = [entry.name for entry in board.entries if entry.name in self.replies]
        charts, (notes, warnings) = list(map(self._chart, names)), remarks_on_test(board)
        weakest = [weakest_labels(board, name) for name in names if board.task.has_classes]
        page = charts_page(f"Guesses of {board.target}", charts, self.origin, " ".join(notes), warnings, weakest)
        with replacing(make_folder(folder, OUTPUTS, self.inputs), OUTPUTS) as stage:
            (stage / LEADERBOARD).write_text(as_json(self.leaderboard) + "\n", encoding="utf-8")
            write(self.table, stage / "items.csv")
            (stage / "chart.html").write_text(page, encoding="utf-8")

    def _chart(self, name: str) -> go.Figure:
        if self.test_set.task.has_classes:
            return labels_chart(self.leaderboard, name)
        rows = [self.scorer(row, *reply) for row, reply in self.replies[name].items()]
        places = [self.places[row] for row in self.replies[name] if self.places]
        return scored_rows_chart(rows, self.scorer, self.leaderboard, name, places)

    def __repr__(self) -> str:
        return as_plain_text(self.leaderboard) + "\n".join(remarks_on_test(self.leaderboard).warnings)

    def _repr_html_(self) -> str:
        return self.chart.to_html(full_html=False)
