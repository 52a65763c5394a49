"""The cache of compiled loops, on a copy of the package. It relies on numba's private cache class."""

import shutil
import subprocess
import sys
from pathlib import Path

import appraiser

SCRIPT = """
import sys, numpy
from appraiser.engine.features.blocks import hash_cells
from appraiser.engine.features.cells import cells_of
hashes = hash_cells(cells_of([["lamp"]], numpy.empty((1, 0))), 0)
print(hashes[0], len(hash_cells.stats.cache_hits), "scipy.linalg" in sys.modules)
"""


def test_a_cached_loop_is_reused_until_a_step_in_another_file_changes(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    shutil.copytree(
        Path(appraiser.__file__).parent, tmp_path / "appraiser", ignore=shutil.ignore_patterns("__pycache__")
    )

    def run():
        done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout.split()

    hashed, hits, _ = run()
    assert hits == "0"
    assert run() == [hashed, "1", "False"]

    words = tmp_path / "appraiser/engine/features/words.py"
    words.write_text(words.read_text(encoding="utf-8").replace("0xCBF29CE484222325", "0x1234"), encoding="utf-8")
    rehashed, hits, _ = run()
    assert rehashed != hashed and hits == "0"
    assert len(list(tmp_path.rglob("*.nbi"))) == 1
