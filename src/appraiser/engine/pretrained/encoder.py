"""A sentence encoder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Encoder:
    name: str
