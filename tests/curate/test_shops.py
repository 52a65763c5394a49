import polars as pl
import pytest

import appraiser
from appraiser.curate import prepare
from appraiser.jobs.catalogue import catalogue
from appraiser.model import Model
from appraiser.tables import shards

SIZES = {"S": 1.0, "M": 1.1, "L": 1.2}
PRODUCTS = catalogue(60).unique("title", maintain_order=True).with_row_index("number", 1).to_dicts()
WOOCOMMERCE_HEADERS = [
    "ID;Type;SKU;Name;Description;Sale price;Regular price;Parent;Attribute 1 value(s);Meta: _aioseo_title",
    "ID;Typ;Artikelnummer;Name;Beschreibung;Angebotspreis;Regulärer Preis;Übergeordnetes Produkt;Attribut 1 Wert(e);Meta: t",  # noqa: E501
    "ID;Type;UGS;Nom;Description;Tarif promo;Tarif régulier;Parent;Valeur(s) de l’attribut 1;Méta : _aioseo_title",
    "ID;Tipo;SKU;Nombre;Descripción;Precio rebajado;Precio normal;Superior;Valor(es) del atributo 1;Meta: title",
]


def woocommerce(header=WOOCOMMERCE_HEADERS[0]):
    """Variations come before their parents, and refer to them in both ways."""
    parents, variations = [], []
    for each in PRODUCTS:
        number, sku, title = 10 * each["number"], f"P{each['number']}", each["title"]
        parents.append((number, "variable", sku, title, each["description"], None, None, None, "S, M, L", sku))
        for step, (size, factor) in enumerate(SIZES.items(), 1):
            price, parent = round(each["price"] * factor, 2), sku if size == "S" else f"id:{number}"
            sale = price - 1 if size == "L" else None
            variations.append(
                (number + step, "variation", None, f"{title} - {size}", None, sale, price, parent, size, None)
            )
    return pl.DataFrame(variations + parents, header.split(";"), orient="row", infer_schema_length=None)


def shopify(header="Handle;Title;Option1 Value;Variant Price;Image Src;Image Position"):
    rows = []
    for each in PRODUCTS:
        handle = f"product-{each['number']}"
        rows += [
            (handle, each["title"], "S", each["price"], "a.jpg", 1),
            (handle, None, "L", each["price"] + 2, "b.jpg", 2),
            (handle, None, None, None, "c.jpg", 3),
        ]
    return pl.DataFrame(rows, header.split(";"), orient="row")


@pytest.mark.parametrize("header", WOOCOMMERCE_HEADERS)
def test_woocommerce_variations_inherit_and_form_one_product(header):
    _, _, _, name, description, sale, price, parent, *_ = header.split(";")
    dataset = prepare(woocommerce(header))
    plan = dataset.plan
    assert (plan.target, plan.title, plan.roles[sale], plan.roles[parent]) == (price, name, "leak", "id")
    assert dataset.features[description].to_list() == [each["description"] for each in PRODUCTS for _ in SIZES]
    assert dataset.table[parent].n_unique() == len(PRODUCTS)
    assert all(len(set(groups)) == 1 for groups in dataset.groups.reshape(-1, len(SIZES)))


def test_a_woocommerce_export_stays_in_one_shard(tmp_path):
    woocommerce().write_csv(tmp_path / "export.csv")
    assert len(list(shards(tmp_path / "export.csv", size=1000))) == 1


def test_variations_whose_parents_are_absent_stay_as_they_are():
    assert len(prepare(woocommerce().filter(Type="variation"))) == 3 * len(PRODUCTS)


@pytest.mark.parametrize(
    "header",
    [
        "Handle;Title;Option1 Value;Variant Price;Image Src;Image Position",
        "URL handle;Title;Option1 value;Price;Product image URL;Image position",
    ],
)
def test_shopify_market_prices_leak_and_unit_measures_are_numbers(header):
    *_, price, _, position = header.split(";")
    others = {"Price / International": pl.col(price) * 1.1, "Unit Price Total Measure": pl.col(position) * 50}
    plan = prepare(shopify(header).with_columns(**others)).plan
    assert (plan.target, *(plan.roles[name] for name in (*others, position))) == (price, "leak", "number", "id")


@pytest.mark.parametrize(("table", "price"), [(shopify(), "Variant Price"), (woocommerce(), "Regular price")])
def test_rows_that_sell_nothing_stay_and_get_no_answer(table, price):
    sells = table[price].is_not_null().to_list()
    model = Model.train(prepare(table))
    for given in table, table.drop(price):
        priced = model.predict(given, explain=True)
        assert priced.select(given.columns).equals(given)
        assert priced["estimate"].is_not_null().to_list() == priced["reasons"].is_not_null().to_list() == sells
    audited = appraiser.audit(table)
    assert audited["estimate"].is_not_null().to_list() == audited["verdict"].is_not_null().to_list() == sells


def test_square_variations_are_one_product():
    rows = [
        (f"T{each['number']}{size}", each["title"], size, each["price"] * factor, each["price"] * 1.3, None)
        for each in PRODUCTS
        for size, factor in SIZES.items()
    ]
    header = ["Token", "Item Name", "Variation Name", "Price", "Price Main Street", "Online Sale Price"]
    plan = prepare(pl.DataFrame(rows, header, orient="row")).plan
    assert (plan.target, plan.group, list(plan.inputs)) == ("Price", "Item Name", ["Item Name", "Variation Name"])


def test_an_etsy_export_is_read():
    rows = [(each["title"], each["price"], "GBP", each["brand"], "a.jpg", each["category"]) for each in PRODUCTS]
    header = ["TITLE", "PRICE", "CURRENCY_CODE", "MATERIALS", "IMAGE1", "SKU"]
    plan = prepare(pl.DataFrame(rows, header, orient="row")).plan
    assert (plan.target, plan.currency, list(plan.inputs)) == ("PRICE", "GBP", ["TITLE", "MATERIALS"])
