"""What a model accepts and answers, as types made from its columns. They validate requests and write the OpenAPI."""

from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
)

from appraiser.curate import Plan
from appraiser.curate.target import names_currency
from appraiser.engine.explanation import Comparable, Reason
from appraiser.model import Model
from appraiser.model.corrected import ShopComparable
from appraiser.tables.limits import CELL_BYTES

MOST_LISTINGS = 1000


def listing_type(model: Model) -> type[BaseModel]:
    """Every field is optional. An unknown one is refused, since a misspelled name would silently spoil the estimate."""
    plan, matched_by = model.plan, model.market.matched_by if model.market else ()
    fields: dict[str, Any] = {}
    for position, (column, spec) in enumerate(plan.columns.items()):
        also = ["text"] if column == plan.title and "text" not in plan.columns else []
        unread = "Read to find the market's offers." if column in matched_by else "Ignored."
        is_read = spec.is_input or column == plan.date
        # Aliases, because a column may be called anything, "model_config" included.
        fields[f"column_{position}"] = (
            _cell_type(column, plan) | None if is_read else Any,
            Field(
                None,
                validation_alias=AliasChoices(column, *also),
                serialization_alias=column,
                exclude=not (is_read or column in (plan.target, *matched_by) or names_currency(column)),
                title=column,
                description=f"Read as {'date' if column == plan.date else spec.role}." if is_read else unread,
            ),
        )
    config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, str_max_length=CELL_BYTES)
    return create_model("Listing", __config__=config, **fields)


def _cell_type(column: str, plan: Plan) -> Any:
    spec = plan.columns[column]
    if spec.role == "number":
        return _either(float | bool | str, "true or false") if spec.truths else _either(float | str, "a finite number")
    if spec.role == "date" or column == plan.date:
        return str
    if spec.is_map:
        return _either(str | dict[str, JsonValue], "text or an object")
    if spec.role == "category":
        return _either(str | bool | int | float | list[str], "text, a number or a boolean")
    return str if column == plan.title else _either(str | list[str], "text or an array of texts")


def _either(kinds: Any, words: str) -> Any:
    """A union that fails with one error, and not with one for each of its members."""

    def validate(value: Any, attempt: ValidatorFunctionWrapHandler) -> Any:
        try:
            return attempt(value)
        except ValidationError as error:
            raise ValueError(f"Input should be {words}") from error

    return Annotated[kinds, WrapValidator(validate)]


def one_or_many(kind: Any) -> Any:
    """An object, or an array of them. Telling them apart first keeps an error from being reported for both."""
    many = Annotated[list[kind], Field(max_length=MOST_LISTINGS), Tag("listings")]
    shape = Discriminator(lambda body: "listings" if isinstance(body, list) else "listing")
    return Annotated[Annotated[kind, Tag("listing")] | many, shape]


def answer_type(plan: Plan, has_market: bool) -> type[BaseModel]:
    outputs: dict[str, Any] = {
        "estimate": str | bool | int | float if plan.task.has_classes else float,
        "low": float | None,
        "high": float | None,
        "probability": float,
        "unfamiliar": bool,
        "caution": str | None,
    }
    fields: dict[str, Any] = {name: outputs[name] for name in plan.task.outputs}
    if plan.date:
        fields["as_of"] = (str, Field(description="The date that the listing is priced for."))
    optional: dict[str, Any] = {
        "understood": (dict[str, str | float], Field({}, description="The values that were read out of the text.")),
        "missing": (list[str], Field([], description="The columns that the model reads and the listing lacks.")),
        "reasons": (list[Reason], []),
        "comparables": (list[ShopComparable] if has_market else list[Comparable], []),
    }
    # The further keys are those asked for with `quantiles` and `expected`.
    return create_model("Answer", __config__=ConfigDict(extra="allow"), **fields, **optional)
