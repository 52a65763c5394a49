"""A tiny synthetic encoder, which knows that the words of a family mean the same."""

import json

import numpy as np
import polars as pl
import pytest

FAMILIES = 10
#: Ten families of 40 words. Only the encoder knows which belong together.
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnpr" for b in ("an", "el", "im", "ot", "us") for c in "aeiouyxz"]
FAMILY_OF = dict(zip(WORDS, (np.random.default_rng(0).permutation(len(WORDS)) % FAMILIES).tolist(), strict=True))


@pytest.fixture(scope="module", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session")
def make_encoder():
    onnx, tokenizers = pytest.importorskip("onnx"), pytest.importorskip("tokenizers")
    pytest.importorskip("onnxruntime")

    def make(folder, seed=0, is_quantised=False, settings=None):
        (folder / "onnx").mkdir(parents=True, exist_ok=True)
        vocabulary = {word: number for number, word in enumerate(["[UNK]", *WORDS])}
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        tokenizer.save(str(folder / "tokenizer.json"))

        table = np.random.default_rng(seed).normal(0, 0.05, (len(vocabulary), 16)).astype(np.float32)
        table[np.arange(1, len(table)), list(FAMILY_OF.values())] += 1
        node, tensor = onnx.helper.make_node, onnx.helper.make_tensor_value_info
        last = [node("Identity", ["rows"], ["states"])]
        if is_quantised:
            scaled = ["bytes", "scale", "zero"]
            last = [node("DynamicQuantizeLinear", ["rows"], scaled), node("DequantizeLinear", scaled, ["states"])]
        graph = onnx.helper.make_graph(
            [node("Gather", ["table", "input_ids"], ["rows"]), *last],
            "synthetic",
            [tensor("input_ids", onnx.TensorProto.INT64, ["text", "token"])],
            [tensor("states", onnx.TensorProto.FLOAT, ["text", "token", 16])],
            [onnx.numpy_helper.from_array(table, "table")],
        )
        model = onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 17)])
        onnx.save(model, folder / "onnx" / "model.onnx")
        for name, content in (settings or {}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content))
        return folder

    return make


@pytest.fixture(scope="session")
def encoder(make_encoder, tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def listings():
    """Synthetic rows, whose price and label follow the family of the title's words."""

    def make(count, seed=0):
        random = np.random.default_rng(seed)
        families = random.integers(FAMILIES, size=count)
        words = [[word for word in WORDS if FAMILY_OF[word] == family] for family in range(FAMILIES)]
        return pl.DataFrame({
            "title": [" ".join(random.choice(words[family], 3)) for family in families],
            "condition": random.choice(["new", "used"], count),
            "price": (10 * 1.5**families * random.lognormal(0, 0.1, count)).round(2),
            "label": [words[family][0] for family in families],
        })  # fmt: skip

    return make
