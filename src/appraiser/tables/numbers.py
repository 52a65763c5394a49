"""Bare figures, with either decimal mark and any usual grouping of digits."""

import polars as pl

OTHER_MARK = {".": ",", ",": "."}


def _grammar(mark: str) -> str:
    """A whole number or a decimal whose digits are ungrouped, or grouped in the Western or the Indian way."""
    gap = f"[{OTHER_MARK[mark]} '’]"
    whole = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|[0-9]{{1,40}}"
    return rf"^(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?$"


GRAMMARS = {mark: _grammar(mark) for mark in OTHER_MARK}


def proofs(figures: pl.Series) -> dict[str, int]:
    """For each decimal mark, how many figures it alone explains."""
    fits = {mark: figures.str.contains(grammar) for mark, grammar in GRAMMARS.items()}
    return {mark: int((fits[mark] & ~fits[other]).sum()) for mark, other in OTHER_MARK.items()}


def is_ambiguous(figures: pl.Series) -> pl.Series:
    """The only figures that the two marks explain differently: 1,299 and 1.299."""
    return figures.str.contains("^[1-9][0-9]{0,2}[.,][0-9]{3}$")


def number(figures: pl.Expr, mark: str = ".") -> pl.Expr:
    """Bare figures as Float64. One that only the other decimal mark explains, as "12,5" among points, is read so."""
    is_comma = (
        figures.str.contains(GRAMMARS[","])
        if mark == ","
        else figures.str.contains(GRAMMARS[","]) & ~figures.str.contains(GRAMMARS["."])
    )
    return (
        pl.when(is_comma)
        .then(figures.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True))
        .when(figures.str.contains(GRAMMARS["."]))
        .then(figures.str.replace_all("[, '’]", ""))
        .cast(pl.Float64, strict=False)
    )


def computed(parts: pl.Expr, formula: pl.Expr) -> pl.Expr:
    """A formula over a struct's fields. Polars would otherwise run a field's regex again for each mention of it."""
    return parts.struct.with_fields(result=formula).struct.field("result")
