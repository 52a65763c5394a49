import gzip
import io
import zipfile

import openpyxl
import pytest

from appraiser import AppraiserError
from appraiser.tables import read, shards

GOOD = 'title,price\n"two\nlines",1\n' + "lamp,2\n" * 50


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def far_cell():
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["XFD1000000"] = "title", "stray"
    workbook.save(stream)
    return stream.getvalue()


BAD = {
    "long row.csv": (lambda: GOOD + "desk, oak,3\n", "line 54: the row has 3 cells"),
    "early long row.csv": (lambda: "text,label\ngood,yes\nbad, very,no\nfine,yes\n", "line 3: the row has 3 cells"),
    "open quote.csv": (lambda: GOOD + '"desk, oak,3\nlamp,4\n', "line 54: a quote is not closed"),
    "thousands.csv": (lambda: "title,price,notes\nlamp,20.50,\ndesk,1,299.00,\n", "line 3: the row has 4 cells"),
    "short thousands.csv": (lambda: "title,price,notes\nlamp,20.50\ndesk,1,299.00\n", "line 3: a comma splits"),
    "two separators.csv": (lambda: "a,b;c\nx,y;z\n", "--sep"),
    "no fields.json": (lambda: "[{}, {}]", "records with no fields"),
    "no fields.jsonl": (lambda: "{}\n{}\n", "records with no fields"),
    "open header.csv": (lambda: 'title,"price\nlamp,4\ndesk,5\n', "line 1"),
    "late encoding.csv": (lambda: GOOD.encode() + b"lamp,2\n" * 600_000 + b"caf\xe9,3\n", "line 600054.*UTF-8"),
    "broken.jsonl": (lambda: '{"a": 1}\n\n{"a": \n{"a": 2}\n', "line 3: not valid JSON"),
    "number.jsonl": (lambda: '{"a": 1}\n5\n', "line 2: the line is not a JSON object"),
    "broken.json": (lambda: '[\n{"a": 1},\n{"a" 2}\n]', "line 3: not valid JSON"),
    "numbers.json": (lambda: "[1, 2]", "list of objects"),
    "empty.csv": (lambda: "", "is empty"),
    "empty.json": (lambda: "\n", "is empty"),
    "page.csv": (lambda: "<!DOCTYPE html><p>Log in</p>", "web page"),
    "picture.csv": (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not utf-8 text"),
    "cut.csv.gz": (lambda: gzip.compress(GOOD.encode())[:-12], "cut short"),
    "cut.parquet": (lambda: b"PAR1 and no more", "cut short"),
    "cut.xlsx": (lambda: far_cell()[:2000], "cut short"),
    "pictures.zip": (lambda: zipped("a.png", "x"), "holds no CSV"),
    "cell.csv": (lambda: GOOD + "x" * 2_000_001 + ",3\n", "column 'title', and the limit is 2 MB"),
    "wide.csv": (lambda: "a," * 10_001, "the limit is 10,000"),
    "deep.jsonl": (lambda: '{"a": ' + "[" * 65 + "]" * 65 + "}", "limit of 64 levels"),
    "deeper.jsonl": (lambda: '{"a": ' + "[" * 99_999 + "]" * 99_999 + "}", "line 1.*limit of 64 levels"),
    "bomb.csv.gz": (lambda: gzip.compress(b"a,b\n" * 5_000_000), "more than 200 times"),
    "bomb.zip": (lambda: zipped("a.csv", b"a,b\n" * 5_000_000), "more than 200 times"),
    "far cell.xlsx": (far_cell, "reaches XFD1000000"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_gets_a_message_with_the_file_and_the_cause(tmp_path, name):
    make, cause = BAD[name]
    content = make()
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(AppraiserError, match=cause) as refusal:
        read(tmp_path / name)
    assert name in str(refusal.value)


def test_a_later_shard_knows_its_line_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("Stock\n\n" + GOOD + "desk, oak,3\n")
    *_, last = shards(tmp_path / "a.csv", size=60)
    with pytest.raises(AppraiserError, match="line 56"):
        last.read()


def test_a_short_row_is_kept_and_named(tmp_path, caplog):
    (tmp_path / "a.csv").write_text(GOOD + "desk\nlamp,4\n")
    assert read(tmp_path / "a.csv").row(-2) == ("desk", None)
    assert "a.csv, line 54" in caplog.text


def test_a_source_with_no_files(tmp_path):
    with pytest.raises(AppraiserError, match="no file"):
        read(tmp_path / "*.csv")
    with pytest.raises(AppraiserError, match="holds no CSV"):
        read(tmp_path)
