"""A model's tokenizer without its weights."""

import weakref

from llmkit.core.models.pull import ModelName, locate
from llmkit.core.native.library import llama
from llmkit.core.native.model import Model
from llmkit.core.native.tokenizer import Tokenizer
from llmkit.core.notices import OnProgress, ignore_progress
from llmkit.core.plan.header import read_header


def load_tokenizer(
    model: ModelName = None, *, offline: bool = False, on_progress: OnProgress = ignore_progress
) -> Tokenizer:
    path = locate(model, offline=offline, on_progress=on_progress).path
    read_header(path)
    loaded = Model(path, vocabulary_only=True)
    weakref.finalize(loaded.tokenizer, llama.llama_model_free, loaded.pointer)
    return loaded.tokenizer
