"""HTML pages that are one file and work offline."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from appraiser.views.wording import amount, clip, effect, number


def _embed(chart: go.Figure) -> Markup:
    config = {"displayModeBar": False, "responsive": True}
    return Markup(chart.to_html(full_html=False, include_plotlyjs=False, config=config))


_templates = Environment(
    loader=PackageLoader("appraiser.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    chart=_embed, clip=clip, amount=amount, effect=effect, number=number, count="{:,}".format, percent="{:.0%}".format
)
_templates.globals["plotly_js"] = lambda: Markup(get_plotlyjs())


def render(template: str, **values: Any) -> str:
    """Fill a file of views/templates. One that extends base.html can use the `chart` filter on a figure."""
    return _templates.get_template(template).render(values)


def charts_page(title: str, charts: Sequence[go.Figure], note: str = "") -> str:
    """A page of nothing but charts."""
    return render("charts.html", title=title, charts=charts, note=note)
