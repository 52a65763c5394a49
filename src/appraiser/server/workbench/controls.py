"""The commands' options as a shop owner meets them: a name in plain words, and a kind of control."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from appraiser.server.workbench.work import Options


@dataclass(frozen=True)
class Control:
    label: str
    kind: Literal["column", "columns", "choice", "text", "switch", "pairs", "condition"]
    help: str = ""
    #: What holds while the option is not set.
    default: str = "Decide for me"
    #: Values and their names. For pairs, what each side is called, and the list of columns that it is from.
    choices: Mapping[str, str] = field(default_factory=dict)


CONTROLS = {
    "target": Control("Column to predict", "column"),
    "task": Control("It holds", "choice", choices={"price": "Prices", "number": "Other numbers", "label": "Labels"}),
    "date": Control("Date of each price", "column", choices={"none": "The prices have no date"}),
    "keep": Control("Use anyway", "columns"),
    "drop": Control("Leave out", "columns"),
    "group": Control("Same product", "column", "Rows with one value in this column are one product."),
    "where": Control("Only some rows", "condition"),
    "decimal": Control("Decimal mark", "choice", choices={".": "A point: 1,299.50", ",": "A comma: 1.299,50"}),
    "sep": Control(
        "Sign between columns", "choice", choices={",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar"}
    ),
    "split": Control(
        "Rows to test on",
        "choice",
        choices={"group": "Whole products", "random": "Any rows", "time": "The newest rows"},
    ),
    "map": Control(
        "Matching columns",
        "pairs",
        "Two columns that hold the same thing under different names.",
        choices={"This column": "ours", "is the same as": "theirs"},
    ),
    "rates": Control(
        "Exchange rates", "pairs", choices={"Their currency, such as EUR": "", "One of it is worth, in yours": ""}
    ),
    "set": Control("Same value in every row", "pairs", choices={"Column": "theirs", "Value": ""}),
    "as-of": Control("Price for the date", "text", "Such as 2025-12-31, or today.", "Each row's own"),
    "max-change": Control("Largest change", "text", "No price moves further.", "10%"),
    "min-margin": Control("Lowest margin", "text", "Needs your costs in the file.", "0%"),
    "position": Control("Against the market", "text", "-2% is just under it. Or write lowest.", "0%"),
    "round": Control("Price endings", "text", ".99, or 5 for multiples of 5, or none.", "As they are"),
    "only": Control("Direction", "choice", "", "Up and down", {"raise": "Only up", "lower": "Only down"}),
    "floor": Control("Never below", "column", default="No column"),
    "ceiling": Control("Never above", "column", default="No column"),
    "cost": Control("Your cost", "column"),
    "fill": Control("Give a price to listings that have none", "switch"),
    "whole": Control("Write the whole file, with every column", "switch"),
}

#: The tests that the control for a condition offers, in SQL.
TESTS = {
    "is": "{column} = '{text}'",
    "is not": "{column} <> '{text}'",
    "contains": "{column} ILIKE '%{text}%'",
    "is above": "{column} > {figure}",
    "is below": "{column} < {figure}",
}

#: Patterns for the command line's terms and the work's folders, and what the screens say instead.
_PLAIN_WORDS = {
    "dropped with --drop": "you left it out",
    "chosen with --(?:target|date)": "your choice",
    "kept with --keep": "you kept it",
    r"(?:listings|competitors|new-listings)/([^/:]+\.\w+)": r"\1",
    "Choose the target with --target from": "Choose one of",
    "([Tt]he|no) target(?: column)?": r"\1 column to predict",
}


def edited(options: Options, name: str, form: Mapping[str, str]) -> Options:
    """The options after a control's form was sent.

    >>> edited({"drop": ["sku"]}, "drop", {"add": "url"})
    {'drop': ['sku', 'url']}
    >>> edited({}, "where", {"column": "Type", "test": "is", "text": "Men's"})
    {'where': ['"Type" = \\'Men\\'\\'s\\'']}
    """
    values = options.get(name, [])
    if "remove" in form:
        values = [value for value in values if value != form["remove"]]
    elif "add" in form:
        values = [*values, form["add"]]
    elif "left" in form:
        left = form["left"].strip()
        values = [*(value for value in values if not value.startswith(f"{left}=")), f"{left}={form.get('right', '')}"]
    elif form.get("test") in TESTS:
        test = _condition(form.get("column", ""), form["test"], form.get("text", ""))
        values = [all_of([*values, test])]
    else:
        values = [form.get("value", "")]
    values = [value for value in dict.fromkeys(values) if value.strip()]
    return {option: given for option, given in (options | {name: values}).items() if given}


def _condition(column: str, test: str, text: str) -> str:
    text = text.strip().replace("'", "''")
    figure = text if re.fullmatch(r"-?\d+(\.\d+)?", text) else f"'{text}'"
    return TESTS[test].format(column='"{}"'.format(column.replace('"', '""')), text=text, figure=figure)


def all_of(conditions: Sequence[str]) -> str:
    return " AND ".join(f"({each})" if " or " in each.lower() else each for each in conditions)


def condition_in_words(condition: str) -> str:
    """
    >>> condition_in_words("price ILIKE '%€%' AND year > 2020")
    'price contains € and year is above 2020'
    """
    for words, test in TESTS.items():
        condition = condition.replace(f" {test.split()[1]} ", f" {words} ")
    return re.sub(r"""'%|%'|"|(?<!\w)'|'(?!\w)""", "", condition).replace(" AND ", " and ")


def in_page_words(message: str) -> str:
    """A message for the command line, with each option called what its control is.

    >>> in_page_words("Choose with --target COL.")
    'Choose with “Column to predict”.'
    >>> in_page_words("'the target' is the target"), in_page_words("dropped with --drop")
    ("'the target' is the column to predict", 'you left it out')
    >>> in_page_words("listings/a.csv: add rows, or use --split random.")
    'a.csv: add rows, or use “Rows to test on: Any rows”.'
    """

    def control(found: re.Match[str]) -> str:
        if found[1] not in CONTROLS:
            return found[0]
        named, after = CONTROLS[found[1]], found[2] or ""
        choice = named.choices.get(after.strip(" '"))
        return f"“{named.label}: {choice}”" if choice else f"“{named.label}”{after}"

    message = re.sub(r" \(\w+= in Python\)| Write SQL such as .*", "", message)
    for jargon, words in _PLAIN_WORDS.items():
        message = re.sub(rf"(?<![\w'/-]){jargon}(?![\w'])", words, message)
    message = re.sub(r'--where ".*"$', "--where.", message)  # a button offers the condition
    return re.sub(r"(?<![\w'-])--([a-z]+(?:-[a-z]+)*)(?: (?:[A-Z_=]*COL\b|DATE))?( [a-z]+| '.')?", control, message)
