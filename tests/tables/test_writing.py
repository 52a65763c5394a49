import codecs
import csv
import datetime
import json

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser import AppraiserError
from appraiser.tables import append_columns, read, write

FORMATS = ["csv", "tsv", "xlsx", "parquet", "json", "jsonl"]
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", " =cmd|' /c calc'!A0", "{=1+1}"]


def sheet_of(path):
    return openpyxl.load_workbook(path).active


@pytest.mark.parametrize("extension", FORMATS)
def test_ids_and_spellings_survive(tmp_path, extension):
    table = pl.DataFrame(
        {"id": ["007", "1234567890123456789"], "size:cm": ["265,0", "-5"], "title": ['Bàn "gỗ",\n木', None]}
    )
    write(table, tmp_path / f"out.{extension}")
    assert read(tmp_path / f"out.{extension}").equals(table)


@given(
    st.lists(st.text('a é,;"\n\t', min_size=1, max_size=6).map("x".__add__), min_size=1, max_size=5),
    st.sampled_from(FORMATS),
)
def test_any_text_survives(tmp_path_factory, titles, extension):
    table = pl.DataFrame({"title": titles, "brand": "Ash"})
    path = tmp_path_factory.getbasetemp() / f"any.{extension}"
    write(table, path)
    assert read(path).equals(table)


@pytest.mark.parametrize("extension", FORMATS)
def test_batches_with_other_columns_and_types_are_reconciled(tmp_path, extension):
    batches = [pl.DataFrame({"title": ["lamp"], "price": [3]}), pl.DataFrame({"price": ["—"], "late": ["x"]})]
    write(iter(batches), tmp_path / f"out.{extension}")
    table = read(tmp_path / f"out.{extension}")
    assert table.rows() == [("lamp", "3", None), (None, "—", "x")]
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{extension}"]


def test_csv_holds_no_formula_and_leaves_numbers_alone(tmp_path):
    harmless = ["-5", "-$5.50", "+3%", "-", "a=b"]
    write(pl.DataFrame({"=title": FORMULAS + harmless}).cast(pl.Categorical), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        cells = [cell for (cell,) in csv.reader(stream)]
    assert cells == ["'=title", *(f"'{text}" for text in FORMULAS[:-1]), "{=1+1}", *harmless]


def test_excel_is_told_of_utf8_only_where_it_matters(tmp_path):
    for title, has_mark in [("lamp", False), ("Café", True)]:
        write(pl.DataFrame({"title": [title]}), tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes().startswith(codecs.BOM_UTF8) == has_mark


def test_a_workbook_holds_text_as_text(tmp_path):
    texts = [*FORMULAS, "https://example.com", "1-2"]
    write(pl.DataFrame({"=title": texts}), tmp_path / "out.xlsx")
    assert [(cell.value, cell.data_type) for (cell,) in sheet_of(tmp_path / "out.xlsx")] == [
        (text, "s") for text in ["=title", *texts]
    ]


def test_a_workbook_holds_numbers_as_numbers_unless_a_digit_would_go(tmp_path):
    day = datetime.datetime(2024, 1, 5)
    table = pl.DataFrame(
        {"price": "12.50", "id": 1234567890123456789, "estimate": 3.25, "low": float("nan"), "new": True, "day": day}
    )
    write(table, tmp_path / "out.xlsx")
    row = sheet_of(tmp_path / "out.xlsx")[2]
    assert [cell.value for cell in row] == [12.5, "1234567890123456789", 3.25, None, True, day]
    assert row[0].number_format == "0.00"


def test_nested_json_comes_back_nested(tmp_path):
    record = {"title": "[1] lamp", "tags": ["a"], "details": {"rank": {"Home": 3}}, "images": [{"url": "x"}]}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    write(read(tmp_path / "in.jsonl"), tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == record


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(AppraiserError, match="32,767 characters"):
        write(pl.DataFrame({"description": ["x" * 40_000]}), tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(AppraiserError, match=r"\.csv, \.tsv"):
        write(pl.DataFrame({"a": [1]}), tmp_path / "out.pdf")


def test_an_input_column_makes_way_for_an_added_one():
    table = append_columns(pl.DataFrame({"low": [1], "input_low": [2]}), pl.DataFrame({"low": [3]}))
    assert table.to_dicts() == [{"input_low_2": 1, "input_low": 2, "low": 3}]
