"""From what a user names to the files that it stands for."""

import glob
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path, PurePath
from typing import Any, TypeVar

from appraiser.runtime.errors import AppraiserError, import_extra

Source = str | PathLike[str]
Name = TypeVar("Name", bound=PurePath)

AMAZON_DATASET = "McAuley-Lab/Amazon-Reviews-2023"
TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".xml", ".sqlite", ".sqlite3", ".gz", ".zip"),
}


def paths(*sources: Source) -> list[Path]:
    """The files behind file names, folders, globs and `amazon:CATEGORY`, each once."""
    if not sources:
        raise AppraiserError("Name at least one file to read.")
    found: dict[Path, Path] = {}
    for source in sources:
        for path in _expand(source):
            found.setdefault(path.resolve(), path)
    return list(found.values())


def files_behind(*data: Any) -> list[Path]:
    """The files among arguments that may also be frames or records."""
    sources = [each for given in data for each in (given if isinstance(given, list | tuple) else [given])]
    return [path for source in sources if isinstance(source, str | PathLike) for path in paths(source)]


def tables_among(names: Iterable[Name]) -> list[Name]:
    """The tables in a folder or an archive, in order, without hidden files and Excel's lock files."""
    shown = sorted(name for name in names if not any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts))
    tables = [name for name in shown if name.suffix.lower() in TABLE_SUFFIXES]
    return tables or [name for name in shown if name.suffix.lower() == ".txt"]


def _expand(source: Source) -> list[Path]:
    if isinstance(source, str) and source.startswith("amazon:"):
        return [_fetch_amazon(source.removeprefix("amazon:"))]
    path = Path(source).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        if _is_curated(path):
            raise AppraiserError(f"{path} is a curated dataset. Name one split, such as {path / 'train.parquet'}.")
        names = tables_among(file.relative_to(path) for file in path.rglob("*") if file.is_file())
        names = [name for name in names if not _is_output(path / name)]
        if not names:
            raise AppraiserError(f"The folder {path} holds no CSV, TSV, JSON, Parquet or Excel file.")
        return [path / name for name in names]
    if path.exists():
        raise AppraiserError(f"{path} is a pipe or a device. Save its content to a file first.")
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207 (the pattern can be absolute)
    if files := [match for match in matches if match.is_file()]:
        return files
    raise AppraiserError(f"There is no file {source}.")


def _is_curated(folder: Path) -> bool:
    return (folder / "dataset.json").is_file() and (folder / "card.html").is_file()


def _is_output(file: Path) -> bool:
    """Whether `fit` or `curate` wrote a file. A second `fit .` would otherwise learn from the first one's scores."""
    return _is_curated(file.parent) or (file.name == "leaderboard.json" and file.with_name("report.html").is_file())


def _fetch_amazon(category: str) -> Path:
    """Download one category's raw metadata into the Hugging Face cache, unless it is there already."""
    name = "_".join(category.split())
    if not re.fullmatch(r"\w+", name):
        raise AppraiserError("Name a category after amazon:, such as amazon:Appliances or amazon:Toys_and_Games.")
    hub = import_extra("huggingface_hub", "hub")
    file = f"raw/meta_categories/meta_{name}.jsonl"
    try:
        return Path(hub.hf_hub_download(AMAZON_DATASET, file, repo_type="dataset"))
    except hub.errors.RemoteEntryNotFoundError as error:
        raise AppraiserError(
            f"{AMAZON_DATASET} has no category {name!r}. Names are spelled like Appliances and Toys_and_Games."
        ) from error
    except (OSError, hub.errors.HTTPError) as error:
        raise AppraiserError(f"Could not fetch {file} from {AMAZON_DATASET}: {error}") from error
