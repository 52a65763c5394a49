import io
import os
import pty
import subprocess
import sys
from contextlib import suppress

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import appraiser
from appraiser.tables import write

ADDED = ["estimate", "low", "high", "unfamiliar", "caution"]


def test_shards_give_what_the_whole_table_gives(model, large, priced_locally):
    assert_frame_equal(priced_locally, appraiser.load(model).predict(appraiser.read(large)))


def test_a_file_of_many_shards_comes_back_line_for_line(cli, model, large, priced_locally, tmp_path):
    cli("predict", model, large, "-o", tmp_path / "out.csv")
    lines = zip(large.read_bytes().splitlines(), (tmp_path / "out.csv").read_bytes().splitlines(), strict=True)
    assert all(written.startswith(given) for given, written in lines)
    assert pl.read_csv(tmp_path / "out.csv")["estimate"].equals(priced_locally["estimate"])


def test_a_pipe_gets_csv_with_every_cell_and_stderr_the_missing_columns(cli, model, tmp_path):
    (tmp_path / "new.csv").write_text("SKU;Title;low;price\n007;Oak Bookcase;x;265,0\n1234567890123456789;=1+1;y;\n")
    done = cli("predict", model, tmp_path / "new.csv", "--round", ".99", "--level", "90")
    table = pl.read_csv(io.StringIO(done.stdout), infer_schema=False, separator=";")
    assert table.columns == ["SKU", "Title", "input_low", "price", *ADDED]
    assert table.drop(ADDED).rows() == [
        ("007", "Oak Bookcase", "x", "265,0"),
        ("1234567890123456789", "'=1+1", "y", None),
    ]
    assert table["estimate"].str.ends_with(",99").all()
    assert "'brand'" in done.stderr
    assert "'title'" not in done.stderr


def test_python_writes_a_file_back_as_the_command_does(cli, model, tmp_path):
    original = "Liste\r\n\r\ntitle^price\r\n- Oak Bookcase, crème^265,0\r\n".encode("cp1252")
    (tmp_path / "new.csv").write_bytes(original)
    cli("predict", model, "new.csv", "--sep", "^", "-o", "command.csv", cwd=tmp_path)
    priced = appraiser.load(model).predict(tmp_path / "new.csv", sep="^", output=tmp_path / "python.csv")
    written = (tmp_path / "python.csv").read_bytes()
    assert written == (tmp_path / "command.csv").read_bytes()
    assert b"\r\n".join(b"^".join(line.split(b"^")[:2]) for line in written.split(b"\r\n")) == original
    assert f"^{priced['estimate'][0]}^".replace(".", ",").encode() in written
    with pytest.raises(appraiser.AppraiserError, match="is an input"):
        appraiser.load(model).predict(tmp_path / "new.csv", sep="^", output=tmp_path / "new.csv")


def test_a_text_is_explained_into_a_workbook(cli, model, tmp_path):
    cli("predict", model, "--text", "Oak Bookcase", "--text", "Turntable", "--explain", "-o", tmp_path / "out.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert header == ("title", *ADDED, "reasons", "comparables")
    assert [row[1] for row in rows] == pytest.approx(
        appraiser.load(model).predict(["Oak Bookcase", "Turntable"])["estimate"].to_list()
    )


def test_a_terminal_gets_a_table_that_obeys_no_listing(model, tmp_path):
    write(pl.DataFrame({"title": ["[red]Bookcase\x1b[2J"] * 50}), tmp_path / "new.jsonl")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "appraiser", "predict", model, tmp_path / "new.jsonl"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert shown.count(b"[red]Bookcase") == 40
    assert b"\x1b[2J" not in shown
    assert b"first 40 rows" in shown


def test_a_file_with_no_rows_gives_a_header(cli, model, tmp_path):
    (tmp_path / "new.csv").write_text("title\n")
    assert cli("predict", model, tmp_path / "new.csv").stdout == ",".join(["title", *ADDED]) + "\n"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("title\nlamp\n", ["-o", "new.csv"], "is an input"),
        ("title\nlamp\n", ["--text", "lamp"], "either"),
        ("colour,age\nred,3\n", ["-o", "out.csv"], "none of the columns"),
        ("title,brand\nlamp,Ash\nlamp,red,Ash\n", ["-o", "out.csv"], "line 3"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, model, tmp_path, content, options, cause):
    (tmp_path / "new.csv").write_text(content)
    assert cause in cli("predict", model, "new.csv", *options, status=2, cwd=tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


def test_an_argument_that_is_not_text_is_one_message(cli, model):
    assert "is not utf-8 text" in cli("predict", model, "--text", os.fsdecode(b"caf\xe9"), status=2).stderr


def test_a_killed_job_leaves_no_output_and_a_rerun_resumes(
    cli, start, wait_until, model, large, priced_locally, tmp_path
):
    arguments = "predict", model, large, "-o", tmp_path / "out.parquet"
    with start("appraiser", *arguments, "--jobs", 1) as job:
        wait_until(lambda: any(tmp_path.glob(".*/*/*.arrow")))
        job.kill()
    assert not (tmp_path / "out.parquet").exists()
    (tmp_path / ".out.parquet.0123abcd.partial").write_text("as a kill leaves while the output is written")
    assert "Resuming" in cli(*arguments).stderr
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), priced_locally)
    assert [path.name for path in tmp_path.iterdir()] == ["out.parquet"]


def test_pricing_a_title_imports_no_library_that_only_training_needs(cli, model):
    cli("predict", model, "--text", "lamp")  # compiles, if no other test has
    said = cli("predict", model, "--text", "lamp", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "numba" in imported and not imported & {"scipy.linalg", "sklearn", "lightgbm", "plotly", "pandas", "joblib"}


def test_a_file_of_bare_titles_is_mapped_understood_and_given_values(cli, model, tmp_path):
    (tmp_path / "new.csv").write_text("Article\nOak Bookcase 12 kg\nTurntable\n")
    assert '--map "Article=title"' in cli("predict", model, tmp_path / "new.csv", status=2).stderr
    options = "--map", "Article=title", "--set", "condition=used", "--quantiles", "0.25", "--expected"
    table = pl.read_csv(io.StringIO(cli("predict", model, tmp_path / "new.csv", *options).stdout))
    assert table.columns == ["Article", "condition", "weight_kg", *ADDED, "q25", "expected"]
    assert table.select("condition", "weight_kg").rows() == [("used", 12), ("used", None)]
