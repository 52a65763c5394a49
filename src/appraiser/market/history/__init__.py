"""How prices have moved over time, and what that says about other dates."""

from appraiser.market.history.backtests import Backtest
from appraiser.market.history.history import Curve, Outlook, PriceHistory

__all__ = ["Backtest", "Curve", "Outlook", "PriceHistory"]
