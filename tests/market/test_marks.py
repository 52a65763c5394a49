import polars as pl
import pytest

import appraiser
from appraiser import AppraiserError
from appraiser.tables import write

MINE = pl.DataFrame(
    {"id": ["007", "008"], "title": ["Vorwick K200 Electric Kettle", "Keldane DX-41 Cordless Drill"], "price": [30, 90]}
)
MARKET = pl.DataFrame(
    {"id": ["01", "02"], "title": ["Vorwick K200 Electric Kettle", "Keldane DX-90 Cordless Drill"], "price": [24, 60]}
)


def marked_pairs(folder, mine=MINE, market=MARKET, words=("wrong", "right")):
    """The kettles, which look the same, and the drills, which do not, with these marks."""
    appraiser.compare(mine, market, pairs=folder / "pairs.csv")
    pairs = appraiser.read(folder / "pairs.csv").unique("mine_id", keep="first", maintain_order=True)
    assert pairs["mark"].count() == 0
    return pairs.with_columns(mark=pl.Series(words))


def is_same(mine, market, marks, **options):
    return (appraiser.compare(mine, market, marks=marks, **options)["match"] == "same").to_list()


@pytest.mark.parametrize("words", [("Wrong", " RIGHT"), ("n", "y"), (0, 1), (0.0, 1.0), (False, True), ("No", "yes")])
def test_marks_overrule_the_matcher_after_a_spreadsheet_has_had_them(tmp_path, words):
    marks = marked_pairs(tmp_path, words=words).with_columns(pl.col("mine_id", "market_id").cast(pl.Int64))
    write(marks.reverse(), tmp_path / "marks.xlsx")
    assert is_same(MINE, MARKET, None) == [True, False]
    assert is_same(MINE, MARKET, tmp_path / "marks.xlsx") == [False, True]


@pytest.mark.parametrize("ids", [[], ["id"]], ids=["with ids", "without"])
def test_marks_hold_in_next_weeks_exports(tmp_path, ids):
    mine, market = MINE.drop(ids), MARKET.drop(ids)
    marks = marked_pairs(tmp_path, mine, market)
    new = pl.DataFrame({"id": ["03"], "title": ["Braholt L77 Desk Lamp"], "price": [5]}).drop(ids)
    pl.concat([new, market]).with_columns(pl.col("price") + 1).write_csv(tmp_path / "week-2.csv")
    result = appraiser.compare(mine.reverse(), tmp_path / "week-2.csv", marks=marks)
    assert result.select("match", "market_price").rows() == [("same", 61), ("none", None)]


def test_a_mark_follows_a_new_title_or_a_new_id_but_not_an_id_given_to_something_else(tmp_path):
    marks = marked_pairs(tmp_path)
    assert is_same(MINE, MARKET.with_columns(pl.col("title") + " SALE"), marks) == [False, True]
    assert is_same(MINE, MARKET.with_columns(pl.col("id").reverse()), marks) == [False, True]
    assert is_same(MINE, MARKET.with_columns(title=pl.Series(["Oak barrel", "Tin cup"])), marks) == [False, False]


def test_a_file_of_ids_and_marks_is_enough():
    assert is_same(MINE, MARKET, [{"mine_id": "008", "market_id": "02", "mark": "yes"}]) == [True, True]


def test_new_pairs_repeat_every_mark_and_note(tmp_path):
    marks = marked_pairs(tmp_path).with_columns(note=pl.Series(["older model", "asked them"]))
    appraiser.compare(MINE, MARKET.head(1), marks=marks, pairs=tmp_path / "next.csv")
    repeated = appraiser.read(tmp_path / "next.csv").drop_nulls("mark")
    assert repeated.select("mark", "note").rows() == [("wrong", "older model"), ("right", "asked them")]
    assert is_same(MINE, MARKET, tmp_path / "next.csv") == [False, True]


@pytest.mark.parametrize("output", ["pairs", "output"])
def test_marks_are_never_written_over(tmp_path, output):
    marked_pairs(tmp_path).write_csv(file := tmp_path / "pairs.csv")
    before = file.read_bytes()
    for marks in (file, None):
        with pytest.raises(AppraiserError, match="holds your marks"):
            appraiser.compare(MINE, MARKET, marks=marks, sep="|", **{output: file})
    assert file.read_bytes() == before


def test_sep_is_not_for_the_marks_and_damaged_marks_are_kept(tmp_path):
    marked_pairs(tmp_path).write_csv(file := tmp_path / "pairs.csv")
    assert is_same(MINE, MARKET, file, sep="|") == [False, True]
    file.write_text(file.read_text().replace("Vorwick", '"Vorwick,,,', 1))
    with pytest.raises(AppraiserError, match="holds your marks"):
        appraiser.compare(MINE, MARKET, pairs=file)


def test_faulty_marks_are_refused_with_their_line(tmp_path):
    marks = marked_pairs(tmp_path)
    with pytest.raises(AppraiserError, match="line 3: the mark 'maybe'"):
        is_same(MINE, MARKET, marks.with_columns(mark=pl.Series([None, "maybe"])))
    with pytest.raises(AppraiserError, match="Lines 2 and 4 of the marks"):
        is_same(MINE, MARKET, pl.concat([marks, marks.head(1).with_columns(mark=pl.lit("right"))]))
    with pytest.raises(AppraiserError, match="has no column 'mark'"):
        is_same(MINE, MARKET, MARKET)


def test_a_listing_without_an_id_is_named_by_its_row_in_the_file(tmp_path):
    (tmp_path / "mine.csv").write_text("Price list\n\ntitle,price\nAcme X100 Desk Lamp,20\n\nBolt K7 Steel Kettle,35\n")
    market = [{"title": "Acme X100 Desk Lamp", "price": 22}, {"title": "Bolt K7 Steel Kettle", "price": 33}]
    appraiser.compare(tmp_path / "mine.csv", market, pairs=tmp_path / "pairs.csv")
    assert set(appraiser.read(tmp_path / "pairs.csv")["mine_id"]) == {"mine.csv:4", "mine.csv:6"}
