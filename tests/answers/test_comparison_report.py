import html
import re

import polars as pl
import pytest

import appraiser
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.competitor import competitor

PRODUCTS = [
    ("Vorwick KX2210 Electric Kettle", "Vorwick", "Kitchen", 60.0, 40.0),
    ("Keldane TR8841 Frying Pan", "Keldane", "Kitchen", 22.0, 20.0),
    ("Braholt MV5307 Turntable", "Braholt", "Audio", 150.0, 200.0),
]
MINE = pl.DataFrame(PRODUCTS, ["title", "brand", "category", "price", "theirs"], orient="row")
MARKET = MINE.select("title", "brand", price="theirs")
MINE = MINE.drop("theirs")


def words_of(report):
    main = re.sub(r"(?s)<script.*?</script>", "", report.read_text(encoding="utf-8").partition("<main>")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


@pytest.fixture
def files(tmp_path):
    MINE.write_csv(tmp_path / "mine.csv")
    MARKET.write_csv(tmp_path / "market.csv")
    return tmp_path / "mine.csv", tmp_path / "market.csv"


def test_the_summary_keeps_out_of_a_piped_table_and_the_report_goes_beside_the_output(cli, files, tmp_path):
    piped = cli("compare", *files)
    assert len(pl.read_csv(piped.stdout.encode())) == 3
    assert not list(tmp_path.glob("*.html"))
    summary = cli("compare", *files, "-o", tmp_path / "out.csv").stdout
    assert all(line in piped.stderr for line in summary.splitlines())
    assert "3 same, 0 similar, 0 none" in summary and "+10% on 3 same products" in summary
    assert re.search(r"Dearest +\+50% .* Kettle", summary) and re.search(r"Cheapest +-25% .* Turntable", summary)
    assert "You typically charge 10% more" in words_of(tmp_path / "out.report.html")


def test_a_report_is_never_written_over_an_input_or_a_table(files, tmp_path):
    (tmp_path / "link.html").symlink_to(files[0])
    for report, cause in [("link.html", "is an input"), ("other.csv", r"\.html"), ("mine.csv/r.html", "is a file")]:
        with pytest.raises(appraiser.AppraiserError, match=cause):
            appraiser.compare(*files, report=tmp_path / report, output=tmp_path / "out.csv")
    assert pl.read_csv(files[0]).equals(MINE)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("has_handles", [True, False])
def test_variants_do_not_outvote_products(has_handles, tmp_path):
    colours = pl.DataFrame({"Option1 Value": ["Red", "Blue", "Green", "Black", "White"]})

    def export(shop):
        rows = pl.concat([shop.head(1).join(colours, how="cross"), shop.tail(2)], how="diagonal")
        if not has_handles:
            return rows.select(
                "price", title=pl.concat_str("title", *colours.columns, separator=", ", ignore_nulls=True)
            )
        return rows.with_columns(Handle=pl.col("title").str.head(7)).rename({"price": "Variant Price"})

    compared = appraiser.compare(export(MINE), export(MARKET), report=tmp_path / "report.html")
    assert compared["gap"].median() == 0.5
    words = words_of(tmp_path / "report.html")
    assert "Over 3 products the median gap is +10%" in words
    assert words.count("+50%") == 1


@pytest.mark.parametrize(
    ("mine", "market", "headline"),
    [
        (MINE.drop("price"), MARKET, "no prices to compare"),
        (MINE, MARKET.drop("price"), "no prices to compare"),
        (MINE.select("title", "price"), MARKET.drop("brand"), "10% more"),
        (MINE, pl.DataFrame({"title": ["Jus de pomme"], "price": [3.0]}), "None of your listings"),
        (MINE.tail(1), MARKET, "25% less"),
        (MINE, MINE, "the same as the market"),
    ],
    ids=["no prices of mine", "no market prices", "no groups", "no matches", "one row", "no gaps"],
)
def test_a_report_says_what_little_there_is(mine, market, headline, tmp_path):
    appraiser.compare(mine, market, report=tmp_path / "report.html")
    words = words_of(tmp_path / "report.html")
    assert headline in words
    assert not re.search(r"\b(None|nan|inf)\b(?! of)", words)


@pytest.fixture(scope="module")
def report(hostile, tmp_path_factory):
    listings, markup = catalogue(900), pl.lit(html.escape(hostile))
    offers = competitor(listings, seed=1).with_columns(pl.format("{} {}", "Product name", markup))
    listings = listings.with_columns(pl.col("category").replace("Home", "<i>Home"), pl.format("{} {}", "title", markup))
    appraiser.compare(listings, offers, report=(path := tmp_path_factory.mktemp("compared") / "report.html"))
    return path


def test_the_page_keeps_estimates_apart_and_text_as_text(page, report):
    page.goto(report.as_uri())
    for kind in ("#same", "#similar"):
        assert page.locator(f"{kind} .by-category .point").count() == 6
        assert page.locator(f"{kind} .by-brand .point").count() == 14
        assert page.locator(f"{kind} .dearest tr").count() == page.locator(f"{kind} .cheapest tr").count() == 11
    assert "</script>" in page.inner_text("#same .dearest")


def test_a_doubtful_match_is_shown_beside_its_offer_until_it_is_marked(tmp_path):
    listings = catalogue(900)
    offers, report = competitor(listings, seed=1), tmp_path / "report.html"
    appraiser.compare(listings, offers, report=report, pairs=tmp_path / "pairs.parquet")
    pairs = pl.read_parquet(tmp_path / "pairs.parquet").unique("mine_id", keep="first", maintain_order=True)
    pair = pairs.sort((pl.col("probability") - 0.5).abs()).head(1)
    side_by_side = f"row {pair['mine_id'][0].partition(':')[2]} · \\S+ {re.escape(pair['market_title'][0])}"
    assert re.search(side_by_side, words_of(report).partition("Doubtful matches")[2])
    appraiser.compare(listings, offers, report=report, marks=pair.with_columns(mark=pl.lit("wrong")))
    assert not re.search(side_by_side, words_of(report))
