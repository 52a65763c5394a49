"""HTML pages that are one file and work offline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from appraiser.tables.formatting import format_number
from appraiser.views.text import isolated, sentence, shown

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from appraiser.curate import Plan
    from appraiser.engine.explanation import Reason
    from appraiser.views.confusion import Weakest
    from appraiser.views.origin import Origin


def _embed(chart: go.Figure) -> Markup:
    """The title and the note become the page's own text, which wraps on a phone. A figure holds them escaped."""
    title, note = chart.layout.title.text, chart.layout.title.subtitle.text
    bare = type(chart)(chart).update_layout(title=None, margin_t=12)
    plot = bare.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False, "responsive": True})
    return Markup(f"<h3>{title}</h3>" * bool(title) + plot + f'<p class="note">{note}</p>' * bool(note))


def _breakable(name: str) -> Markup:
    """A long name_like_this wraps between its words."""
    return escape(name).replace("_", Markup("_<wbr>"))


def _plotly_js() -> Markup:
    from plotly.offline import get_plotlyjs  # slow to import, and not every page has a figure

    return Markup(get_plotlyjs())


def _bar_lengths(reasons: Sequence[Reason], plan: Plan) -> list[float]:
    """Each effect as a share of the largest. Halving a price counts as much as doubling it."""
    effects = np.array([reason.effect for reason in reasons])
    lengths = np.log1p(effects) if plan.task.is_positive else effects
    return (lengths / (np.abs(lengths).max() or 1)).tolist()


_templates = Environment(
    loader=PackageLoader("appraiser.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    chart=_embed,
    bar_lengths=_bar_lengths,
    clip=shown,
    sentence=sentence,
    breakable=_breakable,
    amount=lambda value, plan: isolated(plan.format_value(value)),
    effect=lambda effect, plan: plan.task.format_effect(effect),
    number=format_number,
    count="{:,}".format,
    percent="{:.0%}".format,
)
_templates.globals["plotly_js"] = _plotly_js


def render(template: str, **values: Any) -> str:
    """Fill a file of views/templates. One that extends base.html can use the `chart` filter on a figure."""
    return _templates.get_template(template).render(values)


def charts_page(
    title: str,
    charts: Sequence[go.Figure],
    origin: Origin,
    note: str = "",
    warnings: Sequence[str] = (),
    weakest: Sequence[Weakest] = (),
) -> str:
    """A page of charts, under a few words. For labels, each chart is followed by its predictor's `weakest`."""
    said = {"title": sentence(title), "origin": origin, "note": note, "warnings": warnings}
    return render("charts.html", charts=charts, weakest=weakest, **said)
