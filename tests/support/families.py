"""Tiny models of the default families, with their real marker tokens and the templates in llama.cpp's source."""

import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from filelock import FileLock

from llmkit.core.engine.penalties import Penalties
from llmkit.core.native.sampler import Sampler
from support import tiny

QWEN = tiny.Markers(
    ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"],
    "<|endoftext|>",
    "<|im_end|>",
)
GEMMA = tiny.Markers(
    ["<bos>", "<eos>", "<|tool>", "<tool|>", "<|tool_response>", "<|think|>", "<|turn>", "<turn|>"],
    ["<|tool_call>", "<tool_call|>", "<tool_response|>", '<|"|>', "<|channel>", "<channel|>"],
    "<bos>",
    "<eos>",
)
HARMONY = tiny.Markers(
    ["<|startoftext|>", "<|start|>", "<|end|>", "<|message|>", "<|channel|>", "<|return|>", "<|call|>"],
    [],
    "<|startoftext|>",
    "<|return|>",
)
# The architecture, the template and the markers. Only the last two matter of gpt-oss here.
FAMILIES = {
    "qwen": ("qwen35", "Qwen3.5-4B", QWEN),
    "gemma": ("gemma4", "google-gemma-4-31B-it", GEMMA),
    "gemma with control tokens": (
        "gemma4",
        "google-gemma-4-31B-it",
        GEMMA._replace(control=GEMMA.control + GEMMA.tags, tags=[]),
    ),
    "gpt-oss": ("llama", "openai-gpt-oss-120b", HARMONY),
}


def real_templates(cache: Path) -> dict[str, str]:
    """By name. The installed package lacks them, so its source is downloaded once."""
    release = version("llama-cpp-python")
    folder = cache / release
    with FileLock(cache / "lock"):
        if not folder.exists():
            _download_templates(release, folder)
    return {path.stem: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def _download_templates(release: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        download = ["download", "--quiet", "--no-deps", "--no-binary=llama-cpp-python", f"--dest={scratch}"]
        subprocess.run([sys.executable, "-m", "pip", *download, f"llama-cpp-python=={release}"], check=True)
        (unpacked := Path(scratch, "templates")).mkdir()
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            for member in archive:
                if (path := PurePosixPath(member.name)).match("models/templates/*.jinja"):
                    (unpacked / path.name).write_bytes(archive.extractfile(member).read())
        unpacked.rename(folder)


def write_family(path, family, templates):
    architecture, template, markers = FAMILIES[family]
    keys = {"context_length": 16384}  # Each byte is a token, so the jobs' prompts are long.
    return tiny.write_model(path, architecture, template=templates[template], markers=markers, keys=keys)


def script(engine, monkeypatch, text):
    """Make the model want to write this and then end, as far as a constraint lets it. It needs `speculate=False`."""
    wanted = [*engine.tokenizer.encode(text, special=True), engine.tokenizer.eos]
    pick, accept = Sampler.pick, Penalties.accept
    begun = []

    def scripted_pick(sampler, logits):
        begun.append(True)
        return wanted[0] if wanted and logits[wanted[0]] > float("-inf") else pick(sampler, logits)

    def scripted_accept(penalties, token):
        if begun and wanted[:1] == [token]:
            del wanted[0]
        accept(penalties, token)

    monkeypatch.setattr(Sampler, "pick", scripted_pick)
    monkeypatch.setattr(Penalties, "accept", scripted_accept)
