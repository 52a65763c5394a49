import re
import zipfile

import openpyxl
import polars as pl
import pytest
import xlsxwriter
import xlwt
from openpyxl.styles import Font

from appraiser import AppraiserError, read
from appraiser.curate import prepare
from appraiser.tables import write

COSTS = [5.25 + 1.5 * n for n in range(40)]


def saved(path, rows, formats=(), merged=()):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for place, number_format in formats:
        workbook.active[place].number_format = number_format
    for block in merged:
        workbook.active.merge_cells(block)
    workbook.save(path)
    return path


def respelled(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, change(xml) if name.endswith("sheet1.xml") else xml)
    return path


def priced(path, *number_formats):
    rows = [["Item", "Price"], *([f"lamp {n}", cost] for n, cost in enumerate(COSTS))]
    return saved(path, rows, [(f"B{n + 2}", number_formats[n % len(number_formats)]) for n in range(len(COSTS))])


@pytest.mark.parametrize(
    ("number_format", "cell"),
    [
        ("[$€-407]#,##0.00", "€5.25"),
        ("#,##0.00\\ [$zł-415];[Red]\\-#,##0.00\\ [$zł-415]", "5.25 zł"),
        ('"£"#,##0', "£5.25"),
        ('"$"#,##0.00_);("$"#,##0.00)', "$5.25"),
        ('_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-;_-* "-"??\\ "€"_-;_-@_-', "€5.25"),
        ("[$CHF] #,##0.00", "5.25 CHF"),
        ("#,##0\\ \\k\\r", "5.25 kr"),
        ('[>=100]"R$" 0;0', "R$5.25"),
        ("_-* #,##0.00\\ _€_-", 5.25),
        ("[$-407]0.00", 5.25),
        ('0.0 "kg"', 5.25),
        ('0 "ft"', 5.25),
        ('0 "L"', 5.25),
        ("0.00E+00", 5.25),
    ],
)
def test_a_currency_in_the_number_format_is_part_of_the_cell(tmp_path, number_format, cell):
    assert read(priced(tmp_path / "a.xlsx", number_format))["Price"][0] == cell


def test_one_currency_is_kept_for_the_model_and_two_are_refused(tmp_path):
    assert prepare(read(priced(tmp_path / "a.xlsx", '"£"0.00', "General"))).plan.currency == "£"
    with pytest.raises(AppraiserError, match="mixes currencies"):
        prepare(read(priced(tmp_path / "a.xlsx", "[$€-407]0.00", "[$¥-411]0")))


def test_three_decimals_in_euros_are_not_thousands(tmp_path):
    path = saved(tmp_path / "a.xlsx", [["Fuel", "Price"], ["diesel", 1.299]], [("B2", "0.000 €")])
    assert read(path)["Price"].to_list() == ["€1.2990"]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace('"', "'").replace("<c ", "\n<c\n"),
    ],
)
def test_other_programs_spellings_of_a_sheet(tmp_path, change):
    path = priced(tmp_path / "a.xlsx", '"£"0.00', "[$€-407]0.00")
    expected = read(path)
    assert read(respelled(path, change)).equals(expected)


@pytest.mark.parametrize("every", [1, 2])
@pytest.mark.parametrize("library", ["openpyxl", "xlsxwriter"])
def test_prices_that_were_never_calculated_are_refused(tmp_path, library, every):
    rows = [["Item", "Cost", "Price"]]
    rows += [[f"lamp {n}", cost, cost * 2 if n % every else f"=B{n + 2}*2"] for n, cost in enumerate(COSTS)]
    path = saved(tmp_path / "a.xlsx", rows)
    if library == "xlsxwriter":
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)
    with pytest.raises(AppraiserError, match=f"'Price' has formulas .* in {40 // every} rows"):
        prepare(read(path))


def test_other_uncalculated_formulas_do_not_stop_a_fit(tmp_path):
    rows = [["Item", "Price", "Margin"], *([f"lamp {n}", cost, f"=B{n + 2}/2"] for n, cost in enumerate(COSTS))]
    table = read(saved(tmp_path / "a.xlsx", [*rows, ["Total", "=SUM(B2:B41)"]]))
    assert table["Price"].to_list() == COSTS
    assert prepare(table).plan.target == "Price"


def test_stored_results_are_read_even_if_some_are_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["Item", "Price"])
        for row, result in enumerate([0, 7], 1):
            sheet.write(row, 0, "lamp")
            sheet.write_formula(row, 1, f"={result}", None, result)
    assert read(tmp_path / "a.xlsx")["Price"].to_list() == [0, 7]


def test_merged_cells_belong_to_each_of_their_rows(tmp_path):
    rows = [["Stock list"], [], ["Item", "Size", "Retail", "Trade"], ["coat", "S", 9], [None, "M"], ["hat", "S", 4, 3]]
    path = saved(
        tmp_path / "a.xlsx",
        [[None, *row] for row in rows],
        [("D4", '"£"0'), ("E6", '"£"0')],
        ["B1:E1", "B4:B5", "D4:E5"],
    )
    assert read(path).rows() == [("coat", "S", "£9", "£9"), ("coat", "M", "£9", "£9"), ("hat", "S", "4", "£3")]


def test_currencies_and_merged_cells_in_an_xls_file(tmp_path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Stock")
    for row, values in enumerate([["Size", "Price"], ["S"], ["M"], ["L", 4]]):
        for column, value in enumerate(values, 1):
            sheet.write(row, column, value)
    sheet.write_merge(1, 2, 2, 2, 9.5, xlwt.easyxf(num_format_str="0.00 [$€-407]"))
    workbook.save(tmp_path / "a.xls")
    assert read(tmp_path / "a.xls").rows() == [("S", "€9.5"), ("M", "€9.5"), ("L", "4")]


def test_currencies_and_merged_cells_in_an_ods_file(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    euros = '<table:table-cell office:value-type="currency" office:currency="EUR" office:value="{}" {}/>'.format
    row = '<table:table-row table:number-rows-repeated="{}"><table:table-cell/>{}{}</table:table-row>'.format
    rows = [
        row(1, text("Size"), text("Price")),
        row(2, text("S"), euros(4, "")),
        row(1, text("M"), euros(9.5, 'table:number-rows-spanned="2"')),
        row(1, text("L"), "<table:covered-table-cell/>"),
    ]
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Stock">{"".join(rows)}</table:table>')
    assert read(tmp_path / "a.ods").rows() == [("S", "4 EUR"), ("S", "4 EUR"), ("M", "9.5 EUR"), ("L", "9.5 EUR")]


@pytest.mark.parametrize(
    ("header", "merged", "names"),
    [
        ([["Item", "Price"], [None, "Retail", "Trade"]], ["A1:A2", "B1:C1"], ["Item", "Price Retail", "Price Trade"]),
        ([["Item", "Retail", "Trade"], []], ["A1:A2", "B1:B2", "C1:C2"], ["Item", "Retail", "Trade"]),
        ([["Item", "Price"]], ["B1:C1"], ["Item", "Price", "Price_2"]),
    ],
)
def test_merged_headers(tmp_path, header, merged, names):
    rows = [("coat", 9, 7), ("hat", 4, 3), ("cap", 5, 2)]
    table = read(saved(tmp_path / "a.xlsx", [*header, *rows], merged=merged))
    assert (table.columns, table.rows()) == (names, rows)


def test_a_sheet_s_size_is_that_of_its_values(tmp_path):
    workbook = openpyxl.load_workbook(priced(tmp_path / "a.xlsx", "0"))
    workbook.active["IV1048576"].font = Font(bold=True)
    workbook.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").shape == (40, 2)
    workbook.active["IV1048576"] = 1
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(AppraiserError, match="reaches IV1048576"):
        read(respelled(tmp_path / "a.xlsx", lambda xml: re.sub("<dimension[^>]*>", "", xml)))


def test_codes_that_only_look_like_numbers_stay_text_in_a_new_workbook(tmp_path):
    table = pl.DataFrame({"part": ["90.750", "90.75"], "SKU": ["1.10", "2.5"], "price": ["12.50", "9"]})
    write(table, tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").rows() == [("90.750", "1.10", 12.5), ("90.75", "2.5", 9.0)]
