from dataclasses import dataclass
from typing import Annotated, Any

import typer

from appraiser.cli.options import option


@dataclass
class MarketOptions:
    """Other shops' prices to learn from."""

    market: Annotated[list[str] | None, option("Start from the prices in this file of another shop.", "FILE")] = None
    rename: Annotated[
        list[str] | None,
        typer.Option("--map", help="Pair a column of mine with one of the market's.", metavar="MINE_COL=MARKET_COL"),
    ] = None
    rates: Annotated[list[str] | None, option("What a currency of the market's is worth in mine.", "EUR=1.08")] = None

    def arguments(self) -> dict[str, Any]:
        from appraiser.model.options import pairs, rates

        return {"market": self.market, "rename": pairs(self.rename or (), "--map"), "rates": rates(self.rates or ())}
