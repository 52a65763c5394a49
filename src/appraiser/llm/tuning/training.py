"""The training loop. It is not transformers' Trainer, whose checkpoints are pickles and are not written atomically."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from appraiser.llm.settings import Tuning
from appraiser.llm.tuning.network import Example, Network
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic
from appraiser.runtime.progress import log, progress

_SECONDS_BETWEEN_SAVES = 30
_WARM_UP_SHARE = 0.05
_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


@dataclass
class History:
    #: One a step.
    training_loss: list[float] = field(default_factory=list)
    #: One at each of `checked_steps`, which start with 0: the untuned model.
    validation_loss: list[float] = field(default_factory=list)
    checked_steps: list[int] = field(default_factory=list)
    best_step: int = 0
    seconds: float = 0.0


class Run:
    """One fine-tune. It has no dropout and a fixed order of rows, so a resumed run ends as an unbroken one does."""

    def __init__(self, network: Network, tuning: Tuning, checkpoint: Path, fingerprint: str) -> None:
        self.network, self.tuning, self.checkpoint, self.fingerprint = network, tuning, checkpoint, fingerprint
        self.weights = {name: weight for name, weight in network.model.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self.weights.values(), weight_decay=0.0)
        self.best = self._snapshot()
        self.history = History()

    def train(self, training: Sequence[Example], validation: Sequence[Example]) -> History:
        """Train, or carry on from the checkpoint, and leave the network with its best weights."""
        batches = _batches(len(training), self.tuning)
        checked = {math.ceil(len(batches) * check / self.tuning.checks) for check in range(1, self.tuning.checks + 1)}
        if self.checkpoint.exists():
            self._restore()
        done = len(self.history.training_loss)
        log.info(f"{'Resuming at' if done else 'Starting at'} step {done:,} of {len(batches):,}.")
        saved = time.monotonic()
        with progress("Fine-tuning", len(batches)) as advance:
            advance(done)
            if not done:
                self._check(validation)
            for step, rows in enumerate(batches[done:], done + 1):
                self._learn([training[row] for row in rows], _rate_share(step, len(batches)))
                if step in checked:
                    self._check(validation)
                elapsed = time.monotonic() - saved
                if step in checked or elapsed > _SECONDS_BETWEEN_SAVES:
                    self.history.seconds += elapsed
                    saved += elapsed
                    self._save()
                advance()
        self.network.model.load_state_dict(self.best, strict=False)
        return self.history

    def _learn(self, batch: list[Example], rate_share: float) -> None:
        loss = self.network.answer_loss(batch)
        if not loss.isfinite():
            self.checkpoint.unlink(missing_ok=True)
            raise AppraiserError("The training loss is no longer a number. Try a lower --learning-rate.")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimizer.param_groups[0]["lr"] = self.tuning.learning_rate * rate_share
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.history.training_loss.append(loss.item())

    @torch.no_grad()
    def _check(self, validation: Sequence[Example]) -> None:
        history, size = self.history, self.tuning.batch_size
        batches = [validation[start : start + size] for start in range(0, len(validation), size)]
        loss = sum(self.network.answer_loss(batch).item() * len(batch) for batch in batches) / len(validation)
        step = len(history.training_loss)
        if loss < min(history.validation_loss, default=math.inf):
            self.best, history.best_step = self._snapshot(), step
        recent = f"training loss {np.mean(history.training_loss[history.checked_steps[-1] :]):.3f}, " if step else ""
        log.info(f"Step {step:,}: {recent}validation loss {loss:.3f}")
        history.checked_steps.append(step)
        history.validation_loss.append(loss)

    def _snapshot(self) -> dict[str, torch.Tensor]:
        return {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}

    def _save(self) -> None:
        tensors: dict[str, torch.Tensor] = {}
        for name, weight in self.weights.items():
            parts = {"latest": weight.detach(), "best": self.best[name], **self.optimizer.state[weight]}
            tensors |= {f"{part}/{name}": tensor for part, tensor in parts.items()}
        with atomic(self.checkpoint) as scratch:
            save_file(tensors, scratch, {"fingerprint": self.fingerprint, "history": json.dumps(asdict(self.history))})

    def _restore(self) -> None:
        try:
            with safe_open(self.checkpoint, "pt") as file:
                notes = file.metadata() or {}
        except SafetensorError as error:
            raise AppraiserError(f"{self.checkpoint} is damaged. Delete it to start again.") from error
        if notes.get("fingerprint") != self.fingerprint:
            raise AppraiserError(
                f"{self.checkpoint} is from an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or delete the file to start again."
            )
        tensors = load_file(self.checkpoint)
        self.history = History(**json.loads(notes["history"]))
        self.best = {name: tensors[f"best/{name}"] for name in self.weights}
        self.network.model.load_state_dict({name: tensors[f"latest/{name}"] for name in self.weights}, strict=False)
        moments = {
            place: {part: tensors[f"{part}/{name}"] for part in _ADAM_STATE}
            for place, name in enumerate(self.weights)
            if f"step/{name}" in tensors  # Adam has no state for a weight that never got a gradient
        }
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def _batches(count: int, tuning: Tuning) -> list[np.ndarray]:
    """The rows of every step, shuffled anew for each epoch."""
    random = np.random.default_rng(tuning.seed)
    order = np.concatenate([random.permutation(count) for _ in range(math.ceil(tuning.epochs))])
    order = order[: math.ceil(count * tuning.epochs)]
    return np.array_split(order, math.ceil(len(order) / tuning.batch_size))


def _rate_share(step: int, steps: int) -> float:
    """A short linear warm-up, then a linear fall towards zero."""
    return min(step / math.ceil(steps * _WARM_UP_SHARE), (steps + 1 - step) / steps)
