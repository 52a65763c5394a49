import pytest

from appraiser.tables.packs import split_pack

SPELLINGS = [
    *("24 x {}", "24x {}", "24 × {}", "{} x 24", "{} x24", "{} X 24", "{} ×24", "{} (x24)", "{} pack of 24"),
    *("{} (Pack of 24)", "24-pack {}", "{} 24 Pack", "{} 24pk", "{} 24 ct", "{} 24-count", "{} 24 pcs"),
    *("Set of 24 {}", "case of 24 {}", "{} box of 24", "2 dozen {}", "{} 24er Pack", "{} 24er-Set", "lot de 24 {}"),
]


@pytest.mark.parametrize("item", ["330ml can", "Cola 1.5L"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_count_and_the_item(spelling, item):
    assert split_pack(spelling.format(item)) == (24, item)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *[("Soap twin pack", 2), ("six-pack of lager", 6), ("a dozen eggs", 12), ("half a dozen eggs", 6)],
        *[("Cola 24x330ml", 24), ("Cola 330mlx24", 24), ("Tuna 80gx4", 4), ("Cola 12 cans", 12), ("Mug x 4", 4)],
        *[("Frame 10 x 20 cm, set of 3", 3), ("Screws, box of 1,000", 1000), ("COLA 24 X 330ML", 24)],
    ],
)
def test_other_counts(text, count):
    assert split_pack(text)[0] == count


@pytest.mark.parametrize(
    "text",
    [
        *("10 x 20 cm", "10cm x 20", "10 x 20 x 30", "Jeep 4x4", "1920x1080", "1920 × 1080", "3x zoom", "BMW X5"),
        *("iPhone X 64GB", "iphone x 64 gb", "10x optical zoom", "1.5 ct diamond", "18ct white gold", "Xbox 360"),
        *(
            "Top 2X Blue",
            "Backpack 24",
            "Ryzen 5600X",
            '8" x 10',
            "Box of 30 cm",
            "Max 24",
            "MIP x 24-Inch",
            "CT-102 CT-510",
            "",
        ),
    ],
)
def test_sizes_and_names_are_no_packs(text):
    assert split_pack(text) == (1, text)
