"""One listing, and the prompt that asks a language model about it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

_UNITS = {
    "$": "dollar", "US$": "dollar", "USD": "dollar", "€": "euro", "EUR": "euro", "£": "pound", "GBP": "pound",
    "₹": "rupee", "INR": "rupee", "RS": "rupee", "JPY": "yen", "₫": "dong", "VND": "dong", "₩": "won", "R$": "real",
}  # fmt: skip


@dataclass(frozen=True)
class Wording:
    """The question before a listing's text, and the words that lead into the answer."""

    question: str
    lead_in: str
    task: str = "price"

    @classmethod
    def of(cls, task: str = "price", target: str = "price", currency: str | None = None) -> Wording:
        """Prices that name no currency get the customary wording in dollars.

        >>> Wording.of(currency="€").test_prompt("Lamp")
        'How much does this cost to the nearest euro?\\n\\nLamp\\n\\nPrice is €'
        """
        if task != "price":
            return cls(f"What is the {target} of this?", f"The {target} is ", task)
        currency = currency or "$"
        unit = _UNITS.get(currency.upper().rstrip("."), currency)
        gap = " " if currency[-1].isalpha() else ""
        return cls(f"How much does this cost to the nearest {unit}?", f"Price is {currency}{gap}")

    def test_prompt(self, text: Any) -> Any:
        """For a string, a polars series or an expression."""
        return f"{self.question}\n\n" + text + f"\n\n{self.lead_in}"

    def completions(self, targets: pl.Series) -> pl.Series:
        if self.task == "price":
            return pl.Series([f"{price:.0f}.00" for price in targets.to_list()], dtype=pl.String)
        return targets.cast(pl.String)


@dataclass(frozen=True)
class Item:
    """A listing as a predictor sees it. `item["brand"]` is a column of its row.

    >>> lamp = Item(title="Brass lamp", price=24.99)
    >>> lamp.prompt
    'How much does this cost to the nearest dollar?\\n\\nBrass lamp\\n\\nPrice is $25.00'
    >>> lamp.blind().prompt == lamp.test_prompt()
    True
    """

    title: str = ""
    #: The exact price, or the value of another numeric target.
    price: float | None = None
    category: str | None = None
    details: dict[str, Any] = field(default_factory=dict, repr=False)
    #: Everything that is known about the listing. By default, its title and details.
    text: str = field(default="", repr=False)
    label: Any = None
    columns: dict[str, Any] = field(default_factory=dict, repr=False)
    wording: Wording = field(default=Wording.of(), repr=False)

    def __post_init__(self) -> None:
        if not self.text:
            object.__setattr__(self, "text", _default_text(self.title, self.details))

    def __getitem__(self, column: str) -> Any:
        return self.columns[column]

    @property
    def prompt(self) -> str:
        """The question, the text and the answer, for training."""
        answer = self.label if self.price is None else self.price
        return self.test_prompt() + ("" if answer is None else self.wording.completions(pl.Series([answer]))[0])

    def test_prompt(self) -> str:
        """The prompt up to where the answer begins."""
        return self.wording.test_prompt(self.text)

    def blind(self) -> Item:
        """The same listing without its answer."""
        details, columns = _without_answer(self.details), _without_answer(self.columns)
        text = "" if self.text == _default_text(self.title, self.details) else self.text
        return replace(self, price=None, label=None, details=details, columns=columns, text=text)


def _default_text(title: str, details: dict[str, Any]) -> str:
    return "\n".join(filter(None, [title, *(f"{key}: {value}" for key, value in details.items())]))


def _without_answer(fields: dict[str, Any]) -> dict[str, Any]:
    """For items made by hand. In those of a dataset, the answer is never among the fields."""
    return {key: value for key, value in fields.items() if key != "label" and str(key).lower() != "price"}
