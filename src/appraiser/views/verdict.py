"""What a fit found, in words for a reader who will look no further."""

from dataclasses import dataclass

from appraiser.evaluation.leaderboard import ENGINE, WITHOUT_MARKET, Leaderboard
from appraiser.evaluation.noise import FEWEST_FOR_A_VERDICT
from appraiser.evaluation.products import LEVEL, ProductScores
from appraiser.model.correction import NO_HELP
from appraiser.tables.formatting import format_share
from appraiser.views import baselines
from appraiser.views.amounts import Amounts
from appraiser.views.drift import bias_and_coverage, moved_market, rows_left_out
from appraiser.views.findings import Findings
from appraiser.views.history import movement
from appraiser.views.scores import gain_with_reach
from appraiser.views.text import shown

_FEW_PRODUCTS = 100


@dataclass(frozen=True)
class Verdict:
    headline: str
    explanation: str
    #: A figure and its caption.
    tiles: list[tuple[str, str]]
    warnings: list[str]
    #: The score for new variants of known products, or for known and new products apart.
    variants: str | None
    #: What the market's prices gained, where there were any.
    market: str | None
    #: The bias and the ranges' coverage, for numbers.
    calibration: str | None
    #: How far prices moved, for a table with dates.
    history: str | None

    @property
    def details(self) -> dict[str, str]:
        """The sentences that follow the explanation, by name."""
        named = {"market": self.market, "variants": self.variants, "bias": self.calibration}
        return {name: sentence for name, sentence in named.items() if sentence}


def verdict(findings: Findings) -> Verdict:
    """Bad news comes first: a model that a baseline beats, or whose ranges miss, says so in its headline."""
    describe = _describe_labels if findings.leaderboard.task.has_classes else _describe_numbers
    headline, comparison, tiles = describe(findings)
    if bad_news := _bad_news(findings):
        headline, comparison = " ".join(bad_news), f"{headline} {comparison}"
    variants, variant_tiles = _describe_variants(findings)
    explanation = f"{comparison} {_noise(findings)}"
    board, history = findings.leaderboard, findings.history
    details = (
        variants,
        _market(findings),
        bias_and_coverage(board, board[ENGINE]),
        movement(board, history) if history else None,
    )
    return Verdict(headline, explanation, tiles + variant_tiles, _warnings(findings), *details)


def _bad_news(findings: Findings) -> list[str]:
    board, scores = findings.leaderboard, findings.scores
    engine, best, news = board[ENGINE], board.scored[0], []
    if scores.products < FEWEST_FOR_A_VERDICT:
        news.append(f"The test has too few products to tell whether the model beats {_constant(board)}.")
    elif engine.versus_constant != "better":
        is_ahead = engine.scores.get("gain", 0) >= 0.005
        news.append(f"The model does not beat {_constant(board)}{' by more than noise' * is_ahead}.")
    elif board.verdict(best.name, ENGINE) == "better":
        news.append(f"A baseline, {shown(baselines.in_words(best.name))}, beats the model.")
    if scores.misses_level:
        news.append(f"The {LEVEL:.0%} ranges are {_range_fault(scores)}.")
    return news


def _range_fault(scores: ProductScores) -> str:
    fault = "too narrow: they hold only" if (scores.coverage or 0) < LEVEL else "wider than they need be: they hold"
    return f"{fault} {scores.coverage:.0%} of real values"


def _typical(findings: Findings, scores: ProductScores) -> str:
    board = findings.leaderboard
    return (format_share if board.task.is_positive else Amounts.of(board).estimated)(scores.typical_error)


def _products(count: int) -> str:
    return f"{count:,} product{'s' * (count > 1)}"


def _tested(findings: Findings) -> str:
    rows, products = findings.scores.rows, findings.scores.products
    if findings.split in ("time", "rolling"):
        return f"the newest {rows:,} rows, which it had not seen"
    tested = f"{rows:,} rows"
    if findings.split in ("group", "folds") and products < rows:
        tested += f" of {_products(products)}"
    return f"{tested} that it had not seen{' (by cross-validation)' * (findings.split == 'folds')}"


def _describe_numbers(findings: Findings) -> tuple[str, str, list[tuple[str, str]]]:
    board, money, scores = findings.leaderboard, Amounts.of(findings.leaderboard).estimated, findings.scores
    engine, typical = board[ENGINE], _typical(findings, scores)
    estimate = "For a new product, a typical estimate" if findings.new_variants else "A typical estimate"
    if board.task.is_positive:
        headline = f"{estimate} is within {typical} of the real price."
    else:
        headline = f"{estimate} of “{shown(board.target, 40)}” is off by {typical}."
    comparison = (
        f"On {_tested(findings)}, the model's mean error was "
        f"{money(engine.loss)}, against {money(board.constant.loss)} for {_constant(board)}."
    )
    tiles = [(typical, "typical error: half of the products are closer"), *_gain_tile(board)]
    if board.task.is_positive:
        tiles.append((f"{engine.scores['within_20']:.0%}", "of estimates are within 20% of the real price"))
    if scores.coverage is not None:
        tiles.append((f"{scores.coverage:.0%}", f"of real values fall inside their {LEVEL:.0%} range"))
    return headline, comparison, tiles


def _describe_variants(findings: Findings) -> tuple[str | None, list[tuple[str, str]]]:
    if findings.known_products and not findings.new_products:
        return "Every product tested had an earlier row in training, so these scores say nothing of new ones.", []
    kinds = {"new variant of a known product": findings.new_variants}
    if findings.known_products:
        kinds = {"known product": findings.known_products, "new product": findings.new_products}
    described = [_describe_kind(findings, kind, scores) for kind, scores in kinds.items() if scores]
    return " ".join(sentence for sentence, _ in described) or None, [tile for _, tile in described]


def _describe_kind(findings: Findings, kind: str, scores: ProductScores) -> tuple[str, tuple[str, str]]:
    opening = f"For a {kind} ({scores.rows:,} tested, of {_products(scores.products)})"
    if findings.leaderboard.task.has_classes:
        right = f"{1 - scores.typical_error:.1%}"
        return f"{opening}, the label is right {right} of the time.", (right, f"right for a {kind}")
    typical, ranges = _typical(findings, scores), ""
    if scores.coverage is not None:
        held = f"hold {scores.coverage:.0%} of real values"
        ranges = f", and the {LEVEL:.0%} ranges {f'are {_range_fault(scores)}' if scores.misses_level else held}"
    return f"{opening}, the typical error is {typical}{ranges}.", (typical, f"typical error for a {kind}")


def _describe_labels(findings: Findings) -> tuple[str, str, list[tuple[str, str]]]:
    board = findings.leaderboard
    scores = board[ENGINE].scores
    comparison = (
        f"That is on {_tested(findings)}, against {board.constant.scores['accuracy']:.1%} for {_constant(board)}."
    )
    tiles = [
        (f"{scores['accuracy']:.1%}", "of labels are right"),
        *_gain_tile(board),
        (f"{scores['f1']:.2f}", "F1, out of 1: rare labels count as much as common ones"),
    ]
    return f"The model gets “{shown(board.target, 40)}” right {scores['accuracy']:.1%} of the time.", comparison, tiles


def _constant(board: Leaderboard) -> str:
    return "always guessing the " + ("commonest label" if board.task.has_classes else board.constant.name)


def _gain_tile(board: Leaderboard) -> list[tuple[str, str]]:
    engine = board[ENGINE]
    if "gain" not in engine.scores:
        return []
    caption = f"{'less' if engine.scores['gain'] >= 0 else 'more'} error than {_constant(board)}"
    gain, _, reach = gain_with_reach(engine).removeprefix("-").partition(" ")
    noise = ", which could be noise" * (engine.versus_constant == "tied")
    return [(gain, caption + f" ({reach})" * bool(reach) + noise)]


def _noise(findings: Findings) -> str:
    board = findings.leaderboard
    if findings.scores.products < FEWEST_FOR_A_VERDICT:
        return f"A verdict takes {FEWEST_FOR_A_VERDICT} products."
    if board[ENGINE].versus_constant != "better":
        return f"The difference is {'within' if board[ENGINE].versus_constant == 'tied' else 'more than'} noise."
    rival = next(entry for entry in board.scored if entry.name != ENGINE)
    if rival is board.constant:
        return "That lead is more than noise."
    name = shown(baselines.in_words(rival.name))
    return {
        "better": f"That lead is more than noise, and so is its lead over the best baseline, {name}.",
        "tied": f"That lead is more than noise. The best baseline, {name}, is tied with the model.",
        "worse": f"That lead is more than noise, but {name} is better still.",
    }[board.verdict(ENGINE, rival.name)]


def _market(findings: Findings) -> str | None:
    if not findings.uses_market:
        return None if findings.uses_market is None else NO_HELP
    board, money = findings.leaderboard, Amounts.of(findings.leaderboard).estimated
    noise = ", which could be noise" * (board.verdict(ENGINE, WITHOUT_MARKET) == "tied")
    return (
        f"The model starts from the market's prices. Its mean error is {money(board[ENGINE].loss)}, "
        f"against {money(board[WITHOUT_MARKET].loss)} from your rows alone{noise}."
    )


def _warnings(findings: Findings) -> list[str]:
    board, warnings = findings.leaderboard, []
    is_newest = findings.split in ("time", "rolling")
    if (is_newest or findings.split == "file") and (moved := moved_market(board, board[ENGINE], is_newest)):
        warnings.append(moved)
    if left_out := rows_left_out(board):
        warnings.append(left_out)
    if findings.overlap:
        warnings.append(f"{findings.overlap:,} test rows duplicate a training row, which flatters these scores.")
    rows, products = findings.scores.rows, findings.scores.products
    if products < _FEW_PRODUCTS:
        tested = "rows" if products == rows else "products" if products > 1 else "product"
        warnings.append(f"With only {products:,} test {tested}, every figure here is rough.")
    if findings.scores.coverage is None and not board.task.has_classes:
        warnings.append("The ranges are untested: the models that were scored had too few products to give any.")
    return warnings
