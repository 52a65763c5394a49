import polars as pl
import pytest

from appraiser.curate.specs import ColumnSpec


@pytest.mark.parametrize(
    ("name", "unit", "cell", "value"),
    [
        ("Weight (kg) net", "", "500 gr.", 0.5),
        ("km_driven", "", "51,000 kms", 51_000),
        ("mileage", "", "51,000 miles", 51_000),
        ("mileage", "", "51,000 km", None),
        ("mileage", "mi", "100 km", pytest.approx(62.137119)),
        ("Power [HP]", "", "150 horsepower", 150),
        ("Power [HP]", "", "110 kW", None),
        ("battery_mAh", "", "5000mah", 5000),
        ("sqft_living", "", "1,200 sq. ft.", 1200),
        ("area", "m²", "80 square metres", 80),
        ("Screen (inches)", "", "15.6″", 15.6),
        ("Top speed (km/h)", "", "200 kph", 200),
        ("Top speed (km/h)", "", "200 km", None),
        ("storage", "GB", "1 terabyte", 1024),
        ("abv", "%", "13.5 percent", 13.5),
        ("warranty_months", "", "24 mo", 24),
        ("Age", "", "35 yrs", 35),
        ("bedroom_count", "", "3 Bedrooms", 3),
        ("seats", "", "5 doors", None),
        ("price_per_kg", "", "500 g", None),
        ("in_stock", "", "5 cm", None),
    ],
)
def test_a_number_is_read_with_the_columns_own_unit_and_no_other(name, unit, cell, value):
    assert ColumnSpec("number", unit=unit).parse(pl.Series(name, [cell, "7"])).to_list() == [value, 7]
