"""A model's market as keys of its file, and back. Without a market, a file has none of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from appraiser.curate.tasks import NUMBER, PRICE, Task
from appraiser.engine.stack.engine import Engine
from appraiser.model.integrity import check_arrays, check_engine, require
from appraiser.model.schema import Reader, engine_keys, part_keys

if TYPE_CHECKING:
    from appraiser.model.corrected import CorrectedMarket

_PREFIX = "market/"


def market_keys(corrected: CorrectedMarket) -> dict[str, Any]:
    market, correction = corrected.market, corrected.correction
    keys = {
        "roles": market.roles,
        # As an array, since a header holds only 100 MB.
        "offers": np.frombuffer(msgspec.json.encode(market.offers.to_dict(as_series=False)), np.uint8),
        **_under("engine/", engine_keys(market.engine)),
        **_under("pattern/", engine_keys(correction.pattern)),
        **dict(part_keys(correction, "", without="pattern")),
    }
    return _under(_PREFIX, keys)


def read_market(keys: dict[str, Any], own: Engine) -> CorrectedMarket | None:
    """Raises ValueError, or another error of a damaged file, unless the parts agree with each other and with `own`."""
    if not (keys := _within(_PREFIX, keys)):
        return None
    from appraiser.model.corrected import CorrectedMarket
    from appraiser.model.correction import Correction
    from appraiser.model.market import MATCHED_ROLES, OFFER_SCHEMA, Market

    require(own.task == PRICE, "it has a market, and predicts no price")
    reader = Reader(keys)
    correction = reader.part(Correction, "", pattern=_engine(_within("pattern/", keys), NUMBER, own))
    check_arrays(reader.arrays, {})
    require(correction.product_count > 0 and min(correction.spread) >= 0, "its market's ranges are malformed")
    roles = msgspec.convert(keys["roles"], dict[str, tuple[str, ...]])
    require(set(roles) <= set(MATCHED_ROLES), "its market is matched by unknown roles")
    market = Market(_engine(_within("engine/", keys), PRICE, own), _offers(keys["offers"], OFFER_SCHEMA), roles)
    return CorrectedMarket(own, market, correction)


def _engine(keys: dict[str, Any], task: Task, own: Engine) -> Engine:
    reader = Reader(keys)
    engine = reader.engine()
    check_engine(engine, reader.arrays)
    is_readable = set(engine.columns.texts) <= set(own.columns.texts)
    is_readable &= set(engine.columns.numbers) <= set(own.columns.numbers)
    require(engine.task == task and is_readable, "its market does not match its own rows")
    return engine


def _offers(stored: np.ndarray, schema: dict[str, Any]) -> pl.DataFrame:
    columns = msgspec.json.decode(stored.tobytes(), type=dict[str, list[Any]])
    lengths = {len(columns[name]) for name in schema}
    require(len(lengths) == 1 and min(lengths) > 0, "its offers are incomplete")
    texts = {name: msgspec.convert(columns[name], list[str | None]) for name in schema if name != "price"}
    return pl.DataFrame(texts | {"price": msgspec.convert(columns["price"], list[float | None])}, schema)


def _under(prefix: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {prefix + key: value for key, value in keys.items()}


def _within(prefix: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in keys.items() if key.startswith(prefix)}
