"""The model file: named arrays in safetensors, and all other values as JSON in its header. Nothing in it runs.

docs/model-file.md describes the format.
"""

from __future__ import annotations

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from appraiser.engine.stack.engine import Engine
from appraiser.model.history_keys import history_keys, read_history
from appraiser.model.integrity import check_engine
from appraiser.model.market_keys import market_keys, read_market
from appraiser.model.migrations import FORMAT_VERSION, MIGRATIONS
from appraiser.model.schema import Reader, engine_keys
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic

if TYPE_CHECKING:
    from appraiser.market.history import PriceHistory
    from appraiser.model.corrected import CorrectedMarket


def write_model(
    engine: Engine,
    plan: dict[str, Any],
    path: Path,
    market: CorrectedMarket | None = None,
    history: PriceHistory | None = None,
) -> None:
    keys = engine_keys(engine) | {"plan": plan}
    keys |= (market_keys(market) if market else {}) | (history_keys(history) if history else {})
    arrays = {key: np.ascontiguousarray(value) for key, value in keys.items() if isinstance(value, np.ndarray)}
    contents = json.dumps({key: value for key, value in keys.items() if key not in arrays})
    header = {"format": "appraiser", "version": str(FORMAT_VERSION), "contents": contents}
    with atomic(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode  # safetensors would leave the file readable by its owner alone
        try:
            save_file(arrays, scratch, header | {"checksum": checksum(contents, arrays)})
        except SafetensorError as error:
            raise AppraiserError(f"Could not write {path}: {error}") from error
        scratch.chmod(mode)


def read_model(path: Path) -> tuple[Engine, dict[str, Any], CorrectedMarket | None, PriceHistory | None]:
    """The engine, the plan's JSON, any market and any history, from a file of any released version."""
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            version = _version(header, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  # it is no mapping
        if header["checksum"] != checksum(header["contents"], arrays):
            raise ValueError("it has changed since it was written")
        keys = json.loads(header["contents"], parse_constant=_refuse) | arrays
        for older in range(version, FORMAT_VERSION):
            keys = MIGRATIONS[older](keys)
        reader = Reader(keys)
        engine = reader.engine()
        check_engine(engine, reader.arrays)
        return engine, keys["plan"], read_market(keys, engine), read_history(keys, engine)
    except AppraiserError:
        raise
    except (
        SafetensorError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise AppraiserError(f"{path} is damaged, or is not a model ({error}). Copy it again, or fit again.") from error


def checksum(contents: str, arrays: dict[str, np.ndarray]) -> str:
    crc = zlib.crc32(contents.encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, crc)
    return f"{crc:08x}"


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")


def _version(header: dict[str, str], path: Path) -> int:
    if header.get("format") != "appraiser":
        raise AppraiserError(f"{path} is not a model that `appraiser fit` wrote.")
    if (version := int(header["version"])) not in (*MIGRATIONS, FORMAT_VERSION):
        remedy = "Upgrade appraiser" if version > FORMAT_VERSION else "Fit again"
        raise AppraiserError(f"{path} has format version {version}, which this appraiser cannot read. {remedy}.")
    return version
