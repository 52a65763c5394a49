"""What `inspect` and `curate` print on a terminal."""

from collections import Counter
from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from appraiser.curate import Plan
from appraiser.curate.dataset import Tally
from appraiser.curate.summary import Distribution, Inspection
from appraiser.datasets.curated import Curated
from appraiser.tables.formatting import clip
from appraiser.views.text import IsolatedCells, sentence

_STYLES = {"target": "bold green", "observed": "green", "leak": "red", "id": "dim", "url": "dim", "empty": "dim"}
_MOST_COLUMNS = 80
_BAR_WIDTH = 30


def print_inspection(found: Inspection) -> None:
    plan, console = found.plan, Console()
    kind = plan.task.name + (f" in {plan.currency}" if plan.currency else "")
    console.print(Text(sentence(f"Target: {plan.target} ({kind}), {plan.reasons[plan.target]}", 200), "bold"))
    if plan.date:
        console.print(Text(sentence(f"Date: {plan.date}, {plan.reasons[plan.date]}", 200), "bold"))
    console.print(IsolatedCells(_columns(plan)))
    console.print(_counts([*row_counts(found.tally), ("used", found.tally.rows_used)]))
    console.print()
    if not plan.task.has_classes:
        marks = {"lowest": 0, "10%": 0.1, "median": 0.5, "90%": 0.9, "highest": 1}
        line = ", ".join(
            f"{name} {plan.format_value(found.distribution.quantile(share))}" for name, share in marks.items()
        )
        console.print(Text(line[0].upper() + line[1:], "bold"))
    bars = Table.grid(Column(justify="right"), Column(justify="right"), Column(style="cyan"), padding=(0, 2))
    for row in distribution_rows(found.distribution, plan):
        bars.add_row(*map(Text, row))
    console.print(IsolatedCells(bars))
    if not plan.inputs:
        console.print(Text("\nNo column is left to predict from, so `fit` will refuse this file.", "red"))


def print_curated(curated: Curated) -> None:
    Console().print(_counts([*row_counts(curated.tally), *curated.splits.items()]))


def row_counts(tally: Tally) -> list[tuple[str, int]]:
    return [("read", tally.rows_read), *((f"left out: {why}", count) for why, count in tally.dropped.most_common())]


def distribution_rows(distribution: Distribution, plan: Plan) -> list[tuple[str, str, str]]:
    """A histogram in text: each bin or label, its count, and a bar."""
    if plan.task.has_classes:
        counts = [(plan.format_value(label), count) for label, count in distribution.commonest(12).items()]
        if (others := len(distribution.counts) - len(counts)) > 0:
            counts.append(
                (f"{others:,} others", int(distribution.counts["count"].sum()) - sum(count for _, count in counts))
            )
    else:
        bins = distribution.histogram(log=plan.task.is_positive)
        counts = [(f"{plan.format_value(low)} to {plan.format_value(high)}", count) for low, high, count in bins]
    most = max(count for _, count in counts)
    return [(name, f"{count:,}", "█" * -(-_BAR_WIDTH * count // most)) for name, count in counts]


def _columns(plan: Plan) -> Table:
    table = Table(Column("Column", overflow="fold"), "Role", "Why", box=None, pad_edge=False)
    # Of thousands of columns, the ones that a user must know about come first.
    urgent = sorted(plan.columns, key=lambda name: plan.columns[name].role not in ("target", "observed", "leak"))
    shown = set(urgent[:_MOST_COLUMNS])
    for name, spec in plan.columns.items():
        if name in shown:
            why = "; ".join(filter(None, ["the title" if name == plan.title else "", spec.reason]))
            style = "dim" if spec.is_dropped else _STYLES.get(spec.role)
            table.add_row(Text(clip(name, 60)), spec.role, Text(clip(why, 200)), style=style)
    for role, count in Counter(plan.columns[name].role for name in urgent[_MOST_COLUMNS:]).items():
        table.add_row(f"{count:,} more", role, "--json lists them all")
    table.add_row()
    return table


def _counts(counts: Iterable[tuple[str, int]]) -> Table:
    table = Table(Column("Rows", justify="right"), "", box=None, pad_edge=False)
    for name, count in counts:
        table.add_row(f"{count:,}", Text(name))
    return table
