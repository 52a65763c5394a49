import csv
import datetime
import decimal
import gzip
import io
import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser import AppraiserError
from appraiser.tables import as_table, read
from appraiser.tables.edits import Edit
from appraiser.tables.rewriting import write_back

TEXTS = st.text('ab é,;\t|"\n\\{}', max_size=6)


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewritten")

    def rewrite(name, content, added=None, replaced=None, output=None, mark=None):
        source, output = folder / name, folder / (output or f"out-{name}")
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        table = as_table(source)
        if added is None and replaced is None:
            added = {"added": [f"#{row}#" for row in range(len(table))]}
        write_back([source], table, Edit(pl.DataFrame(added), pl.DataFrame(replaced), mark), output)
        return output.read_bytes().decode() if isinstance(content, str) else output.read_bytes()

    return rewrite


@given(
    st.lists(st.tuples(TEXTS, st.booleans()), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([("", "utf-8"), *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be"))]),
    st.sampled_from(["", "Stock list\n\n"]),
    st.booleans(),
)
def test_any_csv_comes_back_byte_for_byte(rewritten, rows, separator, line_end, quoting, encoding, title, is_closed):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow(["id", "title", "price"])
    for number, (cell, has_gap) in enumerate(rows):
        writer.writerows([[]] * has_gap + [[f"00{number}", cell, "7"]])
    mark, codec = encoding
    original = mark + title + (text.getvalue() if is_closed else text.getvalue().removesuffix(line_end))
    result = rewritten("any.csv", original.encode(codec)).decode(codec)
    added = rf'{re.escape(separator)}"?(added|#\d#)"?(?={line_end}|\Z)'
    assert re.findall(added, result) == ["added", *(f"#{row}#" for row in range(len(rows)))]
    assert re.sub(added, "", result) == original


@given(
    st.lists(
        st.fixed_dictionaries({"id": st.integers()}, optional={"a": TEXTS, "b": st.floats(), "c": st.lists(TEXTS)}),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":")}, {"ensure_ascii": False}]),
    st.sampled_from(["lines", "list", "wrapped"]),
)
def test_any_json_comes_back_byte_for_byte(rewritten, records, style, shape):
    if shape == "lines":
        name, original = "any.jsonl", "\r\n\r\n".join(json.dumps(each, **style | {"indent": None}) for each in records)
    else:
        name, original = "any.json", json.dumps(records if shape == "list" else {"n": 1, "items": records}, **style)
    result = rewritten(name, original)
    added = r',\s*"added": ?"(#\d#)"'
    assert re.findall(added, result) == [f"#{row}#" for row in range(len(records))]
    assert re.sub(added, "", result) == original


@given(st.lists(st.tuples(st.none() | TEXTS, st.integers(0, 99)), max_size=5))
def test_any_parquet_comes_back_with_its_types(rewritten, rows):
    table = pl.DataFrame(rows, {"title": pl.Categorical, "count": pl.UInt8}, orient="row").with_columns(
        price=pl.col("count").cast(pl.Decimal(6, 2)),
        sizes=pl.struct("count"),
        listed=pl.col("count").cast(pl.Int64).cast(pl.Datetime("ms", "Europe/Berlin")),
    )
    table.write_parquet(content := io.BytesIO(), metadata={"shop": "Ash"})
    result = rewritten("any.parquet", content.getvalue())
    assert pl.read_parquet(result).drop("added").equals(table)
    assert pl.read_parquet(result).drop("added").schema == table.schema
    assert pl.read_parquet_metadata(result)["shop"] == "Ash"


ESTIMATES = {"estimate": [1.5, None]}


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        (
            "Lager\n\nName;Preis\nA;1,10\n;\nName;Preis\nB;2,20\nSumme;3,30\n",
            "Lager\n\nName;Preis;estimate\nA;1,10;1,5\n;;\nName;Preis;estimate\nB;2,20;\nSumme;3,30;\n",
        ),
        ("name;price\nA;1.10\nB\n", "name;price;estimate\nA;1.10;1.5\nB;;\n"),
        ('name,price\rA,"1,10"\rB,2\r', 'name,price,estimate\rA,"1,10","1,5"\rB,2,\r'),
        ("name, price\nA, 1,\nB, 2,\n", "name, price, estimate\nA, 1, 1.5,\nB, 2, ,\n"),
        ('title\nOak, large\n"Ash"\n', 'title,estimate\n"Oak, large",1.5\n"Ash",\n'),
        ("Lamp,$3\nDesk,$4\n", "Lamp,$3,1.5\nDesk,$4,\n"),
        ('a,b\n"4\\" mug",1\n"open,2\n', 'a,b,estimate\n"4\\" mug",1,1.5\n"open,2,\n'),
        ('a,"estimate"\nx,1\ny,2\n', 'a,"input_estimate",estimate\nx,1,1.5\ny,2,\n'),
    ],
)
def test_what_surrounds_the_listings_stays(rewritten, original, expected):
    assert rewritten("shop.csv", original, ESTIMATES) == expected


def test_only_a_cell_that_could_run_is_guarded(rewritten, caplog):
    runs, stays = ["=1+1", "@A1", "+SUM(A1)", "-2+cmd|x", "-A!B"], ["- boxed", "+2 cm", "- boxed (new)", "-5", "a=b"]
    original = "".join(f'{cell},"{cell}"\n' for cell in ["title", *runs, *stays]).replace('"title"', "other")
    result = rewritten("shop.csv", original, {"reasons": ["- oak"] * 10})
    expected = [[cell, cell, "'- oak"] for cell in [*(f"'{cell}" for cell in runs), *stays]]
    assert list(csv.reader(io.StringIO(result)))[1:] == expected
    assert "10 cells could run" in caplog.text


def test_the_encoding_stays_unless_added_text_does_not_fit(rewritten, caplog):
    original = "title;price\nCafé table;12,50 €\n".encode("cp1252")
    assert rewritten("old.csv", original, {"a": ["é"]}) == "title;price;a\nCafé table;12,50 €;é\n".encode("cp1252")
    assert "UTF-8" not in caplog.text
    assert rewritten("old.csv", original, {"a": ["木"]}) == "title;price;a\nCafé table;12,50 €;木\n".encode("utf-8-sig")
    assert "the output is in UTF-8" in caplog.text


def test_a_packed_file_keeps_its_dialect_and_another_format_is_converted(rewritten):
    assert rewritten("a.csv.gz", gzip.compress(b"a;b\nx;1\n"), output="b.csv") == b"a;b;added\nx;1;#0#\n"
    assert rewritten("a.tsv", "a\tb\n- x\t1\n", output="b.csv") == "a,b,added\n'- x,1,#0#\n"
    assert rewritten("a.csv", "a;b\nx;1,50\n", {"c": [1]}, {"b": [2.0]}, "b.tsv") == "a\tb\tc\nx\t2,00\t1\n"


@pytest.mark.parametrize(
    ("old", "other", "value", "new"),
    [
        ("999,00 €", "1.299,00 €", 1049.5, "1.049,50 €"),
        ("$9.99", "$1299.00", 1200.0, "$1200.00"),
        ("₹99,999", "₹1,29,999", 104999.0, "₹1,04,999"),
        ("CHF 99.–", "CHF 1'299.50", 1010.0, "CHF 1'010.–"),
        ("CHF 99.–", "CHF 1'299.50", 98.5, "CHF 98.50"),
        ("Rs. 499/-", "Rs. 20/-", 450.0, "Rs. 450/-"),
        ("9 € inkl. 19% MwSt.", "3,50 €", 10.0, "10 € inkl. 19% MwSt."),
        ("₹4.10 Lakh", "₹5 Lakh", 425000.0, "₹4.25 Lakh"),
        ("$.99", "$5.00", 1.05, "$1.05"),
        ("999\u00a0€", "1\u00a0299\u00a0€", 1010.0, "1\u00a0010\u00a0€"),
        ("12", "3,5", 12.9, "12,90"),
        ("", "5,00 zł", 7.0, "7,00 zł"),
    ],
)
def test_a_new_price_is_written_in_the_file_s_own_style(rewritten, old, other, value, new):
    form = "title;price;size\nLamp;{};3\nDesk;" + other + ";4\n"
    assert rewritten("shop.csv", form.format(old), replaced={"price": [value, None]}) == form.format(new)


@pytest.mark.parametrize(("mark", "value", "new"), [(",", 1300.0, "1.300"), (".", 1.3, "1.300")])
def test_an_ambiguous_price_is_written_as_it_was_read(rewritten, mark, value, new):
    assert rewritten("a.csv", "a;b\nx;1.250\n", replaced={"b": [value]}, mark=mark) == f"a;b\nx;{new}\n"


def test_a_nested_price_in_cents_stays_in_cents(rewritten):
    form = '[{{"price": {{"centAmount": {}, "currencyCode": "EUR"}}}}]'
    assert rewritten("a.json", form.format(1999), replaced={"price": [21.49]}) == form.format(2149)


def test_json_gets_new_prices_as_it_has_its_old_ones(rewritten):
    form = '{{"price": {}, "n": 1e3}}\n{{"price": {}, "s": "[1]"}}\n{{"price": {{"amount": {}, "in": "USD"}}}}\n'
    form += '{{"n": 1{}}}\n'
    result = rewritten("a.jsonl", form.format("1.50", '"$2.00"', 3, ""), replaced={"price": [2.0, 3.5, 4.0, 5.25]})
    assert result == form.format("2.00", '"$3.50"', 4, ', "price": 5.25')


def test_json_lines_joined_without_a_line_break_each_get_their_edit(rewritten):
    assert rewritten("a.jsonl", '{"a":1}{"a":2}\n') == '{"a":1,"added":"#0#"}{"a":2,"added":"#1#"}\n'


def test_json_by_column_gains_columns_and_makes_way(rewritten):
    result = rewritten("a.json", '{"estimate":{"3":0,"4":0},"p":{"3":1.0,"4":2.0}}', ESTIMATES, {"p": [None, 3.0]})
    assert result == '{"input_estimate":{"3":0,"4":0},"p":{"3":1.0,"4":3.0},"estimate":{"3":1.5,"4":null}}'


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [(pl.Int16, 5.0, 5), (pl.Int16, 5.5, 5.5), (pl.Decimal(6, 2), 19.99, decimal.Decimal("19.99"))],
)
def test_a_parquet_price_keeps_its_type_if_the_new_one_fits(rewritten, dtype, value, expected):
    pl.DataFrame({"price": [1, 2]}).cast(dtype).write_parquet(content := io.BytesIO())
    prices = pl.read_parquet(rewritten("a.parquet", content.getvalue(), replaced={"price": [value, None]}))["price"]
    assert (prices.to_list(), type(prices[0])) == ([expected, 2], type(expected))


def test_parquet_extension_types_are_read_and_kept_and_an_odd_offset_is_refused(rewritten, tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = pa.table({"details": pa.array(['{"a": 1}'], pa.json_())})
    pq.write_table(table, tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").schema == {"details": pl.String}
    result = pq.read_table(io.BytesIO(rewritten("a.parquet", (tmp_path / "a.parquet").read_bytes())))
    assert result["details"].type.extension_name == "arrow.json"
    times = pa.array([datetime.datetime(2024, 1, 5)], pa.timestamp("us", "+05:30"))
    pq.write_table(pa.table({"listed": times}), tmp_path / "a.parquet")
    with pytest.raises(AppraiserError, match=r"offset \+05:30"):
        read(tmp_path / "a.parquet")


@pytest.mark.parametrize("count", [1, 3])
def test_edits_for_other_rows_write_nothing(tmp_path, count):
    (source := tmp_path / "a.csv").write_text("a,b\nx,1\ny,2\n")
    with pytest.raises(AppraiserError, match="no longer has the rows"):
        write_back([source], as_table(source), Edit(pl.DataFrame({"c": range(count)})), tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [source]
