"""A llama.cpp context: the `Backend` that really computes.

llama.cpp clears its whole KV cache and every slot's state when it allocates them, which costs both time and resident
memory. So the context starts empty, and is replaced by a larger one when the scheduler needs more.
"""

import ctypes
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from llmkit.core.constraint import Logits
from llmkit.core.errors import DoesNotFitError, InferenceError, ModelError
from llmkit.core.files import state_dir
from llmkit.core.machine.load import LoadWatch
from llmkit.core.native.backend import AbortedError, CacheFullError, Chunk, Row, Work
from llmkit.core.native.compute_thread import compute
from llmkit.core.native.graph_sampler import GraphSampler
from llmkit.core.native.library import first_error, forget_errors, llama
from llmkit.core.native.model import Model
from llmkit.core.native.repacking import Repacking
from llmkit.core.plan.params import Params

_GGML_TYPES = {"f32": 0, "f16": 1, "q4_0": 2, "q4_1": 3, "q5_0": 6, "q5_1": 7, "q8_0": 8, "iq4_nl": 20, "bf16": 30}
_NO_ROOM, _ABORTED = 1, 2
# The abort callback runs after every graph node, which would slow a short step more than waiting for it is worth.
_ABORTABLE_TOKENS = 16
# A GPU replays its record of the last step. After a step of another size, it must record one anew.
_GPU_RESIZE_STEPS = 4.0
_WORTH_SPILLING_BYTES = 8 * 2**20


class Context:
    def __init__(self, model: Model, params: Params, load: LoadWatch | None = None) -> None:
        self.capacity = 0
        self.batch_tokens = 0
        self.batch_reads = params.outputs
        self.always_rewinds = not model.recurrent and not model.sliding_window
        self.is_recurrent = model.recurrent
        self.resize_cost = _GPU_RESIZE_STEPS if model.on_gpu else 0.0
        self._model = self._mapped_model = model
        self._params = params
        self._load = load
        self._slots = 0
        self._repacking = Repacking(params)
        self._graph_sampler = GraphSampler(model.tokenizer.size)
        self._context: Any = None
        self._memory: Any = None
        self._batch: Any = None

    def step_cost(self, tokens: int) -> float:
        if self._model.on_gpu:
            return 1 + 0.06 * (tokens - 1)
        if self._model.repacked:  # Its kernels take four tokens at a time, and the rest one by one.
            fours, rest = divmod(tokens, 4)
            overhead = 0.5 if fours else 0.4
            return overhead + 1.1 * fours + 0.6 * rest
        return 0.5 + 0.5 * tokens

    def read_state(self, slot: int) -> memoryview:
        state = np.empty(llama.llama_state_seq_get_size(self._context, slot), np.uint8)
        return state[: llama.llama_state_seq_get_data(self._context, _bytes_pointer(state), state.size, slot)].data

    def write_state(self, slot: int, state: memoryview) -> bool:
        pointer = _bytes_pointer(np.frombuffer(state, np.uint8))
        return bool(llama.llama_state_seq_set_data(self._context, pointer, len(state), slot))

    def prepare(self, cells: int, slots: int, work: Work) -> None:
        if cells > self._params.max_repacked_ctx_size:  # The KV cache needs the memory of the repacked copy.
            self._repacking.is_allowed = False
        repack = self._repacking.is_wanted(work, is_repacked=self._model.repacked)
        if cells <= self.capacity and slots <= self._slots and repack == self._model.repacked:
            return
        cells = max(cells, self.capacity)
        with self._carried_over():
            self._free_context()
            if repack != self._model.repacked:
                self._change_weights(repack)
            self._allocate(cells, max(slots, self._slots))

    def decode(self, chunks: Sequence[Chunk], abort: Callable[[], bool]) -> list[Row]:
        tokens = sum(len(chunk.tokens) for chunk in chunks)
        self._repacking.record(tokens)
        if self._load and not self._model.all_on_gpu:
            free = self._load.free_cores(time.monotonic())
            llama.llama_set_n_threads(
                self._context, min(free, self._params.threads), min(free, self._params.threads_batch)
            )
        if self._params.samples_in_graph:
            self._graph_sampler.before_step(self._context, chunks)
        rows = self._fill_batch(chunks)
        forget_errors()
        status = self._process(abort if tokens > _ABORTABLE_TOKENS else None)
        llama.llama_synchronize(self._context)
        if status == _NO_ROOM:
            raise CacheFullError
        if status == _ABORTED:
            raise AbortedError
        if status:
            raise InferenceError(f"inference failed: {first_error()}; try a smaller --ubatch or another model")
        return [self._graph_sampler.shortlist(self._context, row) or self._logits(row) for row in rows]

    def can_rewind(self, slot: int, length: int) -> bool:
        if self._model.recurrent:
            return False
        # llama.cpp recycles cells that have left a sliding window, and would rewind past them without complaint.
        oldest: int = llama.llama_memory_seq_pos_min(self._memory, slot)
        return oldest <= max(0, length - self._model.sliding_window)

    def copy(self, source: int, target: int, length: int) -> None:
        llama.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def trim(self, slot: int, length: int) -> None:
        if self._context and not llama.llama_memory_seq_rm(self._memory, slot, length, -1):
            raise InferenceError(f"llama.cpp cannot rewind this model to token {length}; please report this")

    def close(self) -> None:
        self._free_context()
        if self._model is not self._mapped_model:
            self._model.close()

    def _process(self, abort: Callable[[], bool] | None) -> int:
        process: Callable[[], int] = partial(
            llama.llama_process, self._context, llama.LLAMA_PROCESS_TYPE_DECODE, self._batch
        )
        if self._model.all_on_gpu:  # Such a step is short, and waking the compute thread would be felt in it.
            return process()
        callback = llama.ggml_abort_callback((lambda _: abort()) if abort else 0)  # 0 makes a null pointer.
        llama.llama_set_abort_callback(self._context, callback, None)
        return compute(process)

    def _change_weights(self, repack: bool) -> None:
        if not repack:
            self._model.close()
            self._model = self._mapped_model
            return
        try:
            self._model = Model(self._model.path, repack=True)
        except ModelError:  # The file may have been removed, and the mapped one still works.
            self._repacking.is_allowed = False

    def _free_context(self) -> None:
        if self._context:
            llama.llama_batch_ext_free(self._batch)
            llama.llama_free(self._context)
        self._context = self._memory = self._batch = None
        self._graph_sampler.forget_context()
        self.capacity = 0

    def _allocate(self, cells: int, slots: int) -> None:
        params = self._params
        settings = llama.llama_context_default_params()
        settings.n_ctx = max(cells, params.slots)
        settings.n_batch, settings.n_ubatch = params.n_batch, params.n_ubatch
        settings.n_seq_max = self._slots = slots
        settings.n_outputs_max = params.outputs
        settings.n_threads, settings.n_threads_batch = params.threads, params.threads_batch
        settings.type_k, settings.type_v = _GGML_TYPES[params.cache_type_k], _GGML_TYPES[params.cache_type_v]
        flash = llama.LLAMA_FLASH_ATTN_TYPE_AUTO if params.flash_attn else llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        settings.flash_attn_type = flash
        settings.kv_unified = True  # Without it, slots cannot share a prefix, and each gets only its part of the cells.
        settings.swa_full = True
        settings.op_offload = self._model.on_gpu
        settings.no_perf = True
        forget_errors()
        self._context = llama.llama_init_from_model(self._model.pointer, settings)
        if not self._context:
            raise DoesNotFitError(f"cannot make a context of {cells} tokens: {first_error()}; lower --ctx")
        self._memory = llama.llama_get_memory(self._context)
        self._batch = llama.llama_batch_ext_init(self._context)
        self.capacity = llama.llama_n_ctx(self._context)
        self.batch_tokens = llama.llama_n_batch(self._context)

    @contextmanager
    def _carried_over(self) -> Iterator[None]:
        """Move the slots into the context that the block makes. Their state waits in a file without a name, since
        holding it in memory beside the new cache would take more than was planned."""
        if not self._context:
            yield
            return
        with ExitStack() as stack:
            name = self._spilled(stack)
            state = None if name else np.empty(llama.llama_state_get_size(self._context), np.uint8)
            if state is not None:
                state = state[: llama.llama_state_get_data(self._context, _bytes_pointer(state), state.size)]
            yield
            if state is not None:
                restored = llama.llama_state_set_data(self._context, _bytes_pointer(state), state.size)
            else:
                restored = llama.llama_state_load_file(self._context, name, None, 0, ctypes.byref(ctypes.c_size_t()))
        if not restored:
            raise InferenceError(f"cannot move the context into a larger one: {first_error()}; set --ctx")

    def _spilled(self, stack: ExitStack) -> bytes | None:
        if sys.platform != "linux" or llama.llama_state_get_size(self._context) < _WORTH_SPILLING_BYTES:
            return None
        with suppress(OSError):
            folder = state_dir("cache")  # The temporary folder is often in memory itself.
            folder.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
            name = b"/proc/self/fd/%d" % file.fileno()
            if llama.llama_state_save_file(self._context, name, None, 0):
                return name if os.stat(name).st_size >= llama.llama_state_get_size(self._context) else None
        return None

    def _fill_batch(self, chunks: Sequence[Chunk]) -> list[int]:
        """Return the batch's rows that will have logits."""
        batch, position, rows = self._batch, ctypes.c_int32(), []
        llama.llama_batch_ext_clear(batch)
        for chunk in chunks:
            for offset, token in enumerate(chunk.tokens):
                row = llama.llama_batch_ext_add_token(batch, chunk.slot, token)
                if row < 0:
                    raise InferenceError(f"llama.cpp refused token {token} in slot {chunk.slot}; please report this")
                position.value = chunk.start + offset
                llama.llama_batch_ext_set_pos(batch, row, ctypes.byref(position))
                if offset >= len(chunk.tokens) - chunk.reads:
                    llama.llama_batch_ext_set_output_logits(batch, row, True)
                    rows.append(row)
        return rows

    def _logits(self, row: int) -> Logits:
        address = ctypes.addressof(llama.llama_get_logits_ith(self._context, row).contents)
        values: Any = (ctypes.c_float * self._model.tokenizer.size).from_address(address)
        return np.frombuffer(values, np.float32)


def _bytes_pointer(array: np.ndarray[Any, Any]) -> Any:
    """It holds no reference to the array, so that a mapped file under it can be closed at once."""
    return ctypes.cast(array.ctypes.data, ctypes.POINTER(ctypes.c_uint8))
