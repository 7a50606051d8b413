"""A model's weights, mapped into memory."""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from llmkit.core.errors import ModelError
from llmkit.core.interrupts import deferred_interrupt
from llmkit.core.native.amx import disable_amx
from llmkit.core.native.library import first_error, forget_errors, llama
from llmkit.core.native.tokenizer import Tokenizer

_NO_DEVICES = (ctypes.c_void_p * 1)()  # llama.cpp's list of devices ends at a null pointer.


class Model:
    def __init__(
        self,
        path: Path,
        gpu_layers: int = 0,
        *,
        repack: bool = False,
        vocabulary_only: bool = False,
        on_share: Callable[[float], None] = lambda share: None,
    ) -> None:
        """With `repack`, the weights are copied into the layout that this CPU multiplies fastest."""
        settings = llama.llama_model_default_params()
        settings.n_gpu_layers = gpu_layers
        self.on_gpu = bool(gpu_layers and llama.llama_supports_gpu_offload())
        if not self.on_gpu:
            # Otherwise a GPU build starts every GPU, sends it large batches in memory that was not planned, and puts
            # the weights into the GPU's pinned memory where they should be repacked.
            settings.devices = ctypes.addressof(_NO_DEVICES)
        settings.use_extra_bufts = self.repacked = repack
        if repack:
            disable_amx()
            # The file is mapped already, and a second mapping would count as resident twice.
            settings.load_mode = llama.LLAMA_LOAD_MODE_NONE
        settings.vocab_only = vocabulary_only
        forget_errors()
        with deferred_interrupt() as interrupted:

            def report(share: float, _: object) -> bool:
                with suppress(Exception):  # Raised here, it could only be printed.
                    on_share(share)
                return not interrupted()

            settings.progress_callback = llama.llama_progress_callback(report)
            self.pointer = llama.llama_model_load_from_file(os.fsencode(path), settings)
        if not self.pointer:
            cure = "pull it again" + (", or lower --gpu-layers" if llama.llama_supports_gpu_offload() else "")
            raise ModelError(f"cannot load {path}: {first_error()}; {cure}")
        self.path = path
        self.tokenizer = Tokenizer(llama.llama_model_get_vocab(self.pointer))
        self.recurrent: bool = llama.llama_model_is_recurrent(self.pointer) or llama.llama_model_is_hybrid(self.pointer)
        self.all_on_gpu: bool = self.on_gpu and gpu_layers > llama.llama_model_n_layer(self.pointer)
        self.sliding_window: int = llama.llama_model_n_swa(self.pointer)

    def close(self) -> None:
        if self.pointer:
            self.tokenizer.close(partial(llama.llama_model_free, self.pointer))
            self.pointer = None
