"""Prices that a file gives as a record, such as {"amount": 1999, "divisor": 100, "currency": "USD"}."""

from decimal import Decimal

from appraiser.tables import currencies
from appraiser.tables.columns import folded

_AMOUNTS = "amount", "value", "price", "extractedvalue", "extracted", "units", "raw", "formatted"
_MINOR_AMOUNTS = "centamount", "cents", "amountcents", "amountincents", "pricecents", "minorunits", "amountminor"
_MICROS = "amountmicros", "micros", "pricemicros"
_CURRENCIES = "currency", "currencycode", "currencyiso", "currencyid", "pricecurrency", "currencysymbol", "symbol"
# Keys that say that even a plain amount is in minor units.
_EXPONENTS = "currencyminorunit", "scale", "exponent"


def as_price(lines: str) -> str | None:
    r"""A record's "key: value" lines as a price cell. An amount is in minor units only where a key says so.

    >>> as_price("centAmount: 1999\ncurrencyCode: EUR"), as_price("amount: 1999\ncurrency: USD")
    ('19.9900 EUR', '1999.0000 USD')
    """
    fields = {folded(key): value for key, _, value in (line.partition(": ") for line in lines.splitlines())}
    currency = _first(fields, _CURRENCIES) or ""
    try:
        amount = _amount(fields, currency)
    except (ArithmeticError, ValueError):  # typed text, such as "12,50 €"
        typed = _first(fields, _AMOUNTS)
        return typed and f"{typed} {currency}".strip()
    if amount is None or not amount.is_finite() or abs(amount.adjusted()) > 30:
        return None
    # With four decimals or more, the point cannot be taken for a thousands separator.
    return f"{amount:.{max(4, -int(amount.as_tuple().exponent))}f} {currency}".strip()


def _amount(fields: dict[str, str], currency: str) -> Decimal | None:
    if micros := _first(fields, _MICROS):
        return Decimal(micros).scaleb(-6)
    if minor := _first(fields, _MINOR_AMOUNTS):
        # Services disagree on the minor unit of currencies that have none in daily use.
        usual = max(currencies.decimals(currency), default=2) or None
        digits = _first(fields, ("fractiondigits", *_EXPONENTS)) or usual
        return None if digits is None else Decimal(minor).scaleb(-int(digits))
    if not (plain := _first(fields, _AMOUNTS)):
        return None
    amount = Decimal(plain) + Decimal(fields["nanos"]).scaleb(-9) if "nanos" in fields else Decimal(plain)
    if "." in plain:
        return amount
    return amount.scaleb(-abs(int(_first(fields, _EXPONENTS) or 0))) / Decimal(fields.get("divisor", 1))


def _first(fields: dict[str, str], keys: tuple[str, ...]) -> str | None:
    return next((fields[key] for key in keys if key in fields), None)
