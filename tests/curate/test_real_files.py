import numpy as np
import pytest

from appraiser import AppraiserError, read
from appraiser.curate import Choices, prepare
from appraiser.jobs.inspect import inspect

RAW = {
    "amazon-2023-meta.jsonl.gz": ("price", 1000, 360, 11.99, []),
    "amazon-2023-meta.parquet": ("price", 500, 227, 21.95, []),
    "amazon-in-air-conditioners.csv": ("discount_price", 720, 457, 39190, ["actual_price"]),
    "ikea-semicolon.csv": ("price", 3694, 3694, 544.7, ["old_price"]),
    "ikea-comma.csv": ("price", 3694, 3694, 544.7, ["old_price"]),
    "shopify-bicycles.csv": ("Variant Price", 1399, 1119, 59, ["Variant Compare At Price"]),
    "used-cars-latin1.csv": ("price", 4009, 4009, 31000, []),
    "used-cars-india.xlsx": ("Price", 6019, 6019, 5.64, ["New_Price"]),
    "wine-leaky.csv": ("Price", 5140, 4975, 25, ["Points Per Dollar", "Characte/Dollar"]),
    "mercari.tsv": ("price", 5001, 4996, 16, []),
    "abt-pipe.csv": ("price", 1076, 416, 99.95, []),
}
SUITE = "airbnb amazon-in amazon-us banking77 books clothing imdb mercari myntra tiki used-cars waimai wine"


@pytest.mark.parametrize("name", RAW)
def test_raw_files(real_data, name):
    found = inspect([real_data / "raw" / name], Choices()).to_json()
    leaks = [column for column, role in found["columns"].items() if role == "leak"]
    assert (found["target"], found["rows_read"], found["rows_used"], round(found["median"], 2), leaks) == RAW[name]


def test_the_file_without_prices_is_refused_with_the_cause(real_data):
    with pytest.raises(AppraiserError, match=r"No row has a usable price.*3,385 rows"):
        inspect([real_data / "raw" / "amazon-2018-no-prices.json.gz"], Choices())


def test_both_ikea_files_give_the_same_dataset(real_data):
    one, other = (prepare(read(real_data / "raw" / f"ikea-{kind}.csv")) for kind in ("comma", "semicolon"))
    assert one.features.equals(other.features)
    assert one.targets.equals(other.targets)
    assert np.array_equal(one.groups, other.groups)


def test_shopify_variants_stay_together_and_products_apart(real_data):
    dataset = prepare(read(real_data / "raw" / "shopify-bicycles.csv"))
    handles = dataset.table["Handle"]
    assert dataset.features["Title"].null_count() == 0
    assert len(set(zip(handles, dataset.groups, strict=True))) == handles.n_unique()
    assert len(set(dataset.groups)) > 0.9 * handles.n_unique()


@pytest.mark.parametrize("name", SUITE.split())
def test_no_column_of_the_suite_is_dropped(real_data, name):
    plan = inspect([real_data / "suite" / name / "train.parquet"], Choices()).plan
    assert plan.target == plan.task.name
    assert set(plan.inputs) == set(plan.roles) - {plan.target}
