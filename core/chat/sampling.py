"""How a chat samples unless the user says otherwise."""

from llmkit.core.engine.engine import Engine
from llmkit.core.models.catalogue import catalogue
from llmkit.core.sampling import Sampling

_USUAL = {"temperature": 0.8, "top_k": 40, "top_p": 0.95}
_GGUF_KEYS = {"temp": "temperature", "top_k": "top_k", "top_p": "top_p", "min_p": "min_p"}


def chat_sampling(engine: Engine) -> Sampling:
    """What the catalogue recommends for the model, else what its file does, else the usual values."""
    loaded = engine._model()
    own = {name: loaded.header.metadata.get(f"general.sampling.{key}") for key, name in _GGUF_KEYS.items()}
    listed = next((entry.sampling for entry in catalogue() if entry.repo == loaded.stored.repo), {})
    return Sampling(**{**_USUAL, **{k: round(v, 4) for k, v in own.items() if isinstance(v, int | float)}, **listed})
