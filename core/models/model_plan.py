"""Planning for a model by name, and ranking the catalogue."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from llmkit.core.errors import UsageError
from llmkit.core.files import state_dir
from llmkit.core.machine.probe import Machine, probe_machine
from llmkit.core.machine.volume import probe_volume
from llmkit.core.models.catalogue import catalogue
from llmkit.core.models.description import Description, describe
from llmkit.core.models.neighbours import refuse_ollama_variant
from llmkit.core.models.pull import find_here
from llmkit.core.models.reference import HubReference
from llmkit.core.notices import format_size
from llmkit.core.plan.advice import Advice
from llmkit.core.plan.footprint import Workload
from llmkit.core.plan.memory import Shape
from llmkit.core.plan.options import EngineOptions
from llmkit.core.plan.planner import Planner
from llmkit.core.plan.report import Plan, mib, report
from llmkit.core.plan.tiers import prospect
from llmkit.core.settings import Settings, load_settings


@dataclass(frozen=True)
class Ranked:
    """A catalogue model's prospects, told from its size alone."""

    name: str
    can_run: bool
    recommended: bool
    installed: bool
    size_mb: int
    ram_mb: int
    tokens_per_second_min: float
    tokens_per_second_max: float


def plan(
    model: str | Path,
    options: EngineOptions | None = None,
    *,
    ram_mb: int | None = None,
    vram_mb: int | None = None,
    draft: str | Path | None = None,
    mtp: bool = False,
    offline: bool = False,
) -> Plan:
    """What an engine with these options would use. No weights are downloaded or loaded."""
    if draft and mtp:
        raise UsageError("a draft model and multi-token prediction are two ways to draft; choose --draft or --mtp")
    machine, settings = probe_machine(every_gpu=True).with_memory(ram_mb, vram_mb), load_settings()
    main = describe(model, machine, offline=offline)
    refuse_ollama_variant(main.header, main.facts["name"])
    small = describe(draft, machine, offline=offline) if draft else None
    workload = Workload(Shape.of(main.header), Shape.of(small.header) if small else None, mtp)
    if mtp and not workload.model.prediction_layers:
        raise UsageError(f"{main.facts['name']} has no layers for multi-token prediction; leave out --mtp")
    download = main.download_bytes + (small.download_bytes if small else 0)
    volume = probe_volume(Path(main.facts["path"] or state_dir("data")))
    lacks_space = download > volume.free_bytes and ram_mb is None
    if ram_mb is None:
        machine = replace(machine, volume=replace(volume, free_bytes=max(0, volume.free_bytes - download)))
    facts = main.facts | ({"draft": small.facts} if small else {})
    planner = Planner(workload, machine, options or EngineOptions(), settings)
    result = report(planner, facts, download)
    more = [] if result.can_run else list(_ways_out(main, planner))
    if lacks_space:
        message = (
            f"the download needs {format_size(download)} and the disk has {format_size(volume.free_bytes)}; free some"
        )
        more.append(Advice("disk_space", message, "warning"))
    return replace(result, recommendations=(*result.recommendations, *more))


def rank_models(*, ram_mb: int | None = None, vram_mb: int | None = None) -> list[Ranked]:
    """Best first: those that fit and are fast enough, then the slow, then those that do not fit."""
    return _ranking(probe_machine().with_memory(ram_mb, vram_mb), load_settings())


def _ranking(machine: Machine, settings: Settings) -> list[Ranked]:
    rated = [(e, prospect(e.size_bytes, machine, settings)) for e in catalogue() if not e.embeddings]
    rated.sort(key=lambda pair: pair[1].rank)
    best = next((entry for entry, outlook in rated if entry.tier and outlook.fits), None)
    return [
        Ranked(
            entry.name,
            outlook.fits,
            entry is best,
            bool(find_here(HubReference.of(entry))),
            mib(entry.size_bytes),
            mib(outlook.memory_bytes),
            *outlook.tokens_per_second,
        )
        for entry, outlook in sorted(rated, key=lambda pair: pair[0] is not best)
    ]


def _ways_out(model: Description, planner: Planner) -> Iterator[Advice]:
    size = model.header.weight_bytes
    excess = planner.ram_needed(planner.least) - planner.ram_budget
    if smaller := {quant: other for quant, other in model.alternatives.items() if other + excess < size}:
        largest = max(smaller, key=lambda quant: smaller[quant])
        name = f"{model.facts['name'].rpartition(':')[0]}:{largest}"
        yield Advice("smaller_quantisation", f"try a smaller quantisation: {name}", "info", "model")
    if planner.workload.draft or planner.workload.mtp:
        yield Advice("no_draft", "try it without --draft or --mtp", "info", "draft")
    if excess < planner.footprint(planner.least).total("kv_cache") // 2:
        yield Advice("shorter_context", f"try --ctx {planner.least.ctx_size // 2}", "info", "ctx_size")
    lower = (tier for tier in _ranking(planner.machine, planner.settings) if tier.can_run and tier.size_mb < mib(size))
    if tier := next(lower, None):
        yield Advice("lower_tier", f"try a smaller model: {tier.name}", "info", "model")
