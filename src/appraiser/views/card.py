"""A curated dataset's card: Markdown for the Hub, and a page with charts."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import polars as pl

from appraiser.curate.summary import Distribution
from appraiser.curate.target import decimals_of
from appraiser.datasets.curated import Curated
from appraiser.views import charts
from appraiser.views.amounts import Amounts
from appraiser.views.inspection import distribution_rows, row_counts
from appraiser.views.origin import Origin, listed, without_folder
from appraiser.views.pages import render
from appraiser.views.text import isolated, part_of, sentence, shown

_SIGNATURE = "Made with `appraiser curate`."
_MOST_COLUMNS, _MOST_BARS = 100, 12


def is_card(path: Path) -> bool:
    """Whether a README is one that `markdown` wrote, and so may be replaced."""
    return path.is_file() and _SIGNATURE.encode() in path.read_bytes()


def page(curated: Curated) -> str:
    origin = Origin(curated.sources, curated.plan.target)
    return render("card.html", origin=origin, charts=_charts(curated), **_facts(curated))


def markdown(curated: Curated) -> str:
    facts = _facts(curated)
    files = [{"split": name, "path": f"{name}.parquet"} for name, size in curated.splits.items() if size]
    bars = distribution_rows(Distribution().including(curated.items["target"]), curated.plan)
    sections = [
        f"---\nconfigs: {json.dumps([{'config_name': 'default', 'data_files': files}])}\n---",
        f"# {facts['title']}",
        f"{_escaped(facts['lead'])} {_SIGNATURE} `card.html` has the charts.",
        "## Rows",
        _table(
            ("What", "Rows"), [(name, f"{count:,}") for name, count in facts["counts"] + list(curated.splits.items())]
        ),
        "## How it was made",
        "\n".join(f"- {_escaped(step)}" for step in facts["steps"]),
        "## Columns of the source",
        _table(("Column", "Role", "Why"), facts["columns"]),
        facts["other_columns"],
        "## Distribution",
        _table((curated.plan.task.noun.title(), "Items", ""), [(isolated(name), *rest) for name, *rest in bars]),
        "## Files",
        f"Each split has a Parquet file (`title`, `category`, `details`, `text`, `{curated.plan.task.noun}`), a "
        "`.jsonl` file (`prompt`, `completion`) and a `.chat.jsonl` file (`messages`). A training prompt:",
        "\n".join(f"    {line}" for line in curated.example.splitlines()),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _facts(curated: Curated) -> dict[str, Any]:
    plan, items = curated.plan, curated.items
    lead = f"From {listed(curated.sources)}, with {shown(plan.target)} as the target."
    if not plan.task.has_classes:
        amounts = Amounts(plan.task, plan.currency, decimals_of(items["target"]))
        low, median, high = (amounts.real(items["target"].quantile(share, "linear")) for share in (0, 0.5, 1))
        lead += f" It runs from {low} to {high}, and its median is {median}."
    specs = [(name, spec) for name, spec in plan.columns.items() if spec.role != "empty"]
    return {
        "title": f"{len(items):,} listings and their {plan.task.noun}s",
        "lead": lead,
        "splits": curated.splits,
        "counts": row_counts(curated.tally),
        "steps": _steps(curated),
        "columns": [(shown(name, 60), spec.role, sentence(spec.reason)) for name, spec in specs[:_MOST_COLUMNS]],
        "other_columns": _other_columns(len(plan.columns), len(specs)),
        "example": curated.example,
    }


def _other_columns(count: int, filled: int) -> str:
    others = {"more": filled - _MOST_COLUMNS, "without values or with one value": count - filled}
    told = " and ".join(f"{columns:,} {kind}" for kind, columns in others.items() if columns > 0)
    return told and f"Of the {count:,} columns, not listed are {told}. dataset.json has them all."


def _steps(curated: Curated) -> list[str]:
    recipe, plan = curated.recipe, curated.plan
    unit = f"tokens of {shown(without_folder(recipe.tokenizer))}" if recipe.tokenizer else "words"
    limits = [
        _limit("price", recipe.min_price, recipe.max_price),
        _limit("characters", recipe.min_chars if recipe.min_chars > 1 else None, recipe.max_chars),
        _limit(unit, recipe.min_tokens or None, None),
    ]
    steps = [f"Filters: {'; '.join(filter(None, limits))}."] if any(limits) else []
    if plan.task.is_positive:
        steps.append("Amounts of money are masked in the text. Prompts round the price; the Parquet files do not.")
    steps.append(
        f"Text is scrubbed of brackets, boilerplate details and part numbers, and cut to {recipe.max_tokens} {unit}."
    )
    if recipe.balance:
        bucket = "label" if plan.task.has_classes else f"bucket of width {recipe.bucket_width:g}"
        below = f" below {recipe.balance_below:g}" if recipe.balance_below and not plan.task.has_classes else ""
        steps.append(
            f"At most {recipe.balance:,} items are kept of each {bucket}{below}, with a weight of "
            f"{recipe.dominant_weight:g} for the commonest category."
        )
    together = f"Duplicates and variants stay in one split ({curated.items['group'].n_unique():,} distinct listings)."
    how = {
        "group": together,
        "time": "The newest rows are held out: no training row is later. A product can lie on both sides.",
        "random": "Rows are split at random, so duplicates can lie on both sides.",
    }
    return [*steps, f"{how[recipe.split or 'group']} The seed is {recipe.seed}."]


def _limit(what: str, low: float | None, high: float | None) -> str:
    ends = [f"{word} {end:,.15g}" for word, end in (("at least", low), ("at most", high)) if end is not None]
    return f"{what} {' and '.join(ends)}" if ends else ""


def _charts(curated: Curated) -> list[go.Figure]:
    targets, lengths, categories = (curated.items[name] for name in ("target", "characters", "category"))
    name, log = curated.plan.task.noun.title(), curated.plan.task.is_positive
    length = "Characters before cutting"
    drawn = [charts.histogram(lengths, x=length, y="Items", title="Text length", log=True)]
    if curated.plan.task.has_classes:
        drawn.insert(0, _commonest(targets, "labels"))
    else:
        drawn.insert(0, charts.histogram(targets, x=name, y="Items", title=name, log=log))
        against = charts.scatter(lengths, targets, x=length, y=name, title=f"{name} against length", log_y=log)
        drawn.append(against.update_xaxes(drawn[1].layout.xaxis))
    if categories.count():
        drawn.append(_commonest(categories.drop_nulls().cast(str), "categories"))
    return drawn


def _commonest(values: pl.Series, things: str) -> go.Figure:
    counts = Distribution().including(values).commonest(_MOST_BARS)
    part, rest = part_of(len(counts), values.n_unique(), things), len(values) - sum(counts.values())
    chart = charts.bars(counts, x="Items", title=things.title())
    return charts.with_note(chart, part and f"The commonest {part}. The others have {rest:,} items.")


def _table(header: tuple[str, ...], rows: list[Any]) -> str:
    lines = [header, ["---"] * len(header), *([_escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escaped(text: str) -> str:
    r"""Users' text with nothing left that Markdown would act on.

    >>> print(_escaped("<b>a|b</b> [x](y)"))
    \<b\>a\|b\</b\> \[x\](y)
    """
    return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", text)
