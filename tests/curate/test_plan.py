import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from appraiser import AppraiserError, Item, read
from appraiser.curate import Plan, prepare
from appraiser.tables import as_table, write


@pytest.fixture(scope="module")
def rich(shop):
    """A table with a column of every kind."""
    row = pl.int_range(600)
    return shop.with_columns(
        pl.col("category").cast(pl.Categorical).replace("sofas", None),
        (row % 7 / 10).cast(pl.Float32).alias("size:cm"),
        sku=row.cast(pl.String).str.zfill(8),
        link=pl.format("https://shop.example/{}", row),
        listed=pl.lit(date(2024, 1, 1)) + pl.duration(days=row),
        in_stock=row % 2 == 0,
        zip=(row % 9).cast(pl.String).str.zfill(5),
        tags=pl.Series([["oak", "tall"], [], ["<b>pine</b>"]] * 200),
        details=pl.Series([{"Item Weight": "1,200 Grams", "Color": "red"}, {"Item Weight": "8 oz"}] * 300),
        notes=pl.lit(None, pl.String),
    )


@pytest.fixture(scope="module")
def plan(rich):
    return prepare(rich).plan


def test_roles(plan):
    assert plan.roles == {
        **dict.fromkeys(["title", "description", "details"], "text"),
        **dict.fromkeys(["category", "in_stock", "zip", "tags"], "category"),
        **dict.fromkeys(["year", "size:cm"], "number"),
        **{"price": "target", "sku": "id", "link": "url", "listed": "observed", "notes": "empty"},
    }


def test_features_are_text_and_numbers_with_the_title_first(plan, rich):
    features = plan.features(rich.select(reversed(rich.get_columns())))
    assert features.columns[0] == "title"
    assert set(features.dtypes) == {pl.String, pl.Float64}
    assert features["details: weight (lb)"][:2].to_list() == pytest.approx([2.6455, 0.5], abs=1e-4)
    assert features["tags"][:3].to_list() == ["oak\ntall", None, "pine"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_features_do_not_depend_on_the_format(plan, rich, tmp_path, suffix):
    write(rich, tmp_path / f"shop.{suffix}")
    saved = read(tmp_path / f"shop.{suffix}").rename(str.upper)
    assert plan.missing(saved) == []
    assert_frame_equal(plan.features(saved), plan.features(rich))


def test_features_do_not_depend_on_the_batch_or_on_storing_the_plan(plan, rich):
    stored = Plan.from_json(json.loads(json.dumps(plan.to_json())))
    assert stored == plan
    alone = [stored.features(as_table(row)) for row in json.loads(rich.head(6).write_json())]
    assert pl.concat(alone).equals(plan.features(rich).head(6))


def test_missing_columns_are_null_and_new_ones_are_ignored(plan, rich):
    asked = pl.DataFrame({"title": ["a b c"], "notes": ["filled now"], "colour": ["red"]})
    features = plan.features(asked)
    assert features.schema == plan.features(rich).schema
    assert features.row(0) == ("a b c", *[None] * (features.width - 1))
    assert plan.missing(asked) == list(plan.inputs)[1:]


@given(
    st.lists(st.none() | st.text(max_size=12) | st.from_regex(r"-?\d{1,4}([.,]\d{1,3})?", fullmatch=True), min_size=1)
)
def test_any_cells_give_the_same_features_alone_and_together(plan, cells):
    table = pl.DataFrame(dict.fromkeys(plan.inputs, pl.Series(cells, dtype=pl.String)))
    assert plan.features(table).head(1).equals(plan.features(table.head(1)))


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%Y-%m-%dT10:30:00Z", "%d-%b-%y"]
)
def test_dates_in_any_spelling(shop, spelling):
    days = [date(2023, 1, 1) + timedelta(row) for row in range(600)]
    typed, spelled = (shop.with_columns(on=pl.Series(on)) for on in (days, [day.strftime(spelling) for day in days]))
    assert prepare(spelled).features.equals(prepare(typed).features)


def test_ids_are_not_features_and_stay_as_they_are(shop):
    ids = [str(9 * 10**18 + row) for row in range(600)]
    dataset = prepare(shop.with_columns(ref=pl.Series(ids)).with_row_index("X1"))
    assert (dataset.plan.roles["ref"], dataset.plan.roles["X1"]) == ("id", "id")
    assert dataset.table["ref"].to_list() == ids


def test_thousands_of_columns_with_a_leak_among_them(shop):
    wide = pl.DataFrame(np.random.default_rng(0).lognormal(size=(600, 1500)))
    table = shop.hstack(wide).with_columns(per_unit=pl.col("price") / pl.col("column_700"))
    assert set(table.columns) - set(prepare(table).plan.inputs) == {"price", "per_unit"}


def test_prompts_follow_the_currency(shop):
    lamp = Item(title="Lamp", price=24.6)
    assert lamp.prompt == "How much does this cost to the nearest dollar?\n\nLamp\n\nPrice is $25.00"
    assert (lamp.price, lamp.test_prompt()) == (24.6, lamp.prompt.removesuffix("25.00"))
    item = prepare(shop.with_columns(price=pl.format("₹{}", "price"))).items()[0]
    assert item.test_prompt() == f"How much does this cost to the nearest rupee?\n\n{item.text}\n\nPrice is ₹"
    assert item.text.splitlines() == [
        item.title,
        item["description"],
        f"category: {item.category}",
        f"year: {item.details['year']}",
    ]


STORED = """{
    "goal": {"column": "Preis", "task": "price", "mark": ",", "currency": "EUR", "currency_column": null, "labels": {}},
    "uses": {
        "Name": {"role": "text", "reason": "", "mark": ".", "unit": "", "smallest": 0.0, "largest": 0.0,
                 "is_whole": false, "date_format": "", "is_map": true, "measures": ["rank"], "is_dropped": false},
        "Gewicht": {"role": "number", "reason": "in kg", "mark": ",", "unit": "kg", "smallest": 0.5, "largest": 9.0,
                    "is_whole": false, "date_format": "", "is_map": false, "measures": [], "is_dropped": false}
    },
    "title": "Name", "group": "Serie", "where": "Gewicht > 0"
}"""


def test_a_plan_is_stored_under_the_released_keys():
    plan = Plan.from_json(json.loads(STORED))
    table = pl.DataFrame({"Name": ["Rank: 7"], "Gewicht": ["1.500,5 g"], "Preis": ["1.299"]})
    assert plan.features(table).row(0) == ("Rank: 7", 7, 1.5005)
    assert (plan.targets(table).item(), plan.format_value(5), plan.group) == (1299, "EUR 5.00", "Serie")
    stored = json.loads(STORED) | {"amounts": None, "cues": {}, "least_weight": 0, "date": None}
    stored["goal"] |= {"decimals": None, "file_marks": {}, "given_mark": None, "basis": None}
    stored["uses"] = {name: spec | {"truths": []} for name, spec in stored["uses"].items()}
    assert json.loads(json.dumps(plan.to_json())) == stored


def test_a_stored_plan_may_lack_the_fields_that_have_a_default():
    plan = Plan.from_json({"goal": {"column": "y", "task": "number"}, "uses": {"x": {"role": "number"}}})
    assert plan.features(pl.DataFrame({"x": ["1,299"]})).item() == 1299


def test_a_stored_plan_of_the_wrong_types_is_refused():
    with pytest.raises(AppraiserError, match=r"damaged.*smallest"):
        Plan.from_json(json.loads(STORED.replace("0.5", '"half"')))
