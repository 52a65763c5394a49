"""The model file: an engine's arrays in safetensors, and everything else as JSON in its header. Nothing in it runs."""

import json
import zlib
from dataclasses import is_dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from appraiser.engine.core import Engine
from appraiser.engine.integrity import Found, check_engine
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic

FORMAT_VERSION = 2


def save_engine(engine: Engine, notes: dict[str, Any], path: Path) -> None:
    """Write an engine atomically, with any JSON that belongs to it."""
    arrays: dict[str, np.ndarray] = {}
    contents = json.dumps({"engine": _dump(engine, "engine", arrays), "notes": notes})
    header = {"format": "appraiser", "version": str(FORMAT_VERSION), "contents": contents}
    with atomic(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode  # safetensors would leave the file readable by its owner alone
        try:
            save_file(arrays, scratch, header | {"checksum": _checksum(contents, arrays)})
        except SafetensorError as error:
            raise AppraiserError(f"Could not write {path}: {error}") from error
        scratch.chmod(mode)


def load_engine(path: Path) -> tuple[Engine, dict[str, Any]]:
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            _check_format(header, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  # it is no mapping
        if header["checksum"] != _checksum(header["contents"], arrays):
            raise ValueError("it has changed since it was written")
        contents, found = json.loads(header["contents"], parse_constant=_refuse), list[Found]()
        engine = _restore(Engine, contents["engine"], "engine", arrays, found)
        check_engine(engine, found)
        return engine, contents["notes"]
    except AppraiserError:
        raise
    except (SafetensorError, ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise AppraiserError(f"{path} is damaged, or is not a model ({error}). Copy it again, or fit again.") from error


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")


def _check_format(header: dict[str, str], path: Path) -> None:
    if header.get("format") != "appraiser":
        raise AppraiserError(f"{path} is not a model that `appraiser fit` wrote.")
    if (version := int(header["version"])) != FORMAT_VERSION:
        remedy = "Upgrade appraiser" if version > FORMAT_VERSION else "Fit again"
        raise AppraiserError(
            f"{path} has format version {version}, and this appraiser reads {FORMAT_VERSION}. {remedy}."
        )


def _checksum(contents: str, arrays: dict[str, np.ndarray]) -> str:
    checksum = zlib.crc32(contents.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def _is_part(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def _fields(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def _dump(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = np.ascontiguousarray(value)
        return None
    if _is_part(type(value)):
        fields = {field: _dump(getattr(value, field), f"{name}.{field}", arrays) for field in _fields(type(value))}
        return {"part": type(value).__name__, **fields}
    if isinstance(value, list):
        return [_dump(item, f"{name}.{number}", arrays) for number, item in enumerate(value)]
    return value


def _restore(kind: Any, stored: Any, name: str, arrays: dict[str, np.ndarray], found: list[Found]) -> Any:
    """Rebuild a value of a declared type. The file chooses only among the types that the declaration allows."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        found.append(Found(name, arrays[name], arguments[1]))
        return arrays[name]
    if origin is list:
        return [_restore(arguments[0], item, f"{name}.{number}", arrays, found) for number, item in enumerate(stored)]
    if origin is UnionType:
        kind = {option.__name__: option for option in arguments}[stored["part"]]
    if _is_part(kind):
        return kind(
            **{
                field: _restore(own, stored[field], f"{name}.{field}", arrays, found)
                for field, own in _fields(kind).items()
            }
        )
    return stored if kind is Any else kind(stored)
