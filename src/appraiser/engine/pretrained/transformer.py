"""Running a sentence encoder's files on ONNX Runtime."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from appraiser.runtime.errors import AppraiserError, import_extra

TOKENIZER = "tokenizer.json"
#: As sentence-transformers writes them. Each may be absent.
SETTINGS = _POOLING, _PROMPTS, _LENGTH = (
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
)
_MOST_TOKENS, _BATCH_TOKENS = 256, 1024
#: From [text, token, dimension] to [text, dimension].
_POOLS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "lasttoken": lambda states: states[:, -1],
}


class Transformer:
    """It uses one thread a call, and any number of threads may call it."""

    def __init__(self, folder: Path, files: Sequence[str]) -> None:
        """The first of `files` is the ONNX graph."""
        runtime, tokenizers = import_extra("onnxruntime", "encoder"), import_extra("tokenizers", "encoder")
        settings = defaultdict[str, dict[str, Any]](dict)
        settings |= {name: json.loads((folder / name).read_bytes()) for name in SETTINGS if name in files}
        self._pool = _POOLS[_pooling_mode(settings[_POOLING])]
        self._prompt = settings[_PROMPTS].get("prompts", {}).get(settings[_PROMPTS].get("default_prompt_name"), "")

        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
        longest = settings[_LENGTH].get("max_seq_length") or (self._tokenizer.truncation or {}).get("max_length")
        self._tokenizer.enable_truncation(min(longest or _MOST_TOKENS, _MOST_TOKENS))
        self._tokenizer.no_padding()

        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors are raised, and need no printing
        self._session = runtime.InferenceSession(folder / files[0], options, providers=["CPUExecutionProvider"])
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

        # A dynamically quantised network scales its activations by the whole batch's, and so gets one text at a time.
        probe = np.arange(64).reshape(8, 8) * self._tokenizer.get_vocab_size() // 64
        alone = np.vstack([self._run(tokens[None]) for tokens in probe])
        self._batch_tokens = _BATCH_TOKENS if np.array_equal(self._run(probe), alone) else 1
        self.dimensions: int = alone.shape[1]

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Of length 1, as [text, dimension] in float16. A text without tokens gets zeros."""
        tokens = [self._tokenizer.encode(self._prompt + text).ids for text in texts]
        vectors = np.zeros((len(texts), self.dimensions), np.float16)
        for batch in self._batches(tokens):
            vectors[batch] = self._run(np.array([tokens[place] for place in batch], np.int64))
        return vectors

    def _batches(self, tokens: list[list[int]]) -> Iterator[list[int]]:
        """Each has texts of one length, since padding would change how a text's vector is rounded."""
        by_length = defaultdict(list)
        for place, own in enumerate(tokens):
            by_length[len(own)].append(place)
        by_length.pop(0, None)
        for length, places in by_length.items():
            size = max(1, self._batch_tokens // length)
            yield from (places[start : start + size] for start in range(0, len(places), size))

    def _run(self, tokens: np.ndarray) -> np.ndarray:
        known = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
            "position_ids": np.indices(tokens.shape)[1],
        }
        inputs = {each.name: known[each.name] for each in self._session.get_inputs() if each.name in known}
        states = self._session.run([self._output], inputs)[0].astype(np.float32)
        vectors = self._pool(states) if states.ndim == 3 else states
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _pooling_mode(settings: dict[str, Any]) -> str:
    """
    >>> _pooling_mode({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}), _pooling_mode({})
    ('cls', 'mean')
    """
    flags = [name.split("_")[2] for name, is_set in settings.items() if name.startswith("pooling_mode_") and is_set]
    mode = str(settings.get("pooling_mode") or " and ".join(flags) or "mean")
    if mode not in _POOLS:
        raise AppraiserError(f"it pools by {mode}, and not by one of {', '.join(_POOLS)}")
    return mode
