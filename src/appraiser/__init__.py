"""Learn what things cost from their listings."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from appraiser.curate import Item as Item
    from appraiser.jobs.audit import audit as audit
    from appraiser.jobs.compare import compare as compare
    from appraiser.jobs.fit import fit as fit
    from appraiser.jobs.reprice import reprice as reprice
    from appraiser.jobs.test import Tester as Tester
    from appraiser.model import load as load
    from appraiser.model.estimators import AppraiserClassifier as AppraiserClassifier
    from appraiser.model.estimators import AppraiserRegressor as AppraiserRegressor
    from appraiser.runtime.errors import AppraiserError as AppraiserError
    from appraiser.tables import read as read

# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "AppraiserClassifier": "model.estimators",
    "AppraiserError": "runtime.errors",
    "AppraiserRegressor": "model.estimators",
    "Item": "curate",
    "Tester": "jobs.test",
    "audit": "jobs.audit",
    "compare": "jobs.compare",
    "fit": "jobs.fit",
    "load": "model",
    "read": "tables",
    "reprice": "jobs.reprice",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("baselines", "llm"):
        return import_module(f"appraiser.{name}")
    if name in _HOMES:
        return getattr(import_module(f"appraiser.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'appraiser' has no attribute {name!r}")
