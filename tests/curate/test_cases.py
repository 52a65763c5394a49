"""Small files saved as people save them, each with its right answer. They lie beside the project."""

import json
from pathlib import Path

import pytest

from appraiser import AppraiserError
from appraiser.curate import Choices
from appraiser.jobs.inspect import inspect

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8")) if FOLDER.is_dir() else {}


@pytest.mark.parametrize("name", CASES or [pytest.param("", marks=pytest.mark.skip("../shared/cases is absent"))])
def test_a_file_is_read_as_a_person_would(name):
    case = CASES[name]
    files = [FOLDER / file for file in case["files"]]
    if "refuse" in case:
        with pytest.raises(AppraiserError) as refusal:
            inspect(files, Choices())
        cause = str(refusal.value).replace(str(files[0]), "").replace(files[0].name, "").casefold()
        assert any(word.casefold() in cause for word in case["refuse"])
        return

    found = inspect(files, Choices()).to_json()
    exact = [key for key in ("target", "task", "rows_used") if key in case]
    assert [found[key] for key in exact] == [case[key] for key in exact]
    if "median" in case:
        assert found["median"] == pytest.approx(case["median"], rel=0.001)
    if currency := case.get("currency_contains"):
        assert currency.casefold() in found["currency"].casefold()
    elif "currency_contains" in case:
        assert not found["currency"]
    assert case.get("columns", {}).items() <= found["columns"].items()
    assert set(case.get("not_leak", [])) <= set(found["inputs"])
