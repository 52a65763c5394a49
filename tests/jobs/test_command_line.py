import os
from importlib.metadata import version

from typer.testing import CliRunner

from appraiser.cli import app


def test_version_is_the_installed_one():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.output) == (0, f"appraiser {version('appraiser')}\n")


def test_a_pipe_gets_utf8_whatever_the_code_page(cli, tmp_path):
    (file := tmp_path / "shop.csv").write_text(
        "名前,price\n" + "".join(f"lamp {n},{n + 5}\n" for n in range(40)), "utf-8"
    )
    shown = cli("inspect", file, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    assert "█" in shown
    assert "名前" in shown
