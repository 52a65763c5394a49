"""Learn what things cost from their listings."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from appraiser.curate import Item
    from appraiser.engine.estimators import AppraiserClassifier, AppraiserRegressor
    from appraiser.jobs.audit import audit
    from appraiser.jobs.fit import fit
    from appraiser.jobs.test import Tester
    from appraiser.model import load
    from appraiser.runtime.errors import AppraiserError
    from appraiser.tables import read

__all__ = [
    "AppraiserClassifier",
    "AppraiserError",
    "AppraiserRegressor",
    "Item",
    "Tester",
    "audit",
    "fit",
    "load",
    "read",
]

# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "AppraiserClassifier": "engine.estimators",
    "AppraiserError": "runtime.errors",
    "AppraiserRegressor": "engine.estimators",
    "Item": "curate",
    "Tester": "jobs.test",
    "audit": "jobs.audit",
    "fit": "jobs.fit",
    "load": "model",
    "read": "tables",
}


def __getattr__(name: str) -> Any:
    if name in ("baselines", "llm"):
        return import_module(f"appraiser.{name}")
    if name in _HOMES:
        return getattr(import_module(f"appraiser.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'appraiser' has no attribute {name!r}")
