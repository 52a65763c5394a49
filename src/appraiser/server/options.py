"""The query parameters of the routes that predict."""

from typing import Annotated, Any

from fastapi import Depends, Query

from appraiser.model.options import shares

Level = Annotated[float, Query(gt=0, lt=1, description="The share of real values that ranges should hold.")]
Ending = Annotated[float | None, Query(alias="round", ge=0, description="A shop price's ending, such as 0.99.")]
Explain = Annotated[bool, Query(description="Add the reasons and the most comparable training listings.")]
Quantiles = Annotated[str, Query(description="Shares such as 0.1,0.9, which add q10 and q90.")]
Expected = Annotated[bool, Query(description="Add the mean, which adds up over a stock.")]
Values = Annotated[tuple[str, ...], Query(alias="set", description="COL=VALUE, for every row.")]
Rename = Annotated[tuple[str, ...], Query(alias="map", description="FILE_COL=MODEL_COL.")]
AsOf = Annotated[str | None, Query(max_length=60, description="For a dated model: the date to price for, or today.")]


async def _options(
    level: Level = 0.8, ending: Ending = None, quantiles: Quantiles = "", expected: Expected = False
) -> dict[str, Any]:
    return {"level": level, "round_to": ending, "quantiles": shares(quantiles, "quantiles"), "expected": expected}


Options = Annotated[dict[str, Any], Depends(_options)]
