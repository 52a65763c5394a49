import ast
from graphlib import TopologicalSorter
from pathlib import Path

import appraiser

LAYERS = [
    *("runtime", "tables", "curate", "engine", "market", "model", "datasets", "baselines", "llm"),
    *("evaluation", "views", "jobs", "server", "cli"),
]
PACKAGE = Path(appraiser.__file__).parent


def imported(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_package_imports_only_from_those_before_it():
    assert {init.parent.name for init in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    upward = []
    for file in PACKAGE.rglob("*.py"):
        home = file.relative_to(PACKAGE).parts[0]
        if home not in ("__init__.py", "__main__.py"):
            later = LAYERS[LAYERS.index(home) + 1 :]
            prefixes = tuple(f"appraiser.{layer}." for layer in later)
            upward += [f"{file}: {name}" for name in imported(file) if f"{name}.".startswith(prefixes)]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    files = {
        ".".join(["appraiser", *file.relative_to(PACKAGE).with_suffix("").parts]): file
        for file in PACKAGE.rglob("*.py")
    }
    needs = {
        module: {needed for name in imported(file) for needed in (name, name.rpartition(".")[0]) if needed in files}
        for module, file in files.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) == len(files)
