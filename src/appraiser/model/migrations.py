"""From each released format's keys to the next one's. All names here are literal, and outlast any rename."""

from collections.abc import Callable
from typing import Any

import numpy as np

Keys = dict[str, Any]

FORMAT_VERSION = 3


def _from_2(old: Keys) -> Keys:
    """Format 2 kept nested JSON, and arrays under dotted paths."""
    engine, learners = old["engine"], old["engine"]["learners"]
    blocks = old["engine.learners.features.vocabulary.blocks"].tolist()
    texts, has_partial = engine["columns"]["texts"], len(engine["routes"]) > 1
    covariance = learners["ridge"]["kernel"]["strengths"]
    new = {
        "plan": old["notes"],
        "columns/texts": texts,
        "columns/numbers": engine["columns"]["numbers"],
        "columns/categories": [
            name for kind, first, last, *_ in blocks if kind == 2 for name in texts[first : last + 1]
        ],
        "columns/figure_grammar": 2,
        "rows/title_hashes": np.zeros(1, np.uint64),
        "columns/most_missing": engine["most_missing"],
        "target/task": engine["task_name"],
        "target/labels": engine["labels"],
        **{f"target/{name}": engine["scale"][name] for name in ("mean", "deviation", "lowest", "highest")},
        "features/vocabulary/row_count": learners["features"]["vocabulary"]["row_count"],
        "rows/hashes": np.empty(0, np.uint64),
        "learners": ["network", "kernel", *["linear"] * bool(len(old["engine.learners.linear"])), "neighbours"],
        **{f"learners/kernel/covariance/{name}": value for name, value in covariance.items() if name != "part"},
        **{key: old[f"engine.{path}"] for key, path in _ARRAYS_OF_2.items()},
    }
    for kind, path in [("complete", "networks"), ("partial", "partial_networks")][: 1 + has_partial]:
        for key, name in _NETWORK_OF_2.items():
            new[f"learners/network/{kind}/{key}"] = old[f"engine.learners.{path}.{name}"]
    for route, kind in zip(range(len(engine["routes"])), ("complete", "partial"), strict=False):
        new |= {f"stackers/{kind}/{key}": value for key, value in _stacker_of_2(old, route).items()}
    return new


def _stacker_of_2(old: Keys, route: int) -> Keys:
    stored, path = old["engine"]["routes"][route], f"engine.routes.{route}.head"
    second, classes = "partial network" if route else "kernel", len(old["engine"]["labels"])
    new = {
        "missing_ranks": old[f"{path}.stand_ins"],
        "novelty/least_known": stored["familiarity"]["known"],
        "novelty/least_similarity": stored["familiarity"]["likeness"],
        **{f"trees/{name}": old[f"{path}.correction.{name}"] for name in _TREES_OF_2},
    }
    if classes:
        terms = ["network", second, "linear"][: 2 + bool(len(old["engine.learners.linear"]))]
        inputs = [f"class {number}" for number in range(classes)]
        new["biases"] = old[f"{path}.biases"]
    else:
        terms, blocks = (
            ["network", second, f"{second} shift"],
            len(old["engine.learners.precedents.aspects.shares"]) - 1,
        )
        inputs = ["blend", f"{second} - network", *_NEIGHBOURS_OF_2]
        inputs += [f"block {block} {name}" for name in _STATISTICS_OF_2 for block in range(blocks)]
        new["is_corrected"] = [True, True]
        new["intervals/log_error"] = stored["head"]["ranges"]["typical"]
        scores = old[f"{path}.ranges.scores"]
        new["intervals/new_products/absolute"] = scores
        new["intervals/new_products/signed"] = np.concatenate([-scores[::-1], scores])
        new |= {
            "intervals/products": len(scores),
            "intervals/fewest_products": 20,
            "intervals/unfamiliar_deviation": 0.0,
        }
        new |= {f"intervals/trees/{name}": old[f"{path}.ranges.spread.{name}"] for name in _TREES_OF_2}
    inputs += ["nearest similarity", "nearest lead", "total similarity", "filled share", "known share"]
    inputs += [f"quantity {number}" for number in range(len(new["missing_ranks"]))]
    return new | {"inputs": inputs, "blend_weights": dict(zip(terms, old[f"{path}.weights"].tolist(), strict=False))}


_ARRAYS_OF_2 = {
    "columns/weights": "column_weights",
    "features/block_scales": "learners.features.block_scales",
    "features/quantity_scales": "learners.features.quantity_scales",
    "features/position_quantities": "learners.features.position_quantities",
    "features/position_scales": "learners.features.position_scales",
    "features/quantities/text_columns": "learners.features.quantities.columns",
    "features/quantities/text_units": "learners.features.quantities.keys",
    "features/quantities/quantiles": "learners.features.quantities.knots",
    "features/vocabulary/blocks": "learners.features.vocabulary.blocks",
    "features/vocabulary/token_hashes": "learners.features.vocabulary.keys",
    "features/vocabulary/token_terms": "learners.features.vocabulary.terms",
    "features/vocabulary/term_frequencies": "learners.features.vocabulary.frequencies",
    "features/vocabulary/term_blocks": "learners.features.vocabulary.homes",
    "rows/titles": "listings.text",
    "rows/title_starts": "listings.starts",
    "rows/targets": "listings.values",
    "rows/groups": "listings.groups",
    "rows/terms/starts": "learners.precedents.terms.starts",
    "rows/terms/entries": "learners.precedents.terms.entries",
    "learners/network/losses": "losses",
    "learners/kernel/positions": "learners.ridge.kernel.positions",
    "learners/kernel/coefficients": "learners.ridge.coefficients",
    "learners/kernel/regions/starts": "learners.regions.starts",
    "learners/kernel/regions/normals": "learners.regions.normals",
    "learners/kernel/regions/offsets": "learners.regions.offsets",
    "learners/linear/weights": "learners.linear",
    "learners/neighbours/targets": "learners.precedents.targets",
    "learners/neighbours/residuals": "learners.precedents.surprises",
    "learners/neighbours/feature_blocks": "learners.precedents.aspects.of_features",
    "learners/neighbours/block_shares": "learners.precedents.aspects.shares",
}
_NETWORK_OF_2 = {
    "sparse_weights": "weights",
    "sparse_scales": "scales",
    "dense_weights": "dense",
    "reads_roots": "reads_roots",
}
_TREES_OF_2 = "roots", "depths", "outputs", "columns", "thresholds", "children", "values"
_STATISTICS_OF_2 = "gap", "spread", "residual", "similarity", "support"
_NEIGHBOURS_OF_2 = (
    *("weighted gap", "trusted gap", "trusted spread", "nearest network difference", "nearest gap"),
    *("three nearest gaps", "middle gaps", "range of gaps", "weighted residual", "nearest residual", "total residual"),
)

#: By the version that each starts from.
MIGRATIONS: dict[int, Callable[[Keys], Keys]] = {2: _from_2}
