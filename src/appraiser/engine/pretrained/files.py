"""An encoder's files: which they are, their checksum, and getting them from the Hugging Face Hub."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from appraiser.engine.pretrained.transformer import SETTINGS, TOKENIZER
from appraiser.runtime.errors import AppraiserError, import_extra

_GRAPHS = "onnx/model.onnx", "model.onnx"


def _files_with(graph: str) -> list[str]:
    """A large graph keeps its weights in a file beside it."""
    return [graph, f"{graph}_data", f"{graph}.data", TOKENIZER, *SETTINGS]


def files_in(folder: Path, name: str) -> tuple[str, ...]:
    """The graph first."""
    graph = next((graph for graph in _GRAPHS if (folder / graph).is_file()), None)
    if graph is None or not (folder / TOKENIZER).is_file():
        raise AppraiserError(
            f"An encoder needs {TOKENIZER} and {' or '.join(_GRAPHS)}, and {name} does not have both. Choose a model "
            "that has an ONNX file, or convert this one with `optimum-cli export onnx`."
        )
    return tuple(file for file in _files_with(graph) if (folder / file).is_file())


def checksum_of(folder: Path, files: Sequence[str]) -> str:
    """The SHA-256 of the files' own, one after the other."""
    digests = (_digest(path, path.stat().st_mtime_ns, path.stat().st_size) for path in map(folder.joinpath, files))
    return hashlib.sha256(b"".join(digests)).hexdigest()


@cache
def _digest(path: Path, changed_at: int, size: int) -> bytes:
    """A file is read again only once it has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def download(name: str) -> Path:
    """The folder of a commit, which is named after it. The Hub is asked only if its cache lacks the model."""
    hub = import_extra("huggingface_hub", "encoder")
    wanted = [file for graph in _GRAPHS for file in _files_with(graph)]
    with suppress(OSError, ValueError):
        folder = Path(hub.snapshot_download(name, allow_patterns=wanted, local_files_only=True))
        files_in(folder, name)
        return folder
    try:
        return Path(hub.snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # besides its own, the client lets through the errors of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise AppraiserError(f"The encoder {name} is no folder here, and the Hub did not give it: {cause}") from error


def downloaded(name: str, revision: str) -> list[Path]:
    """The folder of that commit, if the Hub's cache has it. This never asks the Hub."""
    tokenizer = import_extra("huggingface_hub", "encoder").try_to_load_from_cache(name, TOKENIZER, revision=revision)
    return [Path(tokenizer).parent] if isinstance(tokenizer, str) else []
