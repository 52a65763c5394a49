import json
import re
import shlex
import shutil

import httpx
import polars as pl
import pytest
from typer.testing import CliRunner

from appraiser.cli import app
from appraiser.runtime.progress import log

COLUMNS = "title,colour,price\n"
ROWS = [f"Lamp {name} of the {name} series,red," for name in ("Ada", "Bo", "Cy", "Di", "Ed", "Flo")]


@pytest.fixture(scope="module")
def finished(bench, files):
    """A piece of work with every step done, and options at each."""
    work = bench.add({"my shop.csv": files["shop"]})
    work.post("read/options/drop", add="description")
    work.post("read/options/where", column="condition", test="is not", text="it's broken")
    work.post("fit/options/split", value="random")
    assert [work.ending("read"), work.run("fit"), work.run("audit")] == ["done"] * 3

    work.post("price/options/set", left="condition", right="open box")
    work.post("price/files", {"new.csv": b"title\nBasic Desk Lamp\n"})
    work.post("compare/files", {"rival.csv": files["euros"], "unclear.csv": files["unclear"]})
    assert work.ending("compare") == "refused"
    assert work.screen("compare").css_first("#remedy-rates-control")
    work.post("compare/options/rates", left="EUR", right="1.1")
    assert work.ending("compare") == "done"
    version = work.screen("compare").css_first("[name=version]").attributes["value"]
    work.post("compare/marks", pair="0", mark="right", version=version).raise_for_status()
    assert work.state("compare") == "stale"

    for option, value in {"position": "-2%", "round": ".99", "fill": "yes"}.items():
        work.post(f"reprice/options/{option}", value=value)
    assert [work.ending("price"), work.run("compare"), work.ending("reprice")] == ["done"] * 3
    return work


@pytest.fixture
def run_shown(monkeypatch):
    def run(command, folder):
        for name in ("handlers", "filters", "level", "propagate"):  # the command sets these
            monkeypatch.setattr(log, name, getattr(log, name))
        monkeypatch.chdir(folder)
        return CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("step", "outputs"),
    [
        ("read", []),
        ("fit", ["model/model.safetensors"]),
        ("price", ["estimated.csv"]),
        ("audit", ["audited.csv"]),
        ("compare", ["compared.csv"]),
        ("reprice", ["new-prices.csv", "new-prices.changes.csv"]),
    ],
)
def test_the_command_that_a_step_shows_writes_the_same_files(finished, run_shown, tmp_path, step, outputs):
    enter, command = finished.screen(step).css_first("#command code").text().split("\n")
    assert shlex.split(enter) == ["cd", str(finished.folder)]
    copy = shutil.copytree(finished.folder, tmp_path / "copy")
    for name in outputs:
        (copy / name).unlink()
    assert run_shown(command, copy).exit_code == 0
    for name in outputs:
        downloaded = finished.client.get(f"{finished.url}/{step}/outputs/{name}").content
        assert comparable(name, (copy / name).read_bytes()) == comparable(name, downloaded)


def comparable(name, content):
    """safetensors writes its header's keys in any order."""
    if not name.endswith(".safetensors"):
        return content
    end = 8 + int.from_bytes(content[:8], "little")
    return json.loads(content[8:end]), content[end:]


def test_new_rules_reuse_the_evidence_and_a_new_rate_does_not(finished):
    def evidence():
        return {file.parent.name: file.stat().st_mtime_ns for file in finished.folder.glob(".workbench/evidence/*/*")}

    before = evidence()
    link = finished.screen("reprice").css_first("a[download]").attributes["href"]
    finished.post("reprice/options/only", value="lower")
    assert finished.ending("reprice") == "done"
    assert "raised" not in pl.read_csv(finished.folder / "new-prices.changes.csv")["action"]
    assert evidence() == before
    assert "out of date" in finished.client.get(httpx.URL(finished.url).join(link)).text

    finished.post("reprice/options/rates", left="EUR", right="1.3")
    assert finished.ending("reprice") == "done"
    assert {name for name, time in evidence().items() if time != before[name]} == {"offers"}


def test_a_changed_choice_outdates_what_rests_on_it_until_it_is_undone(finished):
    finished.post("read/options/drop", add="brand")
    assert {finished.state(step) for step in ("fit", "price", "audit", "reprice")} == {"stale"}
    assert not finished.screen("fit").css(".tiles")
    assert "out of date" in finished.client.get(f"{finished.url}/audit/outputs/audited.csv").json()["detail"]
    assert "out of date" in finished.client.get(f"{finished.url}/audit/tables/rows").json()["detail"]
    assert finished.client.post(f"{finished.url}/model/page/answer", json={"title": "lamp"}).status_code == 422

    finished.post("read/options/drop", remove="brand")
    assert {finished.state(step) for step in ("fit", "price", "audit")} == {"done"}


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("title,a,b\n" + "".join(f"{row[:-5]},{n},{n * n % 7}\n" for n, row in enumerate(ROWS)), "target", "a"),
        (COLUMNS + "".join(f"{row}{n + 1}.299\n" for n, row in enumerate(ROWS)), "decimal", ","),
        (COLUMNS + "".join(f"{row}{'$€'[n % 2]}{n + 1}\n" for n, row in enumerate(ROWS)), "where", None),
    ],
    ids=["target", "decimal", "where"],
)
def test_a_refusal_comes_with_the_control_that_settles_it(bench, text, option, value):
    work = bench.add({"lamps.csv": text.encode()})
    assert work.ending("read") == "refused"
    refusal = work.screen("read").css_first(".refusal")
    assert "--" not in refusal.css_first("p").text()
    form = refusal.css_first(f"form[action$='/options/{option}']")
    offered = [each.attributes["value"] for each in form.css("[value]")]
    work.post(f"read/options/{option}", value=offered[offered.index(value) if value else 0])
    assert work.ending("read") == "done"


def test_weekly_exports_are_dated_by_their_names_and_only_the_newest_is_repriced(bench, files):
    work = bench.add({f"prices-2024-03-{day}.csv": files["shop"] for day in ("04", "11")})
    assert work.ending("read") == "done"
    assert work.screen("read").css_first("#option-date option").text() == "The files’ names (found)"
    assert "reprice listings/prices-2024-03-11.csv -o" in work.screen("reprice").css_first("#command").text()


def test_the_parts_of_one_export_are_compared_together(bench, files, run_shown):
    header, *rows = files["shop"].splitlines(keepends=True)
    work = bench.add({f"export_{part}.csv": b"".join([header, *rows[part::2]]) for part in (0, 1)})
    work.post("compare/files", {"rival.csv": files["unclear"]})
    assert work.ending("compare") == "done"
    assert len(pl.read_csv(work.folder / "compared.csv")) == len(rows)

    shown = (work.folder / "compared.csv").read_bytes()
    (work.folder / "listings" / "export_of_last_year.csv").write_bytes(files["shop"])
    command = work.screen("compare").css_first("#command code").text().split("\n")[1]
    assert run_shown(command, work.folder).exit_code == 0
    assert (work.folder / "compared.csv").read_bytes() == shown


def test_a_repricing_of_some_rows_stays_within_the_rows_that_are_read(bench, files):
    work = bench.add({"shop.csv": files["shop"]})
    work.post("read/options/where", column="condition", test="is", text="new")
    work.post("reprice/options/where", column="weight_kg", test="is above", text="2")
    work.post("reprice/cancel")
    words = shlex.split(work.screen("reprice").css_first("#command code").text())
    assert words[words.index("--where") + 1] == """"condition" = 'new' AND "weight_kg" > 2"""


def test_rows_are_numbered_as_in_their_files(bench, files):
    header, *rows = files["shop"].splitlines()
    titled = b"\n".join([b"Price list", b"", header, rows[0], b"", *rows[1:75]])
    work = bench.add({"a.csv": titled, "b.csv": b"\n".join([header, *rows[75:]])})
    work.post("compare/files", {"rival.csv": files["shop"].replace(b"$", b"$1")})
    assert [work.ending("read"), work.run("audit"), work.ending("compare"), work.run("reprice")] == ["done"] * 4
    places = {("a.csv", row) for row in (4, *range(6, 80))} | {("b.csv", row) for row in range(2, 77)}
    for step in ("read", "audit", "compare", "reprice"):
        table = work.client.get(f"{work.url}/{step}/tables/rows", params={"limit": 500}).json()
        file = [column["name"] for column in table["columns"]].index("File")
        shown = {(row["cells"][file], row["number"]) for row in table["rows"]}
        assert shown == places or (step == "reprice" and len(shown) > 100 and shown < places)


def test_the_screens_have_no_terms_of_the_command_line(finished):
    for step in ("read", "fit", "price", "audit", "compare", "reprice"):
        screen = finished.screen(step)
        screen.css_first("#command").decompose()
        assert not re.search(r"--[a-z]|target|tfidf|features_|listings/", screen.css_first("main").text())
