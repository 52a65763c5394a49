"""The steps of a piece of work. Each is one command, whose files and options come from the work's record."""

import json
import shlex
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import PurePosixPath

from appraiser.jobs.exports import current_exports
from appraiser.market.marks import holds_marks
from appraiser.server.workbench.controls import CONTROLS, all_of
from appraiser.server.workbench.work import MARKS, Kind, Options, Work
from appraiser.tables.writing import SUFFIXES

MODEL = "model"


@dataclass(frozen=True)
class Order:
    """What a job is given. The paths start at the work's folder."""

    command: str
    files: list[str]
    options: Options
    output: str | None = None
    market: list[str] = field(default_factory=list)
    marks: str | None = None

    def one(self, option: str) -> str | None:
        return next(iter(self.every(option)), None)

    def every(self, option: str) -> list[str]:
        return self.options.get(option, [])

    @property
    def arguments(self) -> list[str]:
        words = {
            "predict": [MODEL, *(self.files or ["--text", "A listing's title", "--explain"])],
            "compare": [*self.files[:1], *self.market, *_repeated("--mine", self.files[1:])],
            "reprice": [*self.files, *_repeated("--market", self.market)],
        }.get(self.command, self.files)
        words = [self.command, *words, *(["--marks", self.marks] if self.marks else [])]
        for option, values in self.options.items():
            words += [f"--{option}"] if CONTROLS[option].kind == "switch" else _repeated(f"--{option}", values)
        return [*words, "-o", self.output] if self.output and self.files else words


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    command: str
    #: The options that are set on its screen.
    own: tuple[str, ...] = ()
    #: By earlier step, the options that it takes over from there.
    inherited: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: Without an extension, unless it is a folder: that follows the input's.
    output: str | None = None
    #: The uploads without which it cannot run.
    needs: tuple[Kind, ...] = ("listings",)
    #: Whether it runs again at each change of an option.
    is_live: bool = False

    @property
    def owners(self) -> dict[str, str]:
        """For each option that can be set here, the step under which it is stored."""
        owners = {option: step for step, options in self.inherited.items() for option in options}
        return owners | dict.fromkeys(self.own, self.name)

    def settings(self, work: Work) -> Options:
        """What its controls show."""
        stored = {option: work.record.options.get(owner, {}).get(option) for option, owner in self.owners.items()}
        return {option: values for option, values in stored.items() if values}

    def can_run(self, work: Work) -> bool:
        return all(map(work.files, self.needs))

    def order(self, work: Work) -> Order:
        options: Options = {}
        for step, names in (*self.inherited.items(), (self.name, self.own)):
            stored = work.record.options.get(step, {})
            given = {name: stored[name] for name in names if stored.get(name)}
            if "where" in given and "where" in options:
                given["where"] = [all_of([*options["where"], *given["where"]])]
            options |= given
        files = work.files(self.needs[0])
        market: list[str] = []
        if self.command in ("compare", "reprice"):
            files, market = sorted(current_exports(files)), work.files("competitors")
        if self.command == "reprice" and not market:
            options = {name: values for name, values in options.items() if name not in _MARKET}
        output = self.output if self.output in (None, MODEL) else f"{self.output}{_suffix(files)}"
        marks = MARKS if market and holds_marks(work.folder / MARKS) else None
        return Order(self.command, files, options, output, market, marks)

    def signature(self, work: Work, *, with_marks: bool = True) -> str:
        """It changes with the files' content and the choices, and not with the folder's place or an upgrade."""
        order = self.order(work)
        files = [*order.files, *order.market, *([order.marks] if order.marks and with_marks else [])]
        model = FIT.signature(work) if self is PRICE else None
        return sha256(json.dumps([files, list(map(work.digest, files)), order.options, model]).encode()).hexdigest()[
            :16
        ]

    def command_line(self, work: Work) -> str:
        return f"cd {shlex.quote(str(work.folder))}\n{shlex.join(['appraiser', *self.order(work).arguments])}"


def _repeated(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def _suffix(files: list[str]) -> str:
    """The first file's, if that format can be written."""
    suffix = PurePosixPath("".join(files[:1]).removesuffix(".gz")).suffix
    return suffix if suffix in SUFFIXES else ".xlsx" if suffix in (".xls", ".ods") else ".csv"


_READING = "target", "task", "date", "keep", "drop", "group", "where", "decimal", "sep"
_ANY_SHOP = "target", "drop", "where", "decimal", "sep"
_MARKET = "map", "rates"
RULES = "max-change", "min-margin", "position", "round", "only", "floor", "ceiling", "cost", "fill"

READ = Step("read", "Your file", "inspect", _READING, is_live=True)
FIT = Step("fit", "Learn", "fit", ("split",), {"read": _READING}, MODEL)
PRICE = Step(
    "price", "New listings", "predict", ("map", "set", "as-of", "sep"), output="estimated", needs=("new-listings",)
)
AUDIT = Step("audit", "Check prices", "audit", (), {"read": _READING}, "audited")
COMPARE = Step(
    "compare", "Competitors", "compare", _MARKET, {"read": _ANY_SHOP}, "compared", ("listings", "competitors")
)
REPRICE = Step(
    "reprice",
    "Reprice",
    "reprice",
    (*RULES, "where", "whole"),
    {"read": (*_ANY_SHOP, "group"), "compare": _MARKET},
    "new-prices",
    is_live=True,
)
STEPS = {step.name: step for step in (READ, FIT, PRICE, AUDIT, COMPARE, REPRICE)}
