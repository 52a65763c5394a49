import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appraiser.tables.prices import Prices


def read(cell):
    prices = Prices(pl.Series([cell]))
    return prices.amounts()[0], prices.currencies[0]


def listed(text):
    return [cell.strip() for cell in text.replace("\n", "|").split("|") if cell.strip()]


@pytest.mark.parametrize(
    "cell",
    listed("""
    120 € VB | 120 VB | VB 120€ | €120 VHB | $120 OBO | $120 or best offer | £120 o.n.o. | $120/ea
    $120 ea. | 120 each | from $120 | ab 120,- € | à partir de 120 € | 120 € à débattre | desde 120€
    a partir de R$ 120 | od 120 zł | 120 € * | 120 zł do negocjacji | € 120 trattabili | vanaf € 120,00
    120 kr/st | 120:- | от 120 руб. | 120 рублей | 120元起 | ¥120(税込) | 120円から
    120원부터 | 120 € inkl. 19% MwSt. | £120 + VAT | 120 € zzgl. Versand | Rs. 120/- | Rs.120 only
    Our price: $120 | 120 € pro Stück | 120 € la pièce | $120 a piece | 120 บาท | ١٢٠ ر.س
    ۱۲۰ تومان | १२० रुपये | S/ 120 | 120 € / Stk. | 120€ 00 | 120, 00 TL | US $120
    $120 USD | 120.00 KM | CHF 120.– | 120 € - VB | $120 (negotiable) | $120+ | ~$120 | 120 Ft-tól
    €120 p/st | $120 plus shipping | 120 TL'den başlayan | 120 € al pezzo | 120 ₽ за шт.
    """),
)
def test_words_beside_an_amount_leave_it_as_it_is(cell):
    assert read(cell)[0] == 120


@pytest.mark.parametrize(
    "cell",
    listed("""
    5 m2 | 5 m² | Free with $50 purchase
    5-10 | $5-$10 | 5 – 10 € | $5 to $10 | 5k-10k | 5-10 Lakh | $20 $15 | was $20 now $15 | 2 for $5
    3 x 20 € | 20% off | Call 555-0142 | Tel. 0171 234 567 | Sold 3 May | $5 off | Save $5 | 5 € Rabatt
    500 € Anzahlung | under $50 | 12 kg | 120 km | 3 pcs | 2024-01-05 | 1.2.3 | 5% | Lot 12 | $5 / €4 | $5 EUR
    Rp 2,5 zq | $1.2 mil | - $44.99 | 12 months | 34.12 (40.94 inc VAT) | $5 + $2 shipping | 满100减20
    100円引き | 5k 10k | < $50 | ab 3 Stück | 2 left | -20 % | 1/2
    """),
)
def test_what_is_not_one_price_is_missing(cell):
    assert read(cell) == (None, None)


@pytest.mark.parametrize(
    ("cell", "amount"),
    {
        "₹ 4.1 Lac": 410_000,
        "Rs. 1.25 Cr": 12_500_000,
        "₹5.5L": 550_000,
        "1 crore 20 lakh": 12_000_000,
        "$12.5k": 12_500,
        "12K": 12_000,
        "$1.2M": 1_200_000,
        "1,5 Mio. €": 1_500_000,
        "1,5 M€": 1_500_000,
        "250 tys. zł": 250_000,
        "R$ 250 mil": 250_000,
        "1,2 mil. Kč": 1_200_000,
        "3,5 млн ₽": 3_500_000,
        "8.74万": 87_400,
        "1,280万円": 12_800_000,
        "1億2000万円": 120_000_000,
        "1万5": 15_000,
        "1万500円": 10_500,
        "3억 5,000만원": 350_000_000,
        "2억 5천": 250_000_000,
        "2억 5,000": 250_000_000,
        "1만 5천원": 15_000,
        "1 tỷ 200 triệu": 1_200_000_000,
        "2tr5": 2_500_000,
        "Rp 2,5 jt": 2_500_000,
        "Rp 1,2 M": 1_200_000_000,
        "۲٫۵ میلیون تومان": 2_500_000,
        "(5.50)": -5.5,
        "-$5": -5,
        "12⁹⁹ €": 12.99,
        "4.500,50 €/m²": 4500.5,
        "DA 12 €": 12,
        "99¢": 0.99,
        "$.99": 0.99,
    }.items(),
)
def test_scales_multiply(cell, amount):
    assert read(cell)[0] == amount


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"value": 1.299, "currency": "usd"}, (1.299, "USD")),
        ({"amount": 1999, "currency": "EUR"}, (1999, "EUR")),
        ({"amount": "12,50", "currencyCode": "EUR"}, (12.5, "EUR")),
        ({"amount": 1999, "divisor": 100, "currency_code": "GBP"}, (19.99, "GBP")),
        ({"centAmount": 1999, "fractionDigits": 0, "currencyCode": "JPY"}, (1999, "JPY")),
        ({"amountMicros": "19990000", "currencyCode": "EUR"}, (19.99, "EUR")),
        ({"units": "19", "nanos": 990_000_000, "currencyCode": "USD"}, (19.99, "USD")),
        ({"min_price": 5, "max_price": 10}, (None, None)),
    ],
)
def test_a_record_gives_its_amount_and_currency(record, expected):
    assert read(record) == read(json.dumps(record)) == expected


def test_a_currency_stays_as_written():
    cells = pl.Series(["$5", "5 usd", "USD 6", "C$7", "5 euros", "18 лв.", "5 د.إ", "5"])
    assert Prices(cells).currencies.to_list() == ["$", "USD", "USD", "C$", "euros", "лв.", "د.إ", None]


@settings(derandomize=True)
@given(
    st.lists(st.integers(1, 10**11), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", "\u202f,", "'.", "٬٫"]),
    st.sampled_from("0٠۰०০๐０"),
    st.sampled_from(["{}", "from ${}", "{} € VB", "EUR {}/ea", "{}kr", "\u200f{} ر.س.\u200f", "{}元起"]),
)
def test_any_spelling_reads_back(cents, marks, zero, template):
    spelling = str.maketrans(",.0123456789", marks + "".join(chr(ord(zero) + digit) for digit in range(10)))
    cells = pl.Series([template.format(f"{amount / 100:,.2f}".translate(spelling)) for amount in cents])
    for mark in ".,":
        assert Prices(cells).amounts(mark).to_list() == [amount / 100 for amount in cents]


@settings(derandomize=True)
@given(st.lists(st.none() | st.text(max_size=8) | st.text("019.,-()$€ekM万/% ٣", max_size=10), max_size=6))
def test_a_cell_is_read_alike_whatever_its_neighbours(cells):
    together = Prices(pl.Series(cells, dtype=pl.String)).amounts(",").to_list()
    assert together == [Prices(pl.Series([cell], dtype=pl.String)).amounts(",")[0] for cell in cells]
