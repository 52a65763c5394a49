import datetime
import io
import zipfile

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from appraiser import read
from appraiser.tables import write
from appraiser.tables.edits import Edit
from appraiser.tables.files import File
from appraiser.tables.rewriting import write_back
from appraiser.tables.xlsx.editing import fixed_cells

ADDED = pl.DataFrame({"estimate": [12.5, None, 1299.99], "unfamiliar": [False, None, True], "caution": "=1+1 <&>"})
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)


def stock_list(path, macros=False):
    with xlsxwriter.Workbook(path) as workbook:
        workbook.set_calc_mode("auto_except_tables")
        workbook.calc_on_load = False
        notes, sheet = workbook.add_worksheet("Notes"), workbook.add_worksheet("Stock & more")
        notes.write_formula("A1", "=SUM(Stock[low])", None, 6)
        bold, euros = workbook.add_format({"bold": True}), workbook.add_format({"num_format": "0.00 [$€-407]"})
        sheet.merge_range("B1:J1", "Stock list", bold)
        names = [{"header": name, "header_format": bold} for name in ("Item", "Price", "low", "Gross")]
        sheet.add_table("B3:E7", {"name": "Stock", "columns": names})
        sheet.write_url("B4", "https://example.com/lamp", string="lamp")
        sheet.write_row("C4", [10, 1], euros)
        sheet.write_row("B5", ["desk", "1.250,00 €", "N/A"])
        sheet.write_row("B7", ["rug", None, 5])
        sheet.write_formula("C7", "=C4*3", euros, 30)
        sheet.write_formula("E4", "=C4*1.2", None, 12)
        sheet.write_comment("B5", "oak")
        sheet.set_column("B:B", 30)
        sheet.set_column("F:XFD", None, None, {"hidden": True})
        sheet.data_validation("D4:D7", {"validate": "integer", "criteria": ">", "value": 0})
        sheet.conditional_format("C4:C7", {"type": "cell", "criteria": ">", "value": 20, "format": euros})
        sheet.insert_image("B10", "pixel.png", {"image_data": io.BytesIO(PIXEL)})
        chart = workbook.add_chart({"type": "bar"})
        chart.add_series({"values": "='Stock & more'!$C$4:$C$7"})
        notes.insert_chart("C3", chart)
        if macros:
            workbook.add_vba_project(io.BytesIO(b"macros"), is_stream=True)
    return path


def edited(path, name="out.xlsx", **edit):
    write_back([path], read(path), Edit(**edit), path.with_name(name))
    return path.with_name(name)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def cells(sheet):
    filled = (cell for row in sheet.iter_rows() for cell in row if cell.value is not None)
    return {cell.coordinate: (cell.value, cell.data_type, cell.number_format, cell.font.b) for cell in filled}


def test_a_workbook_gets_columns_and_keeps_all_else(tmp_path):
    source = stock_list(tmp_path / "in.xlsx")
    output = edited(source, added=ADDED)
    before, after = parts(source), parts(output)
    assert list(before) == list(after)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"xl/worksheets/sheet2.xml", "xl/styles.xml", "xl/tables/table1.xml"}
    for data_only in False, True:
        old, new = (openpyxl.load_workbook(path, data_only=data_only).worksheets[1] for path in (source, output))
        assert cells(new) == cells(old) | {
            **{f"{column}3": (name, "s", "General", True) for column, name in zip("FGH", ADDED.columns, strict=True)},
            **{"F4": (12.5, "n", "#,##0.00", False), "F7": (1299.99, "n", "#,##0.00", False)},
            **{"G4": (False, "b", "General", False), "G7": (True, "b", "General", False)},
            **dict.fromkeys(["H4", "H5", "H7"], ("=1+1 <&>", "s", "General", False)),
        }
    tail = before["xl/worksheets/sheet2.xml"].partition(b"</sheetData>")[2]
    assert after["xl/worksheets/sheet2.xml"].endswith(tail)
    assert [name for name, column in new.column_dimensions.items() if column.hidden] == ["I"]
    assert new.column_dimensions["B"].width == old.column_dimensions["B"].width
    table = new.tables["Stock"]
    assert (table.ref, table.autoFilter.ref, table.column_names[4:]) == ("B3:H7", "B3:H7", ADDED.columns)


def test_a_column_in_the_way_is_renamed_in_its_table_and_in_formulas(tmp_path):
    workbook = openpyxl.load_workbook(edited(stock_list(tmp_path / "in.xlsx"), added=pl.DataFrame({"low": [1, 2, 3]})))
    notes, sheet = workbook.worksheets
    names = ["Item", "Price", "input_low", "Gross", "low"]
    assert [cell.value for cell in sheet[3][1:6]] == sheet.tables["Stock"].column_names == names
    assert notes["A1"].value == "=SUM(Stock[input_low])"


def test_new_prices_keep_their_cells_kinds_and_formulas_are_left(tmp_path):
    source = stock_list(tmp_path / "in.xlsx")
    assert fixed_cells(File(source))["Price"].to_list() == [False, False, True]
    output = edited(source, replaced=pl.DataFrame({"Price": [11.5, 1300.5, 99.0]}))
    old, new = (cells(openpyxl.load_workbook(path).worksheets[1]) for path in (source, output))
    assert new == old | {"C4": (11.5, *old["C4"][1:]), "C5": ("1.300,50 €", *old["C5"][1:])}
    assert [b"fullCalcOnLoad" in parts(path)["xl/workbook.xml"] for path in (source, output)] == [False, True]


def test_macros_stay_in_an_xlsm_file_and_their_loss_is_named(tmp_path, caplog):
    source = stock_list(tmp_path / "in.xlsm", macros=True)
    assert parts(edited(source, "out.xlsm", added=ADDED))["xl/vbaProject.bin"] == b"macros"
    assert "macros" not in caplog.text.replace(str(tmp_path), "")
    output = edited(source, added=ADDED)
    assert "cannot hold macros" in caplog.text
    assert not any(b"vbaProject" in content or b"macroEnabled" in content for content in parts(output).values())
    assert openpyxl.load_workbook(output).sheetnames == ["Notes", "Stock & more"]


def test_names_merged_over_two_rows_get_neighbours(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for column, name in enumerate(["Item", "Price", "low"]):
            sheet.merge_range(0, column, 1, column, name)
        sheet.write_row("A3", ["lamp", 9, 1])
    output = edited(tmp_path / "in.xlsx", added=pl.DataFrame({"low": [7]}))
    assert read(output).to_dicts() == [{"Item": "lamp", "Price": 9, "input_low": 1, "low": 7}]


def test_a_new_xlsm_file_declares_itself_as_one(tmp_path):
    write(ADDED, tmp_path / "out.xlsm")
    assert b"macroEnabled" in parts(tmp_path / "out.xlsm")["[Content_Types].xml"]


def test_a_signature_is_named(tmp_path, caplog):
    with zipfile.ZipFile(stock_list(tmp_path / "in.xlsx"), "a") as archive:
        archive.writestr("_xmlsignatures/sig1.xml", "<Signature/>")
    edited(tmp_path / "in.xlsx", added=ADDED)
    assert "digital signature" in caplog.text


VALUES = st.sampled_from([None, "N/A", "007", " a ", "<b>&", "=A1", 0, 1.5, -3, True, datetime.datetime(2024, 1, 5)])


@pytest.mark.parametrize("library", ["openpyxl", "xlsxwriter"])
@settings(max_examples=25)
@given(
    rows=st.lists(st.none() | st.tuples(VALUES, VALUES), min_size=1, max_size=6).filter(any),
    corner=st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 24])),
    text=st.text(min_size=1).map("<{}>".format),
)
def test_removing_the_added_columns_gives_the_workbook_back(tmp_path_factory, library, rows, corner, text):
    source, (top, left) = tmp_path_factory.mktemp("workbook") / "in.xlsx", corner
    table = [["Item", "Price", "a", "b"], *([f"lamp {n}", n + 0.5, *row] if row else [] for n, row in enumerate(rows))]
    if library == "openpyxl":
        workbook = openpyxl.Workbook()
        for row in [[]] * top + table:
            workbook.active.append([None] * left + row)
        workbook.save(source)
    else:
        with xlsxwriter.Workbook(source, {"default_date_format": "d mmm yy"}) as workbook:
            sheet = workbook.add_worksheet()
            for position, row in enumerate(table, top):
                sheet.write_row(position, left, row)

    output = edited(source, added=read(source).select(estimate=pl.col("Price") * 2, caution=pl.lit(text)))
    old, new = (openpyxl.load_workbook(path).active for path in (source, output))
    for position, row in enumerate(table[1:], top + 2):
        estimate, caution = (new.cell(position, left + column).value for column in (5, 6))
        assert (estimate, caution and unescape(caution)) == ((row[1] * 2, text) if row else (None, None))
    new.delete_cols(left + 5, 2)
    assert cells(new) == cells(old)
