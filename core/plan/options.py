"""What the user may ask of the planner. Whatever is None, the planner decides."""

from dataclasses import dataclass
from typing import Literal, get_args

from llmkit.core.errors import UsageError
from llmkit.core.settings import Mode

CacheType = Literal["f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "iq4_nl"]


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    ctx: int | None = None
    threads: int | None = None
    parallel: int | None = None
    gpu_layers: int | None = None
    mode: Mode | None = None
    batch: int | None = None
    ubatch: int | None = None
    flash_attn: bool | None = None
    cache_type_k: CacheType | None = None
    cache_type_v: CacheType | None = None

    def __post_init__(self) -> None:
        for name, least in {"ctx": 2, "threads": 1, "parallel": 1, "gpu_layers": 0, "batch": 1, "ubatch": 1}.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise UsageError(f"{name} is {value}; give {least} or more")
        for name, kind in {"mode": Mode, "cache_type_k": CacheType, "cache_type_v": CacheType}.items():
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                raise UsageError(f"{name} is '{value}'; give one of {', '.join(get_args(kind))}")
