"""Cutting text to a number of tokens."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.runtime.errors import AppraiserError, import_extra

# No language averages longer tokens, so the rest of a huge text need not be looked at.
_CHARACTERS_A_TOKEN = 16
_BATCH_ROWS = 2000


@dataclass(frozen=True)
class Budget:
    tokens: int
    #: A `tokenizers.Tokenizer`, or None to count words.
    tokenizer: Any = None

    @classmethod
    def load(cls, tokens: int, name: str | None) -> Budget:
        """With the tokenizer of a model on the Hub, in a folder, or in a tokenizer.json."""
        if name is None:
            return cls(tokens)
        tokenizers, hub = import_extra("tokenizers", "hub"), import_extra("huggingface_hub", "hub")
        path = Path(name) / "tokenizer.json" if Path(name).is_dir() else Path(name)
        try:
            tokenizer = tokenizers.Tokenizer.from_file(
                str(path) if Path(name).exists() else hub.hf_hub_download(name, "tokenizer.json")
            )
        except Exception as error:  # tokenizers raises nothing narrower
            raise AppraiserError(f"Cannot load the tokenizer {name!r}: {str(error).strip().splitlines()[0]}") from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return cls(tokens, tokenizer)

    def cut(self, text: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Each text up to the end of its last token within the budget, and how many tokens that is.

        >>> [part.item() for part in Budget(3).cut(pl.Series(["Oak desk\\nwith drawers"]))]
        ['Oak desk\\nwith', 3]
        """
        text = text.str.head(self.tokens * _CHARACTERS_A_TOKEN)
        if self.tokenizer is None:
            words = text.str.replace_all("\n", "\n ", literal=True).str.split(" ").list.head(self.tokens)
            return words.list.join(" ").str.replace_all("\n ", "\n", literal=True).str.strip_chars(), words.list.len()
        kept, counts = [], []
        for start in range(0, len(text), _BATCH_ROWS):
            batch = text.slice(start, _BATCH_ROWS).to_list()
            for whole, encoding in zip(
                batch, self.tokenizer.encode_batch(batch, add_special_tokens=False), strict=True
            ):
                # Cutting where the first token too many starts never splits a character that takes several tokens.
                kept.append(
                    whole[: encoding.offsets[self.tokens][0]].rstrip() if len(encoding) > self.tokens else whole
                )
                counts.append(min(len(encoding), self.tokens))
        return pl.Series(kept, dtype=pl.String), pl.Series(counts, dtype=pl.UInt32)
