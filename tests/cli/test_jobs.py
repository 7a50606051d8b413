"""The text jobs' inputs and outputs. These texts need no model, so none is named."""

from pathlib import Path

import pytest

from support.command import llmkit


@pytest.fixture(autouse=True)
def files(monkeypatch):
    monkeypatch.setenv("LLMKIT_MODEL", "absent.gguf")
    Path("in/sub").mkdir(parents=True)
    Path("in/a.txt").write_bytes("Um, the café is shut.\r\n".encode("cp1252"))
    Path("in/b.txt").write_bytes(b"\0\1\2\3\4\5\6\7" * 9 + b"\0\0")
    Path("in/sub/c.md").write_text("- [ ] uh, @kim pay rent by 2026-06-01\n", encoding="utf-16")


def test_several_files_are_each_named_and_a_bad_one_spares_the_rest():
    outcome = llmkit("cleanup", "in")
    assert (
        outcome.out == "==> in/a.txt <==\nThe café is shut.\n\n==> in/sub/c.md <==\n- [ ] @kim pay rent by 2026-06-01\n"
    )
    assert outcome.code == 1 and "in/b.txt is binary" in outcome.err
    assert llmkit("cleanup", "in/b.txt").fails(2, "in/b.txt")


def test_one_jobs_json_feeds_the_next():
    cleaned = llmkit("cleanup", "--json", "in/b.txt", "in/sub").out
    bad, good = llmkit("extract-tasks", "--jsonl", "--json", stdin=cleaned).records
    assert (bad["id"], bad["error"]["code"], good["id"]) == ("in/b.txt", "bad_input", "in/sub/c.md")
    assert [(task["owner"], task["due_date"]) for task in good["tasks"]] == [("kim", "2026-06-01")]


@pytest.mark.parametrize(
    ("form", "expected"),
    [("markdown", "- [ ] Vote tomorrow (due 2026-01-02)\n"), ("todotxt", "Vote tomorrow due:2026-01-02\n")],
)
def test_task_formats(form, expected):
    assert (
        llmkit("extract-tasks", "--format", form, "--today", "2026-01-01", stdin="TODO: vote tomorrow").out == expected
    )


def test_diff_marks_what_went():
    assert llmkit("cleanup", "--diff", "--text", "It is, uh, the the end.").out == "It is, [-uh, the-] the end.\n"


def test_the_output_folder_mirrors_the_input_and_never_overwrites_it():
    Path("in/b.txt").unlink()
    assert llmkit("cleanup", "in", "--output-dir", "out").out == ""
    assert Path("out/a.txt").read_text() == "The café is shut.\n" and Path("out/sub/c.md").exists()
    assert llmkit("cleanup", "in/a.txt", "--output-dir", "in").fails(2, "overwrite")


@pytest.mark.parametrize("command", ["cleanup", "extract-tasks", "decompose", "tags"])
def test_empty_input_gives_an_empty_result(command):
    outcome = llmkit(command, stdin=" \n")
    assert (outcome.code, outcome.out, outcome.err) == (0, "", "")
