"""Scores on a terminal, and as JSON."""

import io
import json
import sys
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from appraiser.evaluation.leaderboard import ENGINE, Entry, Leaderboard
from appraiser.evaluation.metrics import metric_names
from appraiser.tables.formatting import clip, format_number
from appraiser.views.drift import Remarks
from appraiser.views.findings import Findings
from appraiser.views.history import history_as_json
from appraiser.views.scores import METRIC_NAMES, figure, format_score, gain_with_reach
from appraiser.views.text import IsolatedCells, part_of, sentence, shown
from appraiser.views.verdict import verdict

_HEADLINE = {"gain", "within_20", "mae", "rmsle", "hit_rate", "accuracy", "f1", "mcc"}
#: A confusion matrix of more labels than this does not fit on a screen.
_MOST_LABELS = 8
_MOST_MISTAKES = 10


def console() -> Console:
    """Stdout. In a pipe, lines are as long as they need to be."""
    return Console(width=None if sys.stdout.isatty() else 200, highlight=False)


def print_findings(findings: Findings) -> None:
    """The verdict of a fit, then its leaderboard."""
    said = verdict(findings)
    lines = [
        Text(said.headline, "bold"),
        *map(Text, filter(None, [said.explanation, *said.details.values(), said.history])),
    ]
    lines += [Text(warning, "yellow") for warning in said.warnings]
    console().print(*lines, "", sep="\n", soft_wrap=not sys.stdout.isatty())
    print_leaderboard(findings.leaderboard)


def print_leaderboard(board: Leaderboard) -> None:
    """One row a predictor, best first, and below them whatever a reader must know to trust the rows."""
    out = console()
    out.print(
        Text(f"{shown(board.target, 40)}, scored on {len(board.truth):,} rows", "bold"), IsolatedCells(_ranking(board))
    )
    for note in _notes(board):
        out.print(note, soft_wrap=True)


def print_remarks(remarks: Remarks) -> None:
    for line in [*map(Text, remarks.notes), *(Text(warning, "yellow") for warning in remarks.warnings)]:
        console().print(line, soft_wrap=not sys.stdout.isatty())


def as_json(board: Leaderboard) -> str:
    return json.dumps(board.to_json(), indent=2, allow_nan=False)


def findings_as_json(findings: Findings) -> str:
    """The leaderboard, with how it was tested and the engine's scores by product."""
    parts = {"test": findings.scores, "new_variants": findings.new_variants}
    if findings.known_products or findings.new_products:
        parts |= {"known_products": findings.known_products, "new_products": findings.new_products}
    by_product = {name: scores._asdict() if scores else None for name, scores in parts.items()}
    market = {} if findings.uses_market is None else {"uses_market": findings.uses_market}
    board = findings.leaderboard
    history = {"history": history_as_json(board.task, findings.history)} if findings.history else {}
    rows = {"rows_read": findings.rows_read, "dropped_rows": findings.dropped_rows, "overlap": findings.overlap}
    found = (
        board.to_json() | findings.origin.to_json() | rows | {"split": findings.split} | by_product | market | history
    )
    return json.dumps(found, indent=2, allow_nan=False)


def findings_as_text(findings: Findings) -> str:
    said = verdict(findings)
    return "\n".join(
        filter(
            None,
            [said.headline, *said.details.values(), said.history, *said.warnings, as_plain_text(findings.leaderboard)],
        )
    )


def as_plain_text(board: Leaderboard) -> str:
    out = Console(file=(text := io.StringIO()), width=200, color_system=None, force_jupyter=False)
    out.print(IsolatedCells(_ranking(board)))
    return text.getvalue()


def _shown(board: Leaderboard) -> list[str]:
    """Hits say nothing where the values are so small that even the constant nearly always scores one."""
    scores = board.constant.scores
    metrics = [metric for metric in metric_names(board.task) if metric in _HEADLINE and metric in scores]
    return [metric for metric in metrics if metric != "hit_rate" or scores[metric] < 0.95]


def _ranking(board: Leaderboard) -> Table:
    columns = {
        METRIC_NAMES[metric]: [_headline(board, entry, metric) for entry in board.entries] for metric in _shown(board)
    }
    columns["Versus next"] = [entry.versus_next or "" for entry in board.entries]
    if any(entry.failures for entry in board.entries):
        columns["Failed"] = [f"{entry.failures:,}" if entry.failures else "" for entry in board.entries]
    if any(entry.fit_seconds or entry.predict_seconds for entry in board.entries):
        columns["Seconds"] = [_seconds(entry) for entry in board.entries]
    table = _table("Model", *(header.replace(" ", "\n") for header in columns))
    for entry, *cells in zip(board.entries, *columns.values(), strict=True):
        style = "bold" if entry.name == ENGINE else "dim" if entry.problem else ""
        table.add_row(Text(clip(entry.name, 48)), *cells, style=style)
    return table


def print_scores(board: Leaderboard, name: str) -> None:
    """Every score of one predictor with its interval, beside the constant's."""
    entry = board[name]
    table = _table("", clip(name, 24), "95% interval", board.constant.name)
    for metric in filter(entry.scores.__contains__, metric_names(board.task)):
        interval = " to ".join(format_score(board, metric, end) for end in entry.intervals.get(metric, ()))
        ours, constant = (
            format_score(board, metric, each.scores[metric]) if metric in each.scores else ""
            for each in (entry, board.constant)
        )
        table.add_row(METRIC_NAMES[metric], ours, Text(interval, "dim"), constant)
    console().print(IsolatedCells(table))
    if board.task.has_classes:
        console().print(IsolatedCells(_confusion(board, name)))


def _confusion(board: Leaderboard, name: str) -> Table:
    labels, counts = board.confusion(name)
    names = ["(failed)" if label is None else clip(label, 30) for label in labels]
    if len(labels) <= _MOST_LABELS:
        table = _table("Truth \\ guess", *names)
        for label, row in zip(names, counts, strict=True):
            if row.any():
                table.add_row(Text(label), *(f"{count:,}" for count in row))
        return table
    table = _table("Commonest mistakes: truth", "Guess", "Rows")
    mistakes = [(counts[i, j], names[i], names[j]) for i, j in zip(*counts.nonzero(), strict=True) if i != j]
    for count, truth, guess in sorted(mistakes, reverse=True)[:_MOST_MISTAKES]:
        table.add_row(Text(truth), Text(guess), f"{count:,}")
    table.caption = part_of(_MOST_MISTAKES, len(mistakes), "kinds of mistake")
    return table


# Headers and names are Text objects, because rich would read a str as markup.
def _table(first: str, *others: str) -> Table:
    figures = (Column(Text(header), justify="right", no_wrap=True) for header in others)
    names = Column(Text(first), overflow="fold")
    return Table(names, *figures, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _headline(board: Leaderboard, entry: Entry, metric: str) -> str:
    if metric not in entry.scores:
        return "no result" if metric == "gain" and entry.problem else ""
    if metric != "gain":
        return format_score(board, metric, entry.scores[metric])
    return gain_with_reach(entry) + "*" * (entry.versus_constant == "better")


def _seconds(entry: Entry) -> str:
    timings = [seconds for seconds in (entry.fit_seconds, entry.predict_seconds) if seconds is not None]
    return f"{sum(timings):,.1f}" if timings else ""


def _notes(board: Leaderboard) -> Iterator[Text]:
    loss = board.task.loss_name
    yield Text(f"Gain: cut in the {board.constant.name}'s {loss}, ± its interval, * if that is above zero.", "dim")
    if board.by_product:
        yield Text("A few products have many of the rows, so in these scores each product counts once.", "dim")
    if "hit_rate" in _shown(board):
        yield Text(f"Hits: an error under {format_number(board.hit.amount)} or under {board.hit.share:.0%}.", "dim")
    for entry in board.entries:
        name = shown(entry.name, 48)
        if entry.problem:
            yield Text(f"{name}: {sentence(entry.problem, 300)}", "yellow")
        if entry.failures:
            yield Text(f"{name} {_failures(board, entry)}", "yellow")
        if unreached := entry.extras.get("unreached_rows"):
            yield Text(f"{unreached:,} rows never reached {name}, and are left out of all these scores.", "yellow")
        if rule := entry.extras.get("rule"):
            yield Text(f"{name}: {sentence(rule, 300)}")
        if (cost := entry.extras.get("cost_per_1000")) is not None:
            yield Text(f"{name} costs {figure(cost)} per 1,000 items.")
        if "requests" in entry.extras and entry.predict_seconds:
            seconds = 1000 * entry.predict_seconds / len(board.truth)
            yield Text(f"{name} takes {format_number(seconds)} s per 1,000 items.")


def _failures(board: Leaderboard, entry: Entry) -> str:
    charge = "as wrong" if board.task.has_classes else "as the worst guess in the range seen"
    text = f"failed on {entry.failures:,} of {len(board.truth):,} rows, each scored {charge}."
    if entry.losses is None or entry.failed.all():
        return text
    loss = entry.losses[~entry.failed].mean()
    rest = f"accuracy is {1 - loss:.1%}" if board.task.has_classes else f"mean error is {figure(loss)}"
    return f"{text} On the rest its {rest}."
