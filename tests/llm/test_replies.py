import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appraiser.llm import read_label, read_number, read_price

cents = st.integers(1, 10**9)
SPELLINGS = [
    lambda price: f"${price:,.2f}",
    lambda price: f"{price:.2f} USD",
    lambda price: f"Rs. {price:,.2f}",
    lambda price: f"{price:,.2f} €".translate(str.maketrans(",.", ".,")),
    lambda price: f"{price:,.2f} €".translate(str.maketrans(",.", "\xa0,")),
]
SENTENCES = ["{}", "Price is {}.", "This 2-pack of 16GB cards costs **{}** in 2024", "<think>$3? 7?</think>\n{}"]


@pytest.mark.parametrize(
    ("reply", "price"),
    [
        ("This 2-pack costs $19.99", 19.99),
        ("12,99 €", 12.99),
        ("$1.2k", 1200),
        ("$20-$30", 25),
        ("<think>maybe 3</think>$45", 45),
        ("maybe $3</think> $45", 45),
        ("19.99", 19.99),
        ("$.99", 0.99),
        ("99 cents", 0.99),
        ("1.299 €", 1299),
        ("€1.299,00", 1299),
        ("₹1,29,999", 129999),
        ("₹5.5 lakh", 550000),
        ("250.000đ", 250000),
        ("大约35元", 35),
        ("US$ 1,299", 1299),
        ("Between $20 and $30.", 25),
        ("20 to 30 dollars", 25),
        ("$1-2k", 1500),
        ("$900 – $1.1k", 1000),
        ("$20 - 2 pack", 20),
        ("$20 and $300 for the stand", 20),
        ("Size 8 $20", 20),
        ("$25 100-count", 25),
        ("$12 max", 12),
        ('{"price": 19.99}', 19.99),
        ("The RTX4090 costs about 1600.", 1600),
        ("$45 (about €41)", 45),
        ("Similar items cost $10 and $30, so I estimate $22.", 22),
        ("Was $30, now $20", 20),
        ("I estimate $20, though some would say $35.", 20),
        ("I can't know for sure, but around $20.", 20),
        ("1. It is brass.\n2. It is large.\nAnswer: 40", 40),
    ],
)
def test_prices_are_read_as_a_person_would(reply, price):
    assert read_price(reply) == price


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I'm sorry, I can't help with that.",
        "As of 2023, I cannot look up item 4521.",
        "The cable is 6 feet long.",
        "It comes as a 2-pack.",
        "The price of the basket, which replaces part numbers: 55001234, 55001235,",
        "Its model number is 4521.",
        "1. Check the maker's site.\n2. Ask a shop.",
        "<think>It could be $3, or",
        "$0",
        "-$5",
        "$" + "9" * 400,
    ],
)
def test_a_reply_without_a_price_is_no_guess(reply):
    assert read_price(reply) is None


@pytest.mark.parametrize(
    ("reply", "number"),
    [("0", 0), ("-3.5", -3.5), ("4 out of 5", 4), ("3.142", 3.142), ("It is 12 days.", 12), ("Sorry, no.", None)],
)
def test_numbers_may_be_zero_or_negative_and_have_units(reply, number):
    assert read_number(reply) == number


@pytest.mark.parametrize(
    ("reply", "labels", "label"),
    [
        ("Positive.", ["negative", "positive"], "positive"),
        ("<think>negative?</think>positive", ["negative", "positive"], "positive"),
        ("Negative\n\nThe tone is far from positive.", ["negative", "positive"], "negative"),
        ("It could be positive or negative.", ["negative", "positive"], None),
        ("This is about card arrival.", ["card", "card_arrival"], "card_arrival"),
        ("The label is 1", [0, 1], 1),
        ("About 1.5", [1, 5], None),
        ("true", [False, True], True),
        ("C++", ["C", "C++"], "C++"),
        ("I have no idea.", ["no", "yes"], None),
        ("这是好评", ["好评", "差评"], "好评"),
        ("", ["a", "b"], None),
    ],
)
def test_labels_come_back_as_given(reply, labels, label):
    assert read_label(reply, labels) == label


@given(cents, st.sampled_from(SPELLINGS), st.sampled_from(SENTENCES))
def test_any_price_survives_any_spelling(amount, spell, sentence):
    assert read_price(sentence.format(spell(amount / 100))) == pytest.approx(amount / 100)


@given(cents, cents, st.sampled_from(["{}-{}", "{} to {}", "between {} and {}"]))
def test_a_range_is_its_middle(low, width, sentence):
    reply = sentence.format(f"${low / 100:,.2f}", f"${(low + width) / 100:,.2f}")
    assert read_price(reply) == pytest.approx((low + width / 2) / 100)


@given(st.text() | st.text("0123456789$€.,-k <>/\n"))
def test_any_text_gives_a_valid_answer_or_none(reply):
    price = read_price(reply)
    assert price is None or 0 < price < math.inf
    assert read_label(reply, ["1", "k"]) in ("1", "k", None)


@given(st.lists(st.text(st.characters(categories=["L", "N", "P"]), min_size=1), min_size=1), st.data())
def test_a_label_on_its_own_is_that_label(labels, data):
    label = data.draw(st.sampled_from(labels))
    assert read_label(f" {label}\n", labels) == label
