from itertools import product
from random import Random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from appraiser.market import matching
from appraiser.market.distinct import IDENTITY
from appraiser.market.matching import SAME, match, match_each
from appraiser.market.pairs import Market

BRANDS = [start + end for start in ("Vor", "Kel", "Bra", "Thu") for end in ("wick", "dane", "holt", "mere")]
OTHERS = ["Oak dining chair", "Garden hose 20 m", "Wool blanket", "Steel frying pan", "Camping lantern"]


def shop(*listings):
    rows = [listing if isinstance(listing, dict) else {"title": listing} for listing in listings]
    schema = dict.fromkeys((*IDENTITY, "description"), pl.String) | {"price": pl.Float64, "product": pl.Int64}
    return pl.DataFrame(rows, schema).with_columns(pl.coalesce("product", pl.int_range(pl.len())))


def same(mine, market, marks=None):
    pairs = match(shop(*mine), shop(*market, *OTHERS), marks)
    return set(pairs.filter(pl.col("probability") >= SAME, packs=1).select("mine", "market").rows())


@pytest.mark.parametrize(
    ("mine", "offer"),
    [
        ("Sony DSC-W120 digital camera", "SONY Cyber-shot DSCW120"),
        ("Sony DSC W120 digital camera", "Sony camera DSC-W120"),
        ("Bosch GSR 12V-15 cordless drill", "Cordless drill Bosch GSR12V15"),
        ("Café Crème beans 1 kg", "Cafe creme beans, 1000g"),
        ("Weber kettle grill 22-1/2 inch", 'Weber 22.5" kettle grill'),
        ("Samsung T7 portable SSD 1TB", "Samsung Portable SSD T7, 1000 GB"),
        ("Photo Studio Professional v7.0", "Photo Studio Pro 7"),
        ("Apple iPhone 13 128GB Blue", "iPhone 13 (128 GB) - blue, by Apple"),
        ("Spigen case for iPhone 13", "Spigen iPhone 13 case"),
        ("Armani Code Eau de Toilette 50ml", "Armani Code EDT 1.7 fl oz"),
        ("Apple iPhone 14 128 Go Noir", "Apple iPhone 14 128GB Black"),
        ("Heinz ketchup 14 oz", "Heinz ketchup 400g"),
        ("Organic Barilla Spaghetti 500g", "Pasta Barilla Spaghetti 500g"),
        ("Olympus camera FE360", "Olympus FE-360 camera"),
        ({"title": "Lipstick", "brand": "Rouge"}, {"title": "Lipstick", "brand": "ROUGE"}),
        ("Nikon D3500 camera with bag", "Nikon D3500 camera"),
        ("ソニー ワイヤレスヘッドホン WH-1000XM4", "WH1000XM4 ワイヤレスヘッドホン ソニー"),
    ],
)
def test_one_product_in_other_words(mine, offer):
    assert same([mine], [offer]) == same([offer], [mine]) == {(0, 0)}


@pytest.mark.parametrize(
    ("mine", "offer"),
    [
        ("Apple iPhone 13 128GB Blue", "Apple iPhone 13 256GB Blue"),
        ("Apple iPhone 13 128GB Blue", "Apple iPhone 14 128GB Blue"),
        ("Apple iPhone 13 128GB Blue", "Apple iPhone 13 Pro 128GB Blue"),
        ("Apple iPhone 13 128GB Blue", "Apple iPhone 13 128GB Red"),
        ("Sony WH-1000XM4 wireless headphones", "Sony WH-1000XM5 wireless headphones"),
        ("Sony WH-1000XM4 wireless headphones", "Sony WH-1000XM4 wireless headphones (Renewed)"),
        ("Sony WH-1000XM4 wireless headphones", "Hard case for Sony WH-1000XM4 wireless headphones"),
        ("Sony WH-1000XM4 wireless headphones", "Ear pads for Sony WH-1000XM4 wireless headphones"),
        ("Sony WH-1000XM4 wireless headphones", "Sony WH-1000XM4 wireless headphones replacement cable"),
        ("Nikon D3500 camera for beginners", "Battery for Nikon D3500 camera"),
        ("Canon PowerShot SX740 camera", "Canon PowerShot SX720 camera"),
        ("Canon EOS R6 camera", "Canon EOS R6 Mark II camera"),
        ("Oak dining table", "Oak bookcase"),
        ("Sony headphones", "Sony television"),
        ("Kenwood 6-Disc CD Changer", "Kenwood Sauvignon Blanc 2019"),
        ("Ridge merino shirt, Moss", "Ridge merino shirt (Slate)"),
        ("Gizmo Racer", "Gizmo Racer 2"),
        ("Kindle Paperwhite (10th generation)", "Kindle Paperwhite (11th generation)"),
        ("Tax Helper 2023 Deluxe", "Tax Helper 2024 Deluxe"),
        ("Trail running shoe, size 9", "Trail running shoe, size 10"),
        ("Merino crew shirt, medium", "Merino crew shirt, XL"),
        ("Merino crew shirt, size M", "Merino crew shirt, size L"),
        ("Men's merino crew shirt", "Women's merino crew shirt"),
        ("Heinz Baked Beans 415g", "Heinz Baked Beans 400g"),
        ("Coca-Cola 330ml", "Coca-Cola Zero 330ml"),
        ("Penfolds Bin 28 Shiraz 2019", "Penfolds Bin 128 Shiraz 2019"),
        ("Kellogg's Corn Flakes Cereal 500g", "Tesco Corn Flakes Cereal 500g"),
        ("Bosch GSR 18V-55 Akkuschrauber", "Bosch GSB 18V-55 Akkuschrauber"),
        ("Hex bolt M8 zinc plated", "Hex bolt M6 zinc plated"),
        ("Spax Holzschraube 4x40 mm", "Spax Holzschraube 4x50 mm"),
        ("Levi's 502 Taper Jeans 32/32", "Levi's 502 Taper Jeans 32/34"),
        ("Samsung Galaxy S24 256GB", "Samsung Galaxy S24+ 256GB"),
        ("Google Pixel 8 128GB", "Google Pixel 8a 128GB"),
        ("Apple iPhone 15 128GB Schwarz", "Apple iPhone 15 128GB Blau"),
        ("Apple iPhone 15 128GB", "Apple iPhone 15 128GB, open box"),
        ("OnePlus Nord 3 128 Go", "OnePlus Nord 3 128 Go reconditionné"),
        ("Xiaomi Redmi Note 13", "Xiaomi Redmi Note 13 Hülle"),
        ("Lacoste Polo L1212 homme taille M", "Lacoste Polo L1212 homme taille L"),
        ("Dior Sauvage Eau de Toilette 100ml", "Dior Sauvage Eau de Parfum 100ml"),
        ({"title": "Nike Pegasus 40", "options": "40"}, {"title": "Nike Pegasus 40", "options": "41"}),
        ("Olive oil 500 ml", "Olive oil 1 L"),
        ("Vitamin D3 1000 IU softgels", "Vitamin D3 5000 IU softgels"),
        ("Duracell Coppertop AA batteries", "Duracell Coppertop AAA batteries"),
        ("Duracell Coppertop AA batteries, 4-pack", "Duracell Coppertop AA batteries, 12-pack"),
    ],
)
def test_another_product_in_nearly_the_same_words(mine, offer):
    assert same([mine], [offer]) == same([offer], [mine]) == set()


def test_another_pack_count_is_a_likely_pair_with_its_ratio():
    pairs = match(shop("Fizz cola cans, 6-pack"), shop("Fizz cola cans (pack of 24)", *OTHERS))
    assert pairs["packs"][0] == 4
    assert pairs["probability"][0] > 0.9


@pytest.mark.parametrize("code", ["036000291452", "0036000291452", "00036000291452", "36000291452", "'0 36000 29145 2"])
def test_a_barcode_decides_in_any_of_its_forms(code):
    mine = [{"title": "Tissues", "barcode": "036000291452"}]
    market = [{"title": "Tissues", "barcode": "4006381333931"}, {"title": "Mouchoirs", "barcode": code}]
    assert same(mine, market) == {(0, 1)}


@pytest.mark.parametrize(
    ("short", "long"),
    [("0-306-40615-2", "9780306406157"), ("080442957x", "978-0-8044-2957-3"), ("451524934", "9780451524935")],
)
def test_an_isbn_10_is_its_isbn_13(short, long):
    assert same([{"title": "Tales", "barcode": short}], [{"title": "Contes", "barcode": long}]) == {(0, 0)}


@pytest.mark.parametrize(
    ("title", "offer", "price", "packs"),
    [("Cola", "Cola 24 pack", 180, 24), ("Nappies", "Nappies 120 count", 14, 1), ("Tea 6 pack", "Tea 12 pack", 10, 2)],
)
def test_a_shared_barcode_yields_to_a_pack_count_unless_the_price_shows_it_left_out(title, offer, price, packs):
    code = {"barcode": "4006381333931"}
    pairs = match(shop({"title": title, "price": 10, **code}), shop({"title": offer, "price": price, **code}))
    assert pairs["packs"].to_list() == [packs]


def test_a_part_number_decides_within_a_brand():
    mine = [{"title": "Drill", "brand": "Holt", "part_number": "AB-1234"}]
    market = [
        {"title": "Drill", "brand": "Holt", "part_number": "AB-1299"},
        {"title": "Perceuse", "brand": "Holt", "part_number": "ab 1234"},
        {"title": "Toaster", "brand": "Vik", "part_number": "AB1234"},
    ]
    assert same(mine, market) == {(0, 1)}


def test_every_shop_that_sells_a_product_is_found():
    market = ["Sony DSC-W120 camera", "Sony DSC-W120 camera", "Cyber-shot DSCW120 by Sony", "Sony DSC-W150 camera"]
    assert same(["Sony DSC-W120 digital camera"], market) == {(0, 0), (0, 1), (0, 2)}


def test_variants_are_matched_as_variants():
    options = [
        f"{colour} {size}" for colour in ("Red", "Moss", "Black", "Sand") for size in ("S", "M", "L", "XL", 42, 44)
    ]
    mine = [{"title": "Ridge merino shirt", "options": each, "product": 0} for each in options]
    market = [f"Ridge Merino Shirt - {each.replace(' ', ' / ')}" for each in options[::2]]
    assert same(mine, market) == {(2 * row, row) for row in range(len(market))}


@pytest.mark.parametrize("product", [0, None])
def test_an_offer_without_options_stands_for_every_variant(product):
    mine = [{"title": "Ridge merino shirt", "options": size, "product": product} for size in "SML"]
    assert same(mine, ["Ridge Merino Shirt"]) == {(0, 0), (1, 0), (2, 0)}


def test_a_makers_sibling_products_are_not_taken_for_missing_partners():
    random = Random(0)
    words = ["".join(random.sample("bcdfglmnprstaeiou", 6)) for _ in range(40)]
    names = sorted(
        {f"Northway {' '.join(sorted(random.sample(words[:12], 5)))} {random.choice(words)}" for _ in range(500)}
    )
    random.shuffle(names)
    mine, market = names[:300], names[200:]
    found = same(mine, market)
    assert {(200 + row, row) for row in range(100)} <= found
    assert len({row for row, _ in found}) < 115


def test_marking_only_wrong_pairs_leaves_the_right_ones():
    mine = [f"{brand} {kind} K{number}" for number, (brand, kind) in enumerate(product(BRANDS, OTHERS), 100)]
    wrong = pl.DataFrame({"mine": range(10), "market": range(10), "mark": False})
    assert {row for row, offer in same(mine, mine, wrong) if row == offer} == set(range(10, len(mine)))


def test_marks_overrule_and_teach():
    names = [f"{brand} garden lantern" for brand in BRANDS]
    mine, market = shop(*names), shop(*(f"{name} spare glass and wick set" for name in names))
    wrong = pl.DataFrame({"mine": range(12), "market": range(12), "mark": False})
    before, after = (match(mine, market, marks).filter(mine=15, market=15)["probability"] for marks in (None, wrong))
    assert after.item() < SAME < before.item()
    right = pl.DataFrame({"mine": 0, "market": 1, "mark": True})
    assert (0, 1) in same(["Oil lamp"], ["Oil lamp", "Petroleumleuchte"], right)


def test_a_row_matched_alone_does_not_depend_on_the_others():
    market = Market.of(shop("Sony DSC-W120 camera", "Sony camera", *OTHERS))
    together = match_each(shop("Sony W120 camera", "Sony DSC-W120 camera"), market)
    assert len(alone := match_each(shop("Sony W120 camera"), market))
    assert together.filter(mine=0).equals(alone)


def test_the_pairs_do_not_depend_on_how_my_rows_are_cut_into_shards(monkeypatch):
    names = [f"{brand} {name}" for name, brand in product(OTHERS, BRANDS)]
    mine = shop(*names, {"title": "Tissues", "barcode": "036000291452"})
    market = shop(*names[::3], {"title": "Kleenex box", "barcode": "036000291452"})
    marks = pl.DataFrame({"mine": 70, "market": 2, "mark": True})
    whole = match(mine, market, marks)
    monkeypatch.setattr(matching, "_SHARD_ROWS", 7)
    assert_frame_equal(match(mine, market, marks), whole, check_row_order=False)


texts = st.none() | st.text("ab 019.,-/x'\"é²٣gk", max_size=20)
listings = st.fixed_dictionaries(dict.fromkeys(IDENTITY, texts) | {"price": st.none() | st.floats(0, 1e6)})


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(listings, min_size=1, max_size=4), st.lists(listings, min_size=1, max_size=4))
def test_any_listings_get_probabilities(mine, market):
    pairs = match(shop(*mine), shop(*market))
    assert pairs["probability"].is_between(0, 1).all()
    assert pairs.select("mine", "market").is_unique().all()
