"""A checkpoint's tokenizer and chat template, in GGUF's terms."""

from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

from llmkit.core.errors import ModelError
from llmkit.core.models.checkpoint import read_json

_WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
# GGUF cannot describe how text is split before BPE; it can only name one of llama.cpp's built-in ways.
_PRE_TOKENIZERS: dict[tuple[str, ...], str] = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_WORDS % r"\p{N}{1,3}",): "llama-bpe",
    (_WORDS % r"\p{N}",): "qwen2",
}


def write_vocabulary(writer: GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    settings = read_json(folder / "tokenizer_config.json", required=False)
    if tokenizer["model"].get("type", "BPE") != "BPE":
        raise ModelError(f"a {tokenizer['model']['type']} tokenizer cannot be imported; choose a GGUF repo")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(tokenizer))
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])

    entries = {number: (text, TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer.get("added_tokens", []):
        entries[added["id"]] = (added["content"], TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED)
    rows = [entries.get(number, (f"[PAD{number}]", TokenType.UNUSED)) for number in range(config["vocab_size"])]
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])

    ids = {text: number for number, (text, _) in entries.items()}
    for role, add in (("bos", writer.add_bos_token_id), ("eos", writer.add_eos_token_id)):
        if (number := _special_id(role, ids, settings, config)) is not None:
            add(number)
    writer.add_add_bos_token(_adds_bos(tokenizer, settings))
    if template := _chat_template(folder, settings):
        writer.add_chat_template(template)


def _steps(stage: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    """A stage of the tokenizer is nothing, one step, or a sequence of steps under `key`."""
    return list(stage.get(key, [stage])) if stage else []


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str:
    steps = [step for step in _steps(tokenizer.get("pre_tokenizer"), "pretokenizers") if step.get("use_regex", True)]
    shape = tuple(step.get("pattern", {}).get("Regex", step["type"]) for step in steps)
    if shape not in _PRE_TOKENIZERS or any(
        s.get("add_prefix_space") or s.get("individual_digits") is False for s in steps
    ):
        raise ModelError("llama.cpp does not know how this model's tokenizer splits text; choose a GGUF repo")
    return _PRE_TOKENIZERS[shape]


def _special_id(role: str, ids: dict[str, int], settings: dict[str, Any], config: dict[str, Any]) -> int | None:
    token = settings.get(f"{role}_token")
    fallback = config.get(f"{role}_token_id")
    text = token["content"] if isinstance(token, dict) else token
    return ids.get(text or "", fallback[0] if isinstance(fallback, list) else fallback)


def _adds_bos(tokenizer: dict[str, Any], settings: dict[str, Any]) -> bool:
    templates = [step["single"] for step in _steps(tokenizer.get("post_processor"), "processors") if "single" in step]
    return any("SpecialToken" in template[0] for template in templates) or bool(settings.get("add_bos_token"))


def _chat_template(folder: Path, settings: dict[str, Any]) -> str | None:
    if (file := folder / "chat_template.jinja").exists():
        return file.read_text(encoding="utf-8")
    template = settings.get("chat_template")
    if isinstance(template, list):
        return next((str(named["template"]) for named in template if named["name"] == "default"), None)
    return template
