"""The launch numbers."""

from dataclasses import dataclass

from llmkit.core.plan.options import CacheType

MIN_CONTEXT = 512
_MIN_OUTPUTS = 64
_LARGE_VOCABULARY = 128_000


@dataclass(frozen=True)
class Params:
    ctx_size: int
    max_ctx_size: int
    """How far the context may grow for one long input."""
    gpu_layers: int
    n_batch: int
    n_ubatch: int
    threads: int
    threads_batch: int
    parallel: int
    flash_attn: bool
    cache_type_k: CacheType
    cache_type_v: CacheType
    repack: bool
    """Whether a long job copies the weights into the layout that this CPU multiplies fastest."""
    max_repacked_ctx_size: int = 0
    """Beyond this context, that copy gives way to the KV cache."""
    draft_gpu_layers: int = 0
    draft_tokens: int = 0
    gpu_shares_ram: bool = False
    max_repacked_step: int | None = None
    """The most tokens of a step that the repacked copy computes faster. None if it is faster at every size."""
    first_parallel: int | None = None
    """For how many inputs a hybrid model's states are allocated, until more come at once."""
    state_cells: int = 0
    """The size of one slot's state, in KV cells."""
    vocabulary_size: int = 0

    @property
    def has_vram(self) -> bool:
        """Whether it runs on a GPU with memory of its own."""
        return bool(self.gpu_layers) and not self.gpu_shares_ram

    @property
    def samples_in_graph(self) -> bool:
        """Whether large steps take their top-k inside the graph. That gains only where long rows must cross a bus."""
        return self.has_vram and self.vocabulary_size >= _LARGE_VOCABULARY

    @property
    def prefix_slots(self) -> int:
        """Sequences set aside to hold the prefixes that many requests share."""
        return min(self.parallel, 4)

    @property
    def slots(self) -> int:
        """All of llama.cpp's sequences. One is spare, so that a running request can always be snapshotted."""
        return self.parallel + self.prefix_slots + 1

    @property
    def first_slots(self) -> int:
        """Those that the context starts with."""
        if self.has_vram or not self.first_parallel:
            return self.slots
        return self.slots - max(0, self.parallel - self.first_parallel)

    @property
    def outputs(self) -> int:
        """The most rows of logits that one step computes."""
        return max(self.slots, _MIN_OUTPUTS)
