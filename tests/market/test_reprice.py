import io
import logging
import os
import re

import openpyxl
import polars as pl
import pytest
import xlsxwriter

import appraiser
from appraiser import AppraiserError

KETTLE, DRILL, LAMP = "Vorwick K200 Electric Kettle", "Keldane DX-41 Cordless Drill", "Braholt L77 Desk Lamp"
MINE = pl.DataFrame(
    {
        "sku": ["a1", "a2", "a3"],
        "title": [KETTLE, DRILL, LAMP],
        "brand": ["Vorwick", "Keldane", "Braholt"],
        "price": [30.0, 90.0, 200.0],
        "cost": [20.0, 85.0, 9.0],
        "stock": [4, 3, 1],
    }
)
MARKET = pl.DataFrame({"title": [KETTLE, DRILL, LAMP], "price": [44.0, 70.0, 21.0]})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MINE.write_csv("mine.csv")
    MARKET.write_csv("rival.csv")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def new_prices(log):
    return dict(log.filter(pl.col("action").is_in(["raised", "lowered", "filled"])).select("row", "new").rows())


def words(page):
    return " ".join(re.sub("<[^>]*>", " ", page.read_text(encoding="utf-8").partition("<main>")[2]).split())


def test_the_log_names_each_change_with_its_evidence_and_rule():
    log = appraiser.reprice(MINE, market=MARKET)
    assert log.drop("evidence").rows() == [
        (LAMP, "a3", 4, 200, 200, 0, "check", "a slipped decimal point?"),
        (DRILL, "a2", 3, 90, 85, -5.56, "lowered", "the cost"),
        (KETTLE, "a1", 2, 30, 33, 10, "raised", "the max change of 10%"),
    ]
    assert log["evidence"][2] == f'1 offer at 44.00: "{KETTLE}"'


def test_a_pipe_gets_the_log_and_nothing_is_written(cli, folder):
    before = contents(folder)
    done = cli("reprice", "mine.csv", "--market", "rival.csv", "--only", "lower")
    log = pl.read_csv(io.StringIO(done.stdout), infer_schema=False)
    assert log.select("new", "action").rows() == [("200.00", "check"), ("85.00", "lowered"), ("30.00", "kept")]
    assert "does not predict demand" in done.stderr
    assert contents(folder) == before


def test_the_terminal_shows_the_prices_to_check_first(cli, folder):
    shown = cli("reprice", "mine.csv", "--market", "rival.csv", "--min-margin", "20%", "-o", "out/new.csv").stdout
    parts = ["slipped decimal point", LAMP, "1 raised, 1 to check, 1 kept", "33.00", "min margin of 20%", "demand"]
    assert [shown.index(part) for part in parts] == sorted(shown.index(part) for part in parts)
    assert set(contents(folder / "out")) == {"new.csv", "new.changes.csv", "new.report.html"}
    assert pl.read_csv("out/new.csv").equals(MINE.with_columns(price=pl.Series([33.0, 90.0, 200.0])))


def test_the_log_suits_a_spreadsheet_with_decimal_commas_and_text_stays_text(folder):
    title = f"={KETTLE} <5 kg & grün"
    (folder / "mine.csv").write_text(f"Artikelnummer;Titel;Preis\n007;{title};1.030,00 €\n", encoding="utf-8")
    appraiser.reprice("mine.csv", market=[{"title": title, "price": 1000}], output="new.csv")
    header, line = (folder / "new.changes.csv").read_text(encoding="utf-8").splitlines()
    assert header == "\ufeffproduct;id;row;old;new;percent;action;evidence;rule"
    assert line.startswith(f"'{title};007;2;1030,00;1000,00;-2,91;lowered;")
    assert "&lt;5 kg &amp; grün" in (folder / "new.report.html").read_text(encoding="utf-8")


def test_the_report_gives_the_effect_without_the_price_to_check(folder):
    appraiser.reprice(MINE, market=MARKET, output="new.csv")
    report = words(folder / "new.report.html")
    assert "Average margin +0.3 points From 19.4% to 19.7%, over 2 listings" in report
    assert "Stock value -3.00 From 390.00 to 387.00" in report
    assert "stock sells -3.00 From 55.00 to 52.00" in report
    assert "+8% to +10% 1 +6% to +8% 0" in report
    assert "-6% to -4% 1" in report
    assert "does not predict demand" in report
    assert (folder / "new.report.html").stat().st_size < 50_000


def test_the_report_says_what_it_lacks(folder):
    appraiser.reprice(MINE.drop("cost", "stock"), market=MARKET, output="new.csv")
    assert re.search("gives no costs.*gives no stock", words(folder / "new.report.html"))
    assert appraiser.reprice(MINE, market=MINE, output="new.csv").is_empty()
    assert "No price changes" in words(folder / "new.report.html")


@pytest.mark.parametrize("output", ["new.csv", "new.changes.csv", "new.report.html"])
@pytest.mark.parametrize("name", ["mine.csv", "rival.csv", "marks.csv", "rules.toml", "model"])
def test_no_output_goes_over_an_input(folder, output, name):
    (folder / "marks.csv").write_text("never read")
    (folder / "model").write_text("never read")
    (folder / "rules.toml").write_text("")
    os.link(name, output)
    before = contents(folder)
    with pytest.raises(AppraiserError, match="is an input"):
        appraiser.reprice(
            "mine.csv", market="rival.csv", marks="marks.csv", rules="rules.toml", model="model", output="new.csv"
        )
    assert contents(folder) == before


def test_a_file_with_marks_is_never_written_over(folder):
    appraiser.compare(MINE, MARKET, pairs="pairs.csv")
    pl.read_csv("pairs.csv").with_columns(mark=pl.lit("right")).write_csv("pairs.csv")
    with pytest.raises(AppraiserError, match="holds your marks"):
        appraiser.reprice(MINE, market=MARKET, output="pairs.csv")


def test_a_failure_leaves_the_earlier_outputs_together(folder, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("No space left on device")

    appraiser.reprice(MINE, market=MARKET, output="new.csv")
    before = contents(folder)
    monkeypatch.setattr("appraiser.jobs.reprice.render_repricing", fill_the_disk)
    with pytest.raises(AppraiserError, match="No space left"):
        appraiser.reprice(MINE, market=MARKET, max_change="20%", output="new.csv")
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {2: 44, 3: 85}),
        ({"position": "lowest"}, {2: 40, 3: 85}),
        ({"position": "-25%"}, {2: 33, 3: 85}),
        ({"only": "raise"}, {2: 44}),
        ({"where": "stock < 4"}, {3: 85}),
        ({"round": ".99"}, {2: 43.99, 3: 85.99}),
    ],
)
def test_the_options_narrow_and_aim_the_change(options, expected):
    market = [MARKET.with_columns(pl.col("price") + shift) for shift in (-4, 0, 9)]
    assert new_prices(appraiser.reprice(MINE, market=market, max_change="50%", **options)) == expected


def test_a_rules_file_has_values_by_vendor_and_an_option_overrules_it(folder):
    (folder / "rules.toml").write_text('max-change = "20%"\n[vendor."Keldane"]\nmax-change = "2%"\n')
    assert new_prices(appraiser.reprice(MINE, market=MARKET, rules="rules.toml")) == {2: 36, 3: 89}
    assert new_prices(appraiser.reprice(MINE, market=MARKET, rules="rules.toml", max_change=0.1)) == {2: 33, 3: 85}


def test_a_file_too_small_to_audit_follows_the_market_alone():
    assert new_prices(appraiser.reprice(MINE, market=MARKET.head(1))) == {2: 33}
    with pytest.raises(AppraiserError, match=r"cannot be audited.*--market"):
        appraiser.reprice(MINE)


def test_an_empty_price_is_filled_only_on_request(caplog):
    mine = pl.concat([MINE.select("title", "price").head(2), pl.DataFrame({"title": [LAMP]})], how="diagonal")
    assert new_prices(appraiser.reprice(mine, market=MARKET, fill=True)) == {2: 33, 3: 81, 4: 21}
    with caplog.at_level(logging.INFO, "appraiser"):
        assert new_prices(appraiser.reprice(mine, market=MARKET.head(2))) == {2: 33, 3: 81}
    assert "audit" not in caplog.text.lower()


def test_rows_with_one_title_move_as_one_product():
    mine = pl.DataFrame({"title": [KETTLE] * 3, "size": ["S", "M", "L"], "price": [30.0, 30.0, 40.0]})
    assert new_prices(appraiser.reprice(mine, market=mine.head(1).with_columns(price=44.0))) == {2: 33, 3: 33, 4: 44}


@pytest.mark.parametrize(
    "columns",
    [
        {"title": [f"{KETTLE} {colour}" for colour in ("Red", "Blue", "Green")]},
        {"title": [f"{KETTLE} {colour}" for colour in ("Rot", "Blau", "Grün")], "handle": ["kettle"] * 3},
        {"title": ["Vorwick K200"] * 3, "size": ["S", "M", "L"], "description": ["For one", "For two", "Family"]},
    ],
)
def test_variants_with_their_own_skus_follow_the_one_that_has_an_offer(columns):
    mine = pl.DataFrame({"sku": ["a1", "a2", "a3"], **columns, "price": [30.0] * 3})
    assert new_prices(appraiser.reprice(mine, market=mine.head(1).with_columns(price=44.0))) == {2: 33, 3: 33, 4: 33}


def test_the_name_of_a_series_is_no_product():
    kinds = ["Bar table with a steel frame", "Wardrobe with sliding doors", "Cot for small children"]
    series = pl.DataFrame({"name": ["HOLMVIK"] * 3, "description": kinds, "price": [30.0, 90.0, 60.0]})
    mine = pl.concat([series, pl.DataFrame({"name": [DRILL] * 3, "price": [50.0] * 3})], how="diagonal")
    assert new_prices(appraiser.reprice(mine, market=mine.head(1).with_columns(price=44.0))) == {2: 33}


def test_a_variant_without_an_offer_is_checked_against_those_with_one():
    mine = pl.DataFrame({"title": [KETTLE] * 3, "size": ["S", "M", "L"], "price": [30.0, 300.0, 170.0]})
    log = appraiser.reprice(mine, market=mine.head(1).with_columns(price=44.0))
    assert log.select("row", "action").rows() == [(3, "check"), (2, "raised"), (4, "raised")]


def test_a_slip_in_one_of_two_offers_is_not_taken_for_mine():
    market = [pl.DataFrame({"title": [KETTLE], "price": [price]}) for price in (35.0, 350.0)]
    log = appraiser.reprice(MINE.head(1), market=market)
    assert log.select("action", "rule").rows() == [("kept", "offers that disagree")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 50.99),
        ({"position": "lowest"}, 49.99),
        ({"position": "-1%"}, 49.99),
        ({"position": "lowest", "max_change": "5%"}, 50.99),
    ],
)
def test_a_price_that_aims_under_the_market_is_rounded_down_within_the_limits(options, expected):
    mine, market = ([{"title": KETTLE, "price": price}] for price in (52.99, 50.5))
    assert new_prices(appraiser.reprice(mine, market=market, **options)) == {2: expected}


def test_the_variants_of_a_synthetic_shop_keep_their_order(shop_with_variants):
    mine = shop_with_variants(40, seed=1).with_row_index("row", 2)
    market = mine.select(pl.exclude("row", "price"), pl.col("price") * 1.02 ** pl.col("row").mod(9))
    new = new_prices(appraiser.reprice(mine.drop("row"), market=market, group="product_id"))
    rows = mine.with_columns(new=pl.col("row").replace_strict(new, default=pl.col("price")))
    assert len(new) > len(mine) / 2
    ranks = rows.select(pl.col("price", "new").rank("dense").over("product_id"))
    assert ranks["price"].equals(ranks["new"])


def test_a_formula_is_left_and_listed(folder):
    with xlsxwriter.Workbook("mine.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for place, row in enumerate([("title", "cost", "price"), (KETTLE, 20, 30), (DRILL, 45)]):
            sheet.write_row(place, 0, row)
        sheet.write_formula("C3", "=B3*2", None, 90)
    log = appraiser.reprice("mine.xlsx", market=MARKET, output="new.xlsx")
    assert log.select("row", "action", "rule").row(1) == (3, "kept", "a formula or a merged cell")
    assert appraiser.read("new.xlsx")["price"].to_list() == [33, 90]


def test_a_formula_without_a_stored_result_is_left_too(folder):
    workbook = openpyxl.Workbook()
    for row in [("title", "cost", "price"), (KETTLE, 20, 30), (DRILL, 45, "=B3*2"), (LAMP, "=2*10", 22)]:
        workbook.active.append(row)
    workbook.save("mine.xlsx")
    log = appraiser.reprice("mine.xlsx", market=MARKET, fill=True, output="new.xlsx")
    assert log.select("row", "rule").rows()[1:] == [(3, "a formula or a merged cell"), (4, "an unreadable cost")]
    assert [cell.value for cell in openpyxl.load_workbook("new.xlsx").active["C"]] == ["price", 33, "=B3*2", 22]
    workbook.active["C2"] = workbook.active["C4"] = "=B2*2"
    workbook.save("mine.xlsx")
    with pytest.raises(AppraiserError, match="let it recalculate"):
        appraiser.reprice("mine.xlsx", market=MARKET)


def test_during_a_woocommerce_sale_the_sale_price_moves_below_the_regular_one(folder):
    (folder / "shop.csv").write_text(
        f"ID,Type,Name,Parent,Sale price,Regular price,Stock\n7,simple,{KETTLE},,30,32,3\n8,simple,{DRILL},,,90,1\n"
    )
    appraiser.reprice("shop.csv", market=MARKET, output="new.csv")
    assert (folder / "new.csv").read_text() == "ID,Sale price,Regular price\n7,31,32\n8,,81\n"


def test_a_model_moves_only_the_prices_that_it_flags(shop_model, unseen):
    mine = unseen.unique("title", maintain_order=True).head(200)
    mine = mine.with_columns(mine["price"].scatter([0, 1], [mine["price"][0] * 3, mine["price"][1] * 10]))
    log = appraiser.reprice(mine, model=shop_model)
    actions = dict(log.select("row", "action").rows())
    assert (actions[2], actions[3]) == ("lowered", "check")
    assert len(new_prices(log)) <= 6


def test_a_sale_price_goes_only_the_way_of_the_verdict_and_is_checked_itself(shop_model, unseen):
    mine = unseen.unique("title", maintain_order=True).head(200)
    usual = mine["price"]
    mine = mine.with_columns(
        usual.clone().scatter(0, usual[0] * 3),
        sale_price=pl.Series([usual[0] / 2, usual[1] / 12, *[None] * 198]).round(2),
    )
    actions = dict(appraiser.reprice(mine, model=shop_model, target="price").select("row", "action").rows())
    assert (actions.get(2), actions[3]) == (None, "check")


def test_a_real_export_follows_a_dearer_copy_of_itself_within_the_rules(real_data, tmp_path):
    export = real_data / "raw" / "shopify-bicycles.csv"
    before, price = pl.read_csv(export, infer_schema=False), pl.col("Variant Price").cast(pl.Float64)
    before.with_columns((price * 1.3).round(2)).write_csv(rival := tmp_path / "rival.csv")
    appraiser.reprice(export, market=rival, output=tmp_path / "new.csv", whole=True)
    after = pl.read_csv(tmp_path / "new.csv", infer_schema=False)
    assert after.drop("Variant Price").equals(before.drop("Variant Price"))

    old, new, ceiling = pl.col("old"), pl.col("new"), pl.col("Variant Compare At Price").cast(pl.Float64)
    rows = before.with_columns(old=price, new=after.select(price).to_series()).filter(old > 0)
    assert rows.filter(ceiling.is_null() | (ceiling <= old)).select((new > old).mean()).item() >= 0.8
    assert rows.filter((new / old - 1).abs() > 0.1 + 1e-9).is_empty()
    assert rows.filter(ceiling > old, new >= ceiling).is_empty()
    assert rows.filter(old.rank("dense").over("Handle") != new.rank("dense").over("Handle")).is_empty()
