"""An encoder's files and settings, the cache of its vectors, and a model that needs it."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import appraiser
from appraiser import AppraiserError
from appraiser.curate import prepare
from appraiser.engine.pretrained import cache
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.engine.pretrained.transformer import Transformer
from appraiser.model import Model


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """Every text that reaches the network from here on, with an empty cache."""
    texts, vectors = [], Transformer.vectors
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(Transformer, "vectors", lambda self, given: texts.extend(given) or vectors(self, given))
    return texts


@pytest.mark.parametrize(
    ("settings", "same_as"),
    [
        ({"1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}, "bana"),
        ({"1_Pooling/config.json": {"pooling_mode": "lasttoken"}}, "kimo"),
        ({"sentence_bert_config.json": {"max_seq_length": 2}}, "bana dele"),
        (
            {"config_sentence_transformers.json": {"prompts": {"any": "rusa "}, "default_prompt_name": "any"}},
            "rusa bana dele kimo",
        ),
    ],
)
def test_an_encoders_own_settings_are_followed(make_encoder, encoder, tmp_path, settings, same_as):
    own = Encoder.chosen(make_encoder(tmp_path, settings=settings))
    assert np.array_equal(own.vectors(["bana dele kimo"]), Encoder.chosen(encoder).vectors([same_as]))


@pytest.mark.parametrize("is_quantised", [False, True])
def test_a_vector_does_not_depend_on_the_batch(make_encoder, listings, tmp_path, is_quantised):
    transformer = Encoder.chosen(make_encoder(tmp_path, is_quantised=is_quantised)).open()
    texts = [*listings(50)["title"], "bana", " ", "bana " * 999]
    assert np.array_equal(transformer.vectors(texts), np.vstack([transformer.vectors([text]) for text in texts]))


def test_no_text_is_encoded_twice(encoder, listings, encoded, tmp_path):
    table = listings(60).drop("label")
    first = appraiser.fit(table, encoder=encoder, ladder="none").model.appraise(table)
    assert len(encoded) == len(set(encoded)) >= 60
    encoded.clear()
    assert appraiser.fit(table, encoder=encoder, ladder="none").model.appraise(table).equals(first)
    assert encoded == []
    (file,) = tmp_path.rglob("*.sqlite")
    assert table["title"][0].encode() not in file.read_bytes()
    assert os.name == "nt" or file.parent.stat().st_mode & 0o077 == 0


def test_the_cache_is_shared_and_bounded(encoder, listings, encoded, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(cache, "MOST_BYTES", 100 * 16 * 2)
    chosen, texts = Encoder.chosen(encoder), [listings(300, seed % 3)["title"].to_list() for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        for own, vectors in zip(texts, pool.map(chosen.vectors, texts), strict=True):
            assert np.array_equal(vectors, chosen.open().vectors(own))
    with closing(sqlite3.connect(next(tmp_path.rglob("*.sqlite")))) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (100,)
    assert not caplog.text


def test_a_damaged_cache_costs_one_note(encoder, encoded, tmp_path, caplog):
    chosen = Encoder.chosen(encoder)
    vectors = chosen.vectors(["bana"])
    next(tmp_path.rglob("*.sqlite")).write_bytes(b"no database" * 100)
    assert np.array_equal(chosen.vectors(["bana"]), vectors)
    assert caplog.text.count("without the cache") == 1


def test_a_model_needs_the_very_encoder_that_it_was_fitted_with(make_encoder, listings, tmp_path, monkeypatch):
    table, folder = listings(40).drop("label"), make_encoder(tmp_path / "encoder")
    model = Model.train(prepare(table), encoder=Encoder.chosen(folder))
    saved = model.save(tmp_path)
    folder.rename(tmp_path / "moved")
    with pytest.raises(AppraiserError, match=r"not on this machine.*APPRAISER_ENCODER"):
        appraiser.load(saved)
    make_encoder(folder, seed=1)
    with pytest.raises(AppraiserError, match="are different"):
        appraiser.load(saved)
    monkeypatch.setenv("APPRAISER_ENCODER", str(tmp_path / "moved"))
    assert appraiser.load(saved).appraise(table).equals(model.appraise(table))


def test_a_model_says_how_to_get_its_encoder_from_the_hub(cli, make_encoder, listings, tmp_path):
    commit, repository = "1" * 40, tmp_path / "hub" / "models--synthetic--tiny"
    make_encoder(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    options = {"cwd": tmp_path, "env": os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}}
    listings(40).drop("label").write_csv(tmp_path / "shop.csv")
    fit = "fit", "shop.csv", "--encoder", "synthetic/tiny", "--ladder", "none", "-o", "out"
    cli(*fit, **options)
    shutil.rmtree(repository)
    said = cli("predict", "out", "--text", "bana", status=2, **options).stderr
    assert f"`hf download synthetic/tiny onnx/model.onnx tokenizer.json --revision {commit}`" in said
    assert "the Hub did not give it" in cli(*fit, status=2, **options).stderr


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("onnx/model.onnx", None, "needs tokenizer.json and"),
        ("onnx/model.onnx", "cut short", "does not work as a sentence encoder"),
        ("tokenizer.json", "{}", "does not work as a sentence encoder"),
        ("1_Pooling/config.json", '{"pooling_mode_weightedmean_tokens": true}', "pools by weightedmean"),
    ],
)
def test_a_folder_that_is_no_encoder_is_refused(make_encoder, listings, tmp_path, file, content, message):
    path = make_encoder(tmp_path, settings={"1_Pooling/config.json": {}}) / file
    path.write_text(content) if content else path.unlink()
    with pytest.raises(AppraiserError, match=message):
        appraiser.fit(listings(40).drop("label"), encoder=tmp_path)


def test_a_choice_that_names_no_encoder_is_refused(encoder, listings):
    for choice, message in ((3, "An encoder is True"), ("", "An encoder is True"), (encoder / "gone", "no folder")):
        with pytest.raises(AppraiserError, match=message):
            appraiser.fit(listings(40).drop("label"), encoder=choice)
