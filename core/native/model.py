"""A model's weights, mapped into memory."""

import os
from pathlib import Path

from llmkit.core.errors import ModelError
from llmkit.core.interrupts import deferred_interrupt
from llmkit.core.native.library import first_error, forget_errors, llama
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.plan.planner import Params


class Model:
    def __init__(self, path: Path, params: Params) -> None:
        settings = llama.llama_model_default_params()
        settings.n_gpu_layers = params.gpu_layers
        settings.use_extra_bufts = params.repack
        forget_errors()
        with deferred_interrupt() as interrupted:
            settings.progress_callback = llama.llama_progress_callback(lambda share, _: not interrupted())
            self.pointer = llama.llama_model_load_from_file(os.fsencode(path), settings)
        if not self.pointer:
            cure = "pull it again" + (", or lower --gpu-layers" if llama.llama_supports_gpu_offload() else "")
            raise ModelError(f"cannot load {path}: {first_error()}; {cure}")
        self.path = path
        self.tokenizer = Tokenizer(llama.llama_model_get_vocab(self.pointer))
        self.recurrent: bool = llama.llama_model_is_recurrent(self.pointer) or llama.llama_model_is_hybrid(self.pointer)
        self.sliding_window: int = llama.llama_model_n_swa(self.pointer)

    def close(self) -> None:
        if self.pointer:
            self.tokenizer.close()
            llama.llama_model_free(self.pointer)
            self.pointer = None
