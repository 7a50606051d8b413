"""An embedding model in llama.cpp."""

import ctypes
import time
from pathlib import Path
from typing import Any

import numpy as np

from llmkit.core.errors import InferenceError, ModelError
from llmkit.core.machine.load import LoadWatch
from llmkit.core.native.compute_thread import compute
from llmkit.core.native.library import first_error, forget_errors, llama
from llmkit.core.native.model import Model

MOST_TOKENS = 256  # What sentence-transformers trained its models on, though they have positions for more.


class Embedder:
    def __init__(self, path: Path, threads: int, load: LoadWatch | None = None) -> None:
        self._model = Model(path)
        self.tokenizer = self._model.tokenizer
        self._threads, self._load = threads, load
        settings = llama.llama_context_default_params()
        settings.n_ctx = settings.n_batch = settings.n_ubatch = MOST_TOKENS
        settings.n_threads = settings.n_threads_batch = threads
        settings.embeddings = settings.no_perf = True
        forget_errors()
        self._context = llama.llama_init_from_model(self._model.pointer, settings)
        if not self._context:
            self._model.close()
            raise ModelError(f"cannot make embeddings with {path}: {first_error()}; pull it again")
        self._batch = llama.llama_batch_ext_init(self._context)
        vocabulary = self.tokenizer.pointer
        self._ends = llama.llama_vocab_bos(vocabulary), llama.llama_vocab_sep(vocabulary)

    def embed(self, text: str) -> np.ndarray[Any, Any]:
        """A unit vector for all of `text`: the mean over its windows, each weighted by its length."""
        tokens = self.tokenizer.encode("".join(c if c.isprintable() else " " for c in text))
        windows = np.array_split(np.array(tokens, int), max(1, -(-len(tokens) // (MOST_TOKENS - 2))))
        total: np.ndarray[Any, Any] = np.sum(
            [(len(window) + 1) * self._embed(window.tolist()) for window in windows], axis=0
        )
        return (total / np.linalg.norm(total)).astype(np.float32)  # type: ignore[no-any-return]

    def close(self) -> None:
        llama.llama_batch_ext_free(self._batch)
        llama.llama_free(self._context)
        self._model.close()

    def _embed(self, tokens: list[int]) -> np.ndarray[Any, Any]:
        if self._load:
            threads = min(self._threads, self._load.free_cores(time.monotonic()))
            llama.llama_set_n_threads(self._context, threads, threads)
        llama.llama_batch_ext_clear(self._batch)
        for position, token in enumerate([self._ends[0], *tokens, self._ends[1]]):
            row = llama.llama_batch_ext_add_token(self._batch, 0, token)
            llama.llama_batch_ext_set_pos(self._batch, row, ctypes.byref(ctypes.c_int32(position)))
            llama.llama_batch_ext_set_output_logits(self._batch, row, True)
        forget_errors()
        failed = compute(lambda: llama.llama_process(self._context, llama.LLAMA_PROCESS_TYPE_ENCODE, self._batch))
        if failed or not (values := llama.llama_get_embeddings_seq(self._context, 0)):
            raise InferenceError(f"the embedding failed: {first_error()}; pull the model again")
        return np.array(values[: llama.llama_model_n_embd(self._model.pointer)], np.float32)
