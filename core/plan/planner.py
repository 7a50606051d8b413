"""The source of every launch number: a pure function of the model's header, the machine and the user's wishes."""

from dataclasses import dataclass, replace

from llmkit.core.errors import DoesNotFitError
from llmkit.core.notices import format_size
from llmkit.core.plan import memory
from llmkit.core.plan.header import Header
from llmkit.core.plan.machine import Machine
from llmkit.core.plan.options import CacheType, EngineOptions

MIN_CONTEXT = 512
_MAX_DEFAULT_CONTEXT = 65536
_MAX_PARALLEL = 128
_DEFAULT_PARALLEL = 16
_MIN_OUTPUTS = 64
# The share of the trained context, the batch and the micro-batch.
_MODES = {"speed": (0.25, 2048, 512), "balanced": (0.5, 1024, 256), "quality": (1.0, 512, 128)}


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

    @property
    def prefix_slots(self) -> int:
        """Sequences set aside to hold the prefixes that many requests share."""
        return 1 if self.parallel == 1 else 4

    @property
    def slots(self) -> int:
        """All of llama.cpp's sequences. One is spare, so that a running request can always be snapshotted."""
        return self.parallel + self.prefix_slots + 1

    @property
    def outputs(self) -> int:
        """The most rows of logits that one step computes."""
        return max(self.slots, _MIN_OUTPUTS)


@dataclass(frozen=True)
class Adjustment:
    """An override that could not be honoured."""

    field: str
    message: str
    requested: object
    resolved: object


@dataclass(frozen=True)
class Plan:
    params: Params
    warnings: tuple[Adjustment, ...]


def make_plan(header: Header, machine: Machine, options: EngineOptions) -> Plan:
    wanted = _wanted(header, machine, options)
    trained = header.number("context_length") or MIN_CONTEXT
    least = min(wanted.ctx_size, MIN_CONTEXT)

    def fits(params: Params) -> bool:
        return ram_bytes(header, params) <= machine.available_bytes

    params = replace(wanted, ctx_size=least)
    while not fits(params):
        if not (smaller := _smaller(params)):
            raise DoesNotFitError(
                f"the model needs {format_size(ram_bytes(header, params))} of memory and "
                f"{format_size(machine.available_bytes)} is available; choose a smaller model or quantisation"
            )
        params = smaller
    if options.ctx and not fits(replace(params, ctx_size=wanted.ctx_size)):
        params = replace(params, repack=False)

    def largest_context(size: int) -> int:
        while size > least and not fits(replace(params, ctx_size=size)):
            size = max(least, _power_of_two_within(size - 1))
        return size

    ctx_size = largest_context(wanted.ctx_size)
    params = replace(params, ctx_size=ctx_size, max_ctx_size=ctx_size if options.ctx else largest_context(trained))
    return Plan(params, tuple(_adjustments(options, wanted, params)))


def ram_bytes(header: Header, params: Params) -> int:
    return (
        memory.PROCESS_BYTES
        + header.weight_bytes * (2 if params.repack else 1)
        + params.ctx_size * memory.kv_bytes_per_token(header, params.cache_type_k, params.cache_type_v)
        + params.slots * memory.state_bytes_per_sequence(header)
        + memory.compute_bytes(header, params.n_ubatch, params.outputs)
    )


def _wanted(header: Header, machine: Machine, options: EngineOptions) -> Params:
    """The user's wishes, within what the model and llama.cpp allow, before memory is considered."""
    share, batch, ubatch = _MODES[options.mode or "balanced"]
    trained = header.number("context_length") or MIN_CONTEXT
    default_ctx = min(max(_power_of_two_within(int(trained * share)), MIN_CONTEXT), _MAX_DEFAULT_CONTEXT)
    ctx_size = min(options.ctx or default_ctx, trained)
    threads = min(options.threads or machine.cores, machine.cores)
    layers = header.number("block_count") + 1
    flash_attn = options.flash_attn is not False
    key_size, value_size = memory.head_sizes(header)
    params = Params(
        ctx_size=ctx_size,
        max_ctx_size=ctx_size,
        gpu_layers=layers if options.gpu_layers is None else min(options.gpu_layers, layers),
        n_batch=options.batch or max(batch, options.ubatch or 0),
        n_ubatch=options.ubatch or ubatch,
        threads=threads,
        threads_batch=threads,
        parallel=min(options.parallel or _DEFAULT_PARALLEL, _MAX_PARALLEL),
        flash_attn=flash_attn,
        cache_type_k=_cache_type(options.cache_type_k, quantisable=key_size % 32 == 0),
        cache_type_v=_cache_type(options.cache_type_v, quantisable=value_size % 32 == 0 and flash_attn),
        repack=True,
    )
    n_batch = max(params.n_batch, params.slots)  # llama.cpp aborts on a batch smaller than its number of sequences.
    return replace(params, n_batch=n_batch, n_ubatch=min(params.n_ubatch, n_batch))


def _cache_type(wanted: CacheType | None, *, quantisable: bool) -> CacheType:
    return wanted if wanted and (quantisable or memory.BYTES_PER_VALUE[wanted] >= 2) else "f16"


def _smaller(params: Params) -> Params | None:
    """The next thing to give up when memory is short."""
    if params.repack:
        return replace(params, repack=False)
    if params.parallel > 1:
        return replace(params, parallel=params.parallel // 2)
    if params.n_ubatch > 32:
        return replace(params, n_ubatch=params.n_ubatch // 2)
    return None


def _adjustments(options: EngineOptions, wanted: Params, params: Params) -> list[Adjustment]:
    limits = {
        ("ctx", "ctx_size"): "the model was trained on no more",
        ("threads", "threads"): "this process has no more cores",
        ("parallel", "parallel"): "that is the most that llmkit runs at once",
        ("batch", "n_batch"): "a batch must hold one token for each sequence",
        ("ubatch", "n_ubatch"): "it cannot exceed the batch",
        ("cache_type_k", "cache_type_k"): "the model's head size is not a multiple of 32",
        ("cache_type_v", "cache_type_v"): "quantising it needs flash attention, and heads in multiples of 32",
    }
    found = []
    for (option, field), limit in limits.items():
        requested, resolved = getattr(options, option), getattr(params, field)
        if requested not in (None, resolved):
            reason = limit if resolved == getattr(wanted, field) else "more does not fit in memory"
            message = f"--{option.replace('_', '-')} {requested} became {resolved}: {reason}"
            found.append(Adjustment(field, message, requested, resolved))
    return found


def _power_of_two_within(size: int) -> int:
    return 1 << max(0, size.bit_length() - 1)
