"""The report of a fit: one offline file, or a summary for a notebook.

Long lists are cut short and charts are sampled, each saying so, so that its size is bounded.
"""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from appraiser.evaluation.leaderboard import ENGINE
from appraiser.views import baselines, breakdown, charts
from appraiser.views.amounts import Amounts
from appraiser.views.confusion import confusion_chart, weakest_labels
from appraiser.views.findings import Findings
from appraiser.views.history import backtest_chart, backtests, index_chart, segments_drawn
from appraiser.views.pages import render
from appraiser.views.scores import gain_with_reach, more_data
from appraiser.views.text import shown
from appraiser.views.verdict import verdict


def render_report(findings: Findings) -> str:
    rows = breakdown.misses(findings)
    by_task = _label_sections if findings.leaderboard.task.has_classes else _number_sections
    return render(
        "report.html",
        title=f"Appraiser report: {shown(findings.leaderboard.target)}",
        worst=breakdown.worst(rows),
        missed=rows.filter(pl.col("severity") > 0)["group"].n_unique(),
        **_summary(findings),
        **by_task(findings, rows),
        **_history_section(findings),
        **_training_sections(findings),
    )


def render_notebook(findings: Findings) -> str:
    """The verdict, the ladder and what mattered. It has no script, so it is small and survives in a shared notebook."""
    return render("notebook.html", **_summary(findings))


def _summary(findings: Findings) -> dict[str, Any]:
    board = findings.leaderboard
    return {
        "findings": findings,
        "board": board,
        "amounts": Amounts.of(board),
        "weakest": weakest_labels(board, ENGINE) if board.task.has_classes else None,
        "plan": findings.test.plan,
        "verdict": verdict(findings),
        "engine": ENGINE,
        "gain": gain_with_reach,
        "in_words": baselines.in_words,
    }


def _number_sections(findings: Findings, rows: pl.DataFrame) -> dict[str, Any]:
    board = findings.leaderboard
    guesses = {baselines.in_words(entry.name): entry.guesses for entry in [board[ENGINE], *board.scored]}
    category = breakdown.category_column(findings)
    return {
        "scatter": charts.guess_against_truth(
            board.truth,
            guesses,
            board.titles,
            log=board.task.is_positive,
            target=board.target,
            places=findings.places,
            decimals=Amounts.of(board).places(np.median(np.abs(board.truth))),
        ),
        "bands": breakdown.by_band(rows),
        "category": category,
        "all_categories": findings.test.features[category].n_unique() if category else 0,
        "categories": breakdown.by_category(rows, findings.test.features[category]) if category else [],
    }


def _label_sections(findings: Findings, rows: pl.DataFrame) -> dict[str, Any]:
    return {
        "confusion": confusion_chart(findings.leaderboard, ENGINE),
        "calibration": _calibration_chart(breakdown.calibration(rows)),
        "balance": breakdown.class_balance(findings, rows),
    }


def _history_section(findings: Findings) -> dict[str, Any]:
    if (history := findings.history) is None:
        return {}
    task = findings.leaderboard.task
    return {
        "index": index_chart(task, history) if history.moves else None,
        "segments": segments_drawn(history),
        "backtest": backtest_chart(task, history),
        "backtests": backtests(task, history),
    }


def _training_sections(findings: Findings) -> dict[str, Any]:
    summary, curve = findings.summary, findings.learning_curve
    losses = {"Training rows": summary.training_loss, "Validation rows": summary.validation_loss}
    series = {name: (np.arange(len(loss)) + 1, loss) for name, loss in losses.items() if len(loss)}
    sections: dict[str, Any] = {"loss": None, "learning": None}
    if series:
        passes = {"dtick": max(map(len, losses.values())) // 8 + 1}
        sections["loss"] = charts.lines(series, x="Pass over the data", y="Loss").update_xaxes(passes)
    if len(curve) > 1:
        rows, errors = zip(*curve, strict=True)
        error = "Share of wrong labels" if findings.leaderboard.task.has_classes else "Mean error"
        chart = charts.lines({error: (rows, errors)}, x="Training rows", y=error).update_yaxes(rangemode="tozero")
        sections |= {"learning": chart, "advice": more_data(curve)}
    return sections


def _calibration_chart(tenths: pl.DataFrame) -> go.Figure:
    rows = tenths["rows"].to_numpy()
    dots = go.Scatter(
        x=tenths["stated"].to_numpy(),
        y=tenths["right"].to_numpy(),
        customdata=rows,
        mode="lines+markers",
        marker={"size": 6 + 18 * np.sqrt(rows / rows.max())},
        hovertemplate="%{customdata:,} rows: said %{x:.0%}, right %{y:.0%}<extra></extra>",
        showlegend=False,
    )
    chart = charts.figure([dots, charts.diagonal([0, 1])], x="Stated probability", y="Share that were right")
    return chart.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")
