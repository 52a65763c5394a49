from importlib.metadata import version

from typer.testing import CliRunner

from appraiser.cli import app


def test_version_is_the_installed_one():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.output) == (0, f"appraiser {version('appraiser')}\n")
