"""An embedding model in llama.cpp."""

import ctypes
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from llmkit.core.errors import InferenceError, ModelError
from llmkit.core.machine.load import LoadWatch
from llmkit.core.native.compute_thread import compute
from llmkit.core.native.library import first_error, forget_errors, llama
from llmkit.core.native.model import Model
from llmkit.core.plan.embedding import EmbeddingParams
from llmkit.core.request import Vector

WINDOW_TOKENS = 256  # What sentence-transformers trained its models on, though they have positions for more.


class Embedder:
    def __init__(self, path: Path, params: EmbeddingParams, load: LoadWatch | None = None) -> None:
        self._model = Model(path, params.gpu_layers)
        self.tokenizer = self._model.tokenizer
        self._threads, self._load = params.threads, load
        settings = llama.llama_context_default_params()
        settings.n_ctx = settings.n_batch = settings.n_ubatch = max(params.batch_tokens, WINDOW_TOKENS)
        settings.n_seq_max = params.batch_windows
        settings.n_threads = settings.n_threads_batch = params.threads
        settings.op_offload = self._model.on_gpu
        settings.embeddings = settings.no_perf = settings.kv_unified = True
        forget_errors()
        self._context = llama.llama_init_from_model(self._model.pointer, settings)
        if not self._context:
            self._model.close()
            raise ModelError(f"cannot make embeddings with {path}: {first_error()}; pull it again")
        self._batch = llama.llama_batch_ext_init(self._context)
        vocabulary = self.tokenizer.pointer
        self._ends = llama.llama_vocab_bos(vocabulary), llama.llama_vocab_sep(vocabulary)

    def windows(self, text: str | Sequence[int]) -> list[list[int]]:
        """All of a text's tokens, in parts of about equal length that the model can take."""
        if isinstance(text, str):
            tokens = self.tokenizer.encode("".join(c if c.isprintable() else " " for c in text))
        else:
            self.tokenizer.require_known(tokens := list(text))
        count = max(1, -(-len(tokens) // (WINDOW_TOKENS - 2)))
        return [[self._ends[0], *part.tolist(), self._ends[1]] for part in np.array_split(np.array(tokens, int), count)]

    def embed(self, text: str) -> Vector:
        windows = self.windows(text)
        return pooled(windows, [self.embed_windows([window])[0] for window in windows])

    def embed_windows(self, windows: Sequence[Sequence[int]]) -> list[Vector]:
        """One batch, of a single window or within the limits of the parameters."""
        if self._load:
            threads = min(self._threads, self._load.free_cores(time.monotonic()))
            llama.llama_set_n_threads(self._context, threads, threads)
        llama.llama_batch_ext_clear(self._batch)
        for number, window in enumerate(windows):
            for position, token in enumerate(window):
                row = llama.llama_batch_ext_add_token(self._batch, number, token)
                llama.llama_batch_ext_set_pos(self._batch, row, ctypes.byref(ctypes.c_int32(position)))
                llama.llama_batch_ext_set_output_logits(self._batch, row, True)
        forget_errors()
        failed = compute(lambda: llama.llama_process(self._context, llama.LLAMA_PROCESS_TYPE_ENCODE, self._batch))
        rows = [llama.llama_get_embeddings_seq(self._context, number) for number in range(len(windows))]
        if failed or not all(rows):
            raise InferenceError(f"the embedding failed: {first_error()}; pull the model again")
        width = llama.llama_model_n_embd(self._model.pointer)
        return [np.ctypeslib.as_array(row, (width,)).copy() for row in rows]

    def close(self) -> None:
        llama.llama_batch_ext_free(self._batch)
        llama.llama_free(self._context)
        self._model.close()


def pooled(windows: Sequence[Sequence[int]], vectors: Sequence[Vector]) -> Vector:
    """A unit vector for a whole text: the mean over its windows, each weighted by its length."""
    total = np.average(vectors, axis=0, weights=[len(window) - 1 for window in windows])
    unit: Vector = (total / np.linalg.norm(total)).astype(np.float32)
    return unit
