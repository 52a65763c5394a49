"""The report of a fit: one offline file, or a summary for a notebook.

Every list in it is cut short and every chart is sampled, so its size does not depend on the table's.
"""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from appraiser.evaluation.leaderboard import ENGINE, Leaderboard
from appraiser.views import breakdown, charts
from appraiser.views.findings import Findings
from appraiser.views.history import backtest_chart, backtests, index_chart
from appraiser.views.pages import render
from appraiser.views.scores import gain_with_reach, more_data
from appraiser.views.verdict import verdict

_MOST_LABELS_DRAWN = 30


def render_report(findings: Findings) -> str:
    rows = breakdown.misses(findings)
    by_task = _label_sections if findings.leaderboard.task.has_classes else _number_sections
    return render(
        "report.html",
        title=f"Appraiser report: {findings.leaderboard.target}",
        worst=breakdown.worst(rows),
        **_summary(findings),
        **by_task(findings, rows),
        **_history_section(findings),
        **_training_sections(findings),
    )


def render_notebook(findings: Findings) -> str:
    """The verdict, the ladder and what mattered. It has no script, so it is small and survives in a shared notebook."""
    return render("notebook.html", **_summary(findings))


def _summary(findings: Findings) -> dict[str, Any]:
    return {
        "findings": findings,
        "board": findings.leaderboard,
        "plan": findings.test.plan,
        "verdict": verdict(findings),
        "engine": ENGINE,
        "gain": gain_with_reach,
    }


def _number_sections(findings: Findings, rows: pl.DataFrame) -> dict[str, Any]:
    board = findings.leaderboard
    guesses = {entry.name: entry.guesses for entry in [board[ENGINE], *board.scored]}
    category = breakdown.category_column(findings)
    return {
        "scatter": charts.guess_against_truth(
            board.truth, guesses, board.titles, log=board.task.is_positive, target=board.target
        ),
        "dots": min(len(rows), charts.MOST_POINTS),
        "bands": breakdown.by_band(rows),
        "category": category,
        "categories": breakdown.by_category(rows, findings.test.features[category]) if category else [],
    }


def _label_sections(findings: Findings, rows: pl.DataFrame) -> dict[str, Any]:
    return {
        "confusion": confusion_chart(findings.leaderboard, ENGINE),
        "labels_drawn": _MOST_LABELS_DRAWN,
        "calibration": _calibration_chart(breakdown.calibration(rows)),
        "balance": breakdown.class_balance(findings, rows),
    }


def _history_section(findings: Findings) -> dict[str, Any]:
    if (history := findings.history) is None:
        return {}
    task = findings.leaderboard.task
    return {
        "index": index_chart(task, history) if history.moves else None,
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


def confusion_chart(board: Leaderboard, name: str) -> go.Figure:
    """One predictor's confusion matrix. Of many labels, it draws those with the most mistakes."""
    labels, counts = board.confusion(name)
    labels = ["(failed)" if label is None else label for label in labels]
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    drawn = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_LABELS_DRAWN])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [charts.literal(labels[label], 40) for label in drawn]
    cells = go.Heatmap(
        # The root lets a rare mistake show beside the diagonal.
        z=np.sqrt(shares[np.ix_(drawn, drawn)]),
        text=counts[np.ix_(drawn, drawn)].tolist(),
        texttemplate="%{text:,}" if len(drawn) <= 10 else "",
        customdata=[[f"{truth}<br>taken for {guess}" for guess in names] for truth in names],
        hovertemplate="%{customdata}<br><b>%{text:,} rows</b><extra></extra>",
        colorscale=["#f7f6f1", charts.GOOD],
        zmin=0,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    ticks = {
        "tickvals": list(range(len(drawn))),
        "ticktext": [charts.literal(labels[label], 18) for label in drawn],
        "showgrid": False,
    }
    chart = charts.figure([cells], x="Guess", y="True label", height=max(340, 160 + 18 * len(drawn)))
    return chart.update_xaxes(ticks).update_yaxes(ticks, autorange="reversed")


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
