"""The source of every launch number: a pure function of the model, the machine, the settings and the overrides."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from llmkit.core.machine.probe import Machine
from llmkit.core.plan import memory
from llmkit.core.plan.footprint import Footprint, Workload
from llmkit.core.plan.options import CacheType, EngineOptions
from llmkit.core.plan.params import MIN_CONTEXT, Params
from llmkit.core.settings import Settings

_MAX_DEFAULT_CONTEXT = 65536
_ENOUGH_CONTEXT = 4096  # More than this is not worth a slower model, unless it was asked for.
_MAX_PARALLEL, _CPU_PARALLEL, _GPU_PARALLEL = 128, 48, 64
_LEAST_UBATCH = 32
_GPU_THREADS = 4
_LEAST_FIRST_STATES_BYTES = 256 * 2**20
# The share of the trained context, the batch and the micro-batch.
_MODES = {"speed": (0.25, 2048, 512), "balanced": (0.5, 1024, 256), "quality": (1.0, 512, 128)}


@dataclass(frozen=True)
class Planner:
    workload: Workload
    machine: Machine
    options: EngineOptions
    settings: Settings

    @cached_property
    def ram_budget(self) -> int:
        return self.machine.ram_budget(self.settings)

    @cached_property
    def vram_budgets(self) -> list[int]:
        return self.machine.vram_budgets(self.settings)

    @cached_property
    def paging_budget(self) -> int:
        """How far the weights may exceed RAM. They are mapped, so the system reads them again from an SSD."""
        volume = self.machine.volume
        return max(0, volume.free_bytes - (self.settings.disk_reserve_mb << 20)) if volume and volume.ssd else 0

    @property
    def trained_context(self) -> int:
        return self.workload.model.header.number("context_length") or MIN_CONTEXT

    def footprint(self, params: Params) -> Footprint:
        return self.workload.footprint(params, len(self.vram_budgets))

    def ram_needed(self, params: Params) -> int:
        used = self.footprint(params)
        if self.machine.gpu_shares_ram:
            return used.ram.total() + used.vram.total()
        return used.ram.total()

    def decide(self) -> Params | None:
        """None if nothing fits."""
        for paged in (0, self.paging_budget) if self.paging_budget else (0,):
            if params := self._with_affordable_sequences(paged):
                return params
        return None

    @cached_property
    def least(self) -> Params:
        """The launch that needs least memory."""
        *_, smallest = self._economies(replace(self.wanted, ctx_size=min(self.wanted.ctx_size, MIN_CONTEXT)))
        return self._offloaded(smallest)

    @cached_property
    def wanted(self) -> Params:
        """The user's wishes, within what the model and llama.cpp allow, before memory is considered."""
        options, shape, cores = self.options, self.workload.model, self.machine.cores
        share, batch, ubatch = _MODES[options.mode or self.settings.mode]
        trained = self.trained_context
        default_ctx = min(max(power_of_two_within(int(trained * share)), MIN_CONTEXT), _MAX_DEFAULT_CONTEXT)
        ctx_size = min(options.ctx or default_ctx, trained)
        layers = shape.header.number("block_count") + 1 if self.vram_budgets else 0
        flash_attn = options.flash_attn is not False
        key_size, value_size = memory.head_sizes(shape.header)
        type_k = _cache_type(options.cache_type_k, quantisable=key_size % 32 == 0)
        type_v = _cache_type(options.cache_type_v, quantisable=value_size % 32 == 0 and flash_attn)
        if shape.header.number("attention.key_length_mla") and type_k != type_v:  # llama.cpp needs them equal there.
            type_k = type_v = "f16"
        gpu_layers = layers if options.gpu_layers is None else min(options.gpu_layers, layers)
        params = Params(
            ctx_size=ctx_size,
            max_ctx_size=ctx_size,
            gpu_layers=gpu_layers,
            n_batch=options.batch or max(batch, options.ubatch or 0),
            n_ubatch=options.ubatch or ubatch,
            threads=min(options.threads or cores, cores),
            threads_batch=min(options.threads or cores, cores),
            parallel=min(options.parallel or (_GPU_PARALLEL if gpu_layers else _CPU_PARALLEL), _MAX_PARALLEL),
            flash_attn=flash_attn,
            cache_type_k=type_k,
            cache_type_v=type_v,
            repack=memory.gains_from_repacking(shape.header, self.machine.features),
            draft_tokens=self._draft_tokens(),
            gpu_shares_ram=self.machine.gpu_shares_ram,
            max_repacked_step=memory.max_repacked_step(shape.header, self.machine.features),
            first_parallel=self._first_parallel(),
            state_cells=shape.state_cells,
            vocabulary_size=shape.header.vocabulary_size,
        )
        n_batch = max(params.n_batch, params.slots)  # llama.cpp aborts on a batch smaller than its number of sequences.
        return replace(params, n_batch=n_batch, n_ubatch=min(params.n_ubatch, n_batch))

    def _draft_tokens(self) -> int:
        """The draft length for llama-server. Without a GPU, `_completed` lowers it to 2."""
        if self.workload.draft:
            return 3
        return 2 if self.workload.mtp else 0

    def _first_parallel(self) -> int | None:
        """Allocating a state takes time, which one short input should not spend on those of a whole batch."""
        shape = self.workload.model
        if not shape.state_bytes:
            return None
        states = max(_LEAST_FIRST_STATES_BYTES, shape.header.weight_bytes // 4) // shape.state_bytes
        return max(1, states - 5)  # Five more slots hold prefixes: see `Params.slots`.

    def _with_affordable_sequences(self, paged: int) -> Params | None:
        """Each sequence of a hybrid model holds a state, and none is worth a GPU layer or a shorter context."""
        if self.options.parallel or not self.workload.model.state_bytes:
            return self._decide(self.wanted, paged)

        def decided(parallel: int) -> Params | None:
            return self._decide(replace(self.wanted, parallel=parallel), paged)

        def comfort(params: Params | None) -> object:
            if not params:
                return None
            return params.gpu_layers, params.ctx_size, params.repack and not params.max_repacked_step, params.n_ubatch

        best = comfort(decided(1))
        counts = range(2, self.wanted.parallel + 1)
        return decided(1 + bisect_left(counts, True, key=lambda parallel: comfort(decided(parallel)) != best))

    def _decide(self, wanted: Params, paged: int) -> Params | None:
        # Speed is given up for context only as far as the context was asked for, or is needed by most jobs.
        is_asked = self.options.ctx or (self.options.mode or self.settings.mode) == "quality"
        enough = wanted.ctx_size if is_asked else min(wanted.ctx_size, _ENOUGH_CONTEXT)
        for ctx_size in context_sizes(enough):
            for economy in self._economies(replace(wanted, ctx_size=ctx_size)):
                if self._fits(params := self._offloaded(economy), paged):
                    return self._completed(params, paged)
        return None

    def _economies(self, params: Params) -> Iterator[Params]:
        """What is given up when memory is short, in order."""
        yield params
        params = replace(params, repack=False)
        yield params
        while params.n_ubatch > _LEAST_UBATCH or params.parallel > 1:
            n_ubatch = max(params.n_ubatch // 2, min(params.n_ubatch, _LEAST_UBATCH))
            params = replace(params, n_ubatch=n_ubatch, parallel=max(1, params.parallel // 2))
            params = replace(params, n_batch=max(params.n_batch // 2, n_ubatch, params.slots))
            yield params

    def _offloaded(self, params: Params) -> Params:
        """With as many of its layers on the GPUs as fit, and then as many of the draft model's."""

        def most(field: str, limit: int) -> int:
            def overflows(layers: int) -> bool:
                trial = replace(params, **{field: layers})  # type: ignore[arg-type]
                return self.footprint(trial).vram.total() > sum(self.vram_budgets)

            return bisect_left(range(1, limit + 1), True, key=overflows)

        params = replace(params, gpu_layers=most("gpu_layers", params.gpu_layers))
        if self.workload.draft and params.gpu_layers:
            params = replace(params, draft_gpu_layers=most("draft_gpu_layers", len(self.workload.draft.layers) + 1))
        return replace(params, repack=params.repack and not params.gpu_layers)

    def _fits(self, params: Params, paged: int) -> bool:
        used = self.footprint(params)
        pageable = 0 if params.repack else min(paged, used.ram["weights"])
        return self.ram_needed(params) - pageable <= self.ram_budget and used.vram.total() <= sum(self.vram_budgets)

    def _completed(self, params: Params, paged: int) -> Params:
        def largest_context(params: Params, size: int) -> int:
            sizes = (size for size in context_sizes(size) if self._fits(replace(params, ctx_size=size), paged=0))
            return max(params.ctx_size, next(sizes, 0))

        ctx_size = largest_context(params, self.wanted.ctx_size)
        ceiling = ctx_size if self.options.ctx else self.trained_context
        params = replace(
            params,
            ctx_size=ctx_size,
            max_ctx_size=largest_context(replace(params, repack=False), ceiling),
            max_repacked_ctx_size=largest_context(params, ceiling) if params.repack else 0,
        )
        if params.gpu_layers > len(self.workload.model.layers) and not self.options.threads:
            threads = min(params.threads, _GPU_THREADS)
            params = replace(params, threads=threads, threads_batch=threads)
        return replace(params, draft_tokens=min(params.draft_tokens, 3 if params.gpu_layers else 2))


def context_sizes(size: int) -> Iterator[int]:
    """`size`, and then each lower power of two down to the least context."""
    yield size
    while size > MIN_CONTEXT:
        size = power_of_two_within(size - 1)
        yield size


def power_of_two_within(size: int) -> int:
    return 1 << max(0, size.bit_length() - 1)


def _cache_type(wanted: CacheType | None, *, quantisable: bool) -> CacheType:
    return wanted if wanted and (quantisable or memory.BYTES_PER_VALUE[wanted] >= 2) else "f16"
