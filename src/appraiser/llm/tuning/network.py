"""A causal language model with its tokenizer, and the loss on an answer's tokens."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch.nn.utils.rnn import pad_sequence

from appraiser.llm.settings import Tuning
from appraiser.llm.tuning import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from appraiser.llm.tuning.corpus import Pair
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.outputs import atomic

_UNSCORED = -100  # the label that torch's cross-entropy skips


class Example(NamedTuple):
    prompt: list[int]
    answer: list[int]


@dataclass
class Network:
    """A frozen base model under a LoRA adapter, which starts as no change at all."""

    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, tuning: Tuning) -> "Network":
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        halved = _has_bfloat16(device) if tuning.bfloat16 is None else tuning.bfloat16
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(tuning.base, trust_remote_code=False)
            base = transformers.AutoModelForCausalLM.from_pretrained(
                tuning.base,
                dtype=torch.bfloat16 if halved else torch.float32,
                device_map=device,
                use_safetensors=True,
                trust_remote_code=False,
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise AppraiserError(
                f"Cannot load {tuning.base}. Name a causal language model with safetensors weights. {cause}"
            ) from error
        torch.manual_seed(tuning.seed)
        lora = peft.LoraConfig(
            task_type="CAUSAL_LM",
            target_modules="all-linear",
            exclude_modules=_layers_not_for_text(base) or None,
            r=tuning.rank,
            lora_alpha=2 * tuning.rank,
        )
        return cls(peft.get_peft_model(base, lora).eval(), tokenizer)

    def save_adapter(self, folder: Path) -> None:
        """Write the two files from which peft and inference servers load an adapter."""
        with atomic(folder / ADAPTER_WEIGHTS) as scratch:
            scratch.write_bytes(save(peft.get_peft_model_state_dict(self.model, save_embedding_layers=False)))
        with atomic(folder / ADAPTER_CONFIG) as scratch:
            scratch.write_text(json.dumps(self.model.active_peft_config.to_dict(), default=sorted, indent=1))

    def load_adapter(self, folder: Path) -> None:
        """Not `PeftModel.from_pretrained`, which would settle for a pickle."""
        try:
            outcome: Any = peft.set_peft_model_state_dict(self.model, load_file(folder / ADAPTER_WEIGHTS))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise AppraiserError(f"{folder / ADAPTER_WEIGHTS} is missing or damaged. Fine-tune again.") from error
        # An adapter may hold weights for a vision part, which no text ever passes through.
        unused = self.model.active_peft_config.exclude_modules or ()
        if any(
            key.removeprefix("base_model.model.").partition(".lora_")[0] not in unused
            for key in outcome.unexpected_keys
        ):
            raise AppraiserError(f"{folder / ADAPTER_WEIGHTS} does not fit its base model. Fine-tune again.")

    def encode_prompts(self, prompts: Sequence[str]) -> list[list[int]]:
        # A listing that spells out a control token, such as <|im_end|>, is still only text.
        encoded = self.tokenizer(list(prompts), split_special_tokens=True, verbose=False)["input_ids"]
        longest = max(map(len, encoded))
        if longest >= getattr(self.model.config, "max_position_embeddings", float("inf")):
            raise AppraiserError(
                f"A prompt of {longest:,} tokens is too long for this model. Curate with a smaller token budget."
            )
        return encoded

    def encode_answers(self, completions: Sequence[str]) -> list[list[int]]:
        """Answers are tokenised apart from their prompts, as they are when the model has to write them."""
        encoded = self.tokenizer(list(completions), add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return [[*tokens, self.tokenizer.eos_token_id] for tokens in encoded]

    def examples(self, pairs: Sequence[Pair]) -> list[Example]:
        prompts, completions, _ = zip(*pairs, strict=True)
        return list(map(Example, self.encode_prompts(prompts), self.encode_answers(completions)))

    def padded(self, rows: Sequence[list[int]], filler: int = 0) -> torch.Tensor:
        """Padding goes on the left, so that every row's answer comes last."""
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, True, filler, padding_side="left").to(self.model.device)

    def logits(self, tokens: torch.Tensor, mask: torch.Tensor, keep: int, cache: Any = None) -> torch.Tensor:
        """Scores for what follows each of the last `keep` tokens. `mask` covers the cached tokens too."""
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        with torch.autocast(tokens.device.type, torch.bfloat16, enabled=self.model.dtype == torch.bfloat16):
            return self.model(
                input_ids=tokens,
                attention_mask=mask,
                position_ids=positions,
                logits_to_keep=keep,
                cache=cache,
                use_cache=cache is not None,
            ).logits.float()

    def answer_loss(self, batch: Sequence[Example]) -> torch.Tensor:
        """The mean over examples of minus the log-probability of the whole answer. Prompts are not scored."""
        rows = [prompt + answer[:-1] for prompt, answer in batch]
        answers = self.padded([answer for _, answer in batch], _UNSCORED)
        logits = self.logits(self.padded(rows), self.padded([[1] * len(row) for row in rows]), answers.shape[1])
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), answers.flatten(), reduction="sum") / len(batch)


def _has_bfloat16(device: torch.device) -> bool:
    """NVIDIA cards before compute capability 8 emulate it, slowly and without a word."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type != "cpu"


def _layers_not_for_text(model: Any) -> list[str]:
    """The linear layers of any parts for images or sound."""
    others = set(model.base_model.modules()) - set(model.base_model.get_decoder().modules())
    return [name for name, module in model.named_modules() if module in others and isinstance(module, torch.nn.Linear)]
