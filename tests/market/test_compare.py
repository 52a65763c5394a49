import io
import logging

import polars as pl
import pytest

import appraiser
from appraiser import AppraiserError
from appraiser.jobs.catalogue import catalogue

ADDED = [
    *("match", "match_id", "match_title", "match_probability", "offers"),
    *("market_price", "market_low", "market_high", "gap"),
]
KETTLE, DRILL, LAMP = "Vorwick K200 Electric Kettle", "Keldane DX-41 Cordless Drill", "Braholt L77 Desk Lamp"
MINE = pl.DataFrame({"sku": ["a1", "a2", "a3"], "title": [KETTLE, DRILL, LAMP], "price": [30.0, 90.0, 20.0]})


def offers(*rows, columns=("id", "name", "price")):
    return pl.DataFrame(rows, list(columns), orient="row")


def barcode(number):
    digits = f"{number:012}"
    return f"{digits}{-sum(int(digit) * (3 if at % 2 else 1) for at, digit in enumerate(digits)) % 10}"


@pytest.fixture(scope="module")
def products():
    """Synthetic products with titles of their own."""
    return catalogue(400).unique("description", maintain_order=True).drop("condition").head(200)


def test_the_command_gives_my_file_back_with_the_comparison(cli, tmp_path):
    (mine := tmp_path / "mine.csv").write_text(f"sku;title;price\n007;{KETTLE};30,00\n008;Oak barrel;5,50\n")
    offers(("x", KETTLE, 24.0), ("y", DRILL, 80.0)).write_csv(market := tmp_path / "rival.csv")
    done = cli("compare", mine, market, "--pairs", tmp_path / "pairs.csv")
    rows = pl.read_csv(io.StringIO(done.stdout), separator=";", infer_schema=False)
    assert rows.columns == ["sku", "title", "price", *ADDED]
    assert rows.select("sku", "match", "match_id", "gap").rows() == [
        ("007", "same", "x", "0,25"),
        ("008", "none", None, None),
    ]
    assert "title = 'name'" in done.stderr
    assert pl.read_csv(tmp_path / "pairs.csv")["market_id"][0] == "x"
    assert "is an input" in cli("compare", mine, market, "-o", market, status=2).stderr
    assert "--rates takes" in cli("compare", mine, market, "--rates", "EUR=x", status=2).stderr


def test_the_price_is_the_median_of_the_offers_and_repeats_count_once(tmp_path):
    offers(*[("x", KETTLE, 10.0)] * 4, ("y", DRILL, 70.0)).write_csv(tmp_path / "a.csv")
    offers((KETTLE, "24,00"), columns=("Bezeichnung", "Preis")).write_csv(tmp_path / "b.csv", separator=";")
    offers((40, KETTLE), (None, LAMP), columns=("col1", "col2")).write_parquet(tmp_path / "c.parquet")
    kettle, drill, lamp = appraiser.compare(MINE, tmp_path).select(ADDED).drop("match_probability").rows()
    assert kettle == ("same", "x", KETTLE, 3, 24, 10, 40, 0.25)
    assert drill[:4] == ("same", "y", DRILL, 1)
    assert lamp == ("same", "c.parquet:3", LAMP, 1, None, None, None, None)


def test_another_pack_count_is_compared_per_unit():
    mine = [{"title": "Vorwick FX-20 Water Filter, 2-pack", "price": 12}]
    row = appraiser.compare(mine, [{"title": "Vorwick FX-20 Water Filter, 6-pack", "price": 30}]).row(0, named=True)
    assert (row["match"], row["match_probability"], row["market_price"], row["gap"]) == ("similar", 0, 10, 0.2)


def test_a_product_that_the_market_lacks_gets_an_estimate_and_a_stranger_none(products):
    stranger = pl.DataFrame({"title": ["Château Margaux 2015 grand cru"], "price": [600.0]})
    result = appraiser.compare(pl.concat([products.head(30), stranger], how="diagonal"), catalogue(600, seed=1))
    similar = result.filter(match="similar")
    assert len(similar) >= 20
    assert similar.select((pl.col("market_low") < pl.col("market_price")).all()).item()
    assert (similar["gap"] + 1).log().abs().median() < 0.3
    assert result.select("match", "match_id", "offers", "market_price", "gap").row(-1) == ("none", None, 0, None, None)


def test_either_side_may_lack_prices():
    market = offers(("x", KETTLE, 24.0), ("y", "Keldane DX-90 Cordless Drill", 120.0))
    assert appraiser.compare(MINE.drop("price"), market)["market_price"].to_list() == [24, 120, None]
    unpriced = appraiser.compare(MINE, market.drop("price"))
    assert unpriced["match"].to_list() == ["same", "similar", "none"]
    assert unpriced["gap"].count() == 0


def test_columns_are_found_by_their_cells(products, caplog):
    market = products.select("weight_kg", "description", pl.col("price") * 2, "brand", "title").reverse()
    market.columns = [f"col{at}" for at in range(market.width)]
    with caplog.at_level(logging.INFO, "appraiser"):
        result = appraiser.compare(products, market.with_columns(pl.col("col2").ceil() - 0.01))
    assert "title = 'col4', price = 'col2', brand = 'col3', description = 'col1'" in caplog.text
    assert result["match_title"].equals(result["title"])


def test_map_overrules_the_alignment():
    market = pl.DataFrame({"name": ["Rival Ltd"], "what": [KETTLE], "price": [1.0], "members": [15.0]})
    result = appraiser.compare(MINE, market, rename={"title": "what", "price": "members"})
    assert result.select("match", "gap").row(0) == ("same", 1)
    with pytest.raises(AppraiserError, match="no column 'wat'"):
        appraiser.compare(MINE, market, rename={"title": "wat"})


def test_two_prices_of_equal_claim_need_a_choice():
    market = pl.DataFrame({"name": [KETTLE], "price_a": [10.0], "price_b": [15.0]})
    with pytest.raises(AppraiserError, match="could be any of 'price_a', 'price_b'"):
        appraiser.compare(MINE, market)
    assert appraiser.compare(MINE, market, rename={"price": "price_b"})["market_price"][0] == 15


@pytest.mark.parametrize("heading", ["sku", "Artikelnummer", "part_no", "barcode"])
def test_each_shops_own_numbering_decides_nothing(products, heading):
    numbers = pl.Series(heading, [f"{10_001_000 + row}" for row in range(len(products))])
    result = appraiser.compare(products.with_columns(numbers), products.reverse().with_columns(numbers))
    assert result["match_title"].equals(result["title"])
    assert result["match"].eq("same").all()


@pytest.mark.parametrize("spell", [barcode, "QZ-{}X".format], ids=["barcode", "part number"])
def test_a_makers_code_decides_under_any_heading(products, spell):
    codes = pl.Series([spell(36_000_291_452 + 7919 * row**2) for row in range(len(products))])
    market = products.select("price", title=pl.col("title").str.extract(r"^\S+ \S+ (.*),"), ref="'" + codes)
    market = market.with_columns(pl.col("ref").str.replace("^'0", "'"), id=pl.int_range(pl.len())).reverse()
    result = appraiser.compare(products.with_columns(code=codes), market)
    assert result["match_id"].to_list() == list(map(str, range(len(products))))
    assert result["match"].eq("same").all()


def test_variants_are_matched_as_variants_at_the_price_that_the_buyer_pays():
    shopify = offers(
        ("tee", "Zenvik Harbour Shirt", "Size", "S", "20", None),
        ("tee", None, None, "XL", "24", None),
        ("tee", None, None, None, None, "back.jpg"),
        ("lamp", LAMP, "Title", "Default Title", "20", None),
        columns=("Handle", "Title", "Option1 Name", "Option1 Value", "Variant Price", "Image Src"),
    )
    woocommerce = offers(
        ("1", "variable", "Zenvik Harbour Shirt", None, None, None, "S, XL"),
        ("2", "variation", None, "id:1", "30", "12", "XL"),
        ("3", "variation", None, "id:1", "16", None, "S"),
        ("4", "simple", LAMP, None, "25", None, None),
        columns=("ID", "Type", "Name", "Parent", "Regular price", "Sale price", "Attribute 1 value(s)"),
    )
    assert appraiser.compare(shopify, woocommerce).select("match", "match_id", "gap").rows() == [
        *(("same", "3", 0.25), ("same", "2", 1), (None, None, None), ("same", "4", -0.2))
    ]
    assert appraiser.compare(woocommerce, shopify)["market_price"].to_list() == [None, 24, 20, 20]


@pytest.mark.parametrize(
    "market",
    [{"price": "20,00 €"}, {"price": 20, "currency": "eur"}, {"Price (EUR)": 20}, {"price": "20 €", "currency": "USD"}],
)
def test_other_currencies_are_refused_or_converted(market):
    mine, market = [{"title": KETTLE, "price": "$30"}], [{"title": KETTLE} | market]
    with pytest.raises(AppraiserError, match="--rates EUR="):
        appraiser.compare(mine, market)
    assert appraiser.compare(mine, market, rates={"EUR": 1.2})["gap"][0] == 0.25
    assert appraiser.compare(market, mine, rates={"EUR": 1.2})["market_price"][0] == 25


def test_currencies_may_not_be_mixed_within_the_market_either():
    in_cells = offers(("x", KETTLE, "£10"), ("y", DRILL, "€50"))
    for market in (in_cells, [in_cells[0], in_cells[1]]):
        with pytest.raises(AppraiserError, match="several currencies"):
            appraiser.compare(MINE, market)
        assert appraiser.compare(MINE, market, rates={"GBP": 2, "EUR": 1.5})["market_price"].to_list() == [20, 75, None]
    with pytest.raises(AppraiserError, match="no price names that currency"):
        appraiser.compare(MINE, offers(("x", KETTLE, 10)), rates={"EUR": 1.5})


def test_where_and_drop_apply_to_the_files_that_have_their_columns():
    market = offers((KETTLE, 10, 5, 0), (KETTLE, 20, 5, 3), columns=("title", "price", "sale_price", "stock"))
    assert appraiser.compare(MINE, market, where="stock > 0", drop="sale_price")["market_price"][0] == 20
    assert appraiser.compare(MINE, market, where="stock > 9")["match"].eq("none").all()


def test_a_file_of_figures_alone_is_refused():
    with pytest.raises(AppraiserError, match="No column of market says what a listing is"):
        appraiser.compare(MINE, [{"price": 3.5, "stock": 2}])


def test_pandas_frames_are_taken():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(MINE.to_dicts())
    assert appraiser.compare(frame, [frame, frame])["offers"].to_list() == [2, 2, 2]


def test_a_real_export_finds_its_own_variants_in_a_plain_copy(real_data):
    export = real_data / "raw" / "shopify-bicycles.csv"
    variants = appraiser.read(export).drop_nulls("Variant Price").reverse()
    copy = variants.select(
        Artikelname=pl.concat_str("Title", "Option1 Value", "Option2 Value", separator=" ", ignore_nulls=True),
        Marke="Vendor",
        Preis=pl.col("Variant Price").cast(pl.Float64) * 1.25,
    )
    priced = appraiser.compare(export, copy).filter(pl.col("Variant Price").cast(pl.Float64) > 0)
    assert priced.select(((pl.col("match") == "same") & (pl.col("gap") + 0.2).abs().lt(0.01)).mean()).item() > 0.9


def test_my_own_file_is_no_competitor_of_mine(tmp_path):
    MINE.write_csv(tmp_path / "mine.csv")
    offers(("x", KETTLE, 24.0)).write_csv(tmp_path / "rival.csv")
    assert appraiser.compare(tmp_path / "mine.csv", tmp_path)["offers"].to_list() == [1, 0, 0]


def test_skus_that_the_user_pairs_decide():
    mine = MINE.with_columns(sku=pl.Series(["A-1001", "A-1002", "A-1003"]))
    market = offers(("A-1002", "Akkuschrauber", 45), ("A-1001", "Wasserkocher", 20), columns=("ref", "name", "price"))
    assert appraiser.compare(mine, market)["gap"].count() == 0
    assert appraiser.compare(mine, market, rename={"sku": "ref"})["gap"].to_list() == [0.5, 1, None]


def test_a_word_in_common_does_not_make_an_offer_similar():
    wines = [{"title": "Kenwood Sauvignon Blanc 2019", "price": 12}, {"title": "Red Diamond Merlot", "price": 9}]
    assert appraiser.compare([{"title": "Kenwood 6-Disc CD Changer", "price": 180}], wines)["match"][0] == "none"


def test_unnamed_columns_are_told_by_their_likeness_to_mine():
    names = [f"{stem}{ending}" for stem in ("VORK", "KELM", "BRAT", "THUN") for ending in ("SJO", "INGE", "HULT")]
    mine = pl.DataFrame({"name": names, "price": [40 + 15 * (row % 5) for row in range(12)]})
    market = mine.select(
        c1=pl.format("A shelf of {} cm", "price"), c2="name", c3=pl.int_range(12) * 977 + 5000, c4="price"
    )
    assert appraiser.compare(mine, market)["gap"].eq(0).sum() == 12


def test_titles_that_only_name_a_series_are_told_apart_by_their_descriptions():
    things = "Bookcase, 80x28 cm", "Bookcase, 40x28 cm", "Glass door", "Extra shelf"
    mine = [{"name": name, "description": thing, "price": 50} for name in ("VORDAL", "KELVIK") for thing in things]
    compared = appraiser.compare(mine, [mine[0], mine[6]])
    assert (compared["match"] == "same").arg_true().to_list() == [0, 6]


def test_a_makers_numeric_codes_decide_under_any_name():
    codes = [10_000_019 + 7_654_321 * row for row in range(10)]
    mine = [{"name": "VORDAL bookcase", "ref": code, "price": 50} for code in codes]
    compared = appraiser.compare(mine, [row | {"price": 60 + place} for place, row in enumerate(mine)])
    assert compared["market_price"].to_list() == list(range(60, 70))


@pytest.mark.parametrize(
    ("own_heading", "heading", "values"),
    [
        ("year", "Jahrgang", [2015, 2016]),
        ("author", "Auteur", ["Sylvia Plath", "Philip Larkin"]),
        ("weight", "Gewicht", ["400g", "750g"]),
        ("winery", "Producer", ["Penfolds", "Mondavi"]),
    ],
)
def test_a_column_that_both_shops_have_tells_namesakes_apart(own_heading, heading, values):
    mine = pl.DataFrame({"title": "Grand Selection", own_heading: values})
    market = pl.DataFrame({"title": "Grand Selection", heading: values[1:], "price": 9.5})
    assert (appraiser.compare(mine, market)["match"] == "same").to_list() == [False, True]


def test_shipping_weights_need_not_agree():
    compared = appraiser.compare(MINE.with_columns(weight=pl.lit("2 kg")), MINE.with_columns(weight=pl.lit("3 kg")))
    assert set(compared["match"]) == {"same"}


def test_a_barcode_may_stand_in_either_of_two_columns():
    mine = [{"title": "Codes", "isbn10": "0306406152"}, {"title": "Tales", "isbn13": "9780451524935"}]
    market = offers(("9780451524935", "Contes", 8), ("9780306406157", "Chiffres", 9), columns=("ean", "name", "price"))
    assert appraiser.compare(mine, market)["match_id"].to_list() == ["market:3", "market:2"]


def test_a_sale_price_counts_only_between_its_dates():
    columns = "Name", "Regular price", "Sale price", "Date sale price starts", "Date sale price ends"
    market = offers(
        (KETTLE, 30, 15, "2020-01-01", "2020-02-01"),
        (DRILL, 90, 45, "2020-01-01", "2999-01-01"),
        (LAMP, 20, 10, "2999-01-01", None),
        columns=columns,
    )
    assert appraiser.compare(MINE, market)["market_price"].to_list() == [30, 45, 20]


@pytest.mark.parametrize("heading", ["size", "Inhalt", "quantity"])
def test_a_measure_may_be_split_into_a_figure_and_a_unit(heading):
    mine = pl.DataFrame({"title": "Bertolli olive oil", "unit": ["ml", "l"], heading: [500, 1]})
    compared = appraiser.compare(mine, offers(("x", "Bertolli olive oil 1000 ml", 8)))
    assert (compared["match"] == "same").to_list() == [False, True]
