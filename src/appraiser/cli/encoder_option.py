"""`--encoder [NAME]`. Typer has no option whose value may be left out."""

from pathlib import Path
from typing import Annotated, Any

from typer.core import TyperCommand

from appraiser.cli.options import option

_DEFAULT = "default"

EncoderName = Annotated[
    str | None,
    option(
        "Also read the text with a pretrained encoder: a Hub model or a folder. Default: one for English.", "[NAME]"
    ),
]


def encoder_choice(name: str | None) -> bool | str | None:
    return True if name == _DEFAULT else name


class CommandWithEncoder(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """No name is given if what follows is nothing, another option, or a file, which an encoder never is."""
        filled = []
        for word, following in zip(args, [*args[1:], "-"], strict=False):
            is_bare = word == "--encoder" and (following.startswith("-") or Path(following).is_file())
            filled.append(f"{word}={_DEFAULT}" if is_bare else word)
        return super().parse_args(ctx, filled)
