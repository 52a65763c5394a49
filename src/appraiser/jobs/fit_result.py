"""What `fit` hands back, and the files that it is saved as."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.engine.explanation import Explanation
from appraiser.evaluation.leaderboard import Leaderboard
from appraiser.model import FILE_NAME, Model
from appraiser.runtime.outputs import LEADERBOARD, make_folder, replacing
from appraiser.views.findings import Findings
from appraiser.views.leaderboard import findings_as_json, findings_as_text
from appraiser.views.report import render_notebook, render_report

OUTPUTS = (FILE_NAME, LEADERBOARD, "report.html")


@dataclass(frozen=True, repr=False)
class FitResult:
    """The model, and how a model trained the same way did on rows that it had not seen."""

    model: Model
    findings: Findings
    #: The files that were read, which `save` never writes over.
    inputs: Sequence[Path] = ()

    @property
    def leaderboard(self) -> Leaderboard:
        return self.findings.leaderboard

    def predict(self, listings: Any, **options: Any) -> pl.DataFrame:
        return self.model.predict(listings, **options)

    def explain(self, listings: Any) -> list[Explanation]:
        return self.model.explain(listings)

    def save(self, folder: str | Path) -> None:
        """Write model.safetensors, leaderboard.json and report.html."""
        with replacing(make_folder(folder, OUTPUTS, self.inputs), OUTPUTS) as stage:
            self.model.save(stage)
            (stage / LEADERBOARD).write_text(findings_as_json(self.findings) + "\n", encoding="utf-8")
            (stage / "report.html").write_text(render_report(self.findings), encoding="utf-8")

    def __repr__(self) -> str:
        return findings_as_text(self.findings)

    def _repr_html_(self) -> str:
        return render_notebook(self.findings)
