"""An engine as the keys that its parts declare, and back. No class's or field's name reaches the file."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from inspect import Parameter, signature
from itertools import count, takewhile
from types import NoneType
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.learners import LEARNERS
from appraiser.engine.stack.classification import ClassificationStacker
from appraiser.engine.stack.engine import Engine
from appraiser.engine.stack.regression import RegressionStacker

_STACKERS = "stackers/complete/", "stackers/partial/"


class StoredArray(NamedTuple):
    name: str
    array: np.ndarray
    declared: Key


def engine_keys(engine: Engine) -> dict[str, Any]:
    parts = {"": engine, **{f"learners/{learner.key}/": learner for learner in engine.learners}}
    parts |= dict(zip(_STACKERS, engine.stackers, strict=False))
    keys = {key: value for prefix, part in parts.items() for key, value in part_keys(part, prefix)}
    return keys | {"learners": [learner.key for learner in engine.learners]}


def part_keys(part: Any, prefix: str, without: str = "") -> Iterator[tuple[str, Any]]:
    for field, (kind, key) in _fields(type(part)).items():
        value = getattr(part, field)
        if key and isinstance(value, list) and _is_part(_element(kind)):
            for number, element in enumerate(value):
                yield from part_keys(element, f"{prefix}{key.name}/{number}/")
        elif _is_part(type(value)) and field != without:
            yield from part_keys(value, f"{prefix}{key.name}/" if key else prefix)
        elif key and value is not None:
            yield prefix + key.name, value


class Reader:
    """Builds only the declared types, and lists the arrays that it used, to be checked."""

    def __init__(self, keys: dict[str, Any]) -> None:
        self.keys, self.arrays = keys, list[StoredArray]()

    def engine(self) -> Engine:
        kinds = {kind.key: kind for kind in LEARNERS}
        learners = [self.part(kinds[key], f"learners/{key}/") for key in self.keys["learners"]]
        stacker = ClassificationStacker if self.keys["target/labels"] else RegressionStacker
        stackers = [self.part(stacker, prefix) for prefix in _STACKERS if self.has(prefix)]
        return self.part(Engine, "", learners=learners, stackers=stackers)

    def has(self, name: str) -> bool:
        return name in self.keys or any(key.startswith(name.rstrip("/") + "/") for key in self.keys)

    def part(self, kind: type, prefix: str, **given: Any) -> Any:
        """A field that is not given and not stored, as in a model from before it, has its default."""
        parameters, read = signature(kind).parameters, {}
        for field, (own, key) in _fields(kind).items():
            is_stored = self.has(prefix + key.name) if key else _is_part(own)
            if field not in given and (is_stored or parameters[field].default is Parameter.empty):
                read[field] = self._value(own, key, prefix)
        return kind(**read, **given)

    def _value(self, kind: Any, key: Key | None, prefix: str) -> Any:
        if key is None:
            return self.part(kind, prefix)
        name = prefix + key.name
        if _is_part(_element(kind)):
            return [self.part(_element(kind), at) for at in takewhile(self.has, map(f"{name}/{{}}/".format, count()))]
        if NoneType in get_args(kind):
            return self._value(get_args(kind)[0], key, prefix) if self.has(name) else None
        if _is_part(kind):
            return self.part(kind, f"{name}/")
        if kind is np.ndarray:
            self.arrays.append(StoredArray(name, self.keys[name], key))
            return self.keys[name]
        return msgspec.convert(self.keys[name], kind)


def _is_part(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def _element(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) is list else None


def _fields(kind: type) -> dict[str, tuple[Any, Key | None]]:
    """Each field's type and key. A part without a key shares its owner's prefix."""
    hints = get_type_hints(kind, include_extras=True)
    return {
        field: (get_args(hint)[0], get_args(hint)[1]) if get_origin(hint) is Annotated else (hint, None)
        for field, hint in hints.items()
        if get_origin(hint) is not ClassVar
    }
