import pytest

from appraiser.tables import concat, read, shards

PRICES = ["12,50", "7,25", "30,10", "4,40", "18,00", "9,95"]
LISTINGS = [f"Lampe {name};Ash;{price}" for name, price in zip("abcdef", PRICES, strict=True)]


@pytest.fixture
def table(tmp_path):
    def table(*lines):
        (tmp_path / "a.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read(tmp_path / "a.csv")

    return table


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (["Artikel;;Preis;", "Name;Holz;EK;VK"], ["Name", "Holz", "Preis EK", "Preis VK"]),
        (["Liste 2024;;;", "", ";;Prix;", "Nom;Bois;HT;TTC"], ["Nom", "Bois", "Prix HT", "Prix TTC"]),
        (["Nombre;Madera;Precio;", ";;Coste;Venta"], ["Nombre", "Madera", "Precio Coste", "Precio Venta"]),
        (["商品;商品;価格;価格", "名前;材質;仕入;販売"], ["名前", "材質", "価格 仕入", "価格 販売"]),
        (["Name;Wood;Weight;Price", ";;kg;EUR"], ["Name", "Wood", "Weight kg", "Price EUR"]),
        (["Item;;Size;Price", "Name;Wood;Width;Retail"], ["Name", "Wood", "Size Width", "Price Retail"]),
        (["Item;;Price;", "Name;Wood;2023;2024"], ["Name", "Wood", "Price 2023", "Price 2024"]),
        (["Item;;;Price", "Name;Wood;Width;EUR"], ["Name", "Wood", "Width", "Price EUR"]),
        (["Supplier:;Ash;;", "name;wood;size;price"], ["name", "wood", "size", "price"]),
        (["Ash Ltd;;;Confidential", "name;wood;size;price"], ["name", "wood", "size", "price"]),
        (["name;wood;2023;2024"], ["name", "wood", "2023", "2024"]),
        (["name;wood;x1;x2"], ["name", "wood", "x1", "x2"]),
        ([], ["column_1", "column_2", "column_3", "column_4"]),
        (["Stock list", ""], ["column_1", "column_2", "column_3", "column_4"]),
    ],
)
def test_the_header_is_found(table, top, names):
    found = table(*top, *(f"Lamp {size};oak;{size};{size * 7},50 zł" for size in range(3, 9)))
    assert (found.columns, found.height) == (names, 6)


@pytest.mark.parametrize("first", ["Lamp;;on request", ";Ash;on request", "Lamp;Ash;N/A"])
def test_a_first_listing_without_a_figure_is_no_header(table, first):
    found = table("name;brand;price", first, *LISTINGS)
    assert (found.columns, found.height) == (["name", "brand", "price"], 7)


@pytest.mark.parametrize(
    ("first", "second", "last"),
    [
        ("Zwischensumme Lampen;;49,85", "Zwischensumme;;32,35", "Gesamt;;82,20"),
        ("Total lampes;;49,85", "Total bureaux;;32,35", "Total général;;82,20"),
        (";Ash Total;49,85", ";Ash Total;32,35", ""),
        ("照明 小計;;49,85", "小計;;32,35", "合計;;82,20"),
        ("Jumla ndogo;;49,85", "Jumla ndogo;;32,35", "Jumla kuu;;82,20"),
        (";;49,85", ";;32,35", ""),
        ("", "", "Samtals;;82,20"),
        ("\ufeffname;brand;price", "", ""),
        ("name;brand;price", ";;", "Total;;"),
    ],
)
def test_totals_and_repeated_headers_are_no_listings(table, caplog, first, second, last):
    found = table("name;brand;price", *LISTINGS[:3], first, *LISTINGS[3:], second, last)
    assert found["price"].to_list() == PRICES
    assert "left out" in caplog.text


@pytest.mark.parametrize(
    "row",
    [
        "Total care kit;;54,93",
        "Total;Castrol;8,00",
        "Summer hat;;19,75",
        "Lampe g;Ash;19,75",
        "Soma;;3,00",
        "Total General Cleaner;Ash;40,00",
    ],
)
def test_a_listing_that_only_resembles_a_total_stays(table, row):
    assert table("name;brand;price", *LISTINGS[:2], row, *LISTINGS[2:]).height == 7


@pytest.mark.parametrize(
    ("opening", "closing", "titles"),
    [
        (r'"A 4\" mug"', r'"A 6\" mug"', ['A 4" mug', 'A 6" mug']),
        (r'"Shade, 4\""', r'"Shade, 6\""', ['Shade, 4"', 'Shade, 6"']),
        ('"A 4" mug"', '"Shade 6""', ['A 4" mug', 'Shade 6"']),
        ('"Lamp', 'Shade 12"', ['"Lamp', 'Shade 12"']),
        ('"Lamp', '"Desk, oak"', ['"Lamp', "Desk, oak"]),
        ('"Lamp', "Desk", ['"Lamp', "Desk"]),
    ],
)
@pytest.mark.parametrize("between", [0, 2])
def test_no_quote_joins_rows(table, tmp_path, opening, closing, titles, between):
    found = table("title,price", "Cup,1.10", f"{opening},2.30", *["Jug,9.70"] * between, f"{closing},4.90")
    assert found["title"].to_list() == ["Cup", titles[0], *["Jug"] * between, titles[1]]
    assert concat(shard.read() for shard in shards(tmp_path / "a.csv", size=20)).equals(found)


def test_lines_with_commas_in_a_quoted_cell_are_one_cell(table):
    text = "Oak, waxed\n" * 6 + "Ash, oiled"
    assert table("text,price", "Cup,1", f'"{text}",2')["text"][1] == text


def test_a_separator_can_be_named(table, tmp_path):
    assert table("Name;Price, EUR", "Lamp;12,50").columns == ["Name", "Price, EUR"]
    assert table("sep=:", "a:b", "x:y").columns == ["a", "b"]
    (tmp_path / "a.csv").write_text("a,b;c\nx,y;z\n")
    assert read(tmp_path / "a.csv", sep=";").columns == ["a,b", "c"]


def test_small_counts_that_happen_to_add_up_are_no_totals(table):
    assert table("name,stock", *(f"Lamp,{count}" for count in (1, 1, 2, 1, 2, 3, 2, 2, 4))).height == 9
