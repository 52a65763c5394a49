"""Fine-tune a language model on a curated dataset, and score the result."""

from __future__ import annotations

import hashlib
import json
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from appraiser.curate import Dataset, Plan
from appraiser.datasets.export import ITEM_COLUMNS
from appraiser.datasets.recipe import prompts_for
from appraiser.evaluation.leaderboard import Predictions
from appraiser.llm import Tuning
from appraiser.llm.tuning import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from appraiser.llm.tuning.corpus import read_pairs
from appraiser.runtime.errors import AppraiserError, import_extra
from appraiser.runtime.locks import locked_folder
from appraiser.runtime.outputs import make_folder, write_text
from appraiser.runtime.progress import log
from appraiser.views import charts
from appraiser.views.origin import Origin
from appraiser.views.pages import charts_page

if TYPE_CHECKING:
    from appraiser.llm.tuning.training import History

_MANIFEST, _CHECKPOINT, _CHART = "finetune.json", "checkpoint.safetensors", "loss.html"
_OUTPUTS = (_CHECKPOINT, ADAPTER_WEIGHTS, ADAPTER_CONFIG, _CHART, _MANIFEST)
_FORMAT = 1


def finetune(dataset: str | Path, tuning: Tuning, output: str | Path) -> History:
    """Train a LoRA adapter on a folder that `curate` wrote, or finish the run that `output` holds."""
    dataset, output = Path(dataset).expanduser(), Path(output).expanduser()
    if (output / "model.safetensors").exists():
        raise AppraiserError(f"{output} already holds another model. Choose another folder for the output.")
    description = _read_json(dataset / "dataset.json", "`appraiser curate FILE -o DIR` writes such a folder.")
    task = Plan.from_json(description["plan"]).task
    training, validation = (read_pairs(dataset / f"{name}.jsonl", task) for name in ("train", "validation"))
    checked = np.random.default_rng(tuning.seed).permutation(len(validation))[: tuning.validation_rows]
    if Path(tuning.base).is_dir():
        tuning = replace(tuning, base=str(Path(tuning.base).resolve()))
    answers = {pair.completion: pair.value for pair in training if pair.value is not None}
    if not answers:
        raise AppraiserError(f"Every price in {dataset} rounds to zero. Curate prices that are in a smaller unit.")
    inputs = [path for folder in (dataset, Path(tuning.base)) for path in folder.glob("*") if path.name not in _OUTPUTS]
    make_folder(output, _OUTPUTS, inputs)

    network = import_extra("appraiser.llm.tuning.network", "finetune").Network.load(tuning)
    from appraiser.llm.tuning.training import Run

    log.info(f"Fine-tuning {tuning.base} on {len(training):,} rows, on the {network.model.device.type.upper()}.")
    fingerprint = hashlib.sha256(json.dumps([asdict(tuning), training, validation]).encode()).hexdigest()
    run = Run(network, tuning, output / _CHECKPOINT, fingerprint)
    with locked_folder(output):
        history = run.train(network.examples(training), network.examples([validation[row] for row in checked]))
        manifest = {"format": _FORMAT, "tuning": asdict(tuning), "dataset": description, "answers": answers}
        network.save_adapter(output)
        write_text(output / _CHART, _loss_page(tuning, history))
        write_text(output / _MANIFEST, json.dumps(manifest | {"history": asdict(history)}, indent=1))
        run.checkpoint.resolve().unlink()
    if not history.best_step:
        log.warning("No step lowered the validation loss, so the model is unchanged. Try another --learning-rate.")
    log.info(f"Kept the weights of step {history.best_step:,} in {output}. The losses are charted in loss.html there.")
    return history


def is_finetuned(folder: str | Path) -> bool:
    """Whether `finetune` wrote to this folder, even if it has yet to finish."""
    return any((Path(folder) / name).is_file() for name in (_MANIFEST, _CHECKPOINT))


def finetuned_plan(folder: str | Path, table: pl.DataFrame) -> Plan:
    """How to read a test table, which is either like the file that was curated or one that `curate` wrote."""
    plan = Plan.from_json(_read_manifest(Path(folder))["dataset"]["plan"])
    answer = plan.task.noun
    if table.columns != [*ITEM_COLUMNS, answer]:
        return plan
    return plan.for_texts(answer)


def finetuned_predictions(folder: str | Path, test: Dataset, *, untuned: bool = False) -> Predictions:
    """The tuned model's guesses, from prompts made as its training prompts were. `untuned` leaves its adapter off."""
    manifest = _read_manifest(Path(folder))
    tuning, values = Tuning(**manifest["tuning"]), list(manifest["answers"].values())
    network = import_extra("appraiser.llm.tuning.network", "finetune").Network.load(tuning)
    from appraiser.llm.tuning.decoding import draw_answers

    if not untuned:
        network.load_adapter(Path(folder))
    started = time.perf_counter()
    prompts = [prompt.rstrip(" ") for prompt in prompts_for(test.table, manifest["dataset"])]
    drawn = draw_answers(network, prompts, list(manifest["answers"]), tuning.batch_size)
    return Predictions(
        f"{Path(tuning.base).name} {'untuned' if untuned else 'tuned'}",
        [test.plan.task.constant(values[answer] for answer in draws) for draws in drawn],
        fit_seconds=None if untuned else manifest["history"]["seconds"],
        predict_seconds=time.perf_counter() - started,
    )


def _read_manifest(folder: Path) -> dict[str, Any]:
    manifest = _read_json(folder / _MANIFEST, "Run `appraiser finetune`, or repeat it to finish an interrupted run.")
    if manifest.get("format") != _FORMAT:
        raise AppraiserError(f"{folder} was written by another version of appraiser. Fine-tune it again.")
    return manifest


def _read_json(path: Path, advice: str) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise AppraiserError(f"{path} is missing or damaged. {advice}") from error


def _loss_page(tuning: Tuning, history: History) -> str:
    # The first steps only teach the form of an answer, and their fall dwarfs what is learned afterwards.
    starts = zip(("The whole run", "After the first check"), history.checked_steps[:-1], strict=False)
    figures = [
        charts.lines(_losses(history, start), x="Step", y="Loss on the answer, nats a row", title=title)
        for title, start in starts
    ]
    note = f"The weights of step {history.best_step:,} were kept, since they had the lowest validation loss."
    return charts_page(f"Fine-tuning {Path(tuning.base).name}", figures, Origin(), note)


def _losses(history: History, start: int) -> dict[str, tuple[Any, Any]]:
    """Single steps are noisy and may be many, so the training loss is averaged over a few stretches."""
    training, steps = np.array(history.training_loss), np.arange(start, len(history.training_loss))
    stretches = np.array_split(steps, min(20, len(steps)))
    first = history.checked_steps.index(start)
    return {
        "Training": ([part[-1] + 1 for part in stretches], [training[part].mean() for part in stretches]),
        "Validation": (history.checked_steps[first:], history.validation_loss[first:]),
    }
