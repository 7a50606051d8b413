"""The launch numbers of an embedding model. It is small, so a GPU holds either all of it or none."""

from dataclasses import dataclass

from llmkit.core.machine.probe import Machine
from llmkit.core.plan.footprint import gpu_runtime_bytes
from llmkit.core.plan.header import Header
from llmkit.core.plan.options import EngineOptions
from llmkit.core.settings import Settings

# Attention costs the square of a batch's tokens, however many texts they belong to, and so does its mask, which the
# CPU fills even for a GPU.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 256, 1024
_TOKENS_A_TEXT = 8


@dataclass(frozen=True)
class EmbeddingParams:
    gpu_layers: int
    threads: int
    batch_tokens: int

    @property
    def batch_windows(self) -> int:
        return self.batch_tokens // _TOKENS_A_TEXT


def plan_embedding(header: Header, machine: Machine, options: EngineOptions, settings: Settings) -> EmbeddingParams:
    """A language model that is loaded has its VRAM already, so the machine's free memory is what that has left."""
    threads = options.threads or machine.cores
    budgets = machine.vram_budgets(settings)
    if options.gpu_layers == 0 or not budgets or _vram_bytes(header, machine, len(budgets)) > sum(budgets):
        return EmbeddingParams(0, threads, _CPU_BATCH_TOKENS)
    return EmbeddingParams(header.number("block_count") + 1, threads, _GPU_BATCH_TOKENS)


def _vram_bytes(header: Header, machine: Machine, devices: int) -> int:
    """Without flash attention, which some GPUs lack for such narrow heads."""
    scores = (header.number("attention.head_count") + 1) * _GPU_BATCH_TOKENS
    activations = 2 * header.number("feed_forward_length") + 4 * header.number("embedding_length")
    runtime = gpu_runtime_bytes(shares_ram=machine.gpu_shares_ram)
    return header.weight_bytes + devices * (runtime + 4 * _GPU_BATCH_TOKENS * (scores + activations))
