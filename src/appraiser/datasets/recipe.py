"""How listings become a dataset for others: what is filtered out, scrubbed off and cut short."""

from __future__ import annotations

from typing import Any

import msgspec
import polars as pl
from msgspec import Struct, field

from appraiser.curate import listings
from appraiser.curate.item import Wording
from appraiser.curate.plan import Plan
from appraiser.datasets.export import ITEM_COLUMNS
from appraiser.datasets.tokens import Budget
from appraiser.runtime.errors import AppraiserError

_BOILERPLATE_KEYS = (
    "batteries (?:included|required)|is discontinued by manufacturer|date first [a-z ]+|customer reviews"
    "|(?:item )?model number|(?:manufacturer |oem )?part number|asin|upc|ean|(?:domestic|international) shipping"
)
BOILERPLATE = rf"(?m)^(?i-u:{_BOILERPLATE_KEYS})\??: .*\n?"
# Seven or more capitals and digits in which the two meet. Without lookahead, each place of meeting is spelled out.
_MEET, _CODE = "(?:[A-Z]-?[0-9]|[0-9][A-Z])", "[A-Z0-9-]"
_PART_NUMBER = "|".join([*(f"{_CODE}{{{at},}}{_MEET}{_CODE}{{{5 - at},}}" for at in range(6)), "[0-9]{10,}"])
CLUTTER = rf"(?-u:\b)(?:{_PART_NUMBER})(?-u:\b)|[\[\]{{}}【】]"
_ODD_SPACE = r"[\t\r\xa0\u200b-\u200f\u3000]"


class Recipe(Struct, frozen=True):
    """Stored beside the plan, and under the same rules."""

    min_price: float | None = field(name="min_price", default=None)
    max_price: float | None = field(name="max_price", default=None)
    min_chars: int = field(name="min_chars", default=1)
    max_chars: int | None = field(name="max_chars", default=None)
    min_tokens: int = field(name="min_tokens", default=0)
    max_tokens: int = field(name="max_tokens", default=512)
    #: A tokenizer on the Hub or in a folder. Without one, words are counted.
    tokenizer: str | None = field(name="tokenizer", default=None)
    #: The most items to keep of one price bucket or one label.
    balance: int | None = field(name="balance", default=None)
    bucket_width: float = field(name="bucket_width", default=1.0)
    #: Buckets from this price up are kept whole.
    balance_below: float | None = field(name="balance_below", default=None)
    #: The chance of the commonest category's items in a full bucket, relative to the others'.
    dominant_weight: float = field(name="dominant_weight", default=0.2)
    #: The currency that prompts name, where the file names none.
    currency: str | None = field(name="currency", default=None)
    #: None leaves it to the plan. What is stored is the split that was made.
    split: str | None = field(name="split", default=None)
    validation_share: float = field(name="validation_share", default=0.1)
    test_share: float = field(name="test_share", default=0.1)
    seed: int = field(name="seed", default=0)

    def __post_init__(self) -> None:
        for measure in ("price", "chars", "tokens"):
            low, high = getattr(self, f"min_{measure}"), getattr(self, f"max_{measure}")
            if low is not None and high is not None and low > high:
                raise AppraiserError(f"--min-{measure} {low:g} is above --max-{measure} {high:g}.")
        if not (self.bucket_width > 0 and self.dominant_weight > 0):
            raise AppraiserError("--bucket-width and --dominant-weight must be above 0.")

    @classmethod
    def preset(cls, name: str | None, **changes: Any) -> Recipe:
        """A named recipe, or the default, with those `changes` that are not None."""
        if name is not None and name not in PRESETS:
            raise AppraiserError(f"There is no preset {name!r}. Choose {', '.join(PRESETS)}.")
        given = {key: value for key, value in changes.items() if value is not None}
        return msgspec.structs.replace(PRESETS[name] if name else cls(), **given)

    def wording(self, plan: Plan) -> Wording:
        return Wording.of(plan.task.name, plan.target, self.currency or plan.currency)


PRESETS = {
    "course": Recipe(
        min_price=0.5, max_price=999.49, min_chars=301, min_tokens=150, max_tokens=160, balance=1200, balance_below=240
    )
}


def scrub(text: pl.Expr) -> pl.Expr:
    r"""Text without part numbers, brackets and stray white space.

    >>> pl.select(scrub(pl.lit("【New】 5000mAh  pack AR10-00069E , 2007-2008 \n\n F-150"))).item()
    'New 5000mAh pack, 2007-2008\nF-150'
    """
    spaced = text.str.replace_all(f"{CLUTTER}|{_ODD_SPACE}", " ").str.replace_all("  +", " ")
    return (
        spaced.str.replace_all(r" \n[ \n]*|\n[ \n]+", "\n").str.replace_all(" ,", ",", literal=True).str.strip_chars()
    )


def write_items(plan: Plan, features: pl.DataFrame, budget: Budget) -> pl.DataFrame:
    """Each row's title, category, details and text, with the text's `characters` and `tokens` before it was cut."""
    maps = [name for name in plan.inputs if plan.columns[name].is_map]
    features = features.with_columns(pl.col(name).str.replace_all(BOILERPLATE, "") for name in maps)
    written = listings.write_out(plan, features).with_columns(text=scrub(pl.col("text")))
    text, tokens = budget.cut(written["text"])
    return written.with_columns(characters=pl.col("text").str.len_chars(), text=text, tokens=tokens)


def faults(items: pl.DataFrame, targets: pl.Series, recipe: Recipe) -> pl.Series:
    """The first filter that each item fails, if any."""
    limits = [
        ("price below {}", targets, pl.Series.lt, recipe.min_price),
        ("price above {}", targets, pl.Series.gt, recipe.max_price),
        ("text under {} characters", items["characters"], pl.Series.lt, recipe.min_chars),
        ("text over {} characters", items["characters"], pl.Series.gt, recipe.max_chars),
        ("text under {} tokens", items["tokens"], pl.Series.lt, recipe.min_tokens),
    ]
    reasons = pl.Series(dtype=pl.String).clear(len(items))
    for reason, values, breaks, limit in reversed(limits):
        if limit is not None:
            reasons = reasons.set(breaks(values, limit), reason.format(f"{limit:,.15g}"))
    return reasons


def prompts_for(table: pl.DataFrame, description: dict[str, Any]) -> list[str]:
    """Row for row, the test prompts that the dataset with this `dataset.json` has or would have for a table."""
    plan, recipe = Plan.from_json(description["plan"]), msgspec.convert(description["recipe"], Recipe)
    if table.columns == [*ITEM_COLUMNS, plan.task.noun]:
        text = table["text"]
    else:
        text = write_items(plan, plan.features(table), Budget.load(recipe.max_tokens, recipe.tokenizer))["text"]
    return recipe.wording(plan).test_prompt(text).to_list()
