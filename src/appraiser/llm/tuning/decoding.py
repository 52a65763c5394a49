"""Decoding that can only give a valid answer.

The valid answers form a tree of tokens. A number's likeliest first digit says little about its size, so rather than
follow the likeliest path, each prompt sends evenly spaced draws down the tree, which split at every fork in
proportion to the model's probabilities (arithmetic sampling). Nothing is random, and draws that share a path share
its computation. The caller takes their median, or their commonest label.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from transformers import DynamicCache

from appraiser.llm.tuning.network import Network
from appraiser.runtime.progress import progress

#: Odd, so that the median is one of the draws.
DRAWS = 15


@dataclass
class _Node:
    children: dict[int, "_Node"] = field(default_factory=dict)
    #: The position of the only answer that passes through here, if there is just one.
    answer: int | None = None


class _Branch(NamedTuple):
    prompt: int
    node: _Node
    #: Where the draws that came this way lie within this branch's probability, from 0 to 1.
    draws: np.ndarray


def draw_answers(network: Network, prompts: Sequence[str], answers: Sequence[str], batch_size: int) -> list[list[int]]:
    """For each prompt, `DRAWS` positions in `answers`, spread as the model's belief is."""
    root = _tree(network.encode_answers(answers))
    encoded = network.encode_prompts(prompts)
    by_length = sorted(range(len(encoded)), key=lambda row: len(encoded[row]))
    drawn: list[list[int]] = [[] for _ in encoded]
    with progress("Decoding", len(encoded)) as advance:
        for start in range(0, len(encoded), batch_size):
            rows = by_length[start : start + batch_size]
            for prompt, answer, count in _descend(network, [encoded[row] for row in rows], root):
                drawn[rows[prompt]] += [answer] * count
            advance(len(rows))
    return drawn


def _tree(answers: list[list[int]]) -> _Node:
    root = _Node()
    for answer, tokens in enumerate(answers):
        node = root
        for token in tokens:
            node = node.children.setdefault(token, _Node())
            node.answer = None if node.children else answer
    return root


@torch.no_grad()
def _descend(network: Network, prompts: list[list[int]], root: _Node) -> Iterator[tuple[int, int, int]]:
    """Yield a prompt's position, an answer's, and how many of that prompt's draws ended at that answer."""
    branches = [_Branch(prompt, root, (np.arange(DRAWS) + 0.5) / DRAWS) for prompt in range(len(prompts))]
    tokens, mask = network.padded(prompts), network.padded([[1] * len(prompt) for prompt in prompts])
    cache = DynamicCache(config=network.model.config)
    while True:
        logits = network.logits(tokens, mask, keep=1, cache=cache)[:, 0].cpu()
        undecided = []
        for parent, branch in enumerate(branches):
            for token, child in _fork(branch, logits[parent]):
                if child.node.answer is None:
                    undecided.append((parent, [token], child))
                else:
                    yield child.prompt, child.node.answer, len(child.draws)
        if not undecided:
            return
        parents, next_tokens, children = zip(*undecided, strict=True)
        cache.reorder_cache(torch.LongTensor(parents))
        branches, tokens = list(children), network.padded(next_tokens)
        mask = torch.cat([mask[list(parents)], torch.ones_like(tokens)], dim=1)


def _fork(branch: _Branch, logits: torch.Tensor) -> Iterator[tuple[int, _Branch]]:
    """Share a branch's draws among the tokens that may follow it."""
    tokens = list(branch.node.children)
    shares = logits[tokens].double().softmax(0).numpy()
    starts = np.cumsum(shares) - shares
    choices = np.searchsorted(starts[1:], branch.draws)
    for choice in np.unique(choices):
        draws = (branch.draws[choices == choice] - starts[choice]) / shares[choice]
        yield tokens[choice], _Branch(branch.prompt, branch.node.children[tokens[choice]], draws)
