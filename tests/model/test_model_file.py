"""The model file: it travels, runs nothing, and is refused when damaged."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from appraiser import AppraiserError, load
from appraiser.curate import Choices, prepare
from appraiser.model import Model
from appraiser.model.file import FORMAT_VERSION, checksum

#: Arrays of integers for which any value is harmless: hashes, counts, bytes, and columns that the trees clamp.
NO_INDEXES = (
    "hashes",
    "units",
    "frequencies",
    "products",
    "weights",
    "titles",
    "groups",
    "depths",
    "/columns",
    "ticks",
    "/names",
)
#: Arrays on whose lengths nothing else depends.
FREE_LENGTHS = ("absolute", "signed", "losses", "rows/hashes", "title_hashes", "/names")


class File:
    """A saved model, to be edited by someone who knows to recompute the checksum."""

    def __init__(self, model, folder):
        self.path, self.copy = model.save(folder), folder / "edited.safetensors"
        with safe_open(self.path, "numpy") as file:
            self.header, self.arrays = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118

    def edited(self, arrays=None, **header):
        arrays = {name: array for name, array in (self.arrays | (arrays or {})).items() if array is not None}
        header = self.header | header
        save_file(arrays, self.copy, header | {"checksum": checksum(header["contents"], arrays)})
        return self.copy

    def with_value(self, name, place, value):
        array = self.arrays[name].copy()
        array.flat[place] = value
        return self.edited({name: array})


def is_refused(path):
    try:
        load(path)
    except AppraiserError as error:
        return str(path) in str(error)
    return False


@pytest.fixture(scope="module", params=["price", "category", "dated"])
def saved(request, shop, tmp_path_factory):
    if request.param == "dated":
        days = pl.int_range(200)
        rising = pl.col("price") * (days / 200 * (1 + 4 * (pl.col("category") == "Home"))).exp()
        model = Model.train(prepare(shop[:200].with_columns(sold=(19_000 + days).cast(pl.Date), price=rising)))
        assert any(movement.columns for movement in model.history.index.movements)
    else:
        model = Model.train(prepare(shop[:200], Choices(request.param)))
    return File(model, tmp_path_factory.mktemp("model"))


def test_a_moved_model_gives_the_same_answers(shop_model, unseen, tmp_path):
    shop_model.save(tmp_path / "here")
    moved = shutil.move(tmp_path / "here", tmp_path / "thère")
    assert [path.name for path in moved.iterdir()] == ["model.safetensors"]
    for listings in (unseen[:100], unseen["title"][:100]):
        assert load(moved).predict(listings, explain=True).equals(shop_model.predict(listings, explain=True))


def test_another_process_predicts_the_same_without_the_training_libraries(shop_model, unseen, tmp_path):
    shop_model.save(tmp_path)
    unseen.write_parquet(tmp_path / "asked.parquet")
    script = """
import sys, appraiser, polars
appraiser.load(".").appraise(polars.read_parquet("asked.parquet")).write_parquet("answers.parquet")
assert not {"sklearn", "lightgbm", "pandas", "xlsxwriter", "chardet", "appraiser.market"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert pl.read_parquet(tmp_path / "answers.parquet").equals(shop_model.appraise(unseen))


def test_the_same_data_gives_the_same_file(shop, tmp_path):
    one, other = (File(Model.train(prepare(shop[:100])), tmp_path / name) for name in "ab")
    assert one.header == other.header


def documented_keys():
    page = (Path(__file__).parents[2] / "docs" / "model-file.md").read_text(encoding="utf-8")
    return {
        prefix + key
        for prefixes, keys in re.findall(r"(?m)^\|([^|]*)\|([^|]*)\|", page.partition("## Keys")[2])
        for prefix in re.findall("`(.*?)`", prefixes) or [""]
        for key in re.findall("`(.*?)`", keys)
    }


def keys_in(path):
    """As the page writes them."""
    with safe_open(path, "numpy") as file:
        stored = [*file.keys(), *json.loads(file.metadata()["contents"])]
    spellings = {"/[0-9]+/": "/#/", "complete|partial": "*", "^market/(engine|pattern)/": ""}
    for pattern, spelling in spellings.items():
        stored = [re.sub(pattern, spelling, key) for key in stored]
    return set(stored)


def test_every_key_is_documented(saved):
    assert keys_in(saved.path) <= documented_keys()


def test_the_kept_models_of_this_format_have_every_documented_key():
    kept = Path(__file__).with_name("released").glob(f"format-{FORMAT_VERSION}/*/model.safetensors")
    only_migrated = {"stackers/*/novelty/least_known"}
    assert set().union(*map(keys_in, kept)) == documented_keys() - only_migrated


def test_the_order_in_which_learners_give_their_columns_does_not_matter(saved, unseen):
    contents = json.loads(saved.header["contents"])
    contents["learners"][1:] = contents["learners"][:0:-1]
    reordered = load(saved.edited(contents=json.dumps(contents)))
    assert reordered.appraise(unseen[:50]).equals(load(saved.path).appraise(unseen[:50]))


def test_a_pickle_is_refused_and_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "model.safetensors").write_bytes(pickle.dumps(Trap()))
    assert is_refused(tmp_path / "model.safetensors") and not (tmp_path / "ran").exists()


def test_what_is_no_model_says_so(tmp_path):
    with pytest.raises(AppraiserError, match="no model at"):
        load(tmp_path)
    save_file({"weights": np.ones(3)}, tmp_path / "model.safetensors")
    with pytest.raises(AppraiserError, match="not a model that"):
        load(tmp_path)


def test_a_newer_version_asks_for_an_upgrade(saved):
    assert not is_refused(saved.edited())
    with pytest.raises(AppraiserError, match=f"version {FORMAT_VERSION + 1}.*Upgrade"):
        load(saved.edited(version=str(FORMAT_VERSION + 1)))


def test_a_version_from_before_the_first_release_asks_for_a_new_fit(saved):
    with pytest.raises(AppraiserError, match=r"version 1.*Fit again"):
        load(saved.edited(version="1"))


def test_truncated_files_are_refused(saved):
    whole = saved.path.read_bytes()
    for length in (0, 5, 8, 500, len(whole) // 2, len(whole) - 1):
        saved.copy.write_bytes(whole[:length])
        assert is_refused(saved.copy), length


def test_a_flipped_bit_is_refused(saved):
    whole = saved.path.read_bytes()
    for place in np.geomspace(1, len(whole) - 1, 80).astype(int):
        saved.copy.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        assert is_refused(saved.copy), place


def test_every_index_that_points_outside_is_refused(saved):
    indexes = [
        name
        for name, array in saved.arrays.items()
        if array.dtype.kind in "iu" and array.size and not name.endswith(NO_INDEXES)
    ]
    assert len(indexes) >= 8
    for name in indexes:
        limits = np.iinfo(saved.arrays[name].dtype)
        for value in {limits.max, limits.min or limits.max}:
            for place in (0, saved.arrays[name].size // 2, -1):
                assert is_refused(saved.with_value(name, place, value)), (name, place, value)


def test_an_index_just_past_the_end_is_refused(saved):
    names = [name for name in saved.arrays if name.endswith(("token_terms", "children", "/roots", "starts"))]
    for name in (name for name in names if saved.arrays[name].size):
        nodes = saved.arrays.get(name.rpartition("/")[0] + "/children")
        past = saved.arrays[name].max() + 1 if nodes is None else len(nodes)
        assert is_refused(saved.with_value(name, -1, past)), name


def test_every_array_is_checked_for_presence_type_shape_and_nan(saved):
    for name, array in saved.arrays.items():
        edits = {"absent": None, "type": array.astype(np.int16), "axes": array[None]}
        if name == "rows/trend_ranks":  # only comparables read it, and they can do without
            del edits["absent"]
        if array.size and not name.endswith(FREE_LENGTHS):
            edits["shorter"] = array[:-1]
        if array.size and array.dtype.kind == "f":
            edits["nan"] = array * np.nan
        for edit, changed in edits.items():
            assert is_refused(saved.edited({name: changed})), (name, edit)


def places(stored, path=()):
    """The path to every value in some JSON. The first item of a list stands for the rest."""
    inner = stored.items() if isinstance(stored, dict) else enumerate(stored[:1]) if isinstance(stored, list) else ()
    for key, value in inner:
        if value is not None:
            yield (*path, key)
            yield from places(value, (*path, key))


def test_edited_settings_are_refused_or_harmless(saved, unseen):
    faults = []
    for *path, last in places(json.loads(saved.header["contents"])):
        if path[1:2] == ["uses"] and path[2:3] not in ([], ["title"], ["weight_kg"]):
            continue
        for value in (None, "other", -5, float("inf"), []):
            holder = contents = json.loads(saved.header["contents"])
            for key in path:
                holder = holder[key]
            holder[last] = value
            try:
                appraisal = load(saved.edited(contents=json.dumps(contents))).appraise(unseen[:2])
                numbers = appraisal.select(pl.col(pl.Float64)).to_numpy()
                assert np.isfinite(numbers).all()
            except AppraiserError:
                pass
            except Exception as error:
                faults.append(f"{'.'.join(map(str, [*path, last]))}={value!r}: {type(error).__name__}")
    assert not faults, "\n".join(faults)
