"""The model families that can be imported, and how each one's config reads in GGUF's terms."""

import math
from dataclasses import dataclass
from typing import Any

from llmkit.core.errors import ModelError


@dataclass(frozen=True)
class Family:
    architecture: str
    interleaves_rope: bool = False
    """Hugging Face rotates a head's two halves against each other, and llama.cpp's Llama its adjacent pairs."""


FAMILIES = {
    "llama": Family("llama", interleaves_rope=True),
    "mistral": Family("llama", interleaves_rope=True),
    "qwen2": Family("qwen2"),
    "qwen3": Family("qwen3"),
    "bert": Family("bert"),
    "smollm3": Family("smollm3", interleaves_rope=True),
}
_SMOLLM3_LAYERS_PER_GAP = 4


def family_of(config: dict[str, Any], name: str) -> Family:
    kind = str(config.get("model_type"))
    if kind not in FAMILIES:
        raise ModelError(
            f"{name} is a '{kind}' model, and only {', '.join(FAMILIES)} can be imported; choose a GGUF repo"
        )
    if config.get("quantization_config") or config.get("hidden_act", "silu") != ("gelu" if kind == "bert" else "silu"):
        raise ModelError(f"{name} is already quantised or has an unusual activation; choose a GGUF repo")
    has_other_positions = config.get("position_embedding_type", "absolute") != "absolute"
    if has_other_positions or config.get("use_sliding_window") or _skips_rope_elsewhere(config):
        raise ModelError(f"{name} has a kind of attention that cannot be imported; choose a GGUF repo")
    return FAMILIES[kind]


def _skips_rope_elsewhere(config: dict[str, Any]) -> bool:
    """llama.cpp leaves RoPE out of every fourth layer of a SmolLM3, and GGUF has no key that could name others."""
    if config.get("no_rope_layer_interval", _SMOLLM3_LAYERS_PER_GAP) != _SMOLLM3_LAYERS_PER_GAP:
        return True
    layers = enumerate(config.get("no_rope_layers") or [], 1)
    return any(bool(has_rope) == (number % _SMOLLM3_LAYERS_PER_GAP == 0) for number, has_rope in layers)


def head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def hyperparameters(config: dict[str, Any]) -> dict[str, int | float | bool | str]:
    """The GGUF keys, without the architecture's prefix."""
    values = {
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "block_count": config["num_hidden_layers"],
        "feed_forward_length": config["intermediate_size"],
        "attention.head_count": config["num_attention_heads"],
    }
    if config["model_type"] == "bert":
        epsilon = float(config.get("layer_norm_eps", 1e-12))
        return values | {"attention.layer_norm_epsilon": epsilon, "attention.causal": False, "pooling_type": 1}
    if config["model_type"] == "mistral" and config.get("sliding_window"):
        # llama.cpp's Llama has no window. Within one window's length the two are the same model.
        values["context_length"] = min(values["context_length"], config["sliding_window"])
    kind, rope = _rope(config)
    if kind == "linear":
        values |= {"rope.scaling.type": "linear", "rope.scaling.factor": float(rope["factor"])}
    return values | {
        "attention.head_count_kv": config.get("num_key_value_heads") or config["num_attention_heads"],
        "attention.key_length": head_size(config),
        "attention.value_length": head_size(config),
        "attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "rope.dimension_count": head_size(config),
        "rope.freq_base": float(rope["rope_theta"]),
        "vocab_size": config["vocab_size"],
    }


def rope_divisors(config: dict[str, Any]) -> list[float]:
    """Llama 3 slows its long waves by a factor, leaves the short ones, and blends those between."""
    kind, rope = _rope(config)
    if kind != "llama3":
        return []
    size, low, high = head_size(config), rope["low_freq_factor"], rope["high_freq_factor"]
    turns = (
        rope["original_max_position_embeddings"] / (math.tau * rope["rope_theta"] ** (n / size))
        for n in range(0, size, 2)
    )
    blends = (min(1.0, max(0.0, (count - low) / (high - low))) for count in turns)
    return [1 / (blend + (1 - blend) / rope["factor"]) for blend in blends]


def _rope(config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    rope = {
        "rope_theta": config.get("rope_theta", 10000.0),
        **(config.get("rope_parameters") or config.get("rope_scaling") or {}),
    }
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind not in ("default", "linear", "llama3"):
        raise ModelError(f"'{kind}' RoPE scaling cannot be imported; choose a GGUF repo")
    return kind, rope


def matrix_shapes(config: dict[str, Any]) -> dict[str, tuple[int, int]]:
    """The weight matrices that a checkpoint with this config holds, by their GGUF names."""
    width, hidden, heads = config["hidden_size"], config["intermediate_size"], config["num_attention_heads"]
    wide, narrow = head_size(config) * heads, head_size(config) * (config.get("num_key_value_heads") or heads)
    block = {
        "attn_q": wide,
        "attn_k": narrow,
        "attn_v": narrow,
        "attn_output": wide,
        "ffn_up": hidden,
        "ffn_down": hidden,
    }
    if config["model_type"] != "bert":
        block["ffn_gate"] = hidden
    layers = range(min(config["num_hidden_layers"], 1024))
    shapes = {f"blk.{number}.{name}.weight": (width, size) for number in layers for name, size in block.items()}
    is_tied = config.get("tie_word_embeddings") or config["model_type"] == "bert"
    shapes["token_embd.weight"] = (width, config["vocab_size"])
    if not is_tied:
        shapes["output.weight"] = (width, config["vocab_size"])
    return shapes
