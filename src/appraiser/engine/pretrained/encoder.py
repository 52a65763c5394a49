"""Which sentence encoder a model uses, where its files are, and the vectors that it gives."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock, current_thread, main_thread
from typing import Annotated, Self

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.native.sparse import chunks
from appraiser.engine.pretrained.cache import VectorCache
from appraiser.engine.pretrained.files import checksum_of, download, downloaded, files_in
from appraiser.engine.pretrained.transformer import Transformer
from appraiser.runtime.errors import AppraiserError, MissingExtraError, import_extra
from appraiser.runtime.progress import tracked
from appraiser.runtime.threads import Threads

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
#: Names a folder in which to look first for a fitted model's encoder.
FOLDER_VARIABLE = "APPRAISER_ENCODER"
#: True for the default, a name on the Hugging Face Hub, or a folder.
EncoderChoice = bool | str | os.PathLike[str] | None

_TEXTS_A_PIECE = 128
_opening = Lock()


@dataclass(frozen=True)
class Encoder:
    """An encoder's identity alone, so that it can be stored, pickled and sent to workers."""

    #: On the Hub, at the commit `revision`. With no revision, it is a folder.
    name: Annotated[str, Key("name")]
    revision: Annotated[str, Key("revision")]
    #: The ONNX graph, and then all else that shapes a vector. The checksum is of all of them.
    files: Annotated[tuple[str, ...], Key("files")]
    checksum: Annotated[str, Key("checksum")]

    @classmethod
    def chosen(cls, choice: EncoderChoice) -> Self | None:
        """This alone downloads, and only what the Hub's cache lacks."""
        if choice is None or choice is False:
            return None
        if not isinstance(choice, bool | str | os.PathLike) or choice == "":
            raise AppraiserError(f"An encoder is True, a model's name on the Hub or a folder, not {choice!r}.")
        import_extra("onnxruntime", "encoder")
        name = DEFAULT_ENCODER if isinstance(choice, bool) else os.fspath(choice)
        if Path(name).expanduser().is_dir():
            folder = Path(name).expanduser().resolve()
            name, revision = str(folder), ""
        elif isinstance(choice, os.PathLike):
            raise AppraiserError(f"There is no folder {name} to read an encoder from.")
        else:
            folder = download(name)
            revision = folder.name
        files = files_in(folder, name)
        encoder = cls(name, revision, files, checksum_of(folder, files))
        encoder.open()
        return encoder

    def open(self) -> Transformer:
        """Raises unless the very same files are on this machine. It never downloads."""
        _locate(self)
        return self._transformer()

    def _transformer(self) -> Transformer:
        """Once open, it no longer needs its files."""
        with _opening:
            return _open(self)

    def vectors(self, texts: Sequence[str], jobs: int | None = 1) -> np.ndarray:
        """As [text, dimension] in float16: of length 1, or zeros for an empty text."""
        transformer, kept = self._transformer(), VectorCache(self.checksum)
        distinct = sorted(set(texts) - {""}, key=len)
        known = kept.get(distinct) | {"": np.zeros(transformer.dimensions, np.float16)}
        if new := [text for text in distinct if text not in known]:
            pieces = [new[piece] for piece in chunks(len(new), _TEXTS_A_PIECE)]
            results = Threads(jobs).map(transformer.vectors, pieces)
            if len(pieces) > 1 and current_thread() is main_thread():
                results = tracked(results, "Encoding the text", len(pieces))
            for piece, vectors in zip(pieces, results, strict=True):
                kept.put(encoded := dict(zip(piece, vectors, strict=True)))
                known |= encoded
        return np.array([known[text] for text in texts], np.float16).reshape(len(texts), transformer.dimensions)


@lru_cache(maxsize=4)
def _open(encoder: Encoder) -> Transformer:
    folder = _locate(encoder)
    try:
        return Transformer(folder, encoder.files)
    except MissingExtraError:
        raise
    except Exception as error:  # the errors of onnxruntime and tokenizers have no narrower base
        raise AppraiserError(f"{encoder.name} does not work as a sentence encoder: {error}") from error


def _locate(encoder: Encoder) -> Path:
    places = [Path(folder)] if (folder := os.environ.get(FOLDER_VARIABLE)) else []
    places += downloaded(encoder.name, encoder.revision) if encoder.revision else [Path(encoder.name)]
    whole = [place for place in places if all((place / file).is_file() for file in encoder.files)]
    for place in whole:
        if checksum_of(place, encoder.files) == encoder.checksum:
            return place
    problem = f"the files in {whole[0]} are different" if whole else "it is not on this machine"
    remedy = f"set {FOLDER_VARIABLE} to a folder that has its {', '.join(encoder.files)}"
    if encoder.revision:
        again = ["--force-download"] if whole else []
        command = shlex.join(["hf", "download", encoder.name, *encoder.files, "--revision", encoder.revision, *again])
        remedy = f"run `{command}`, or {remedy}"
    raise AppraiserError(f"The model was fitted with the encoder {encoder.name}, and {problem}. To use it, {remedy}.")
