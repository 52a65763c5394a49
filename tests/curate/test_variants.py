import numpy as np
import polars as pl
import pytest

from appraiser.curate import Choices, overlap, prepare, split
from appraiser.jobs.catalogue import catalogue

PHONES = [f"{make} {n}{end}" for make in ("iPhone", "Galaxy S", "Pixel") for n in range(9) for end in ("", " Pro Max")]
FLAVOURS = ["Vanille", "Erdbeere", "Salziges Karamell", "Zitrone", "Minze", "Dunkle Schokolade", "Mango", "Kokos"] * 2


def words(random, count):
    return " ".join("".join(random.choice(list("abcdefghiklmnoprstuv"), 6)) for _ in range(count))


def listings(template, options, counts, noise):
    random = np.random.default_rng(0)
    rows = []
    for product, count in enumerate(counts):
        name, price = words(random, 3), 8 * 1.25 ** (product * 20 / len(counts))
        for option in options[:count]:
            rows.append((template.format(name, option), round(price * random.lognormal(0, noise), 2), product))
    return pl.DataFrame(rows, ["title", "price", "product"], orient="row")


@pytest.mark.parametrize("noise", [0, 0.08])
@pytest.mark.parametrize(
    ("template", "options", "counts"),
    [
        ("{} phone case for model {}", range(20), [20] * 20),
        ("{} phone case for model {}", range(150), [150] * 20),
        ("{} phone case for model {}", range(500), [500] * 5),
        ("{} phone case for model {}", range(300), [300, 150, 80, 40, 40, 20, 20, 20]),
        ("{} case for {}", PHONES, [54] * 12),
        ("{1} {0} case", PHONES, [54] * 12),
        ("{} für Modell {} Hülle", range(40), [40] * 12),
        ("{} Proteinpulver - {}", FLAVOURS, [16] * 30),
        ("{} rug {} cm", range(50, 250), [200] * 6),
    ],
)
def test_variants_stay_together_however_many(template, options, counts, noise):
    table = listings(template, options, counts, noise)
    assert prepare(table.drop("product")).groups.tolist() == table["product"].to_list()


def test_one_wrong_price_stays_with_its_product():
    table = listings("{} phone case for model {}", range(40), [40] * 10, 0)
    dataset = prepare(
        table.select("title", price=pl.col("price") * pl.when(pl.int_range(400) == 7).then(10).otherwise(1))
    )
    assert dataset.groups.tolist() == table["product"].to_list()
    train, test = split(dataset, "random")
    assert overlap(train, test) == len(test)


def test_model_numbers_with_their_own_prices_are_products():
    random = np.random.default_rng(0)
    kinds = [(words(random, 3), 10 * 2**kind) for kind in range(6)] * 50
    rows = [(f"{name} P-{n}", price * random.lognormal(0, 0.15)) for n, (name, price) in enumerate(kinds)]
    assert len(set(prepare(pl.DataFrame(rows, ["title", "price"], orient="row")).groups)) > 270


def test_a_templated_catalogue_keeps_its_products():
    assert np.bincount(prepare(catalogue(3000)).groups).max() <= 6


def test_variants_share_a_label_too():
    table = listings("{} phone case for model {}", range(150), [150] * 8, 0)
    dataset = prepare(table.select("title", sells=pl.col("product") % 2 == 0), Choices(target="sells"))
    assert dataset.groups.tolist() == table["product"].to_list()
