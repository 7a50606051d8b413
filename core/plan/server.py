"""A plan as a command line for llama.cpp's own server."""

from collections.abc import Mapping
from typing import Any

from llmkit.core.errors import ModelError
from llmkit.core.plan.report import Plan


def server_command(plan: Plan) -> list[str]:
    params, draft = plan.params, plan.model.get("draft")
    command = ["llama-server", *_source(plan.model, "--model", "--hf-repo")]
    values = {
        "ctx-size": params.ctx_size,
        "gpu-layers": params.gpu_layers,
        "batch-size": params.n_batch,
        "ubatch-size": params.n_ubatch,
        "threads": params.threads,
        "threads-batch": params.threads_batch,
        "parallel": min(params.parallel, 4),  # Each of the server's slots computes a shared prompt again.
        "flash-attn": "on" if params.flash_attn else "off",
        "cache-type-k": params.cache_type_k,
        "cache-type-v": params.cache_type_v,
    }
    if params.draft_tokens:
        values |= {"spec-type": "draft-simple" if draft else "draft-mtp", "spec-draft-n-max": params.draft_tokens}
    if draft:
        command += _source(draft, "--model-draft", "--hf-repo-draft")
        values["gpu-layers-draft"] = params.draft_gpu_layers
    command += [word for name, value in values.items() for word in (f"--{name}", str(value))]
    command += ["--kv-unified", "--swa-full"]
    if not params.repack and not params.gpu_layers:
        command.append("--no-repack")
    return command


def _source(model: Mapping[str, Any], file_flag: str, hub_flag: str) -> list[str]:
    if model["path"]:
        return [file_flag, model["path"]]
    if model["needs_import"]:
        raise ModelError(f"llama-server needs a GGUF file; make it first with: llmkit pull {model['name']}")
    return [hub_flag, f"{model['repo']}:{model['quant']}"]
