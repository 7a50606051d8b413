"""One model in memory, with its plan and its scheduler."""

from collections.abc import Callable
from contextlib import ExitStack

from llmkit.core.engine.kv_cache.saved_states import SavedStates
from llmkit.core.engine.prompt.encoder import PromptEncoder
from llmkit.core.engine.scheduler import Scheduler
from llmkit.core.engine.sequence_builder import SequenceBuilder
from llmkit.core.engine.setup import Setup
from llmkit.core.engine.speculation.speculator import Speculator
from llmkit.core.errors import DoesNotFitError, ModelError
from llmkit.core.machine.load import LoadWatch
from llmkit.core.machine.probe import probe_machine
from llmkit.core.models.neighbours import refuse_ollama_variant
from llmkit.core.models.recommended import for_thinking
from llmkit.core.models.store import StoredModel
from llmkit.core.native.backend import Work
from llmkit.core.native.context import Context
from llmkit.core.native.library import llama
from llmkit.core.native.model import Model
from llmkit.core.notices import Tracer, log
from llmkit.core.plan.advice import adjustments, shortfall
from llmkit.core.plan.footprint import Workload
from llmkit.core.plan.header import Header, read_header
from llmkit.core.plan.memory import Shape
from llmkit.core.plan.params import Params
from llmkit.core.plan.planner import Planner
from llmkit.core.settings import load_settings


class LoadedModel:
    def __init__(self, stored: StoredModel, setup: Setup, trace: Tracer, on_share: Callable[[float], None]) -> None:
        # Started first, so that it knows the load by the first step.
        load = None if setup.options.threads else LoadWatch()
        settings = load_settings()
        self.stored, self.header = stored, _language_model(stored)
        workload = Workload(Shape.of(self.header))
        self.params = params = _decided(Planner(workload, probe_machine(stored.path), setup.options, settings))
        with ExitStack() as opened:
            self.model = Model(stored.path, params.gpu_layers, on_share=on_share)
            opened.callback(self.model.close)
            context = Context(self.model, params, load)
            opened.callback(context.close)
            if params.has_vram:  # The plan has set that memory aside, and growing would carry it over the bus and back.
                context.prepare(params.ctx_size, params.slots, Work())
            self.states = SavedStates(_identity(stored, params), settings.cache_mb << 20) if setup.cache else None
            speculator = Speculator(context) if setup.speculate and not context.is_recurrent else None
            limits_jobs = not (setup.options.ctx or setup.options.parallel)
            self.scheduler = Scheduler(
                context,
                params,
                states=self.states,
                speculator=speculator,
                trace=trace,
                limits_jobs=limits_jobs,
                fair=setup.fair,
            )
            encoder = PromptEncoder(self.model.tokenizer, self.header, setup.chat_template, params.max_ctx_size)
            self.builder = SequenceBuilder(encoder, self.model.tokenizer, params, for_thinking(self.header))
            self.close = opened.pop_all().close


def _language_model(stored: StoredModel) -> Header:
    header = read_header(stored.path)
    refuse_ollama_variant(header, stored.name)
    if header.metadata.get(f"{header.architecture}.attention.causal") is False or not header.vocabulary_size:
        raise ModelError(
            f"{stored.path} is a '{header.architecture}' model, which cannot write text; choose a language model"
        )
    return header


def _decided(planner: Planner) -> Params:
    if not (params := planner.decide()):
        raise DoesNotFitError(shortfall(planner))
    for warning in adjustments(planner, params):
        log.warning("%s", warning.message)
    return params


def _identity(stored: StoredModel, params: Params) -> str:
    files = [
        (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for status in (f.path.stat() for f in stored.files)
    ]
    settings = params.cache_type_k, params.cache_type_v, params.flash_attn
    return repr((llama.__version__, str(stored.path.resolve()), files, *settings))
