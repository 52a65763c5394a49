import csv

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from appraiser import AppraiserError
from appraiser.curate import prepare
from appraiser.market.pricing.price_file import write_prices
from appraiser.market.pricing.price_list import price_list
from appraiser.tables import as_table

SHOPIFY_HEADERS = [
    "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Image Src",
    "URL handle,Title,Option1 name,Option1 value,SKU,Inventory quantity,Price,Product image URL",
]
SHOPIFY_ROWS = (
    "\r\nhat,\"=Hat, red\",Size,007,'01,4,10.00,a.jpg\r\nhat,,,-S,'02,5,12.00,\r\nhat,,,,,,,b.jpg\r\n"
    "belt,Green belt,Title,Default Title,'03,6,9.00,\r\n"
)


def repriced(source, new, name=None, whole=False):
    table = as_table(source)
    plan, output = prepare(table).plan, source.with_name(name or f"out{source.suffix}")
    prices = price_list(table, plan, [source]).with_columns(new=pl.Series(new, dtype=pl.Float64))
    write_prices([source], table, plan, prices, output, whole)
    return output


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8", name="mine.csv"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


def workbook_of(path, rows, number_format="General"):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        sheet, style = workbook.add_worksheet(), workbook.add_format({"num_format": number_format})
        for row, cells in enumerate(rows):
            sheet.write_row(row, 0, cells[:-1])
            if cells[-1] is not None:
                sheet.write(row, len(cells) - 1, cells[-1], style)
    return path


@pytest.mark.parametrize("header", SHOPIFY_HEADERS)
def test_shopify_gets_every_variant_of_a_changed_product_and_no_stock(saved, header):
    source, names = saved(header + SHOPIFY_ROWS), header.split(",")
    top = ",".join([*names[:4], names[6]]) + "\r\n"
    rows = 'hat,"=Hat, red",Size,007,10.00\r\nhat,,,-S,12.50\r\n'
    assert repriced(source, [None, 12.5, None, None]).read_bytes().decode() == top + rows
    assert repriced(source, [None] * 4).read_bytes().decode() == top


@pytest.mark.parametrize("new", [None, 12.5])
def test_the_whole_file_changes_in_its_prices_alone(saved, new):
    content = SHOPIFY_HEADERS[0] + SHOPIFY_ROWS
    output = repriced(saved(content), [None, new, None, None], whole=True)
    assert output.read_bytes().decode() == content.replace("12.00", "12.50" if new else "12.00")


def test_an_export_in_several_files_gives_one(saved):
    header = "Handle,Title,Option1 Value,Variant Price\n"
    files = [
        saved(f"{header}{name},Red {name},S,10.00\n{name},,M,12.00\n", name=f"{name}.csv") for name in ("hat", "cap")
    ]
    table, output = as_table(files), files[0].with_name("out.csv")
    plan = prepare(table).plan
    prices = price_list(table, plan, files).with_columns(new=pl.Series([None, None, None, 13.0]))
    write_prices(files, table, plan, prices, output, whole=False)
    assert output.read_text() == f"{header}cap,Red cap,S,10.00\ncap,,M,13.00\n"


def test_woocommerce_gets_ids_and_keeps_the_other_price_of_a_row(saved):
    source = saved(
        "ID;Typ;Artikelnummer;Name;Lager;Angebotspreis;Regulärer Preis;Übergeordnetes Produkt\n"
        "1;variable;S;Socken;;;;\n2;variation;S-1;Socken - S;4;8;10,00;S\n3;variation;;Socken - M;4;;10,00;S\n"
        "4;simple;H;Mütze;2;;20,00;\n",
        "cp1252",
    )
    both = "ID;Angebotspreis;Regulärer Preis\n2;8,50;10,00\n4;;21,00\n"
    assert repriced(source, [None, 8.5, None, 21]).read_bytes() == both.encode("cp1252")
    assert repriced(source, [None, None, 11, None]).read_bytes() == "ID;Regulärer Preis\n3;11,00\n".encode("cp1252")


def test_woocommerce_needs_the_sku_only_without_an_id(saved):
    source = saved("ID,SKU,Name,Regular price,Parent\n,007,Red hat,10,\n,,Blue scarf,25,\n")
    assert repriced(source, [11, None]).read_text() == "ID,SKU,Regular price\n,007,11\n"
    with pytest.raises(AppraiserError, match="an ID or a SKU"):
        repriced(source, [None, 26], "other.csv")
    assert not source.with_name("other.csv").exists()


def test_variants_without_their_options_are_refused(saved):
    with pytest.raises(AppraiserError, match="option names and values"):
        repriced(saved("Handle,Title,Variant Price\nhat,Red hat,10\nhat,,12\nbelt,Green belt,9\n"), [11, None, None])


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_a_square_workbook_gives_either_format(tmp_path, name):
    header = ["Token", "Item Name", "Variation Name", "SKU", "Enabled A", "New Quantity A", "Price"]
    rows = [["T1", "Latte", "-S", "007", "Y", 4, 3.25], ["T2", "Latte", "+L", "008", "Y", 4, 4]]
    source = workbook_of(tmp_path / "mine.xlsx", [header, *rows, ["T3", "Tea", "Pot", "009", "Y", 4, 2]], '"$"0.00')
    written = as_table(repriced(source, [None, 4.25, None], name))
    assert written.columns == [*header[:5], "Price"]
    assert written.cast(pl.String).rows() == [(*rows[0][:5], "3.25"), (*rows[1][:5], "4.25")]


def test_a_plain_file_keeps_each_spelling(saved):
    source = saved("Name;Preis\n=Mütze;1.250,00 €\n@Schal;19 € VB\nGürtel;\nMantel;7,50 €\nHose;8.25\n")
    assert repriced(source, [1300, 19.95, 12, 7.125, 9]).read_text("utf-8") == (
        "Name;Preis\n=Mütze;1.300,00 €\n@Schal;19,95 € VB\nGürtel;12,00 €\nMantel;7,125 €\nHose;9.00\n"
    )


@pytest.mark.parametrize(
    ("old", "number_format", "cells"),
    [
        ([10, 25], '#,##0 "kr"', [(11, '#,##0 "kr"'), (25.99, '#,##0.00 "kr"'), (12, '#,##0 "kr"')]),
        ([10, 25], "0", [(11, "0"), (25.99, "0.00"), (12, "0")]),
        (["10,00", "25,50"], "@", [("11,00", "@"), ("25,99", "@"), ("12,00", "@")]),
    ],
)
def test_a_workbook_shows_new_prices_in_full_and_like_the_others(tmp_path, old, number_format, cells):
    rows = [["name", "price"], ["Red hat", old[0]], ["Blue scarf", old[1]], ["Green belt", None]]
    output = repriced(workbook_of(tmp_path / "mine.xlsx", rows, number_format), [11, 25.99, 12])
    assert [(cell.value, cell.number_format) for cell in openpyxl.load_workbook(output).active["B"][1:]] == cells


@pytest.mark.parametrize("whole", [False, True])
def test_the_input_is_never_written_over(saved, whole):
    source = saved(SHOPIFY_HEADERS[0] + SHOPIFY_ROWS)
    with pytest.raises(AppraiserError):
        repriced(source, [11, None, None, None], source.name, whole)
    assert source.read_bytes().decode() == SHOPIFY_HEADERS[0] + SHOPIFY_ROWS


def test_a_real_export_keeps_every_variant(real_data, tmp_path):
    source = tmp_path / "mine.csv"
    source.write_bytes((real_data / "raw" / "shopify-bicycles.csv").read_bytes())
    with source.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    new = [1234.5 if row["Variant Price"] and at % 7 == 0 else None for at, row in enumerate(rows)]
    changed = {row["Handle"] for row, price in zip(rows, new, strict=True) if price}
    with repriced(source, new).open(encoding="utf-8", newline="") as stream:
        written = list(csv.DictReader(stream))
    assert written == [
        {name: row[name] for name in written[0]} | ({"Variant Price": "1234.50"} if price else {})
        for row, price in zip(rows, new, strict=True)
        if row["Handle"] in changed and row["Variant Price"]
    ]
    assert repriced(source, [None] * len(rows), whole=True).read_bytes() == source.read_bytes()
