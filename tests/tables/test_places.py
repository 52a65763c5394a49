import json
import random
import zipfile

import polars as pl
import pytest
import xlsxwriter

from appraiser.tables import as_table, delimited
from appraiser.tables.places import locate

SHEET = [
    ["Price list"],
    [],
    ["title", "price"],
    ["Desk lamp", 10],
    [],
    ["Oak desk,\nwaxed", 200],
    ["title", "price"],
    ["Wool rug", 35],
    ["Total", 245],
]
CSV = 'Price list\n\ntitle,price\nDesk lamp,10\n\n"Oak desk,\nwaxed",200\ntitle,price\nWool rug,35\nTotal,245\n'


def places(data):
    return locate(data, len(as_table(data)))["place"].to_list()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_rows_that_are_not_read_still_count_and_a_line_break_in_a_cell_does_not(tmp_path, line_end):
    (path := tmp_path / "shop.csv").write_text(CSV, newline=line_end)
    assert places(path) == ["row 4", "row 6", "row 8"]


@pytest.mark.parametrize("top", [0, 3])
def test_a_workbook_s_rows_have_the_numbers_in_its_margin(tmp_path, top):
    with xlsxwriter.Workbook(path := tmp_path / "shop.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(SHEET):
            sheet.write_row(top + number, 1, row)
    assert places(path) == [f"row {top + row}" for row in (4, 6, 8)]


def test_numbers_run_on_through_a_file_of_several_blocks(tmp_path):
    lines = [f"Lamp {'x' * 500},{row}" if row % 100 else "" for row in range(2, 10_000)]
    (path := tmp_path / "large.csv").write_text("\n".join(["title,line", *lines]))
    table = as_table(path)
    assert locate(path, len(table))["row"].to_list() == table["line"].cast(int).to_list()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("header", ["line", "line,title"])
@pytest.mark.parametrize("empty_share", [0, 0.02, 0.5])
def test_numbers_are_right_wherever_a_block_ends(tmp_path, monkeypatch, line_end, header, empty_share):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 300)
    chance, title = random.Random(0), ',"Oak desk,\nwaxed"' * ("," in header)
    lines = ["" if row > 9 and chance.random() < empty_share else f"No {row}{title}" for row in range(2, 400)]
    (path := tmp_path / "shop.csv").write_text("\n".join([header, *lines, ""]), newline=line_end)
    assert places(path) == as_table(path)["line"].str.replace("No", "row").to_list()


def test_each_of_several_files_is_named_without_the_folders_that_they_share(tmp_path):
    for year in "2024", "2025":
        (tmp_path / year).mkdir()
        (tmp_path / year / "shop.csv").write_text("title,price\nLamp,10\n")
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("feed.jsonl", "\n".join([json.dumps({"title": "Rug", "price": 3})] * 2))
    assert places(tmp_path) == [
        "2024/shop.csv, row 2",
        "2025/shop.csv, row 2",
        "more.zip/feed.jsonl, record 1",
        "more.zip/feed.jsonl, record 2",
    ]


def test_a_frame_is_numbered_as_if_it_were_saved():
    assert places(pl.DataFrame({"price": [1, 2]})) == ["row 2", "row 3"]
