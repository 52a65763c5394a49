import datetime

import polars as pl
import pytest
import xlsxwriter

from appraiser import AppraiserError
from appraiser.curate import Choices, prepare
from appraiser.market.pricing.price_list import price_list
from appraiser.tables import as_table

WOOCOMMERCE_HEADERS = [
    "ID;Type;Name;Date sale price starts;Date sale price ends;Stock;Sale price;Regular price;Parent",
    "ID;Typ;Name;Datum, an dem Angebotspreis beginnt;Datum, an dem Angebotspreis endet;Lager;Angebotspreis;"
    "Regulärer Preis;Übergeordnetes Produkt",
    "ID;Type;Nom;Date de début de promo;Date de fin de promo;Stock;Tarif promo;Tarif régulier;Parent",
    "ID;Tipo;Nombre;Día en que empieza el precio rebajado;Día en que termina el precio rebajado;Inventario;"
    "Precio rebajado;Precio normal;Superior",
]


@pytest.fixture
def listed(tmp_path):
    def list_prices(content, name="mine.csv", target=None, where=None, **limits):
        path = tmp_path / name
        if content:
            path.write_text(content, encoding="utf-8")
        table = as_table(path)
        return price_list(table, prepare(table, Choices(target=target, where=where)).plan, [path], **limits)

    return list_prices


@pytest.mark.parametrize("header", WOOCOMMERCE_HEADERS)
def test_the_buyer_pays_the_sale_price_only_while_the_sale_runs(listed, header):
    today = datetime.date.today()
    prices = listed(
        f"{header}\n1;variable;Wool socks;;;9;;;\n"
        "2;variation;Wool socks - S;;;4;8,50;10,00;id:1\n"
        f"3;variation;Wool socks - M;{today} 0:00:00;{today} 23:59:59;parent;8,50;10,00;id:1\n"
        "4;simple;Red hat;2999-01-01;;2;15;20,00;\n"
        "5;simple;Blue scarf;;2001-01-01;-3;25;1.030,00;\n"
        "6;simple;Green belt;soon;;;25;30,00;\n"
        "7;simple;Grey coat;;;;95;90,00;\n"
        "8;simple;Free sample;;;;0;5,00;\n"
    )
    sale, regular = header.split(";")[6:8]
    assert prices["is_listing"].to_list() == [False] + [True] * 7
    assert prices.select("column", "price", "compare_at", "sale_floor", "stock", "held").rows()[1:] == [
        (sale, 8.5, 10, None, 4, None),
        (sale, 8.5, 10, None, None, None),
        (regular, 20, None, 15, 2, None),
        (regular, 1030, None, 25, 0, None),
        (regular, 30, None, 25, None, "unclear sale dates"),
        (regular, 90, None, 95, None, "a sale price that is not below the regular price"),
        (sale, 0, 5, None, None, None),
    ]


def test_sale_dates_may_be_written_as_a_spreadsheet_saves_them(listed):
    year = datetime.date.today().year
    prices = listed(f"{WOOCOMMERCE_HEADERS[0]}\n1;simple;Red hat;01/02/{year - 1};25/03/{year + 1};;8;10;\n")
    assert prices.select("price", "held").rows() == [(8, None)]


def test_a_variation_takes_its_parents_cost(listed):
    prices = listed(
        "ID,Type,Name,Regular price,Cost of goods,Parent\n1,variable,Wool socks,,4,\n"
        "2,variation,Wool socks - S,10,,id:1\n3,variation,Wool socks - M,12,5,id:1\n4,simple,Red hat,9,,\n"
    )
    assert prices["cost"].to_list()[1:] == [4, 5, None]


def test_shopify_has_compare_at_prices_gift_cards_and_image_rows(listed):
    prices = listed(
        "Handle,Title,Option1 Value,Variant Price,Variant Compare At Price,Cost per item,Image Src,Gift Card\n"
        "hat,Red hat,S,10.00,12.00,4.00,a.jpg,false\nhat,,M,10.00,9.00,0.00,,\nhat,,L,10.00,10.00,,,\nhat,,,,,,b.jpg,\n"
        "treat,A treat,25,25.00,0.00,,,TRUE\ntreat,,50,50.00,,,,\nbox,Gift card box,One,0.00,,tbc,,false\n"
    )
    assert prices.select("is_listing", "price", "compare_at", "sale_floor", "cost", "held").rows() == [
        (True, 10, 12, None, 4, None),
        (True, 10, None, 9, None, None),
        (True, 10, None, 10, None, None),
        (False, None, None, None, None, None),
        (True, 25, None, None, None, "a gift card"),
        (True, 50, None, None, None, "a gift card"),
        (True, 0, None, None, None, "an unreadable cost"),
    ]


def test_square_adds_up_the_stock_of_its_locations(listed):
    prices = listed(
        "Token,Item Name,Variation Name,Price,Online Sale Price,Default Unit Cost,Current Quantity A,"
        "Current Quantity B\nT1,Latte,Small,3.00,,1.10,4,6\nT2,Latte,Large,4.00,3.50,,1,\nT3,Tab,Regular,variable,,,,\n"
    )
    assert prices.select("column", "price", "cost", "stock", "held").rows() == [
        ("Price", 3, 1.1, 10, None),
        ("Online Sale Price", 3.5, None, 1, None),
        ("Price", None, None, None, "text, not a price"),
    ]


@pytest.mark.parametrize(
    ("heading", "is_cost"),
    [
        *((name, True) for name in ("Cost", "unit_cost", "Buy price", "Wholesale", "COGS", "EK netto", "仕入値")),
        *((name, True) for name in ("Einkaufspreis", "Prix d'achat", "Precio de compra", "Costo", "Inkoopprijs")),
        *((name, False) for name in ("Shipping cost", "Versandkosten", "Cost centre", "Total cost", "Supplier")),
        *((name, False) for name in ("Purchase quantity", "Cost per kg", "Packaging cost", "Frais de port")),
    ],
)
def test_the_cost_column_is_known_by_its_name(listed, heading, is_cost):
    prices = listed(
        f"name;price;{heading}\nRed hat;1900,00;1.004,50 €\nBlue scarf;25,00;0\nBelt;9,00;\n", target="price"
    )
    assert prices["cost"].to_list() == [1004.5 if is_cost else None, None, None]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("10-20", "a range of prices"),
        ("from $10", 'a "from" price'),
        ("$10+", 'a "from" price'),
        ("call us", "text, not a price"),
        ("=B2*2", "a formula"),
        ("-4", "a negative price"),
        ("$4/kg", "a price for another period or measure"),
        ("$10 obo", None),
        ("", None),
    ],
)
def test_a_cell_that_is_not_one_price_is_held(listed, cell, reason):
    prices = listed(f"name,price\nRed hat,$10\nBlue scarf,$25\nGreen belt,$9\nGrey coat,{cell}\n")
    assert prices["held"].to_list() == [None, None, None, reason]


def test_a_limit_that_cannot_be_read_holds_its_row(listed):
    content = "name,price,Least,most,paid\nRed hat,$10,8,12,€3\nScarf,$25,ask,,5\nBelt,$9,-,#N/A,\nCoat,$90,,,$40\n"
    prices = listed(content, floor="least", ceiling="most", cost="paid")
    assert prices.select("floor", "ceiling", "held").rows() == [
        (8, 12, "a cost in another currency"),
        (None, None, "an unreadable floor"),
        (None, None, "an unreadable ceiling"),
        (None, None, None),
    ]
    with pytest.raises(AppraiserError, match="--floor: there is no column 'lest'"):
        listed(content, floor="lest")


def test_a_column_may_name_the_currency_of_the_cost(listed):
    prices = listed("name,price,currency,cost,cost currency\nRed hat,10,EUR,4,EUR\nBlue scarf,25,EUR,90,CNY\n")
    assert prices["held"].to_list() == [None, "a cost in another currency"]


@pytest.mark.parametrize("target", ["price", "sale_price"])
def test_a_plain_file_may_have_sales_and_list_prices(listed, target):
    prices = listed(
        "name,price,sale_price,MSRP,sale_price_effective_date\nRed hat,10,8,15,\nBlue scarf,25,,30,\nBelt,9,0,9,\n"
        "Coat,90,70,,2001-01-01T13:00-0800/2001-02-01T15:30-0800\n",
        target=target,
    )
    assert prices.select("column", "price", "compare_at", "sale_floor").rows() == [
        ("sale_price", 8, 10, None),
        ("price", 25, 30, None),
        ("price", 9, None, 9),
        ("price", 90, None, 70),
    ]


def test_words_in_place_of_an_old_price_mean_that_there_is_none(listed):
    prices = listed('name,price,old_price\nRed hat,10.0,No old price\nScarf,995.0,"SR 1,185"\nBelt,9.0,12 or 14\n')
    assert prices.select("compare_at", "held").rows() == [
        (None, None),
        (1185, None),
        (None, "an unreadable compare-at price"),
    ]


def test_rows_outside_the_condition_and_totals_are_no_listings():
    table = pl.DataFrame({"name": ["Red hat", "Blue scarf", "Green belt", "Total"], "price": [10, 25, 9, 44]})
    prices = price_list(table, prepare(table, Choices(where="price > 9")).plan, [])
    assert prices["is_listing"].to_list() == [True, True, False, False]


def test_formulas_are_held_and_so_is_a_cost_without_its_result(listed, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "mine.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([("name", "price", "cost"), ("Red hat", 10), ("Blue scarf",), ("Belt", 9)]):
            sheet.write_row(row, 0, cells)
        sheet.write_formula("B3", "=B2*2", None, 20)
        sheet.write_formula("C4", "=B4/2", None, "")
    assert listed(None, "mine.xlsx")["held"].to_list() == [None, "a formula or a merged cell", "an unreadable cost"]


def test_a_failed_lookup_in_a_workbook_is_an_unreadable_cost(listed, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "mine.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([("name", "price", "cost"), ("Red hat", 10, 4), ("Blue scarf", 25), ("Belt", 9)]):
            sheet.write_row(row, 0, cells)
        sheet.write_formula("C3", "=NA()", None, "#N/A")
    assert listed(None, "mine.xlsx")["held"].to_list() == [None, "an unreadable cost", None]


def test_a_json_record_is_held_unless_it_has_one_figure(listed):
    prices = listed(
        '{"name": "Red hat", "price": {"amount": 10.5, "currency": "USD"}}\n'
        '{"name": "Blue scarf", "price": {"amount": 2500, "divisor": 100, "currency": "USD"}}\n',
        "mine.jsonl",
    )
    assert prices.select("price", "held").rows() == [(10.5, None), (25, "a price in several parts")]
