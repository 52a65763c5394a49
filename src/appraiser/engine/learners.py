"""The learners side by side, and what each thinks of a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from appraiser.engine.arrays import Array
from appraiser.engine.aspects import Aspects
from appraiser.engine.features import Encoded, Features
from appraiser.engine.index import Index, Terms
from appraiser.engine.linear import margins
from appraiser.engine.neighbours import HeldOut, Neighbours, find_neighbours
from appraiser.engine.network import Networks
from appraiser.engine.regions import Regions, sketch
from appraiser.engine.ridge import Ridge

NEIGHBOURS = 10


class Opinions(NamedTuple):
    """The first three are [row, output]: one standardised value, or a score for each class."""

    network: np.ndarray
    #: The kernel's. It cannot allow for absent columns, so for partial rows this is the partial networks' instead.
    second: np.ndarray
    linear: np.ndarray
    #: The neighbours' targets and similarities, and how far each one's target lies above the network's value for it.
    near_targets: np.ndarray
    near_similarities: np.ndarray
    near_surprises: np.ndarray
    #: What `Aspects.survey` found.
    findings: np.ndarray
    ranks: np.ndarray
    filled: np.ndarray
    known: np.ndarray

    @property
    def near_weights(self) -> np.ndarray:
        """Weights that add up to 1 and fall steeply behind the nearest neighbour's."""
        weights = (self.near_similarities / (self.near_similarities[:, :1] + 1e-9)) ** 6 + 1e-9
        return weights / weights.sum(axis=1, keepdims=True)


class Precedents(NamedTuple):
    """The training rows, region by region: their terms, standardised targets or class numbers, and `near_surprises`."""

    terms: Terms
    targets: Annotated[np.ndarray, Array("float32", "rows")]
    surprises: Annotated[np.ndarray, Array("float32", "rows")]
    aspects: Aspects

    def consult(
        self, index: Index, terms: Terms, held_out: HeldOut
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The fields of `Opinions` from `near_targets` to `findings`."""
        near, similarities = find_neighbours(index, self.terms, terms, NEIGHBOURS, held_out)
        surprises = held_out.surprises[held_out.own_groups[:, None] % len(held_out.surprises), near]
        return self.targets[near], similarities, surprises, self.aspects.survey(index, self.targets, terms, held_out)


@dataclass(frozen=True)
class Learners:
    features: Features
    networks: Networks
    partial_networks: Networks
    regions: Regions
    ridge: Ridge
    linear: Annotated[np.ndarray, Array("float32", "linear_outputs features")]
    precedents: Precedents

    @cached_property
    def index(self) -> Index:
        return Index.of(self.precedents.terms, self.features.count)

    def neighbours(self, terms: Terms, count: int) -> Neighbours:
        known = self.precedents
        return find_neighbours(self.index, known.terms, terms, count, HeldOut.nothing(terms.height, known.surprises))

    def opinions(self, encoded: Encoded, is_partial: bool) -> Opinions:
        rows, terms = np.arange(encoded.rows.height), Terms.of(encoded.rows)
        network = self.networks.outputs(encoded.rows, rows)
        if is_partial:
            second = self.partial_networks.outputs(encoded.rows, rows)
        else:
            positions = self.features.positions(encoded.ranks)
            regions = self.regions.locate(sketch(terms, positions))
            second = self.ridge.predict(self.index, terms, positions, regions, self.regions.starts)
        near = self.precedents.consult(self.index, terms, HeldOut.nothing(len(rows), self.precedents.surprises))
        return Opinions(network, second, margins(encoded.rows, rows, self.linear), *near, *encoded[1:])
