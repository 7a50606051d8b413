"""Embeddings of texts, each computed once and then kept in the caller's store."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from llmkit.core.language import lexicon, tag_names
from llmkit.core.machine.load import LoadWatch
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.pull import locate
from llmkit.core.native.embedder import Embedder
from llmkit.core.notices import OnProgress
from llmkit.core.request import Vector

_MODEL = "minilm"
_STORED_TYPE = "<f2"
_LANGUAGE_SAMPLE_CHARACTERS = 4000


class VectorStore(Protocol):
    def vector(self, key: str) -> bytes | None: ...

    def put_vector(self, key: str, vector: bytes) -> None: ...


def is_supported_language(text: str) -> bool:
    """Whether it is English, the only language that the embedding model knows."""
    return lexicon.detect(tag_names.words(text[:_LANGUAGE_SAMPLE_CHARACTERS])).code == "en"


class Embeddings:
    def __init__(self, store: VectorStore, *, offline: bool, on_progress: OnProgress) -> None:
        """Raises ModelError if the embedding model cannot be had."""
        load = LoadWatch()
        model_path = locate(_MODEL, offline=offline, on_progress=on_progress).path
        self._embedder = Embedder(model_path, probe_machine().cores, load)
        self._store = store

    def close(self) -> None:
        self._embedder.close()

    def vector(self, key: str, get_text: Callable[[], str]) -> Vector:
        """`get_text` is called only if the store has no vector for `key`, since it may have to read a file."""
        stored = self._store.vector(key)
        if not stored:
            stored = self._embedder.embed(get_text()).astype(_STORED_TYPE).tobytes()
            self._store.put_vector(key, stored)
        # A new vector is rounded like a stored one, so that a first run and a later one give the same results.
        return np.frombuffer(stored, _STORED_TYPE).astype(np.float32)
