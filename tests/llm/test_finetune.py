import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

pytest.importorskip("peft")

import peft
import tokenizers
import torch
import transformers
from safetensors.torch import load_file

from appraiser import AppraiserError
from appraiser.curate import Choices, replay
from appraiser.datasets.recipe import Recipe
from appraiser.jobs.catalogue import catalogue
from appraiser.jobs.curate import curate
from appraiser.jobs.finetune import finetune, finetuned_plan, finetuned_predictions
from appraiser.llm import Tuning
from appraiser.llm.tuning.corpus import Pair
from appraiser.llm.tuning.decoding import DRAWS, draw_answers
from appraiser.llm.tuning.network import Network
from appraiser.llm.tuning.training import Run

PRICES = {"pen": 2.0, "mug": 12.0, "lamp": 125.0, "sofa": 900.0}
ROOMS = {"pen": "study", "mug": "kitchen", "lamp": "study corner", "sofa": "lounge"}


def shop(rows, seed=0):
    """Synthetic listings whose first word settles their price and their room."""
    random = np.random.default_rng(seed)
    kinds = random.choice(list(PRICES), rows).tolist()
    titles = [f"{kind} {''.join(random.choice(list('abcdefgh'), random.integers(4, 9)))}" for kind in kinds]
    return pl.DataFrame({"title": titles, "cost": map(PRICES.get, kinds), "room": map(ROOMS.get, kinds)})


def curated(table, folder, target, **recipe):
    table.write_parquet(folder / "listings.parquet")
    task = "label" if table[target].dtype == pl.String else "price"
    curate([folder / "listings.parquet"], folder / "data", Choices(target, task), Recipe(split="random", **recipe))
    return folder / "data"


def guesses(folder, table, **options):
    return finetuned_predictions(folder, replay(table, finetuned_plan(folder, table)), **options).answers


@pytest.fixture(scope="module")
def tuning(tmp_path_factory):
    """Settings for a Llama so small that it trains in a second. Its weights are random."""
    folder = tmp_path_factory.mktemp("miniature")
    pairs = tokenizers.ByteLevelBPETokenizer()
    words = "How much does this cost to the nearest dollar? Price is $ What room of The study kitchen corner lounge"
    pairs.train_from_iterator([words, *PRICES] * 2, special_tokens=["<end>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pairs._tokenizer, eos_token="<end>")
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=128, initializer_range=0.2, **sizes
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # matrices this small only make threads wait for each other
    yield Tuning(str(folder), epochs=8.0, learning_rate=0.01)
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return curated(shop(300).drop("room"), tmp_path_factory.mktemp("shop"), "cost")


@pytest.fixture(scope="module")
def tuned(dataset, tuning):
    finetune(dataset, tuning, dataset.parent / "tuned")
    return dataset.parent / "tuned"


def test_tuning_learns_prices_that_the_base_model_does_not_know(tuned):
    unseen = shop(40, seed=1)
    assert guesses(tuned, unseen) == unseen["cost"].to_list()
    untuned = guesses(tuned, unseen, untuned=True)
    assert untuned != unseen["cost"].to_list()
    assert set(untuned) <= set(PRICES.values()), "even a random model can only give valid answers"


def test_tuning_learns_labels_even_where_one_begins_another(tuning, tmp_path):
    finetune(curated(shop(300).drop("cost"), tmp_path, "room"), tuning, tmp_path / "tuned")
    unseen = shop(40, seed=1)
    assert guesses(tmp_path / "tuned", unseen) == unseen["room"].to_list()


def test_the_command_scores_a_tuned_model_on_the_curated_test_file(cli, dataset, tuned):
    done = cli("test", dataset / "test.parquet", "--model", tuned, "--json")
    best = json.loads(done.stdout)["models"][0]
    assert best["name"].endswith("tuned")
    assert best["mae"] == 0
    assert "lack" not in done.stderr


def test_the_output_is_a_standard_adapter_without_pickles(tuned, tuning):
    assert {path.suffix for path in tuned.iterdir()} == {".safetensors", ".json", ".html"}
    ours = Network.load(tuning)
    ours.load_adapter(tuned)
    theirs, tokens = peft.AutoPeftModelForCausalLM.from_pretrained(tuned), torch.tensor([[5, 6, 7]])
    torch.testing.assert_close(theirs(tokens).logits, ours.model(tokens).logits)


def test_the_loss_is_on_the_answer_alone_and_ignores_padding(tuning):
    network = Network.load(tuning)
    batch = network.examples([Pair("pen", "2.00", 2), Pair("a much longer sofa", "900.00", 900)])
    expected = [
        network.model(torch.tensor([prompt + answer]), labels=torch.tensor([[-100] * len(prompt) + answer])).loss
        * len(answer)
        for prompt, answer in batch
    ]
    torch.testing.assert_close(network.answer_loss(batch), sum(expected) / 2)


def test_draws_follow_the_models_belief_whatever_the_batch(tuning):
    network = Network.load(tuning)
    prompts, answers = ["pen", "a much longer sofa", "lamp <end>"], ["1.00", "12.00", "125.00", "13.00", "9.00"]
    together = draw_answers(network, prompts, answers, batch_size=3)
    assert together == draw_answers(network, prompts, answers, batch_size=1)
    with torch.no_grad():
        first_digits = network.model(torch.tensor(network.encode_prompts(["pen"]))).logits[0, -1]
    nine = first_digits[network.tokenizer.convert_tokens_to_ids(["9", "1"])].softmax(0)[0].item()
    assert len(together[0]) == DRAWS
    assert together[0].count(4) == pytest.approx(nine * DRAWS, abs=1)
    assert network.tokenizer.eos_token_id not in network.encode_prompts(prompts)[2]


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(dataset, tuning, tuned, tmp_path):
    command = [sys.executable, "-m", "appraiser", "finetune", dataset, "--base", tuning.base, "-o", tmp_path]
    options = ["--epochs", str(tuning.epochs), "--learning-rate", str(tuning.learning_rate), "--jobs", "1"]
    with subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        process.kill()
    with pytest.raises(AppraiserError, match="finish an interrupted run"):
        guesses(tmp_path, shop(5))
    with pytest.raises(AppraiserError, match="other data or settings"):
        finetune(dataset, replace(tuning, rank=4), tmp_path)

    finetune(dataset, tuning, tmp_path)
    torch.testing.assert_close(*(load_file(folder / "adapter_model.safetensors") for folder in (tmp_path, tuned)))


@pytest.fixture(scope="module")
def with_vision(tuning, tmp_path_factory):
    """Settings for a miniature Gemma 3, which has a vision part."""
    folder, tokenizer = tmp_path_factory.mktemp("vision"), transformers.AutoTokenizer.from_pretrained(tuning.base)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Gemma3Config(
        text_config=sizes | {"vocab_size": len(tokenizer), "num_key_value_heads": 2, "head_dim": 8},
        vision_config=sizes | {"image_size": 8, "patch_size": 4},
        mm_tokens_per_image=4,
    )
    transformers.Gemma3ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return replace(tuning, base=str(folder), epochs=0.5)


def on_every_layer(tuning):
    lora = peft.LoraConfig(
        task_type="CAUSAL_LM", target_modules="all-linear", r=tuning.rank, lora_alpha=2 * tuning.rank
    )
    model = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(tuning.base), lora)
    return Network(model.eval(), transformers.AutoTokenizer.from_pretrained(tuning.base))


def test_only_the_text_layers_are_adapted(dataset, with_vision, tmp_path):
    finetune(dataset, with_vision, tmp_path)
    assert all("language_model" in name for name in load_file(tmp_path / "adapter_model.safetensors"))
    assert set(guesses(tmp_path, shop(3))) <= set(PRICES.values())


def test_a_checkpoint_and_an_adapter_with_vision_weights_still_open(with_vision, tmp_path):
    earlier = on_every_layer(with_vision)
    rows, checkpoint = earlier.examples([Pair("pen", "2.00", 2)] * 64), tmp_path / "checkpoint.safetensors"
    history = Run(earlier, with_vision, checkpoint, "same").train(rows, rows)
    for network in (on_every_layer(with_vision), Network.load(with_vision)):
        assert Run(network, with_vision, checkpoint, "same").train(rows, rows) == history
    earlier.save_adapter(tmp_path)
    network = Network.load(with_vision)
    network.load_adapter(tmp_path)
    assert network.answer_loss(rows).item() == pytest.approx(min(history.validation_loss))
    assert history.best_step


@pytest.mark.parametrize(("is_native", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_is_the_default_only_where_the_gpu_has_it(tuning, monkeypatch, is_native, dtype):
    """The GPU is imitated, and the model stays on the CPU."""
    load = transformers.AutoModelForCausalLM.from_pretrained
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation=True: is_native or including_emulation
    )
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM, "from_pretrained", lambda base, dtype, **_: load(base, dtype=dtype)
    )
    assert Network.load(tuning).model.dtype == dtype


def test_the_best_weights_are_kept_rather_than_the_last(dataset, tuning, tmp_path):
    contrary = shutil.copytree(dataset, tmp_path / "data")
    pl.read_ndjson(contrary / "validation.jsonl").with_columns(completion=pl.lit("777777")).write_ndjson(
        contrary / "validation.jsonl"
    )
    history = finetune(contrary, replace(tuning, epochs=3), tmp_path / "tuned")
    assert history.validation_loss[-1] > min(history.validation_loss)
    network = Network.load(tuning)
    network.load_adapter(tmp_path / "tuned")
    pairs = [Pair(*row, None) for row in pl.read_ndjson(contrary / "validation.jsonl").iter_rows()]
    assert network.answer_loss(network.examples(pairs)).item() == pytest.approx(min(history.validation_loss), rel=1e-4)


def test_mistakes_name_their_cause(dataset, tuning, tuned, tmp_path):
    with pytest.raises(AppraiserError, match="appraiser curate"):
        finetune(tmp_path, tuning, tmp_path / "out")
    with pytest.raises(AppraiserError, match="already holds another model"):
        finetune(dataset, tuning, tuning.base)
    with pytest.raises(AppraiserError, match="Cannot load"):
        finetune(dataset, Tuning(str(dataset)), tmp_path / "out")
    with pytest.raises(AppraiserError, match="'epochs' must be a number above zero"):
        replace(tuning, epochs=0)
    with pytest.raises(AppraiserError, match="smaller token budget"):
        guesses(tuned, shop(2).with_columns(title=pl.lit("xyz " * 100)))

    broken = shutil.copytree(dataset, tmp_path / "broken")
    (broken / "train.jsonl").write_text('{"prompt": "pen", "completion": "2.00"}\n{"prompt": "mug"}\n')
    with pytest.raises(AppraiserError, match=r"train\.jsonl, line 2"):
        finetune(broken, tuning, tmp_path / "out")
    damaged = shutil.copytree(tuned, tmp_path / "damaged")
    (damaged / "adapter_model.safetensors").write_bytes(b"cut short")
    with pytest.raises(AppraiserError, match="damaged"):
        guesses(damaged, shop(2))


def test_a_few_steps_lower_a_real_models_validation_loss(tmp_path):
    listings = catalogue(40).select("title", "price")
    real = Tuning("HuggingFaceTB/SmolLM2-135M-Instruct", 0.375, batch_size=4, learning_rate=1e-3, checks=1)
    history = finetune(curated(listings, tmp_path, "price", max_tokens=5), real, tmp_path / "tuned")
    assert len(history.training_loss) == 3
    assert history.validation_loss[1] < history.validation_loss[0]
    assert all(guess > 0 for guess in guesses(tmp_path / "tuned", listings.head(2)))
