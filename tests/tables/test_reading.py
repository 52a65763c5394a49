import csv
import datetime
import gzip
import io
import json
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import appraiser
from appraiser.tables import as_table, concat, read, shards

HEADER = ["id", "title", "price"]
ROWS = [("007", "Café table, crème", "12,50"), ("1234567890123456789", 'Élégante 5" lamp\nwith shade', None)]


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


CLEAN = as_csv([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAVED = {
    **{f"separator {mark!r}.csv": as_csv([HEADER, *ROWS], delimiter=mark).encode() for mark in ",;\t|"},
    **{f"{encoding}.csv": CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "all quoted.csv": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode(),
    "title.csv": f"Stock list\n\n{CLEAN}".encode(),
    "padded title.csv": f"Stock list,,\nExported,2024-01-05,\n,,\n{CLEAN}".encode(),
    "sep line.csv": ("sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";")).encode(),
    "empty rows.csv": as_csv([HEADER, ROWS[0], [], ["", "", ""], [" "], ROWS[1], []]).encode(),
    "empty columns.csv": as_csv([["", *row, ""] for row in [HEADER, *ROWS]]).encode(),
    "trailing separator.csv": as_csv([HEADER, *([*row, ""] for row in ROWS)]).encode(),
    "spaced.csv": 'id, title, price\n007, "{}", "12,50"\n{}, "{}", \n'.format(
        ROWS[0][1], ROWS[1][0], ROWS[1][1].replace('"', '""')
    ).encode(),
    "total.csv": f"{CLEAN}Total,,12.5\n".encode(),
    "packed.CSV.gz": gzip.compress(CLEAN.encode()),
    "[odd] name*.txt": CLEAN.encode(),
    "lines.jsonl": f"\n{LINES}\n".encode("utf-8-sig"),
    "lines.json": LINES.encode(),
    "lines.jsonl.gz": gzip.compress(LINES.encode()),
    "array.jsonl": json.dumps(RECORDS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"count": 2, "products": RECORDS}).encode(),
    "pandas.json": pd.DataFrame(RECORDS).to_json().encode(),
    "nan.jsonl": LINES.replace("null", "NaN").encode(),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")

    def save(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(saved, name):
    table = appraiser.read(saved(name, SAVED[name]))
    assert (table.columns, table.rows()) == (HEADER, ROWS)


def in_shards(path, size):
    return concat(pickle.loads(pickle.dumps(shard)).read() for shard in shards(path, size=size))


@given(
    st.lists(st.tuples(*[st.text('ab é木,;\t|"\n', max_size=6)] * 2), min_size=1, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 80),
)
def test_any_csv_reads_back_whole_and_in_shards(saved, cells, separator, line_end, encoding, size):
    rows = [(str(number), first or None, second or None) for number, (first, second) in enumerate(cells)]
    path = saved("any.csv", as_csv([HEADER, *rows], delimiter=separator, lineterminator=line_end).encode(encoding))
    assert read(path).rows() == rows
    assert in_shards(path, size).rows() == rows


@given(
    st.lists(st.tuples(*[st.text('a"', max_size=4).map("5".__add__)] * 2), min_size=1, max_size=9), st.integers(1, 40)
)
def test_a_quote_inside_a_cell_is_an_inch_mark(saved, rows, size):
    path = saved("inches.csv", "width,depth\n" + "".join(",".join(row) + "\n" for row in rows))
    assert read(path).rows() == in_shards(path, size).rows() == rows


@given(
    st.lists(
        st.fixed_dictionaries(
            {"id": st.integers(0, 2**63 - 1)},
            optional={
                "title": st.text(),
                "price": st.floats(0, 1e9),
                "tags": st.lists(st.text()),
                "new": st.booleans(),
            },
        ),
        min_size=1,
        max_size=8,
    ),
    st.integers(1, 200),
)
def test_any_json_lines_read_back_whole_and_in_shards(saved, records, size):
    path = saved("any.jsonl", "\n".join(map(json.dumps, records)))
    for table in (read(path), in_shards(path, size)):
        assert [{key: value for key, value in row.items() if value is not None} for row in table.to_dicts()] == records


@given(st.text('a1,;"\n\r{}[]: \x00é', max_size=40), st.sampled_from(["junk.csv", "junk.json", "junk.jsonl"]))
def test_any_text_gives_a_table_or_a_message(saved, text, name):
    try:
        assert isinstance(read(saved(name, text)), pl.DataFrame)
    except appraiser.AppraiserError as error:
        assert name in str(error)


def test_control_characters_are_text(saved):
    assert read(saved("escapes.csv", "title,price\n\x1b[2Jlamp\x07,3\n")).rows() == [("\x1b[2Jlamp\x07", "3")]


def test_old_mac_line_ends(saved):
    assert read(saved("mac.csv", "title,price\rlamp,3\rdesk,4\r")).rows() == [("lamp", "3"), ("desk", "4")]


def test_one_column_keeps_its_commas(saved):
    titles = ["Oak table, large", "Lamp, red", '"Ash" stool']
    assert read(saved("titles.csv", "\n".join(["title", *titles])))["title"].to_list() == titles


def test_a_tsv_without_quoting_keeps_its_quotes(saved):
    table = read(saved("raw.tsv", 'title\tprice\n"Ash" stool\t3\n"open\t4\n'))
    assert table.rows() == [('"Ash" stool', "3"), ('"open', "4")]


def test_blank_and_repeated_names(saved):
    table = read(saved("names.csv", ",size:cm,^a$,*,price,price\n0,1,2,3,4,5\n"))
    assert table.columns == ["column_1", "size:cm", "(^a$)", "(*)", "price", "price_2"]


def test_json_values_of_mixed_types_lose_nothing(saved):
    lines = [
        '{"price": 1.50, "id": 12345678901234567890123, "details": {"a": [1]}, "description": []}',
        '{"price": "—", "id": 1, "details": "none", "description": [], "late": "half \\ud83d"}',
    ]
    assert read(saved("mixed.jsonl", "\n".join(lines[:1]))).rows() == [
        (1.5, "12345678901234567890123", '{"a": [1]}', [])
    ]
    assert read(saved("mixed.jsonl", "\n".join(lines))).row(1) == ("—", "1", "none", [], "half ?")


def test_a_workbook_with_notes_titles_and_empty_rows(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Stock")
    day = datetime.date(2024, 1, 5)
    rows = [("007", 2014, 1.23456789012, day, "NA"), ("8", 2015, 4.0, None, None)]
    for row in [[], ["Stock list"], [], ["id", "year", "price", "listed", "region"], rows[0], [], rows[1]]:
        sheet.append([None, *row])
    workbook.save(tmp_path / "stock.xlsx")
    table = read(tmp_path / "stock.xlsx")
    assert (table.columns, table.rows()) == (["id", "year", "price", "listed", "region"], rows)
    assert table["year"].dtype == pl.Int64


def test_folders_globs_and_archives_name_each_row_s_file(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "a.csv").write_text("title,price\nlamp,3\n")
    pl.DataFrame({"Price": [4.5], "Title": ["desk"], "brand": ["Ash"]}).write_parquet(folder / "b.parquet")
    (folder / "~$a.xlsx").write_text("lock")
    (folder / "notes.txt").write_text("not a table")
    with zipfile.ZipFile(tmp_path / "shop.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, f"shop/{file.name}")
    for sources in ([folder], [f"{folder}/[ab].*"], [folder / "a.csv", folder], [tmp_path / "shop.zip"]):
        assert read(*sources).to_dict(as_series=False) == {
            "title": ["lamp", "desk"],
            "price": ["3", "4.5"],
            "source_file": ["a.csv", "b.parquet"],
            "brand": [None, "Ash"],
        }


def test_parquet_shards_cover_the_file(tmp_path):
    table = pl.DataFrame({"id": range(1000), "title": "lamp"})
    table.write_parquet(tmp_path / "a.parquet", row_group_size=300)
    assert len(list(shards(tmp_path / "a.parquet", size=2000))) > 5
    assert in_shards(tmp_path / "a.parquet", 2000).equals(table)
    assert next(shards(tmp_path / "a.parquet")).read(["Title"]).columns == ["title"]


def test_a_shard_of_a_plain_file_carries_no_rows(saved):
    path = saved("large.csv", "title,price\n" + "lamp,3\n" * 30_000)
    assert max(len(pickle.dumps(shard)) for shard in shards(path, size=100_000)) < 2000


def test_shopify_variants_inherit_and_stay_in_one_shard(saved):
    path = saved(
        "export.csv",
        "Handle,Title,Vendor,Option1 Value,Variant Price,Variant SKU\n"
        "stem,Stem,Ash,Red,24,s1\nstem,,,Blue,25,\nstem,,,,,\nbell,Bell,,,3,\n",
    )
    assert read(path).rows()[1:] == [
        ("stem", "Stem", "Ash", "Blue", "25", None),
        ("stem", "Stem", "Ash", None, None, None),
        ("bell", "Bell", None, None, "3", None),
    ]
    assert as_table(path)["Title"].null_count() == 2
    assert len(list(shards(path, size=10))) == 1


def test_frames_and_records_become_tables():
    frame = pd.DataFrame(
        {
            "brand": pd.Categorical(["Ash", None]),
            "count": pd.array([1, None], dtype="Int64"),
            "price": [np.nan, 2.5],
            "mixed": [1, "two"],
            "tags": [np.array(["a"]), []],
            "details": [{"a": np.int64(1)}, None],
            7: pd.to_datetime(["2024-01-05", None]),
        }
    )
    assert as_table(frame).rows() == [
        ("Ash", 1, None, "1", ["a"], '{"a":1}', datetime.datetime(2024, 1, 5)),
        (None, None, 2.5, "two", [], None, None),
    ]
    assert as_table([{"a": 1}, {"a": 2.5, "b": 10**40}]).rows() == [(1, None), (2.5, str(10**40))]
    assert as_table({"title": "lamp"}).rows() == [("lamp",)]
    with pytest.raises(appraiser.AppraiserError, match="data frame"):
        as_table(3)


def test_every_real_file_has_its_rows(real_data):
    rows = {
        "abt-pipe.csv": 1076,
        "amazon-2018-no-prices.json.gz": 3385,
        "amazon-2023-meta.jsonl.gz": 1000,
        "amazon-2023-meta.parquet": 500,
        "amazon-in-air-conditioners.csv": 720,
        "ikea-comma.csv": 3694,
        "ikea-semicolon.csv": 3694,
        "mercari.tsv": 5001,
        "shopify-bicycles.csv": 1399,
        "used-cars-india.xlsx": 6019,
        "used-cars-latin1.csv": 4009,
        "wine-leaky.csv": 5140,
    }
    assert {name: read(real_data / "raw" / name).height for name in rows} == rows
    assert "–" in read(real_data / "raw" / "used-cars-latin1.csv")["fuel_type"]


@pytest.mark.parametrize(
    ("row", "encoding"),
    [
        (("Lamp", "£5"), "cp1252"),
        (("Café table", "12,50 €"), "cp1252"),
        (("Señor niño", "5"), "cp1252"),
        (("Łóżko dębowe", "120 zł"), "cp1250"),
        (("Židle dřevěná", "120 Kč"), "cp1250"),
        (("Ahşap ışık", "120"), "cp1254"),
        (("Стол дубовый", "120"), "cp1251"),
    ],
)
def test_the_code_page_of_a_short_file(saved, row, encoding):
    assert read(saved("short.csv", as_csv([("title", "price"), row], delimiter=";").encode(encoding))).rows() == [row]


def test_a_folder_is_read_without_what_appraiser_wrote_there(tmp_path):
    written = ["model/leaderboard.json", "model/report.html", "set/dataset.json", "set/card.html", "set/train.jsonl"]
    for name in written:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('{"other": 1}')
    (tmp_path / "shop.csv").write_text(CLEAN, encoding="utf-8")
    assert read(tmp_path).rows() == ROWS
    with pytest.raises(appraiser.AppraiserError, match="Name one split"):
        read(tmp_path / "set")
