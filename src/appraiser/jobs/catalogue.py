"""A synthetic shop catalogue, for the demo, tests and benchmarks. Every brand and price in it is invented."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl


class Kind(NamedTuple):
    name: str
    category: str
    price: float
    weight_kg: float
    #: The usual size, and how a title writes one.
    size: int
    unit: str


KINDS = [
    Kind("Desk Lamp", "Home", 34, 1.2, 40, "cm"),
    Kind("Wall Mirror", "Home", 62, 4.5, 60, "cm"),
    Kind("Dining Table", "Home", 420, 38, 160, "cm"),
    Kind("Bookcase", "Home", 135, 24, 120, "cm"),
    Kind("Plant Pot", "Home", 12, 0.8, 20, "cm"),
    Kind("Electric Kettle", "Kitchen", 38, 1.1, 1600, "ml"),
    Kind("Espresso Machine", "Kitchen", 290, 7.5, 1200, "W"),
    Kind("Frying Pan", "Kitchen", 29, 1.0, 24, "cm"),
    Kind("Chef's Knife", "Kitchen", 44, 0.25, 20, "cm"),
    Kind("Travel Mug", "Kitchen", 15, 0.3, 400, "ml"),
    Kind("Headphones", "Audio", 85, 0.28, 40, "mm"),
    Kind("Bookshelf Speakers", "Audio", 190, 6.0, 80, "W"),
    Kind("Turntable", "Audio", 240, 5.2, 12, "inch"),
    Kind("Digital Piano", "Music", 520, 13, 60, "keys"),
    Kind("Acoustic Guitar", "Music", 210, 2.1, 40, "inch"),
    Kind("Music Stand", "Music", 22, 1.4, 120, "cm"),
    Kind("Hiking Backpack", "Outdoors", 72, 1.1, 40, "L"),
    Kind("Camping Stove", "Outdoors", 48, 0.9, 2400, "W"),
    Kind("Touring Bicycle", "Outdoors", 680, 13, 12, "gears"),
    Kind("Cordless Drill", "Tools", 88, 1.6, 16, "V"),
    Kind("Spirit Level", "Tools", 17, 0.5, 60, "cm"),
    Kind("Workbench", "Tools", 175, 31, 120, "cm"),
]

# Each choice multiplies the price.
GRADES = {"Basic": 0.62, "Everyday": 0.8, "Classic": 1.0, "Premium": 1.4, "Professional": 1.9}
FINISHES = {"plastic": 0.72, "bamboo": 0.92, "steel": 1.0, "aluminium": 1.1, "walnut": 1.35, "carbon fibre": 1.65}
EXTRAS = {
    "Sold on its own.": 0.92,
    "Ships flat in plain packaging.": 0.88,
    "Comes with a care kit.": 1.04,
    "Includes a full set of spare parts.": 1.14,
    "Handmade in small batches.": 1.35,
    "Numbered limited edition.": 1.5,
}
CONDITIONS = {"new": 1.0, "open box": 0.86, "refurbished": 0.72, "used": 0.52}
CONDITION_SHARES = [0.6, 0.1, 0.1, 0.2]
SIZES = np.array([0.5, 0.75, 1.0, 1.25, 1.5])

# These say nothing about the price.
COLOURS = ["Black", "White", "Slate", "Sand", "Olive", "Navy", "Red"]
PATTER = [
    "Easy to clean and simple to store.",
    "A popular gift.",
    "Checked before dispatch.",
    "Made for daily use.",
    "Instructions are in the box.",
    "Colours may differ slightly from the photograph.",
]
SYLLABLES = ["vor", "kel", "bra", "thu", "zen", "mar", "quil", "dro", "fen", "ska", "lum", "tav", "wyn", "osk", "pel"]
ENDINGS = ["wick", "dane", "holt", "mere", "vik", "stow", "lund"]


def catalogue(rows: int, seed: int = 0) -> pl.DataFrame:
    """Synthetic listings. Every seed draws from the same market, so one seed can test a model of another.

    >>> catalogue(3).columns
    ['title', 'description', 'brand', 'category', 'condition', 'weight_kg', 'warranty_years', 'price']
    """
    random = np.random.default_rng(seed)
    colours_offered = random.choice([1, 2, 3], rows, p=[0.82, 0.12, 0.06])
    product = np.repeat(np.arange(rows), colours_offered)[:rows]
    variant = np.arange(rows) - np.searchsorted(product, product)
    colour = (random.integers(len(COLOURS), size=rows)[product] + variant) % len(COLOURS)
    listings = _products(rows, random)[product].with_columns(
        title=pl.format("{}, {}", "title", pl.Series(COLOURS).gather(colour))
    )
    return listings[random.permutation(rows)]


def _products(count: int, random: np.random.Generator) -> pl.DataFrame:
    def pick(choices: Sequence[str], shares: Sequence[float] | None = None) -> pl.Series:
        return pl.Series(choices).gather(random.choice(len(choices), count, p=shares))

    def factor(column: str, factors: dict[str, float]) -> pl.Expr:
        return pl.col(column).replace_strict(factors, return_dtype=pl.Float64)

    # A heavy tail, so that new brands keep appearing however large the catalogue is.
    brand = np.minimum(random.pareto(1.1, count) * 12, 1e7).astype(np.int64)
    parts = pl.DataFrame(KINDS, schema=list(Kind._fields), orient="row")[random.integers(len(KINDS), size=count)]
    parts = parts.with_columns(
        brand=_brand_names(brand),
        prestige=np.exp(0.4 * np.sin(brand * 2.4)),
        series=pick(list("ACEKMRTVX")) + pl.Series(random.integers(10, 1000 + count, size=count)).cast(pl.String),
        grade=pick(list(GRADES)),
        finish=pick(list(FINISHES)),
        extra=pick(list(EXTRAS)),
        patter=pick(PATTER),
        condition=pick(list(CONDITIONS), CONDITION_SHARES),
        scale=random.choice(SIZES, count),
        warranty_years=random.choice([0, 1, 2, 5], count),
        whim=random.lognormal(0, 0.14, count),
        build=random.lognormal(0, 0.15, count),
    )
    price = (
        pl.col("price")
        * pl.col("prestige")
        * factor("grade", GRADES)
        * factor("finish", FINISHES)
        * factor("extra", EXTRAS)
        * factor("condition", CONDITIONS)
        * pl.col("scale").sqrt()
        * (1 + 0.03 * pl.col("warranty_years"))
        * pl.col("whim")
    )
    size = (pl.col("size") * pl.col("scale")).cast(pl.Int64)
    return parts.select(
        title=pl.format("{} {} {} {}, {} {}", "brand", "series", "grade", "name", size, "unit"),
        description=pl.format("{} finished in {}. {} {}", "name", "finish", "extra", "patter"),
        brand="brand",
        category="category",
        condition="condition",
        weight_kg=(pl.col("weight_kg") * pl.col("scale") * pl.col("build")).round(2),
        warranty_years="warranty_years",
        price=(price.ceil() - 0.01).round(2),
    )


def _brand_names(numbers: np.ndarray) -> pl.Series:
    """Spell each number in syllables, so that a brand has the same name under every seed."""

    def spell(number: int) -> str:
        # 7 endings and 15 syllables are coprime, so neighbouring numbers differ in both.
        name = SYLLABLES[number % len(SYLLABLES)] + ENDINGS[number % len(ENDINGS)]
        number //= len(SYLLABLES) * len(ENDINGS)
        while number:
            number, digit = divmod(number, len(SYLLABLES))
            name = SYLLABLES[digit] + name
        return name.capitalize()

    distinct, positions = np.unique(numbers, return_inverse=True)
    return pl.Series([spell(number) for number in distinct.tolist()], dtype=pl.String).gather(positions)
