"""The docs stay true: the reference is generated, and the Python examples run.

To write the reference anew, run: python tests/test_docs.py
"""

import re
from pathlib import Path

import pytest
import typer

import llmkit
from llmkit.cli.app import build

DOCS = Path(__file__).parents[1] / "docs"


def helps(command, name, parent=None):
    context = command.context_class(
        command, info_name=name, parent=parent, terminal_width=110, **command.context_settings
    )
    yield context.command_path, command.get_help(context)
    for child_name, child in getattr(command, "commands", {}).items():
        yield from helps(child, child_name, context)


def pages():
    return list(helps(typer.main.get_command(build()), "llmkit"))


def reference():
    sections = "".join(f"\n## {path}\n\n```text\n{text}\n```\n" for path, text in pages())
    return f"# Command reference\n\nGenerated from `--help` by `python tests/test_docs.py`.\n{sections}"


def test_the_reference_is_fresh():
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == reference(), "run: python tests/test_docs.py"


def test_every_help_has_an_example():
    assert [path for path, text in pages() if "Example" not in text] == []


def test_every_public_name_is_documented():
    text = (DOCS / "api.md").read_text(encoding="utf-8")
    assert [name for name in llmkit.__all__ if not getattr(llmkit, name) or not re.search(rf"\b{name}\b", text)] == []


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.DOTALL))
def test_the_examples_run(example, small_model, monkeypatch):
    monkeypatch.setenv("LLMKIT_MODEL", str(small_model))
    exec(example.replace('"smollm2-135m"', repr(str(small_model))), {"__name__": "__main__"})


if __name__ == "__main__":
    (DOCS / "reference.md").write_text(reference(), encoding="utf-8")
